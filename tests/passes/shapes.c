/* What the analyses prove. A wrong proof shows as a wrong result in the other suites; these rows keep a proof from
 * being lost, which would only show as lost speed. */
#include "passes/analyse.h"

#include <inttypes.h>
#include <string.h>

/* Each body leaves an index in %i, from %x and %y (the thread), %b (the block) and %n (a parameter). */
static const char pattern[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
                              ".visible .entry k(.param .u64 out, .param .u32 n) {\n"
                              ".reg .b32 %%i, %%j, %%x, %%y, %%b, %%n; .reg .b64 %%a; .reg .pred %%p;\n"
                              "ld.param.u64 %%a, [out]; ld.param.u32 %%n, [n];\n"
                              "mov.u32 %%x, %%tid.x; mov.u32 %%y, %%tid.y; mov.u32 %%b, %%ctaid.x;\n%s\n"
                              "mad.wide.s32 %%a, %%i, 4, %%a; st.global.u32 [%%a], %%n; ret; }\n";

static const struct row {
    uint32_t width, height;
    const char *body, *expected; /* the address's shape; then whether branches diverge, and what waits */
} rows[] = {
    {256, 1, "mad.lo.u32 %i, %b, 256, %x;", "step 4"},
    {256, 1, "add.u32 %i, %x, %n;", "step 4 that may wrap"},
    {256, 1, "mad.lo.u32 %i, %x, 3, 1;", "step 12"},
    {256, 1, "sub.u32 %i, %n, %x;", "step -4 that may wrap"},
    {256, 1, "shr.u32 %i, %x, 5;", "step 0"},
    {256, 1, "and.b32 %i, %x, 31;", "step 4"},
    {256, 1, "and.b32 %i, %x, 15;", "varying"},
    {256, 1, "xor.b32 %i, %x, 31;", "step -4"},
    {256, 1, "mul.lo.u32 %i, %x, %n;", "varying"},
    {32, 8, "mad.lo.u32 %i, %y, %n, %x;", "step 4 that may wrap"},
    {16, 16, "mad.lo.u32 %i, %y, %n, %x;", "step 4 in rows that may wrap"},
    {16, 16, "mov.u32 %i, %y;", "step 0 in rows"},
    {10, 10, "mov.u32 %i, %x;", "varying"},
    {256, 1, "mov.u32 %i, %x; setp.lt.u32 %p, %x, 64; @%p bra A; add.u32 %i, %x, 32; A:", "step 4"},
    {256, 1, "mov.u32 %i, %x; setp.lt.u32 %p, %x, 65; @%p bra A; add.u32 %i, %x, 32; A:", "varying, diverges"},
    {256, 1, "mov.u32 %i, %x; A: add.u32 %i, %i, 256; sub.u32 %n, %n, 1; setp.ne.u32 %p, %n, 0; @%p bra A;", "step 4"},
    {256, 1, "mov.u32 %i, 0; A: add.u32 %i, %i, 1; setp.lt.u32 %p, %i, %x; @%p bra A;", "varying, diverges"},
    {256, 1, "shfl.sync.idx.b32 %i, %x, 3, 31, -1;", "step 0"},
    {256, 1, "setp.ge.u32 %p, %x, %n; @%p ret; shfl.sync.bfly.b32 %i, %x, 1, 31, -1;", "varying, diverges"},
    {256, 1, "mov.u32 %i, %x; bar.sync 0;", "step 4, waits"},
    {256, 1, "mov.u32 %i, %x; setp.lt.u32 %p, %x, %n; @%p bar.sync 0;", "step 4, diverges, waits, may split"},
    {256, 1, "mov.u32 %i, 0; A: ld.volatile.global.u32 %j, [%a]; setp.eq.u32 %p, %j, 0; @%p bra A;", "step 0, waits"},
    {256, 1, "mov.u32 %i, 0; A: atom.global.add.u32 %j, [%a], 1; sub.u32 %n, %n, 1; setp.ne.u32 %p, %n, 0; @%p bra A;",
     "step 0"},
};

static void describe(struct text *text, const struct ir_func *func)
{
    bool diverges = false, waits = false, splits = false;
    ir_foreach_block(block, func) {
        diverges |= block->divergent;
        splits |= block->end == IR_RESUME;
        ir_foreach(value, block) {
            waits |= value->op == IR_HELPER && value->helper->flags & LANES_WAITS;
            if (value->op != IR_STORE)
                continue;
            struct ir_shape shape = value->args[0]->shape;
            bool extended = shape.index != SIMD_INDEX_64;
            if (value->access->gathered)
                text_puts(text, "varying");
            else
                text_printf(text, "step %" PRId64 "%s%s", shape.step * (extended ? shape.scale : 1),
                            shape.per_row ? " in rows" : "", extended ? " that may wrap" : "");
        }
    }
    text_printf(text, "%s%s%s", diverges ? ", diverges" : "", waits ? ", waits" : "", splits ? ", may split" : "");
}

static void test_shapes(void **state)
{
    struct arena *arena = arena_of(state);
    for (const struct row *row = rows; row < rows + ARRAY_LEN(rows); row++) {
        const char *ptx = arena_printf(arena, pattern, row->body);
        struct text found = {0};
        describe(&found, analyse(arena, ptx, (struct simd_form){.block = {row->width, row->height, 1}}));
        if (strcmp(found.data, row->expected) != 0)
            fail_msg("%s\nis: %s\nshould be: %s", row->body, found.data, row->expected);
        text_release(&found);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {WORKSPACE_TEST(test_shapes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
