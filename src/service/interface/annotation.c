#include "service/interface/annotation.h"

#include "service/interface/rules.h"

#include <string.h>
#include <strings.h>

#define REFUSE(reader, ...) error_at(GANTRY_ERROR_ARGUMENT, place_now(reader), __VA_ARGS__)

struct reader {
    struct annotation *out;
    struct arena *arena;
    const char *at, *end; /* in a copy that has spaces in place of the comment's markers */
    const char *counted;  /* what `place` is the place of */
    struct place place;
    uint32_t first_open; /* the parameters from here on are those of the @param in force */
    bool in_result;      /* @return is in force */
    struct text general, particular;
};

bool annotation_is_dav(const char *comment, size_t length)
{
    size_t marker = 0;
    while (marker < length && comment[marker] && strchr("/*! \t", comment[marker]))
        marker++;
    return length - marker >= 6 && !memcmp(comment + marker, "IBMDAV", 6);
}

/* Blanks what opens and closes comments, and the stars and slashes that begin lines. Nothing moves. */
static void blank_markers(char *text)
{
    for (char *at = text; (at = strstr(at, "*/")); at += 2) {
        at[1] = ' ';
        for (char *star = at + 1; star > text && star[-1] == '*'; star--)
            star[-1] = ' ';
    }
    for (char *at = text; *at; at += strcspn(at, "\n")) {
        at += strspn(at, " \n");
        size_t marker = strspn(at, *at == '/' ? "/*!<" : "*");
        if (marker && !strncmp(at + marker + strspn(at + marker, " "), "IBMDAV", 6)) {
            marker += strspn(at + marker, " ") + 6;
            marker += strspn(at + marker, "*");
        }
        memset(at, ' ', marker);
    }
}

static struct place place_now(struct reader *reader)
{
    for (; reader->counted < reader->at; reader->counted++) {
        reader->place.line += *reader->counted == '\n';
        reader->place.column = *reader->counted == '\n' ? 1 : reader->place.column + 1;
    }
    return reader->place;
}

static bool take(struct reader *reader, char wanted)
{
    reader->at += strspn(reader->at, " ");
    bool is_there = *reader->at == wanted;
    reader->at += is_there;
    return is_there;
}

/* The next word on this line, which may be empty. NULL if memory ran out. */
static const char *take_word(struct reader *reader)
{
    reader->at += strspn(reader->at, " ");
    size_t length = word_length(reader->at, reader->end);
    reader->at += length;
    return arena_strndup(reader->arena, reader->at - length, length);
}

/* Prose, with runs of spaces and of empty lines closed up. */
static const char *keep_prose(struct reader *reader, struct text *prose)
{
    struct text tidy = {0};
    size_t spaces = 0, newlines = 0;
    for (size_t i = 0; i < prose->length; i++) {
        if (prose->data[i] == ' ' || prose->data[i] == '\n') {
            ++*(prose->data[i] == ' ' ? &spaces : &newlines);
            continue;
        }
        if (tidy.length)
            text_append(&tidy, newlines ? "\n\n" : " ", newlines ? MIN(newlines, 2) : MIN(spaces, 1));
        text_append(&tidy, &prose->data[i], 1);
        spaces = newlines = 0;
    }
    bool failed = prose->failed || tidy.failed;
    const char *kept = failed ? NULL : arena_strndup(reader->arena, tidy.data ? tidy.data : "", tidy.length);
    text_release(&tidy);
    text_release(prose);
    return kept;
}

static bool in_parameter(const struct reader *reader)
{
    return reader->first_open < reader->out->parameters.count;
}

/* Ends the @param or the @return that is in force. */
static gantry_error *close_section(struct reader *reader)
{
    const char *comment = keep_prose(reader, &reader->particular);
    if (!comment)
        return error_no_memory();
    if (reader->in_result)
        reader->out->result_comment = comment;
    reader->in_result = false;
    while (in_parameter(reader))
        reader->out->parameters.items[reader->first_open++].comment = comment;
    return NULL;
}

