/* What the fuzzer's targets share. docs/limits.md says how to run them. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <assert.h>
#include <string.h>

#define FUZZ_TARGETS(X) \
    X(ptx)              \
    X(link)             \
    X(image)            \
    X(saved)            \
    X(signature)        \
    X(source)           \
    X(argument)         \
    X(array)            \
    X(annotation)       \
    X(description)      \
    X(config)           \
    X(request)          \
    X(supervisor)       \
    X(reply)

/* No NUL follows the bytes. */
struct piece {
    const char *bytes;
    size_t size;
};

/* The arena is empty, has no escape, and is released afterwards. */
#define X(name) void fuzz_##name(struct arena *arena, struct piece input);
FUZZ_TARGETS(X)
#undef X

/* Frees the error, and returns whether there was none. A refusal must have words, and no input of the fuzzer's size may
 * be blamed on memory. */
bool accepted(gantry_error *error);
/* Frees the error, which is a finding. */
void require(gantry_error *error);

/* Removes the first byte, which picks among a target's variants. */
unsigned take_byte(struct piece *input);
/* Removes what stands before the next `separator`, or else all, and returns it with a NUL after it. */
const char *take_string(struct arena *arena, struct piece *input, char separator);
/* Puts the bytes in a file of the working folder, for a reader that takes only a path. The caller removes it,
 * since the grammar of arguments asks which files exist. */
void put_file(const char *name, struct piece contents);
/* The fuzzer leaves these out, since they would have it read whatever files they name. */
bool is_thin_archive(struct piece input);
