/* What the parts of the parser share. Private to this folder.
 *
 * The parser makes one pass. An error, or running out of memory, jumps back to ptx_parse(), which is safe because all
 * state is in arenas or in `struct parser`. */
#pragma once

#include "base/map.h"
#include "ptx/words.h"

/* Bounds on nesting, which keep recursion shallow and time linear. */
enum { MAX_SCOPE_DEPTH = 256, MAX_EXPRESSION_DEPTH = 64, MAX_DIMENSIONS = 16 };

enum symbol_kind {
    SYMBOL_REG,
    SYMBOL_RANGE, /* %r<N>, under the name %r */
    SYMBOL_VAR,
    SYMBOL_FUNC,
    SYMBOL_LABEL,
    SYMBOL_BRANCH_TARGETS,
    SYMBOL_PROTOTYPE /* a .callprototype, or the shared signature of a .calltargets */
};

struct symbol {
    struct ptx_token name;
    enum symbol_kind kind;
    uint32_t depth;          /* of its scope; 0 for the module */
    struct symbol *shadowed; /* what the name means outside this scope */
    struct symbol *sibling;  /* the next in this scope */
    uint8_t type, width;     /* a register's, or a variable's element's; the width of a scalar is 1 */
    enum { ROLE_NONE, ROLE_PARAMETER, ROLE_RESULT } role; /* in the function being read */
    uint32_t count;                                       /* registers in a range, or branch targets */
    union {
        uint32_t numbers[4]; /* a register's elements: index + 1, or 0 until the first use */
        uint32_t instr_index;
        struct ptx_var *var;
        struct ptx_func *func;
        const struct ptx_operand *targets;
    };
};

/* A label may be named before it is defined, so it is looked up when its scope closes. */
struct label_use {
    struct ptx_token name;
    struct ptx_operand *operand;
    struct label_use *next;
};

struct scope {
    struct symbol *symbols;
    struct label_use *label_uses;
};

/* What lasts for one function, in the parser's `body_arena`. */
struct body {
    struct ptx_func *func;
    struct map names, ranges;
    LIST(uint8_t) regs;
    LIST(const struct ptx_var *) vars;
    size_t instr_count;
};

struct parser {
    struct ptx_lexer lexer;
    struct ptx_token token; /* the next one, not yet consumed */
    jmp_buf escape;
    gantry_error *error;

    struct arena *tree;
    struct arena module_arena, body_arena; /* scratch */
    struct ptx_module *module;
    LIST(struct ptx_func *) funcs;
    LIST(struct ptx_var *) vars;
    LIST(struct ptx_source_file) files;
    struct map globals, global_ranges, opcodes, aliases, file_numbers;
    bool has_debug_info, independent_samplers;
    uint32_t source_file, source_line;
    const struct ptx_position *inlined_at;
    struct map positions; /* by file, line and column: where its last .loc was inlined */
    uint64_t const_size, member_names_size;

    struct body body;
    struct scope scopes[MAX_SCOPE_DEPTH];
    uint32_t depth;

    /* Buffers on the heap, reused from one function or initialiser to the next. */
    struct ptx_instr *instrs;
    uint8_t *bytes;
    size_t instr_capacity, byte_capacity;
};

/* parser.c: tokens and errors. */

/* For printing a token with "%.*s". */
#define TOKEN_TEXT(token) (int)MIN((token).length, 200), (token).text

