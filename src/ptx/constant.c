/* Literals and constant expressions. Integers have 64 bits and are signed or unsigned; floats are doubles, but for a
 * 0f literal, which keeps its 32 bits. */
#include "ptx/parser.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_float(const struct constant *constant)
{
    return constant->kind == CONSTANT_F32 || constant->kind == CONSTANT_F64;
}

static double as_double(const struct constant *constant)
{
    union {
        uint32_t bits;
        float value;
    } narrow = {constant->bits};
    union {
        uint64_t bits;
        double value;
    } wide = {constant->bits};
    return constant->kind == CONSTANT_F32 ? narrow.value : wide.value;
}

static struct constant from_double(double value, const struct ptx_token *at)
{
    struct constant constant = {.kind = CONSTANT_F64, .at = *at};
    memcpy(&constant.bits, &value, sizeof value);
    return constant;
}

static _Noreturn void fail_malformed(struct parser *p, const struct ptx_token *token)
{
    parser_fail(p, token, "'%.*s' is not a number", TOKEN_TEXT(*token));
}

static uint64_t digits_value(struct parser *p, const struct ptx_token *token, size_t start, size_t end, unsigned base)
{
    uint64_t value = 0;
    if (start >= end)
        fail_malformed(p, token);
    for (size_t i = start; i < end; i++) {
        char c = token->text[i];
        unsigned digit = ptx_is_digit(c) ? c - '0' : (c | 0x20) >= 'a' ? (c | 0x20) - 'a' + 10 : 16;
        if (digit >= base)
            fail_malformed(p, token);
        if (__builtin_mul_overflow(value, base, &value) || __builtin_add_overflow(value, digit, &value))
            parser_fail(p, token, "'%.*s' does not fit in 64 bits", TOKEN_TEXT(*token));
    }
    return value;
}

/* strtod() wants the decimal point of the host program's locale, so it gets the number without one. */
static double decimal_value(struct parser *p, const struct ptx_token *token)
{
    enum { EXPONENT_ROOM = 24 };
    char *plain = arena_alloc(&p->body_arena, token->length + EXPONENT_ROOM, 1);
    size_t at = 0, length = 0;
    int64_t exponent = 0;
    for (bool fraction = false; at < token->length && (token->text[at] | 0x20) != 'e'; at++) {
        if (token->text[at] == '.') {
            fraction = true;
            continue;
        }
        if (!ptx_is_digit(token->text[at]))
            fail_malformed(p, token);
        plain[length++] = token->text[at];
        exponent -= fraction;
    }
    if (at++ < token->length) {
        char sign = at < token->length ? token->text[at] : '\0';
        uint64_t written = digits_value(p, token, at + (sign == '-' || sign == '+'), token->length, 10);
        exponent += (sign == '-' ? -1 : 1) * (int64_t)MIN(written, INT32_MAX);
    }
    snprintf(plain + length, EXPONENT_ROOM, "e%" PRId64, exponent);
    return strtod(plain, NULL);
}

struct constant parse_literal(struct parser *p)
{
    struct ptx_token token = parser_expect_kind(p, PTX_TOKEN_NUMBER, "a number");
    const char *text = token.text;
    char prefix = token.length > 1 && text[0] == '0' ? text[1] | 0x20 : '\0';
    if (prefix == 'f' || prefix == 'd') {
        if (token.length != (prefix == 'f' ? 10 : 18))
            parser_fail(p, &token, "a 0%c literal has exactly %d hexadecimal digits", prefix, prefix == 'f' ? 8 : 16);
        uint64_t bits = digits_value(p, &token, 2, token.length, 16);
        return (struct constant){prefix == 'f' ? CONSTANT_F32 : CONSTANT_F64, bits, token};
    }
    if (prefix != 'x' &&
        (memchr(text, '.', token.length) || memchr(text, 'e', token.length) || memchr(text, 'E', token.length)))
        return from_double(decimal_value(p, &token), &token);

    bool has_suffix = text[token.length - 1] == 'U';
    unsigned base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : text[0] == '0' ? 8 : 10;
    uint64_t value = digits_value(p, &token, base == 16 || base == 2 ? 2 : 0, token.length - has_suffix, base);
    return (struct constant){has_suffix || value > INT64_MAX ? CONSTANT_UNSIGNED : CONSTANT_SIGNED, value, token};
}

static uint64_t integer_of(struct parser *p, const struct constant *constant)
{
    if (is_float(constant))
        parser_fail(p, &constant->at, "expected an integer, not a floating-point number");
    return constant->bits;
}

static struct constant parse_conditional(struct parser *p, unsigned depth);

