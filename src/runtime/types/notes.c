#include "runtime/types/notes.h"

#include <stdio.h>
#include <stdlib.h>

static const string_list *notes_all(struct notes *notes, const char *kind, const char *subject)
{
    char key[4096];
    int length = snprintf(key, sizeof key, "%s\t%s", kind, subject);
    return (size_t)length < sizeof key ? map_get(&notes->lines, key, (size_t)length) : NULL;
}

const char *notes_get(struct notes *notes, const char *kind, const char *subject)
{
    const string_list *all = notes_all(notes, kind, subject);
    return all ? all->items[0] : NULL;
}

const char *notes_any_subject(int *size, struct notes *notes, const char *kind)
{
    size_t length = strlen(kind);
    for (size_t i = 0; i < notes->lines.capacity; i++) {
        const struct map_entry *entry = &notes->lines.entries[i];
        const char *key = entry->key;
        if (key && entry->length > length && memcmp(key, kind, length) == 0 && key[length] == '\t') {
            *size = (int)(entry->length - length - 1);
            return key + length + 1;
        }
    }
    return NULL;
}

/* A struct could only hold itself as the whole of itself, and so at its start. */
static bool starts_with_type(const gantry_type *whole, const struct type *part)
{
    while (whole != &part->api && whole->count)
        whole = whole->kind == GANTRY_TYPE_STRUCT ? whole->fields[0]->type : whole->target;
    return whole == &part->api;
}

/* Gives the struct its members only if they account for all of it but C's own padding. */
static void read_fields(struct notes *notes, struct type *type, const string_list *lines)
{
    struct arena *arena = notes->scope.arena;
    field_list fields = {0};
    size_t end = 0;
    for (uint32_t i = 0; i < lines->count; i++) {
        char *rest;
        size_t offset = strtoull(lines->items[i], &rest, 10);
        struct token name = token_first(rest);
        const struct type *member = parse_type(&notes->scope, name.text + name.length);
        if (!member || !member->api.size || member->nesting >= TYPE_DEPTH_LIMIT || offset < end ||
            offset - end >= type->api.alignment || offset > type->api.size ||
            member->api.size > type->api.size - offset || starts_with_type(&member->api, type))
            return;
        field_add(arena, &fields, arena_strndup(arena, name.text, name.length), member, offset);
        end = offset + member->api.size;
    }
    if (type->api.size - end < type->api.alignment)
        type_set_fields(type, &fields);
}

static const struct type *resolve(struct scope *scope, const char *name)
{
    struct notes *notes = (struct notes *)scope;
    const char *underlying = notes_get(notes, "enum", name), *layout = notes_get(notes, "struct", name);
    const struct type *number = underlying ? type_builtin(scope->arena, underlying) : NULL;
    struct type *type =
        number ? type_renamed(scope->arena, number, name) : type_new(scope->arena, GANTRY_TYPE_OPAQUE, name, 0, 0);
    /* Known from now on, so that a member can point to its own struct. */
    *map_slot(&scope->types, scope->arena, name, strlen(name)) = type;
    if (!underlying && !layout)
        LIST_PUSH(scope->arena, notes->unknown, name);
    if (!layout || number)
        return type;
    char *rest;
    size_t size = strtoull(layout, &rest, 10), alignment = strtoull(rest, NULL, 10);
    /* An alignment on a typedef does not pad the struct, so it need not divide the size. */
    if (size > TYPE_SIZE_LIMIT || !alignment || (alignment & (alignment - 1)) ||
        alignment > MAX(size, TYPE_ALIGNMENT_LIMIT))
        return type;
    type->api.size = size;
    type->api.alignment = alignment;
    type->aggregate = true;
    const string_list *fields = notes_all(notes, "field", name);
    if (fields && notes->depth < TYPE_DEPTH_LIMIT) {
        notes->depth++;
        read_fields(notes, type, fields);
        notes->depth--;
    }
    return type;
}

struct notes *notes_read(struct arena *arena, const char *text)
{
    struct notes *notes = ARENA_NEW(arena, struct notes, 1);
    notes->scope = (struct scope){.arena = arena, .resolve = resolve};
    for (const char *line = text, *end; line && *line; line = end + (*end != '\0')) {
        end = line + strcspn(line, "\n");
        const char *first = memchr(line, '\t', (size_t)(end - line));
        const char *second = first ? memchr(first + 1, '\t', (size_t)(end - first - 1)) : NULL;
        if (!second)
            continue;
        void **slot = map_slot(&notes->lines, arena, line, (size_t)(second - line));
        string_list *all = *slot ? *slot : (*slot = ARENA_NEW(arena, string_list, 1));
        LIST_PUSH(arena, *all, arena_strndup(arena, second + 1, (size_t)(end - second - 1)));
    }
    return notes;
}
