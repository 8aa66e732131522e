/* Pairs the header's functions with their annotations, and finds the constants that dimensions may name. */
#include "base/alloc.h"
#include "base/nearest.h"
#include "service/interface/dimension.h"
#include "service/interface/header/header.h"
#include "service/interface/rules.h"

#include <string.h>

enum { MAX_MACRO_DEPTH = 16 };

struct search {
    struct header *header;
    LIST(CXCursor) functions;
    LIST(struct annotation) marked; /* with IBMDAV: each names its function, wherever it stands */
};

static enum CXChildVisitResult collect(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    struct search *search = data;
    switch (clang_getCursorKind(cursor)) {
    case CXCursor_FunctionDecl:
        MUST_PUSH(search->header, search->functions, cursor);
        return CXChildVisit_Continue;
    case CXCursor_MacroDefinition:
    case CXCursor_EnumConstantDecl:
    case CXCursor_VarDecl:
        MUST_PUSH(search->header, search->header->constants, cursor);
        return CXChildVisit_Continue;
    case CXCursor_LinkageSpec:
    case CXCursor_UnexposedDecl:
    case CXCursor_Namespace:
    case CXCursor_EnumDecl:
        return CXChildVisit_Recurse;
    default:
        return CXChildVisit_Continue;
    }
}

static bool macro_value(struct header *header, CXCursor macro, int64_t *value)
{
    if (clang_Cursor_isMacroFunctionLike(macro) || header->macro_depth == MAX_MACRO_DEPTH)
        return false;
    CXToken *tokens;
    unsigned count;
    clang_tokenize(header->unit, clang_getCursorExtent(macro), &tokens, &count);
    struct text spaced = {0};
    for (unsigned i = 1; i < count; i++)
        if (clang_getTokenKind(tokens[i]) != CXToken_Comment)
            text_printf(&spaced, " %s", keep_string(header, clang_getTokenSpelling(header->unit, tokens[i])));
    char *body = must(text_take(&spaced));
    clang_disposeTokens(header->unit, tokens, count);

    struct dimension expression;
    header->macro_depth++;
    gantry_error *err = dimension_parse(&expression, header->arena, body, strlen(body),
                                        &(struct dimension_scope){.constant = header_constant, .context = header});
    header->macro_depth--;
    bool has_value = !err && !dimension_evaluate(value, &expression, NULL, NULL);
    error_free(err);
    mem_free(body);
    return has_value;
}

static bool variable_value(CXCursor variable, int64_t *value)
{
    CXEvalResult result =
        clang_isConstQualifiedType(clang_getCursorType(variable)) ? clang_Cursor_Evaluate(variable) : NULL;
    if (!result)
        return false;
    bool is_integer = clang_EvalResult_getKind(result) == CXEval_Int;
    if (is_integer)
        *value = clang_EvalResult_getAsLongLong(result);
    clang_EvalResult_dispose(result);
    return is_integer;
}

static bool find_constant(struct header *header, const char *name, int64_t *value)
{
    for (uint32_t i = header->constants.count; i--;) {
        CXCursor cursor = header->constants.items[i];
        CXString spelling = clang_getCursorSpelling(cursor);
        bool matches = !strcmp(clang_getCString(spelling), name);
        clang_disposeString(spelling);
        if (!matches)
            continue;
        if (cursor.kind == CXCursor_MacroDefinition)
            return macro_value(header, cursor, value);
        if (cursor.kind == CXCursor_VarDecl)
            return variable_value(cursor, value);
        *value = clang_getEnumConstantDeclValue(cursor);
        return true;
    }
    return false;
}

/* Each is worked out once, since every macro of a chain may name the one before it many times. */
bool header_constant(void *context, const char *name, int64_t *value)
{
    struct header *header = context;
    size_t length = strlen(name);
    int64_t *known = map_get(&header->values, name, length);
    if (!known) {
        known = must(ARENA_NEW(header->arena, int64_t, 1));
        if (!find_constant(header, name, known))
            return false;
        const char *key = must(arena_strndup(header->arena, name, length));
        *(void **)must(map_slot(&header->values, header->arena, key, length)) = known;
    }
    *value = *known;
    return true;
}

static const struct annotation *find_marked(const struct search *search, const char *name)
{
    for (uint32_t i = 0; i < search->marked.count; i++)
        if (!strcmp(search->marked.items[i].function, name))
            return &search->marked.items[i];
    return NULL;
}

static gantry_error *add_marked(struct search *search, const char *comment, struct place place)
{
    struct annotation annotation;
    gantry_error *err = annotation_parse(&annotation, search->header->arena, comment, strlen(comment), place);
    if (err)
        return err;
    if (!annotation.function)
        return annotation.parameters.count || !annotation.is_on_others
                   ? error_placed(REFUSE("this annotation lacks @function NAME"), place)
                   : NULL;
    if (find_marked(search, annotation.function))
        return error_placed(REFUSE("%s is annotated twice", annotation.function), annotation.place);
    MUST_PUSH(search->header, search->marked, annotation);
    return NULL;
}