/* unary: (+ | - | ! | ~ | "(.s64)" | "(.u64)") unary | "(" conditional ")" | WARP_SZ | literal */
static struct constant parse_unary(struct parser *p, unsigned depth)
{
    struct ptx_token at = p->token;
    if (at.kind == PTX_TOKEN_NUMBER)
        return parse_literal(p);
    if (depth > MAX_EXPRESSION_DEPTH)
        parser_fail(p, &at, "this expression is nested more than %d deep", MAX_EXPRESSION_DEPTH);
    if (!parser_at_constant(p))
        parser_expected(p, "a constant");
    parser_advance(p);
    if (at.kind == PTX_TOKEN_NAME)
        return (struct constant){CONSTANT_SIGNED, PTX_WARP_SIZE, at};

    char op = at.text[0];
    bool to_signed = parser_at(p, ".s64");
    if (op == '(' && !parser_accept(p, ".s64") && !parser_accept(p, ".u64")) {
        struct constant inner = parse_conditional(p, depth + 1);
        parser_expect(p, ")");
        return inner;
    }
    if (op == '(')
        parser_expect(p, ")");
    struct constant value = parse_unary(p, depth + 1);
    value.at = at;
    if (op == '(')
        return (struct constant){to_signed ? CONSTANT_SIGNED : CONSTANT_UNSIGNED, integer_of(p, &value), at};
    if (op == '!')
        return (struct constant){CONSTANT_SIGNED, !integer_of(p, &value), at};
    if (op == '~')
        return (struct constant){CONSTANT_UNSIGNED, ~integer_of(p, &value), at};
    if (op == '-' && is_float(&value))
        value.bits ^= UINT64_C(1) << (value.kind == CONSTANT_F32 ? 31 : 63);
    else if (op == '-')
        value.bits = -value.bits;
    return value;
}

enum binary { MUL, DIV, REM, ADD, SUB, SHL, SHR, LT, LE, GT, GE, EQ, NE, AND, XOR, OR, BOTH, EITHER, BINARY_COUNT };

static const struct {
    const char *text;
    unsigned precedence;
} binaries[BINARY_COUNT] = {
    [MUL] = {"*", 10}, [DIV] = {"/", 10}, [REM] = {"%", 10}, [ADD] = {"+", 9}, [SUB] = {"-", 9},   [SHL] = {"<<", 8},
    [SHR] = {">>", 8}, [LT] = {"<", 7},   [LE] = {"<=", 7},  [GT] = {">", 7},  [GE] = {">=", 7},   [EQ] = {"==", 6},
    [NE] = {"!=", 6},  [AND] = {"&", 5},  [XOR] = {"^", 4},  [OR] = {"|", 3},  [BOTH] = {"&&", 2}, [EITHER] = {"||", 1},
};

static bool compares(enum binary op, bool less, bool equal, bool greater)
{
    return op == NE ? !equal
                    : (less && (op == LT || op == LE)) || (greater && (op == GT || op == GE)) ||
                          (equal && (op == LE || op == GE || op == EQ));
}

static struct constant apply_float(struct parser *p, enum binary op, double x, double y, const struct ptx_token *at)
{
    if (op >= LT && op <= NE)
        return (struct constant){CONSTANT_SIGNED, compares(op, x < y, x == y, x > y), *at};
    if (op == REM || op > SUB)
        parser_fail(p, at, "'%s' needs integers", binaries[op].text);
    if (op == DIV && y == 0)
        parser_fail(p, at, "division by zero");
    return from_double(op == MUL ? x * y : op == DIV ? x / y : op == ADD ? x + y : x - y, at);
}

static uint64_t apply_integer(enum binary op, uint64_t x, uint64_t y, bool is_signed)
{
    bool less = is_signed ? (int64_t)x < (int64_t)y : x < y;
    switch (op) {
    case MUL:
        return x * y;
    case DIV:
        return !is_signed ? x / y : y == UINT64_MAX ? -x : (uint64_t)((int64_t)x / (int64_t)y);
    case REM:
        return x % y;
    case ADD:
        return x + y;
    case SUB:
        return x - y;
    case SHL:
        return x << (y & 63);
    case SHR:
        return is_signed ? (uint64_t)((int64_t)x >> (y & 63)) : x >> (y & 63);
    case AND:
        return x & y;
    case XOR:
        return x ^ y;
    case OR:
        return x | y;
    case BOTH:
        return x && y;
    case EITHER:
        return x || y;
    default:
        return compares(op, less, x == y, !less && x != y);
    }
}