/* direction: '[' ('in' | 'out' | 'inout') (',' ...)... ']' */
static gantry_error *read_direction(unsigned *out, struct reader *reader)
{
    do {
        const char *word = take_word(reader);
        if (!word)
            return error_no_memory();
        unsigned direction = interface_direction_named(word);
        if (!direction)
            return error_with_fix(REFUSE(reader, "'%s' is not a direction", word),
                                  "write @param[in], @param[out] or @param[inout]");
        *out |= direction;
    } while (take(reader, ','));
    return take(reader, ']') ? NULL : REFUSE(reader, "the ']' after @param's direction is missing");
}

/* '@param' direction? NAME (',' NAME)... */
static gantry_error *read_param(struct reader *reader)
{
    struct annotated_parameter parameter = {0};
    gantry_error *err = close_section(reader);
    if (err || (take(reader, '[') && (err = read_direction(&parameter.direction, reader))))
        return err;
    do {
        reader->at += strspn(reader->at, " ");
        parameter.place = place_now(reader);
        if (!(parameter.name = take_word(reader)))
            return error_no_memory();
        if (!*parameter.name)
            return REFUSE(reader, "@param needs the name of a parameter");
        if (reader->out->parameters.count == INTERFACE_MAX_PARAMETERS)
            return REFUSE(reader, "there are more than %d parameters", INTERFACE_MAX_PARAMETERS);
        for (uint32_t i = 0; i < reader->out->parameters.count; i++)
            if (!strcmp(reader->out->parameters.items[i].name, parameter.name))
                return error_at(GANTRY_ERROR_ARGUMENT, parameter.place, "%s has a second @param", parameter.name);
        if (!LIST_PUSH(reader->arena, reader->out->parameters, parameter))
            return error_no_memory();
    } while (*reader->at == ',' && word_length(reader->at + 1, reader->end) && take(reader, ','));
    return NULL;
}

/* '@dimensions' ('[' TEXT ']')... */
static gantry_error *read_dimensions(struct reader *reader)
{
    if (reader->in_result)
        return error_with_fix(REFUSE(reader, "a returned array cannot be served, as nothing says who frees it"),
                              "have the caller pass the array, as @param[out]");
    if (!in_parameter(reader))
        return REFUSE(reader, "@dimensions must follow the @param that it belongs to");
    struct annotated_parameter *first = &reader->out->parameters.items[reader->first_open];
    if (first->dimension_count)
        return REFUSE(reader, "%s has a second @dimensions", first->name);
    while (take(reader, '[')) {
        size_t length = strcspn(reader->at, "[]@");
        if (reader->at[length] != ']')
            return REFUSE(reader, "the ']' after a dimension of %s is missing", first->name);
        if (first->dimension_count == INTERFACE_MAX_DIMENSIONS)
            return REFUSE(reader, "%s has more than %d dimensions", first->name, INTERFACE_MAX_DIMENSIONS);
        struct annotated_dimension dimension = {arena_strndup(reader->arena, reader->at, length), place_now(reader)};
        if (!dimension.text)
            return error_no_memory();
        for (uint32_t i = 0; i < reader->out->parameters.count - reader->first_open; i++)
            first[i].dimensions[first[i].dimension_count++] = dimension;
        reader->at += length + 1;
    }
    if (!first->dimension_count)
        return error_with_fix(REFUSE(reader, "@dimensions of %s needs an expression in brackets", first->name),
                              "write @dimensions [n], or @dimensions [rows][cols]");
    return NULL;
}

static gantry_error *read_type(struct reader *reader)
{
    const char *word = take_word(reader);
    if (!word)
        return error_no_memory();
    if (strcmp(word, "string") != 0 || !(in_parameter(reader) || reader->in_result))
        return REFUSE(reader, "@type must follow a @param or a @return, and the only type is 'string'");
    for (uint32_t i = reader->first_open; i < reader->out->parameters.count; i++)
        reader->out->parameters.items[i].is_string = true;
    return NULL;
}

static gantry_error *read_function(struct reader *reader)
{
    if (reader->out->function)
        return REFUSE(reader, "one comment has two @function tags");
    reader->at += strspn(reader->at, " ");
    reader->out->place = place_now(reader);
    if (!(reader->out->function = take_word(reader)))
        return error_no_memory();
    return *reader->out->function ? close_section(reader) : REFUSE(reader, "@function needs the function's name");
}

