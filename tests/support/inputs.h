/* Files and errors, for tests of the layers that read and link inputs. A helper that fails fails the running test. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Both take the error over. `words` are parts of its text, separated by '|'; one after a '!' must be absent. */
void expect_no_error(gantry_error *error);
void expect_error(gantry_error *error, gantry_error_code code, const char *words);
void expect_words(const char *text, const char *words);

/* Whether the machine has nvcc where `make test` looks for it. Without it, sources are compiled by clang. */
bool have_toolkit(void);
void skip_without_toolkit(void);

/* The state of a test that uses the two functions below. */
struct workspace {
    struct arena arena;
    char folder[64]; /* an empty one, removed afterwards */
};

int workspace_setup(void **state);
int workspace_teardown(void **state);
#define WORKSPACE_TEST(test) cmocka_unit_test_setup_teardown(test, workspace_setup, workspace_teardown)
const char *workspace_path(struct workspace *workspace, const char *name);

static inline struct arena *arena_of(void **state)
{
    return &((struct workspace *)*state)->arena;
}

/* A literal and its length, for one that may hold a NUL. */
#define BYTES_OF(literal) literal, sizeof(literal) - 1

struct input {
    const char *name;
    const char *bytes; /* followed by a NUL */
    size_t size;
};

/* A file that the build made under build/tests/data, or one at an absolute path. */
struct input built_input(struct arena *arena, const char *path);
struct input text_input(const char *name, const char *text);
/* A static library in GNU's form. A thin one holds only the members' names and sizes. */
struct input archive_input(struct arena *arena, const char *name, const struct input *members, size_t count, bool thin);
