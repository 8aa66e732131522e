/* The outline's reading of functions' headers and of variables. */
#include "ptx/scanner.h"

enum { MAX_NUMBERED_VARIABLES = 1 << 16, MAX_REPEATED_TEXT = 256 };

typedef LIST(struct ptx_parameter) parameter_list;

struct element {
    uint8_t type;
    bool pointer, managed, vector;
    uint32_t size, align;
};

static bool take_type(struct scanner *s, struct element *element)
{
    static const char *const spellings[PTX_TYPE_COUNT] = {
#define TYPE(id, spelling, ...) [PTX_##id] = "." spelling,
#include "ptx/types.def"
#undef TYPE
    };
    for (unsigned type = PTX_NO_TYPE + 1; type < PTX_TYPE_COUNT; type++) {
        if (take(s, spellings[type])) {
            element->type = type;
            element->size = (ptx_type_bits(type) + 7) / 8;
            return true;
        }
    }
    return false;
}

/* element = {".align" NUMBER | ".attribute" "(" ... ")" | ".v2" | ".v4" | ".v8" | TYPE | ".ptr" [SPACE]} */
static struct element scan_element(struct scanner *s)
{
    struct element element = {0};
    uint32_t lanes = 1;
    while (s->token.kind == PTX_TOKEN_DOTTED) {
        if (take(s, ".align")) {
            uint32_t align = (uint32_t)scanner_number(s, UINT32_C(1) << 31);
            if (!element.pointer) /* after .ptr it describes the target */
                element.align = align;
        } else if (take(s, ".attribute")) {
            element.managed |= scanner_skip_group(s, "(", ")", ".managed");
        } else if (!take_type(s, &element)) {
            element.pointer |= at(s, ".ptr");
            if (at(s, ".v2") || at(s, ".v4") || at(s, ".v8"))
                lanes = (uint32_t)(s->token.text[2] - '0');
            advance(s);
        }
    }
    element.vector = lanes > 1;
    element.size *= lanes;
    element.align = element.align ? element.align : MAX(element.size, 1);
    return element;
}

/* dimensions = {"[" [NUMBER] "]"}. One that is left open counts as 1. */
static uint64_t scan_dimensions(struct scanner *s, uint64_t size, bool *open)
{
    *open = false;
    while (take(s, "[")) {
        if (at(s, "]"))
            *open = true;
        else
            size *= scanner_number(s, size ? INT64_MAX / size : INT64_MAX);
        expect(s, "]");
    }
    return size;
}

/* parameters = "(" [SPACE element NAME dimensions {"," ...}] ")". Returns their size when laid out. */
static uint32_t scan_parameters(struct scanner *s, parameter_list *list)
{
    uint64_t end = 0;
    expect(s, "(");
    for (bool more = !at(s, ")"); more; more = take(s, ",")) {
        uint8_t space;
        if (!scanner_take_space(s, &space))
            scanner_expected(s, "'.param'");
        struct element element = scan_element(s);
        struct ptx_parameter parameter = {.name = scanner_name(s), .type = element.type, .pointer = element.pointer};
        parameter.array = element.vector || at(s, "[");
        bool open;
        uint64_t size = scan_dimensions(s, element.size, &open), offset = align_up(end, element.align);
        size = open ? 0 : size;
        if ((end = offset + size) > UINT32_MAX)
            scanner_fail(s, GANTRY_ERROR_INVALID_PTX, "the parameters take more than 4 GiB");
        parameter.offset = (uint32_t)offset;
        parameter.size = (uint32_t)size;
        parameter.align = element.align;
        LIST_PUSH(s->arena, *list, parameter);
    }
    expect(s, ")");
    return (uint32_t)end;
}

static void scan_shape(struct scanner *s, uint32_t shape[3])
{
    for (unsigned axis = 0; axis < 3; axis++)
        shape[axis] = !axis || take(s, ",") ? (uint32_t)scanner_number(s, UINT32_MAX) : 1;
}

static void scan_function_directives(struct scanner *s, struct ptx_symbol *function)
{
    while (s->token.kind == PTX_TOKEN_DOTTED) {
        if (take(s, ".maxntid")) {
            scan_shape(s, function->max_threads);
        } else if (take(s, ".reqntid")) {
            scan_shape(s, function->required_threads);
        } else if (take(s, ".pragma")) {
            scanner_skip_statement(s);
        } else {
            for (advance(s); s->token.kind == PTX_TOKEN_NUMBER || at(s, ",");)
                advance(s);
        }
    }
}