_Noreturn void parser_fail(struct parser *p, const struct ptx_token *at, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void parser_fail_with_fix(struct parser *p, const struct ptx_token *at, const char *fix, const char *format,
                                    ...) PRINTF_LIKE(4, 5);
_Noreturn void parser_expected(struct parser *p, const char *what);
_Noreturn void parser_out_of_memory(struct parser *p);
/* A copy, in the tree, of an array in scratch memory. */
void *parser_keep(struct parser *p, const void *items, size_t count, size_t size);

/* Consumes the next token and returns it. */
struct ptx_token parser_advance(struct parser *p);
struct ptx_token parser_expect(struct parser *p, const char *text);
struct ptx_token parser_expect_kind(struct parser *p, enum ptx_token_kind kind, const char *what);
/* The token after the next. */
struct ptx_token parser_peek(const struct parser *p);
/* How many items, separated by commas, lie between here and the end of the enclosing brackets or statement. */
uint32_t parser_count_items(const struct parser *p);

static inline bool parser_at(const struct parser *p, const char *text)
{
    return ptx_token_is(&p->token, text);
}

static inline bool parser_accept(struct parser *p, const char *text)
{
    if (!parser_at(p, text))
        return false;
    parser_advance(p);
    return true;
}

/* constant.c: literals and constant expressions. */

enum constant_kind { CONSTANT_SIGNED, CONSTANT_UNSIGNED, CONSTANT_F32, CONSTANT_F64 };

struct constant {
    enum constant_kind kind;
    uint64_t bits;
    struct ptx_token at;
};

bool parser_at_constant(const struct parser *p);
struct constant parse_constant(struct parser *p);
/* One number, with no operators. */
struct constant parse_literal(struct parser *p);
uint64_t parse_integer(struct parser *p);
/* An integer literal, which is `what` in errors. */
uint64_t parse_bounded(struct parser *p, const char *what, uint64_t least, uint64_t most);
/* An optional `+ N`. */
uint64_t parse_offset(struct parser *p);
/* The bits of `constant` as a value of `type`. */
uint64_t constant_as(struct parser *p, const struct constant *constant, enum ptx_type type);

/* scope.c: names. */

void scope_open(struct parser *p);
void scope_close(struct parser *p);
/* Adds a name to the innermost scope, which must not have it yet. */
struct symbol *scope_declare(struct parser *p, const struct ptx_token *name, enum symbol_kind kind);
/* NULL for a name that is not declared. */
struct symbol *scope_find(struct parser *p, const struct ptx_token *name);
struct symbol *scope_require(struct parser *p, const struct ptx_token *name);
/* The name of one member of a range of labels or variables. */
struct ptx_token scope_member_name(struct parser *p, const struct ptx_token *prefix, uint32_t index);
/* Makes `operand`, which must stay where it is, the label of that name. */
void scope_use_label(struct parser *p, const struct ptx_token *name, struct ptx_operand *operand);
/* The index of a register, or of one element of a vector register. */
uint32_t scope_register(struct parser *p, struct symbol *reg, unsigned element);
uint32_t scope_new_register(struct parser *p, enum ptx_type type);

/* variable.c and initializer.c: declarations. */

struct declaration {
    struct ptx_token name;
    struct ptx_var var;
    uint8_t width;
    bool is_range;
    uint32_t range_count;
    uint32_t dimension_count;
    uint64_t dimensions[MAX_DIMENSIONS]; /* the first is 0 where it is left out */
};

bool parser_at_variables(const struct parser *p);
void parse_variables(struct parser *p, enum ptx_linkage linkage);
/* What follows .attribute. Returns whether .managed is among them. */
bool parse_attributes(struct parser *p);
struct declaration parse_parameter(struct parser *p, bool of_kernel);
/* Adds a copy of a declared variable to the module. */
struct ptx_var *variable_add(struct parser *p, const struct declaration *declaration, const struct ptx_func *owner);
/* Gives a variable or a register its name in the innermost scope. `var` is NULL for a register. */
struct symbol *variable_declare(struct parser *p, const struct declaration *declaration, struct ptx_var *var);
/* What follows the `=`. Fills in a first dimension that was left out. */
void parse_initializer(struct parser *p, struct declaration *declaration);

/* function.c and body.c */

void parse_function(struct parser *p, enum ptx_linkage linkage);
/* What follows .callprototype. */
struct ptx_func *parse_prototype(struct parser *p);
bool same_signature(const struct ptx_func *a, const struct ptx_func *b);
/* From the opening brace to the closing one, which closes the scope of the parameters. */
void parse_body(struct parser *p);
void body_append(struct parser *p, const struct ptx_instr *instr);

/* annotation.c: .file, .loc, .pragma and .section. False if the next token is none of them. */
bool parse_annotation(struct parser *p);

/* instruction.c */
void parse_instruction(struct parser *p);

/* tables.c: spellings, without their dot. */

const char *ptx_type_name(enum ptx_type type);
const char *ptx_space_name(enum ptx_space space);
/* PTX_NO_TYPE, PTX_NO_MOD and PTX_OP_COUNT stand for none. */
enum ptx_type ptx_find_type(const char *text, size_t length);
enum ptx_mod ptx_find_mod(const char *text, size_t length);
/* The instruction with the longest name that `spelling` starts with. */
enum ptx_op ptx_find_op(const char *spelling, size_t *name_length);
/* PTX_GENERIC for a modifier that is no space. */
enum ptx_space ptx_mod_space(enum ptx_mod mod);

static inline bool ptx_is_integer(enum ptx_type type)
{
    return ptx_type_class(type) == PTX_UNSIGNED || ptx_type_class(type) == PTX_SIGNED;
}
