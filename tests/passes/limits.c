/* Large kernels. The passes count their steps, so work that grew faster than an ordinary kernel would show as a
 * refusal; and past each limit the refusal names its cause. */
#include "passes/analyse.h"
#include "passes/large.h"

static void test_ordinary_kernels_take_steps_in_proportion(void **state)
{
    static const char *const pieces[] = {
        STEP,
        TEST "@%p bra END;" STEP,
        TEST "@%p bra A#;" STEP "A#:",
        "A#:" STEP TEST "@%p bra A#;",
        TEST "@%p bra B#; A#:" STEP "B#:" STEP TEST "@%p bra A#;",
        "bar.sync 0;" TEST "@%p bra A#;" STEP "A#:",
    };
    struct arena *arena = arena_of(state);
    for (size_t i = 0; i < ARRAY_LEN(pieces); i++) {
        uint64_t steps[2] = {0};
        for (unsigned size = 0; size < 2; size++) {
            const char *ptx = large_ptx(arena, &(struct large){size ? 2000 : 200, {pieces[i]}});
            const struct ir_func *func = analyse(arena, ptx, (struct simd_form){.block = {64, 1, 1}});
            for (unsigned cost = 0; cost < IR_COST_COUNT; cost++)
                steps[size] += func->budget->spent[cost];
        }
        if (!steps[0] || steps[1] > 11 * steps[0])
            fail_msg("%s\nten times as much takes %llu steps, against %llu", pieces[i], (unsigned long long)steps[1],
                     (unsigned long long)steps[0]);
    }
}

#define KEEP STEP "mov.u32 %r#, %y;"
#define USE "mad.lo.u32 %y, %y, %y, %r#;"

static void test_refusals(void **state)
{
    (void)state;
    static const struct {
        struct large kernel;
        const char *words;
    } rows[] = {
        {{52000, {"call plain;"}}, "large.ptx:5|kernel k|2132004 instructions|limit is 2097152|fix:"},
        {{13200, {"call wide;"}}, "2112003 registers in use|limit is 2097152"},
        {{600, {".param .b8 p#[32768];"}}, "large.ptx:5|kernel k is too complex|too many operations|fix:"},
        {{12000, {KEEP, "@%p bra A#;" STEP "A#:" TEST, USE}}, "too complex|registers are live across"},
        {{4000, {TEST "@%p bra A#;", "<" STEP "A#:"}}, "too complex|divergent branches are nested"},
        {{15000, {"A#:" STEP, "<@%p bra A#;"}}, "too complex|loops are nested"},
        {{24600, {KEEP, USE}}, "too many registers live at once|24576|6144|fix:"},
    };
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_error(compile_large(&rows[i].kernel), GANTRY_ERROR_UNSUPPORTED, rows[i].words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {WORKSPACE_TEST(test_ordinary_kernels_take_steps_in_proportion),
                                       cmocka_unit_test(test_refusals)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