static struct constant apply(struct parser *p, enum binary op, const struct constant *x, const struct constant *y)
{
    if (is_float(x) != is_float(y))
        parser_fail(p, &x->at, "'%s' cannot mix an integer with a floating-point number", binaries[op].text);
    if (is_float(x))
        return apply_float(p, op, as_double(x), as_double(y), &x->at);
    if ((op == DIV || op == REM) && !y->bits)
        parser_fail(p, &y->at, "division by zero");
    bool is_signed = x->kind == CONSTANT_SIGNED && (y->kind == CONSTANT_SIGNED || op == SHL || op == SHR);
    uint64_t bits = apply_integer(op, x->bits, y->bits, is_signed);
    if (op == REM || (op >= LT && op <= NE) || op >= BOTH)
        is_signed = op != REM;
    return (struct constant){is_signed ? CONSTANT_SIGNED : CONSTANT_UNSIGNED, bits, x->at};
}

/* binary: unary (operator unary)*, with C's precedence */
static struct constant parse_binary(struct parser *p, unsigned least_precedence, unsigned depth)
{
    struct constant left = parse_unary(p, depth);
    while (!parser_at(p, ",") && !parser_at(p, ";")) {
        unsigned op = 0;
        while (op < BINARY_COUNT && !parser_at(p, binaries[op].text))
            op++;
        if (op == BINARY_COUNT || binaries[op].precedence < least_precedence)
            break;
        parser_advance(p);
        struct constant right = parse_binary(p, binaries[op].precedence + 1, depth + 1);
        left = apply(p, op, &left, &right);
    }
    return left;
}

/* conditional: binary ["?" conditional ":" conditional] */
static struct constant parse_conditional(struct parser *p, unsigned depth)
{
    if (depth > MAX_EXPRESSION_DEPTH)
        parser_fail(p, &p->token, "this expression is nested more than %d deep", MAX_EXPRESSION_DEPTH);
    struct constant condition = parse_binary(p, 1, depth);
    if (!parser_accept(p, "?"))
        return condition;
    struct constant yes = parse_conditional(p, depth + 1);
    parser_expect(p, ":");
    struct constant no = parse_conditional(p, depth + 1);
    if (is_float(&yes) != is_float(&no))
        parser_fail(p, &yes.at, "'?:' cannot mix an integer with a floating-point number");
    struct constant chosen = integer_of(p, &condition) ? yes : no;
    if (yes.kind == CONSTANT_UNSIGNED || no.kind == CONSTANT_UNSIGNED)
        chosen.kind = CONSTANT_UNSIGNED;
    return chosen;
}

bool parser_at_constant(const struct parser *p)
{
    return p->token.kind == PTX_TOKEN_NUMBER || parser_at(p, "WARP_SZ") ||
           (p->token.kind == PTX_TOKEN_PUNCT && p->token.length == 1 && strchr("+-!~(", p->token.text[0]));
}

struct constant parse_constant(struct parser *p)
{
    return parse_conditional(p, 0);
}

uint64_t parse_integer(struct parser *p)
{
    struct constant constant = parse_constant(p);
    return integer_of(p, &constant);
}

uint64_t parse_bounded(struct parser *p, const char *what, uint64_t least, uint64_t most)
{
    if (p->token.kind != PTX_TOKEN_NUMBER)
        parser_expected(p, what);
    struct constant constant = parse_literal(p);
    uint64_t value = integer_of(p, &constant);
    if (value < least || value > most)
        parser_fail(p, &constant.at, "%s must be from %" PRIu64 " to %" PRIu64 ", not %" PRIu64, what, least, most,
                    value);
    return value;
}

uint64_t parse_offset(struct parser *p)
{
    if (parser_at(p, "-"))
        parser_fail_with_fix(p, &p->token, "write it as +-4", "an offset starts with '+'");
    return parser_accept(p, "+") ? parse_integer(p) : 0;
}

uint64_t constant_as(struct parser *p, const struct constant *constant, enum ptx_type type)
{
    unsigned bits = ptx_type_bits(type);
    if (!is_float(constant)) {
        if (ptx_type_class(type) == PTX_FLOAT)
            parser_fail_with_fix(p, &constant->at, "write it as a floating-point number, such as 1.0 or 0f3F800000",
                                 "an integer cannot stand for a value of type .%s", ptx_type_name(type));
        return type == PTX_PRED ? constant->bits != 0 : constant->bits & low_bits(bits);
    }
    /* NVIDIA's assembler does not widen a 0f literal: its bits become the low half of the double. */
    if (type == PTX_F64 || (type == PTX_B64 && constant->kind == CONSTANT_F64))
        return constant->bits;
    if (type != PTX_F32 && (type != PTX_B32 || constant->kind != CONSTANT_F32))
        parser_fail(p, &constant->at, "a floating-point number cannot stand for a value of type .%s",
                    ptx_type_name(type));
    union {
        float value;
        uint32_t bits;
    } narrow = {(float)as_double(constant)};
    return constant->kind == CONSTANT_F32 ? constant->bits : narrow.bits;
}