static unsigned offset_of(CXSourceLocation location)
{
    unsigned offset;
    clang_getExpansionLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

/* Whether an #if leaves it out. */
static bool is_skipped(const CXSourceRangeList *skipped, CXSourceLocation location)
{
    for (unsigned i = 0; i < skipped->count; i++)
        if (offset_of(location) >= offset_of(clang_getRangeStart(skipped->ranges[i])) &&
            offset_of(location) < offset_of(clang_getRangeEnd(skipped->ranges[i])))
            return true;
    return false;
}

static gantry_error *collect_marked(struct search *search, CXFile file)
{
    struct header *header = search->header;
    CXTranslationUnit unit = header->unit;
    size_t size = 0;
    clang_getFileContents(unit, file, &size);
    CXToken *tokens;
    unsigned count;
    clang_tokenize(unit,
                   clang_getRange(clang_getLocationForOffset(unit, file, 0),
                                  clang_getLocationForOffset(unit, file, (unsigned)size)),
                   &tokens, &count);
    CXSourceRangeList *skipped = clang_getSkippedRanges(unit, file);
    gantry_error *err = NULL;
    for (unsigned i = 0; !err && i < count; i++) {
        if (clang_getTokenKind(tokens[i]) != CXToken_Comment)
            continue;
        const char *comment = keep_string(header, clang_getTokenSpelling(unit, tokens[i]));
        CXSourceLocation location = clang_getTokenLocation(unit, tokens[i]);
        if (annotation_is_dav(comment, strlen(comment)) && !is_skipped(skipped, location))
            err = add_marked(search, comment, place_of(header, location));
    }
    clang_disposeSourceRangeList(skipped);
    clang_disposeTokens(unit, tokens, count);
    return err;
}

static bool lies_in(CXCursor cursor, CXFile file)
{
    CXFile home;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &home, NULL, NULL, NULL);
    return clang_File_isEqual(home, file);
}

/* Clang joins comments on adjacent lines. This blanks all blocks but the last, and returns whether there were any. */
static bool keep_last_block(char *comment)
{
    char *end = NULL;
    for (char *at = comment; (at = strstr(at, "*/")) && at[2]; at += 2)
        end = at + 2;
    for (char *at = comment; end && at < end; at++)
        *at = *at == '\n' ? '\n' : ' ';
    return end;
}

/* Describes a function if a Doxygen comment of its own stands before it. */
static gantry_error *read_documented(struct header *header, CXCursor function, const char *name)
{
    char *comment = keep_string(header, clang_Cursor_getRawCommentText(function));
    if (!*comment || strstr(comment, "IBMDAV") || clang_getCursorLinkage(function) != CXLinkage_External ||
        clang_Cursor_isFunctionInlined(function))
        return NULL;
    struct place place = place_of(header, clang_getRangeStart(clang_Cursor_getCommentRange(function)));
    struct annotation annotation;
    bool is_its_own;
    do {
        gantry_error *err = annotation_parse(&annotation, header->arena, comment, strlen(comment), place);
        if (err || annotation.is_left_out)
            return err;
        const char *start = comment + strspn(comment, " \n");
        bool is_banner = !strncmp(start, "/***", 4) || !strncmp(start, "////", 4);
        is_its_own = annotation.function || annotation.parameters.count || *annotation.result_comment ||
                     !(is_banner || annotation.is_on_others);
    } while (!is_its_own && keep_last_block(comment));
    if (!is_its_own)
        return NULL;
    if (annotation.function && strcmp(annotation.function, name) != 0)
        return error_placed(REFUSE("@function names %s, but the function after it is %s", annotation.function, name),
                            annotation.place);
    return header_read_function(header, function, &annotation);
}

static gantry_error *check_declared(const struct search *search, const struct annotation *annotation)
{
    if (annotation->is_left_out || interface_find(search->header->interface, annotation->function))
        return NULL;
    struct nearest nearest = {.wanted = annotation->function};
    for (uint32_t i = 0; i < search->functions.count; i++)
        nearest_offer(&nearest, keep_string(search->header, clang_getCursorSpelling(search->functions.items[i])));
    nearest_keep_close(&nearest);
    gantry_error *err =
        error_placed(REFUSE("@function names %s, which is not declared", annotation->function), annotation->place);
    return nearest.count ? error_with_fix(err, "did you mean %s?", nearest.names[0]) : err;
}

gantry_error *header_read(struct header *header)
{
    struct search search = {.header = header};
    clang_visitChildren(clang_getTranslationUnitCursor(header->unit), collect, &search);
    CXFile file = clang_getFile(header->unit, keep_string(header, clang_getTranslationUnitSpelling(header->unit)));
    gantry_error *err = collect_marked(&search, file);
    for (uint32_t i = 0; !err && i < search.functions.count; i++) {
        CXCursor function = search.functions.items[i];
        const char *name = keep_string(header, clang_getCursorSpelling(function));
        const struct annotation *marked = find_marked(&search, name);
        bool is_repeated = !clang_equalCursors(function, clang_getCanonicalCursor(function));
        if (is_repeated && interface_find(header->interface, name))
            continue;
        if (marked && !marked->is_left_out)
            err = header_read_function(header, function, marked);
        else if (!marked && lies_in(function, file))
            err = read_documented(header, function, name);
    }
    for (uint32_t i = 0; !err && i < search.marked.count; i++)
        err = check_declared(&search, &search.marked.items[i]);
    if (!err && !header->interface->functions.count)
        err = error_with_fix(
            error_placed(REFUSE("no function is annotated"), (struct place){header->interface->header, 1, 0}),
            "put a comment that begins with /** before each function that is to be served");
    return err;
}
