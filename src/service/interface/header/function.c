/* Describes one function, from its declaration and its annotation. */
#include "base/nearest.h"
#include "service/interface/dimension.h"
#include "service/interface/header/header.h"
#include "service/interface/rules.h"

#include <string.h>

/* A parameter's type, taken apart. */
struct declared {
    CXType element;  /* what is left without the pointer and the arrays */
    bool is_pointer; /* or a reference, or an array */
    bool is_array;   /* written with brackets, so it is more than one value */
    bool is_const;
    uint32_t level_count;
    long long levels[INTERFACE_MAX_DIMENSIONS]; /* the extent of the pointer and of each array in it, or -1 */
};

/* A parameter while it is read. */
struct draft {
    struct annotated_parameter note; /* has no name if there is no @param */
    struct declared declared;
    struct place place;
};

static bool is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray ||
           type.kind == CXType_VariableArray;
}

static struct declared take_apart(CXType written)
{
    CXType type = clang_getCanonicalType(written);
    struct declared declared = {.element = written, .is_array = is_array(type)};
    if (type.kind == CXType_Pointer || type.kind == CXType_LValueReference) {
        declared.levels[declared.level_count++] = -1;
        type = clang_getPointeeType(type);
    }
    for (; is_array(type) && declared.level_count < INTERFACE_MAX_DIMENSIONS; type = clang_getArrayElementType(type)) {
        declared.levels[declared.level_count++] = clang_getArraySize(type);
        declared.is_const |= clang_isConstQualifiedType(type);
    }
    declared.is_pointer = declared.level_count;
    if (declared.is_pointer) {
        declared.element = type;
        declared.is_const |= clang_isConstQualifiedType(type);
    }
    return declared;
}

static const char *spell(struct header *header, CXType type)
{
    const char *spelling =
        keep_string(header, clang_getTypeSpelling(is_array(type) ? clang_getArrayElementType(type) : type));
    if (is_array(type))
        spelling = must(arena_printf(header->arena, "%s *", spelling));
    return is_plain_spelling(spelling) && !strstr(spelling, "restrict") && !strstr(spelling, "_Bool") ? spelling : NULL;
}

static bool points_to_char(const struct declared *declared)
{
    return declared->level_count == 1 && declared->levels[0] < 0 &&
           (declared->element.kind == CXType_Char_S || declared->element.kind == CXType_Char_U);
}

/* CUDA's 16-bit floats are classes, which C++ passes by value as it does integers. */
static gantry_error *read_element(const struct interface_type **out, struct header *header, CXType element)
{
    const char *name = keep_string(header, clang_getCursorSpelling(clang_getTypeDeclaration(element)));
    gantry_dtype dtype = element.kind == CXType_Void      ? GANTRY_U8
                         : !strcmp(name, "__half")        ? GANTRY_F16
                         : !strcmp(name, "__nv_bfloat16") ? GANTRY_BF16
                                                          : GANTRY_UNTYPED;
    *out = interface_number(dtype);
    return *out ? NULL : header_read_type(out, header, element);
}

static void add_level(struct header *header, struct draft *draft, uint32_t level)
{
    draft->note.dimensions[draft->note.dimension_count++] = (struct annotated_dimension){
        must(arena_printf(header->arena, "%lld", draft->declared.levels[level])), draft->place};
}

/* Adds the extents that the type itself gives, as `float m[][3]` does. */
static gantry_error *complete_dimensions(struct header *header, struct draft *draft, const char *name)
{
    const struct declared *declared = &draft->declared;
    uint32_t given = draft->note.dimension_count;
    if (declared->level_count > 1 && given > declared->level_count)
        return REFUSE("%s has %u dimensions, but its type has %u", name, given, declared->level_count);
    bool is_one = !declared->is_array && declared->element.kind != CXType_Void;
    for (uint32_t level = given || !is_one ? given : 1; level < declared->level_count; level++) {
        if (declared->levels[level] < 0)
            return error_with_fix(REFUSE("nothing says how large the array %s is", name),
                                  "write, for example: @param[%s] %s @dimensions [n]",
                                  declared->is_const ? "in" : "inout", name);
        add_level(header, draft, level);
    }
    return NULL;
}