/* function = (".entry" | ".func" [attribute] [parameters]) NAME [parameters] {directive} (";" | body) */
void scan_function(struct scanner *s, enum ptx_linkage linkage)
{
    struct ptx_symbol function = {.kind = at(s, ".entry") ? PTX_SYMBOL_KERNEL : PTX_SYMBOL_FUNCTION,
                                  .linkage = linkage,
                                  .has_prototype = true,
                                  .head = span_start(s)};
    parameter_list results = {0}, params = {0};
    advance(s);
    if (take(s, ".attribute"))
        scanner_skip_group(s, "(", ")", NULL);
    if (at(s, "("))
        scan_parameters(s, &results);
    span_finish(s, &function.head);
    function.line = s->token.line;
    function.name = scanner_name(s);
    function.tail = span_start(s);
    if (at(s, "("))
        function.param_size = scan_parameters(s, &params);
    span_finish(s, &function.tail);
    function.params = params.items;
    function.param_count = params.count;
    function.results = results.items;
    function.result_count = results.count;

    function.rest = span_start(s);
    scan_function_directives(s, &function);
    span_finish(s, &function.rest);
    uint32_t index = scanner_declare(s, &function);
    if (!at(s, "{")) {
        take(s, ";"); /* ptxas does without */
        return;
    }
    if (linkage == PTX_EXTERN)
        scanner_fail(s, GANTRY_ERROR_INVALID_PTX, "%s is declared .extern, but has a body", function.name);
    scan_body(s, &function);
    span_finish(s, &function.rest);
    /* cooperative_groups finds a grid's barrier through this register, and traps where it is zero. */
    const char *body = s->outline->text + function.rest.begin;
    size_t length = function.rest.end - function.rest.begin;
    function.syncs_grid =
        memmem(body, length, "%envreg2;", strlen("%envreg2;")) && memmem(body, length, "trap;", strlen("trap;"));
    scanner_define(s, index, function);
}

/* Up to the "," or ";" that ends it. Returns how many items its outermost braces hold. */
static uint64_t scan_initialiser(struct scanner *s)
{
    uint64_t items = 1;
    for (uint32_t depth = 0; depth || !(at(s, ",") || at(s, ";")); advance(s)) {
        if (s->token.kind == PTX_TOKEN_END || at(s, ";") || (!depth && (at(s, "}") || at(s, ")"))))
            scanner_expected(s, depth ? "the end of the initialiser" : "';'");
        depth = depth + (at(s, "{") || at(s, "(")) - (at(s, "}") || at(s, ")"));
        items += depth == 1 && at(s, ",");
        if (at(s, "generic") && ptx_skim_take(&s->lexer, "("))
            depth++;
        else
            scanner_note_reference(s);
    }
    return items;
}

static void add_variable(struct scanner *s, const struct ptx_symbol *variable)
{
    uint32_t index = scanner_declare(s, variable);
    if (variable->linkage != PTX_EXTERN)
        scanner_define(s, index, *variable);
    else if (variable->initialised)
        scanner_fail(s, GANTRY_ERROR_INVALID_PTX, "%s is declared .extern, but has an initialiser", variable->name);
}

/* Each variable gets its own copy of what it shares with others, here or in linked PTX. */
static void check_repeated_text(struct scanner *s, const struct ptx_symbol *variable, size_t stem_length)
{
    if (variable->head.end - variable->head.begin + stem_length > MAX_REPEATED_TEXT)
        scanner_fail(s, GANTRY_ERROR_INVALID_PTX,
                     "variables that are declared together share more than the limit of %d bytes", MAX_REPEATED_TEXT);
}

/* x<3> declares x0, x1 and x2. */
static void scan_numbered_variables(struct scanner *s, struct ptx_symbol variable)
{
    const char *stem = variable.name;
    check_repeated_text(s, &variable, strlen(stem));
    uint64_t count = scanner_number(s, UINT64_MAX);
    if (count > MAX_NUMBERED_VARIABLES - s->outline->numbered_count)
        scanner_fail(s, GANTRY_ERROR_INVALID_PTX,
                     "the range is too large: a module's ranges declare at most %d variables", MAX_NUMBERED_VARIABLES);
    expect(s, ">");
    s->outline->numbered_count += count;
    for (uint32_t i = 0; i < count; i++) {
        variable.name = arena_printf(s->arena, "%s%u", stem, i);
        add_variable(s, &variable);
    }
}

/* variables = SPACE element NAME ("<" NUMBER ">" | dimensions ["=" initialiser]) {"," NAME ...} ";" */
void scan_variables(struct scanner *s, enum ptx_linkage linkage)
{
    struct ptx_symbol shared = {.kind = PTX_SYMBOL_VARIABLE, .linkage = linkage, .head = span_start(s)};
    if (!scanner_take_space(s, &shared.space))
        scanner_expected(s, "a kernel, a function or a variable");
    struct element element = scan_element(s);
    span_finish(s, &shared.head);
    shared.type = element.type;
    shared.managed = element.managed;
    shared.align = element.align;
    shared.size = element.size;
    size_t count = 0;
    do {
        if (count++)
            check_repeated_text(s, &shared, 0);
        struct ptx_symbol variable = shared;
        variable.line = s->token.line;
        variable.name = scanner_name(s);
        variable.tail = variable.rest = span_start(s);
        if (take(s, "<")) {
            scan_numbered_variables(s, variable);
            continue;
        }
        bool open;
        variable.size = scan_dimensions(s, element.size, &open);
        span_finish(s, &variable.tail);
        variable.rest = span_start(s);
        uint64_t items = (variable.initialised = take(s, "=")) ? scan_initialiser(s) : 0;
        span_finish(s, &variable.rest);
        if (open && __builtin_mul_overflow(variable.size, items, &variable.size))
            scanner_fail(s, GANTRY_ERROR_INVALID_PTX, "%s is too large", variable.name);
        add_variable(s, &variable);
    } while (take(s, ","));
    expect(s, ";");
}
