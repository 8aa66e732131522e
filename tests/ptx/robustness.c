/* The parser under damaged text, extreme text, and an unusual host. */
#include "base/alloc.h"
#include "ptx/suite.h"
#include "support/failing.h"

#include <fenv.h>
#include <string.h>

static const char sample[] = KERNEL(".loc 1 2 3\n"
                                    ".const .f32 c[][2] = {{1.5e-3, 0f3F800000}};\n"
                                    ".global .u8 t[] = {0xFF(generic(g)+(1 ? 2 : 3))};\n"
                                    "A: T: .branchtargets A; P: .callprototype (.param .b32 _) _ (.param .f32 _);\n"
                                    "{ .param .b32 y; @!p1 call (y), d1, (1.0), P; } /* note */\n"
                                    "ld.global.v2.u32 v, g[r1+1]; mov.b64 {r1, _}, d1; mov.u32 r1, %tid.x;\n"
                                    "tex.2d.v4.f32.f32 {f0, f1, f2, f3}|p1, [d1, {f1, f2}], {1, 2}, f1;\n"
                                    "mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 v, v, v, v, r1, 3;\n"
                                    "vadd.u32.u32.u32 r1.b0, r2.h1, r3, r4; brx.idx r1, T;") ".file 1 \"k.cu\"";

/* Parses an exact copy, so that the sanitizer sees any read past its end. Returns whether it was accepted. */
static bool parses(const char *text, size_t length)
{
    struct arena arena = {0};
    const struct ptx_module *module = NULL;
    char *copy = memcpy(mem_alloc(length, 1), text, length);
    gantry_error *err = ptx_parse(&module, &arena, "t.ptx", copy, length);
    assert_true(err ? err->line && err->code != GANTRY_ERROR_MEMORY && !module : module != NULL);
    error_free(err);
    mem_free(copy);
    arena_release(&arena);
    return module;
}

void test_damaged_text(void **state)
{
    (void)state;
    static const char replacements[] = " \0.,;{}[]()0_\"/";
    char text[sizeof sample];
    size_t length = strlen(sample);
    assert_true(parses(sample, length));
    for (size_t at = 0; at < length; at++) {
        parses(sample, at);
        memcpy(text, sample, sizeof text);
        for (size_t i = at % 3; i < sizeof replacements - 1; i += 3) {
            text[at] = replacements[i];
            parses(text, length);
        }
    }
}

void test_out_of_memory(void **state)
{
    (void)state;
    long failures = 0, blocks = failing_live_blocks();
    for (const struct ptx_module *module = NULL; !module;) {
        struct arena arena = {0};
        failing_start(failures);
        gantry_error *err = ptx_parse(&module, &arena, "t.ptx", sample, strlen(sample));
        failing_start(-1);
        assert_true(!err || err->code == GANTRY_ERROR_MEMORY);
        assert_null(arena.escape);
        failures += err != NULL;
        error_free(err);
        arena_release(&arena);
        assert_int_equal(failing_live_blocks(), blocks);
    }
    assert_true(failures > 5);
}

void test_deep_nesting(void **state)
{
    (void)state;
    static const struct {
        const char *start, *repeated;
    } rows[] = {
        {".entry k() ", "{"},        {".global .u32 x = ", "("},    {".global .u32 x = ", "-"},
        {".global .u32 x = ", "1?"}, {".global .u32 x = ", "1?1:"}, {".global .u32 x[] = ", "{"},
        {".global .u32 x", "[1]"},   {".entry k() { add", ".u32"},
    };
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct text text = {0};
        text_printf(&text, HEAD "%s", rows[i].start);
        for (unsigned n = 0; n < 200000; n++)
            text_puts(&text, rows[i].repeated);
        assert_false(parses(text.data, text.length));
        text_release(&text);
    }
}

/* Anything quadratic in functions, scopes, labels or registers would run into the suite's time limit. */
void test_large_module(void **state)
{
    (void)state;
    enum { COUNT = 100000 };
    struct text text = {0};
    text_puts(&text, HEAD);
    for (unsigned i = 0; i < COUNT; i++)
        text_printf(&text, ".func f%u() { ret; }\n", i);
    text_printf(&text, ".entry k() { .reg .pred p<%u>;\n", COUNT);
    for (unsigned i = 0; i < COUNT; i++)
        text_printf(&text, "L%u: { .reg .b32 t; @p%u bra L%u; call f%u; }\n", i, i, COUNT - 1 - i, i);
    text_puts(&text, "}");

    struct arena arena = {0};
    const struct ptx_func *k = must_parse(&arena, text.data)->funcs[COUNT];
    assert_true(k->reg_count == COUNT && k->instr_count == 2 * COUNT);
    assert_int_equal(k->instrs[0].operands[0].index, 2 * COUNT - 2);
    arena_release(&arena);
    text_release(&text);
}

void test_host_rounding_mode(void **state)
{
    (void)state;
    struct arena arena = {0};
    fesetround(FE_TOWARDZERO);
    const struct ptx_module *module = must_parse(&arena, HEAD ".global .f32 x = 0.1;");
    int mode = fegetround();
    fesetround(FE_TONEAREST);
    assert_int_equal(mode, FE_TOWARDZERO);
    assert_memory_equal(module->vars[0]->init, "\xcd\xcc\xcc\x3d", 4);
    arena_release(&arena);
}
