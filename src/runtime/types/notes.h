/* What a source said that its PTX does not. Notes are text, so that the cache can keep them with the PTX:
 * one note a line, with a tab between its columns. A saved program brings its own, so they may say anything.
 *
 *   parameters  SYMBOL  (float const*, int)      the types of an extern "C" kernel
 *   names       SYMBOL  (x,_,n)                  a kernel's parameter names, with _ for none
 *   variable    SYMBOL  TYPE
 *   enum        NAME    UNDERLYING TYPE
 *   struct      NAME    SIZE ALIGNMENT
 *   field       NAME    OFFSET MEMBER TYPE       one for each member, in order; none where they are not all known
 *   means       WANTED  SYMBOL                   a name that was instantiated or kept on request
 *   refused     WANTED  MESSAGE                  one that could not be
 *   template    NAME    -                        a kernel template */
#pragma once

#include "runtime/types/parse.h"

struct notes {
    struct scope scope; /* knows the structs and enums; any other name is opaque */
    struct map lines;   /* from "KIND\tSUBJECT" to a string_list of the rest */
    unsigned depth;
    string_list unknown; /* the names that were looked up in vain */
};

/* `text` must outlive the notes, and may be NULL. */
struct notes *notes_read(struct arena *arena, const char *text);
/* The rest of the first such note, or NULL. */
const char *notes_get(struct notes *notes, const char *kind, const char *subject);
/* The subject of some note of that kind, as `*size` bytes without a NUL; or NULL. */
const char *notes_any_subject(int *size, struct notes *notes, const char *kind);