static gantry_error *read_return(struct reader *reader)
{
    gantry_error *err = close_section(reader);
    reader->in_result = true;
    return err;
}

static gantry_error *leave_out(struct reader *reader)
{
    reader->out->is_left_out = true;
    return NULL;
}

/* For a tag that has no meaning here, and its line. */
static gantry_error *skip_line(struct reader *reader)
{
    reader->at += strcspn(reader->at, "\n@");
    return NULL;
}

static gantry_error *read_other(struct reader *reader)
{
    reader->out->is_on_others = true;
    return skip_line(reader);
}

/* For a tag that only styles the next word. */
static gantry_error *skip_tag(struct reader *reader)
{
    (void)reader;
    return NULL;
}

static const struct {
    const char *name;
    gantry_error *(*read)(struct reader *reader);
} tags[] = {
    {"function", read_function},
    {"param", read_param},
    {"dimensions", read_dimensions},
    {"type", read_type},
    {"return", read_return},
    {"returns", read_return},
    {"brief", close_section},
    {"details", close_section},
    {"private", leave_out},
    {"internal", leave_out},
    {"file", read_other},
    {"defgroup", read_other},
    {"addtogroup", read_other},
    {"mainpage", read_other},
    {"name", read_other},
    {"library", read_other},
    {"fn", skip_line},
    {"p", skip_tag},
    {"a", skip_tag},
    {"c", skip_tag},
};

static struct text *prose_now(struct reader *reader)
{
    return in_parameter(reader) || reader->in_result ? &reader->particular : &reader->general;
}

static gantry_error *read_tag(struct reader *reader)
{
    const char *name = reader->at + 1;
    int length = (int)word_length(name, reader->end);
    for (size_t i = 0; i < ARRAY_LEN(tags); i++) {
        if (strncmp(name, tags[i].name, (size_t)length) != 0 || tags[i].name[length])
            continue;
        reader->at = name + length;
        return tags[i].read(reader);
    }
    /* Doxygen has many more tags, but to pass over a misspelt @dimensions would make an array one value. */
    bool has_brackets = in_parameter(reader) && name[length + strspn(name + length, " ")] == '[';
    if (*reader->at == '@' && (reader->out->is_dav || has_brackets || !strncasecmp(name, "dim", 3)))
        return error_with_fix(REFUSE(reader, "@%.*s is not a tag", length, name),
                              "the tags are @function, @param, @dimensions, @type, @return and @private");
    text_append(prose_now(reader), reader->at, (size_t)length + 1);
    reader->at = name + length;
    return NULL;
}

gantry_error *annotation_parse(struct annotation *out, struct arena *arena, const char *comment, size_t length,
                               struct place start)
{
    char *text = clean_text(arena, comment, length);
    if (!text)
        return error_no_memory();
    blank_markers(text);
    *out = (struct annotation){.is_dav = annotation_is_dav(comment, length), .place = start, .result_comment = ""};
    struct reader reader = {
        .out = out, .arena = arena, .at = text, .end = text + length, .counted = text, .place = start};
    gantry_error *err = NULL;
    while (!err && *reader.at) {
        bool in_word = reader.at > text && word_length(reader.at - 1, reader.at);
        if (in_word && *reader.at == '@') /* an address, unless it is the tag that must never be missed */
            in_word = strncmp(reader.at + 1, "dimensions", 10) != 0;
        out->is_on_others |= *reader.at == '@' && (reader.at[1] == '{' || reader.at[1] == '}');
        if (strchr("@\\", *reader.at) && !in_word && word_length(reader.at + 1, reader.end))
            err = read_tag(&reader);
        else
            text_append(prose_now(&reader), reader.at++, 1);
    }
    if (!err)
        err = close_section(&reader);
    if (!err && !(out->comment = keep_prose(&reader, &reader.general)))
        err = error_no_memory();
    text_release(&reader.general);
    text_release(&reader.particular);
    return err;
}
