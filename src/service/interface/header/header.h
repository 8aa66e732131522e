/* The program that turns an annotated header into a description. It alone links libclang. */
#pragma once

#include "service/common/errors.h"
#include "service/interface/annotation.h"

#include <clang-c/Index.h>

struct known_struct {
    CXType type;
    const struct interface_type *described;
};

struct header {
    struct interface *interface;
    struct arena *arena; /* the interface's */
    CXTranslationUnit unit;
    LIST(CXCursor) constants; /* macros, members of enums, and variables */
    struct map values;        /* of those that dimensions have named */
    LIST(struct known_struct) structs;
    unsigned macro_depth;
};

#define REFUSE(...) error_new(GANTRY_ERROR_ARGUMENT, __VA_ARGS__)

/* This program does nothing else, so it ends when memory runs out. Returns `allocated`. */
void *must(void *allocated) __attribute__((returns_nonnull));
#define MUST_PUSH(header, list, ...) must(LIST_PUSH((header)->arena, list, __VA_ARGS__) ? (header) : NULL)

/* Takes the string over, and returns a copy in the arena. */
char *keep_string(struct header *header, CXString string);
struct place place_of(struct header *header, CXSourceLocation location);

/* `flags` go to the compiler, and end with NULL. */
gantry_error *header_parse(struct header *header, CXIndex index, const char *path, char *const *flags);
/* Describes each annotated function. */
gantry_error *header_read(struct header *header);
gantry_error *header_read_function(struct header *header, CXCursor declaration, const struct annotation *annotation);
/* A type that holds no pointer. */
gantry_error *header_read_type(const struct interface_type **out, struct header *header, CXType type);
/* For a dimension_scope whose context is the header. */
bool header_constant(void *context, const char *name, int64_t *value);