static gantry_error *read_pointer(struct interface_parameter *parameter, struct header *header, struct draft *draft)
{
    const struct annotated_parameter *note = &draft->note;
    const char *name = parameter->name;
    parameter->is_const = draft->declared.is_const;
    if (points_to_char(&draft->declared) && !note->dimension_count) {
        parameter->type = &interface_string;
        if (note->direction & INTERFACE_OUT || !(note->direction || note->is_string || parameter->is_const))
            return error_with_fix(REFUSE("the function may write to the string %s, and nothing says how much", name),
                                  "give its capacity, as in @param[out] %s @dimensions [size]; or write @param[in] %s",
                                  name, name);
        return NULL;
    }
    parameter->is_pointer = true;
    if (!note->direction && !parameter->is_const)
        parameter->direction = INTERFACE_INOUT;
    gantry_error *err = read_element(&parameter->type, header, draft->declared.element);
    if (err)
        return error_with_context(err, "%s cannot be served", name);
    if ((err = complete_dimensions(header, draft, name)))
        return err;
    if (!note->name && !note->dimension_count && parameter->type->kind != INTERFACE_STRUCT)
        return error_with_fix(
            REFUSE("the pointer %s has no @param, which would say whether it is an array", name),
            "write @param[in], [out] or [inout] %s for one value, and add @dimensions [n] for an array", name);
    return NULL;
}

static gantry_error *read_parameter(struct interface_parameter *parameter, struct header *header, struct draft *draft,
                                    CXType type)
{
    draft->declared = take_apart(type);
    parameter->direction = draft->note.direction ? draft->note.direction : INTERFACE_IN;
    parameter->comment = draft->note.name ? draft->note.comment : "";
    parameter->spelling = spell(header, type);
    gantry_error *err = NULL;
    if (draft->declared.is_pointer)
        err = read_pointer(parameter, header, draft);
    else if ((err = header_read_type(&parameter->type, header, type)))
        err = error_with_context(err, "%s cannot be served", parameter->name);
    parameter->dimension_count = draft->note.dimension_count;
    if (!err && draft->note.is_string && !points_to_char(&draft->declared))
        err = REFUSE("%s has @type string, but is no pointer to char", parameter->name);
    return err;
}

static gantry_error *read_result(struct interface_parameter *result, struct header *header, CXType type)
{
    struct declared declared = take_apart(type);
    result->spelling = spell(header, type);
    if (points_to_char(&declared)) {
        result->type = &interface_string;
        result->is_const = declared.is_const;
        return NULL;
    }
    gantry_error *err = header_read_type(&result->type, header, type);
    return err ? error_with_context(err, "the return value cannot be served") : NULL;
}

static gantry_error *read_dimensions(struct interface_parameter *parameter, struct header *header,
                                     const struct interface_function *function, const struct draft *draft)
{
    struct dimension *dimensions = must(ARENA_NEW(header->arena, struct dimension, parameter->dimension_count));
    parameter->dimensions = dimensions;
    struct dimension_scope scope = {function, header_constant, header};
    for (uint32_t i = 0; i < parameter->dimension_count; i++) {
        const struct annotated_dimension *written = &draft->note.dimensions[i];
        gantry_error *err =
            dimension_parse(&dimensions[i], header->arena, written->text, strlen(written->text), &scope);
        bool is_fixed =
            i && parameter->dimension_count == draft->declared.level_count && draft->declared.levels[i] >= 0;
        int64_t extent = 0;
        if (!err && is_fixed &&
            (!dimension_is_constant(&dimensions[i]) || dimension_evaluate(&extent, &dimensions[i], NULL, NULL) ||
             extent != draft->declared.levels[i]))
            err = REFUSE("the type has %lld there", draft->declared.levels[i]);
        if (err)
            return error_placed(error_with_context(err, "the dimension [%s] of %s", written->text, parameter->name),
                                written->place);
    }
    return NULL;
}

