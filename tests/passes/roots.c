/* Which accesses lose their checks. One too many would let a kernel write into its host. */
#include "passes/analyse.h"

#include <string.h>

/* Each body stores once, through pointers made from the parameters %a and %c, the thread %x and the word %n. */
static const char pattern[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
                              ".visible .entry k(.param .u64 a, .param .u64 c, .param .u32 n) {\n"
                              ".reg .b32 %%i, %%x, %%n; .reg .b64 %%a, %%c, %%d; .reg .pred %%p;\n"
                              "ld.param.u64 %%a, [a]; ld.param.u64 %%c, [c]; ld.param.u32 %%n, [n];\n"
                              "mov.u32 %%x, %%tid.x; mov.u32 %%i, %%n;\n%s\nret; }\n";

#define STORE "st.global.u32 [%a], %x;"
#define AGAIN "sub.u32 %i, %i, 1; setp.ne.u32 %p, %i, 0; @%p bra A;"

static const struct row {
    const char *body;
    bool confined;
} rows[] = {
    {STORE, true},
    {"mad.wide.s32 %a, %n, 4, %a; mad.wide.u32 %a, %x, 8, %a;" STORE, true},
    {"mad.wide.s32 %a, %n, 4, %a; st.u32 [%a], %x;", true},
    {"mad.wide.s32 %a, %n, 2, %a;" STORE, false},
    {"st.global.u32 [%a+2], %x;", false},
    {"mad.wide.s32 %a, %n, 4096, %a;" STORE, false},
    {"add.u64 %a, %a, 0x4000000000;" STORE, false},
    {"add.u64 %a, %a, %c;" STORE, false},
    {"sub.u64 %a, 0, %a;" STORE, false},
    {"shl.b64 %a, %a, 2;" STORE, false},
    {"mad.lo.u64 %a, %c, 4, %a;" STORE, false},
    {"ld.global.u64 %d, [%c]; shl.b64 %d, %d, 2; add.u64 %a, %a, %d;" STORE, false},
    {"ld.global.u64 %a, [%c];" STORE, false},
    {"setp.eq.u32 %p, %n, 0; @%p bra A; mov.u64 %a, %c; A:" STORE, false},
    {"setp.eq.u32 %p, %n, 0; @%p bra A; add.u64 %a, %a, 64; A:" STORE, true},
    {"A:" STORE "mad.wide.s32 %a, %n, 4, %a;" AGAIN, true},
    {"mul.lo.u32 %x, %x, %n; mad.wide.s32 %a, %x, 4, %a; A:" STORE "add.u64 %a, %a, 4;" AGAIN, true},
    {"A:" STORE "add.u64 %a, %a, 2;" AGAIN, false},
    {"A:" STORE "add.u64 %a, %a, %c;" AGAIN, false},
    {"A:" STORE "add.u64 %a, %a, %a;" AGAIN, false},
    {"A: add.u64 %a, %a, 64;" AGAIN STORE, false},
    {"A: setp.eq.u32 %p, %i, 1; @%p " STORE "add.u64 %a, %a, 64;" AGAIN, false},
    {"mov.u64 %d, %a; mov.u64 %c, %a; A: mov.u64 %a, %c; setp.ne.u32 %p, %i, 1; @%p bra B; add.u64 %a, %d, 4; B:" STORE
     "add.u64 %d, %d, 64;" AGAIN,
     false},
};

static bool stores_unchecked(const struct ir_func *func)
{
    ir_foreach_block(block, func) {
        ir_foreach(value, block) {
            if (value->op == IR_STORE)
                return value->access->confined;
        }
    }
    fail_msg("the store is gone");
    return false;
}

static void test_confinement(void **state)
{
    struct arena *arena = arena_of(state);
    for (const struct row *row = rows; row < rows + ARRAY_LEN(rows); row++) {
        const char *ptx = arena_printf(arena, pattern, row->body);
        const struct ir_func *func = analyse(arena, ptx, (struct simd_form){.block = {256, 1, 1}, .trusts = true});
        if (stores_unchecked(func) != row->confined || (row->confined && func->roots.alignments[0] != 4))
            fail_msg("%s\nshould %s its check", row->body, row->confined ? "lose" : "keep");
        assert_false(stores_unchecked(analyse(arena, ptx, (struct simd_form){.block = {256, 1, 1}})));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {WORKSPACE_TEST(test_confinement)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