static gantry_error *attach_note(struct draft *drafts, const struct interface_function *function,
                                 const struct annotated_parameter *note)
{
    struct nearest nearest = {.wanted = note->name};
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        if (!strcmp(function->parameters[i].name, note->name)) {
            drafts[i].note = *note;
            drafts[i].place = note->place;
            return NULL;
        }
        nearest_offer(&nearest, function->parameters[i].name);
    }
    gantry_error *err = error_placed(REFUSE("@param names %s, which is not a parameter", note->name), note->place);
    return nearest.count ? error_with_fix(err, "did you mean %s?", nearest.names[0]) : err;
}

static gantry_error *read_signature(struct interface_function *function, struct header *header, CXCursor declaration,
                                    const struct annotation *annotation)
{
    uint32_t count = function->parameter_count;
    struct interface_parameter *parameters = must(ARENA_NEW(header->arena, struct interface_parameter, count + 1));
    struct draft *drafts = must(ARENA_NEW(header->arena, struct draft, count));
    function->parameters = parameters;
    for (uint32_t i = 0; i < count; i++) {
        CXCursor cursor = clang_Cursor_getArgument(declaration, i);
        const char *name = keep_string(header, clang_getCursorSpelling(cursor));
        parameters[i].name = *name ? name : must(arena_printf(header->arena, "arg%u", i + 1));
        drafts[i].place = place_of(header, clang_getCursorLocation(cursor));
    }
    gantry_error *err = NULL;
    for (uint32_t i = 0; !err && i < annotation->parameters.count; i++)
        err = attach_note(drafts, function, &annotation->parameters.items[i]);
    for (uint32_t i = 0; !err && i < count; i++) {
        CXType type = clang_getCursorType(clang_Cursor_getArgument(declaration, i));
        if (!(err = read_parameter(&parameters[i], header, &drafts[i], type)))
            err = interface_check_parameter(function, &parameters[i]);
        err = error_placed(err, drafts[i].place);
    }
    for (uint32_t i = 0; !err && i < count; i++)
        err = read_dimensions(&parameters[i], header, function, &drafts[i]);
    CXType returned = clang_getCursorResultType(declaration);
    if (err || clang_getCanonicalType(returned).kind == CXType_Void)
        return err;
    function->result = &parameters[count];
    parameters[count] = (struct interface_parameter){
        .name = "return", .direction = INTERFACE_OUT, .comment = annotation->result_comment};
    err = read_result(&parameters[count], header, returned);
    return err ? err : interface_check_parameter(function, function->result);
}

gantry_error *header_read_function(struct header *header, CXCursor declaration, const struct annotation *annotation)
{
    struct place place = place_of(header, clang_getCursorLocation(declaration));
    struct interface_function function = {.name = keep_string(header, clang_getCursorSpelling(declaration)),
                                          .line = place.line,
                                          .parameter_count =
                                              (uint32_t)MAX(clang_Cursor_getNumArguments(declaration), 0),
                                          .comment = annotation->comment};
    gantry_error *err;
    if (clang_Cursor_isVariadic(declaration))
        err = REFUSE("a function with '...' cannot be served");
    else if (function.parameter_count > INTERFACE_MAX_PARAMETERS)
        err = REFUSE("it has more than %d parameters", INTERFACE_MAX_PARAMETERS);
    else if (clang_getCursorLinkage(declaration) != CXLinkage_External)
        err = REFUSE("it is static, so no library exports it");
    else if (!(err = read_signature(&function, header, declaration, annotation)))
        err = interface_add_function(header->interface, &function);
    if (!err)
        return NULL;
    if (!err->fix && strstr(err->message, "cannot be served"))
        err =
            error_with_fix(err, "serve a wrapper that takes arrays and plain values, and mark this function @private");
    return error_placed(error_with_context(err, "%s", function.name), place);
}
