/* The base layer's structures in memory. */
#include "base/alloc.h"
#include "base/demangle.h"
#include "base/map.h"
#include "base/nearest.h"
#include "support/inputs.h"

#include <stdalign.h>
#include <string.h>

static void test_arena_memory_is_zeroed_aligned_and_apart(void **state)
{
    struct arena *arena = arena_of(state);
    static const size_t sizes[] = {0, 1, 17, 5000, 3, 3 << 20, 40};
    char *blocks[ARRAY_LEN(sizes)];
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
        blocks[i] = arena_alloc(arena, sizes[i], 1);
        assert_int_equal((uintptr_t)blocks[i] % alignof(max_align_t), 0);
        for (size_t at = 0; at < sizes[i]; at++)
            assert_int_equal(blocks[i][at], 0);
        memset(blocks[i], (int)i, sizes[i]);
    }
    for (size_t i = 1; i < ARRAY_LEN(sizes); i++)
        assert_true(blocks[i][0] == (char)i && blocks[i][sizes[i] - 1] == (char)i);
    assert_string_equal(arena_printf(arena, "%s-%d", arena_strndup(arena, "abc", 2), 7), "ab-7");
}

static void test_an_impossible_size_fails_or_escapes(void **state)
{
    struct arena *arena = arena_of(state);
    assert_null(arena_alloc(arena, SIZE_MAX / 2, 4));
    jmp_buf escape;
    arena->escape = &escape;
    if (setjmp(escape))
        return;
    arena_alloc(arena, SIZE_MAX / 2, 4);
    fail_msg("the arena did not take its escape");
}

static void test_lists_and_maps_keep_their_contents_as_they_grow(void **state)
{
    enum { COUNT = 5000 };
    struct arena *arena = arena_of(state);
    LIST(char *) keys = {0};
    struct map map = {0};
    assert_null(map_get(&map, "", 0));
    for (int i = 0; i < COUNT; i++) {
        char *key = arena_printf(arena, "%d", i);
        assert_true(LIST_PUSH(arena, keys, key));
        void **slot = map_slot(&map, arena, key, strlen(key));
        assert_null(*slot);
        *slot = key;
    }
    for (int i = 0; i < COUNT; i++) {
        const char *key = arena_printf(arena, "%d", i);
        assert_ptr_equal(map_get(&map, key, strlen(key)), keys.items[i]);
        assert_ptr_equal(*map_slot(&map, arena, key, strlen(key)), keys.items[i]);
    }
    assert_int_equal(map.count, COUNT);
    assert_null(map_get(&map, "1", 2)); /* the length counts */
}

static void test_text(void **state)
{
    (void)state;
    struct text text = {0};
    text_puts(&text, "a");
    text_append(&text, "b\0c", 3);
    text_printf(&text, "%1000d", 7);
    assert_int_equal(text.length, 1004);
    char *taken = text_take(&text);
    assert_memory_equal(taken, "ab\0c ", 5);
    assert_string_equal(taken + 1003, "7");
    assert_int_equal(text.length, 0);
    mem_free(taken);

    text_append(&text, "", SIZE_MAX);
    text_puts(&text, "dropped");
    assert_true(text.failed);
    assert_null(text_take(&text));
}

static void test_errors_render_place_cause_and_remedy(void **state)
{
    (void)state;
    gantry_error *err = error_at(GANTRY_ERROR_LINK, (struct place){"a.ptx", 4, 2}, "%d is odd", 7);
    err = error_with_context(error_with_fix(err, "add %s", "1%"), "in %s", "k");
    gantry_error *copy = error_copy(err);
    error_free(err);
    assert_string_equal(copy->text, "a.ptx:4:2: error: in k: 7 is odd\n  fix: add 1%");
    expect_error(copy, GANTRY_ERROR_LINK, "");
    expect_error(error_at(GANTRY_ERROR_IO, (struct place){"a", 0, 9}, "gone"), GANTRY_ERROR_IO, "a: error: gone");
    for (int twice = 0; twice < 2; twice++)
        expect_error(error_no_memory(), GANTRY_ERROR_MEMORY, "out of memory");
}

static void test_demangling(void **state)
{
    struct arena *arena = arena_of(state);
    /* '|' marks where the scope, the name, the template's arguments and the parameters start. */
    static const char *const cases[][2] = {
        {"plain", "||plain||"},
        {"i", "||i||"},
        {"_Znot", "||_Znot||"},
        {"_Z5blendff", "||blend||(float, float)"},
        {"_Z3runPFiiE", "||run||(int (*)(int))"},
        {"_ZN2ns5scaleINS_1VEEEvPT_", "void |ns::|scale|<ns::V>|(ns::V*)"},
        {"_ZN12_GLOBAL__N_11fEv", "|(anonymous namespace)::|f||()"},
        {"_ZNK1S3getEv", "|S::|get||() const"},
        {"_ZN1SltERKS_", "|S::|operator<||(S const&)"},
        {"_ZN15_INTERNAL_a_cu_6helperEi", "||helper||(int)"},
        {"__nv_static_5__a_cu_count", "||count||"},
        {"__nv_static_99_x", "||__nv_static_99_x||"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const char *plain = demangle_in(arena, cases[i][0]);
        struct demangled_parts at = demangled_parts(plain);
        assert_string_equal(arena_printf(arena, "%.*s|%.*s|%.*s|%.*s|%s", (int)at.scope, plain,
                                         (int)(at.name - at.scope), plain + at.scope, (int)(at.arguments - at.name),
                                         plain + at.name, (int)(at.parameters - at.arguments), plain + at.arguments,
                                         plain + at.parameters),
                            cases[i][1]);
    }
}

static void test_a_symbol_that_doubles_and_doubles_is_left_alone(void **state)
{
    struct arena *arena = arena_of(state);
    const char *symbol = "_Z1f1PIiiE"; /* f(P<int, int>, P<that, that>, ...) */
    for (unsigned i = 0; i < 36; i++) {
        char last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
        symbol = arena_printf(arena, "%sS_IS%c_S%c_E", symbol, last, last);
        if (!i)
            assert_string_equal(demangle_in(arena, symbol), "f(P<int, int>, P<P<int, int>, P<int, int> >)");
    }
    assert_string_equal(demangle_in(arena, symbol), symbol);
}

static void test_the_longest_symbol(void **state)
{
    struct arena *arena = arena_of(state);
    const char *longest = arena_printf(arena, "_Z1017f%01016dv", 0),
               *longer = arena_printf(arena, "_Z1018f%01017dv", 0);
    assert_int_equal(strlen(longest), 1024);
    assert_string_equal(demangle_in(arena, longest), arena_printf(arena, "f%01016d()", 0));
    assert_string_equal(demangle_in(arena, longer), longer);
}

static void test_nearest_names(void **state)
{
    (void)state;
    static const char *const names[] = {"reduce", "Blend", "blend_rows", "blned", "transpose", "blned"};
    static const char *const cases[][2] = {{"blend", "Blend, blned or blend_rows"}, {"reduse", "reduce"}, {"xyz", ""}};
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct nearest nearest = {.wanted = cases[i][0]};
        for (size_t n = 0; n < ARRAY_LEN(names); n++)
            nearest_offer(&nearest, names[n]);
        assert_int_equal(nearest.count, NEAREST_COUNT);
        nearest_keep_close(&nearest);
        struct text list = {0};
        nearest_list(&nearest, &list);
        assert_string_equal(list.data ? list.data : "", cases[i][1]);
        text_release(&list);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(test_arena_memory_is_zeroed_aligned_and_apart),
        WORKSPACE_TEST(test_an_impossible_size_fails_or_escapes),
        WORKSPACE_TEST(test_lists_and_maps_keep_their_contents_as_they_grow),
        WORKSPACE_TEST(test_text),
        WORKSPACE_TEST(test_errors_render_place_cause_and_remedy),
        WORKSPACE_TEST(test_demangling),
        WORKSPACE_TEST(test_the_longest_symbol),
        WORKSPACE_TEST(test_a_symbol_that_doubles_and_doubles_is_left_alone),
        WORKSPACE_TEST(test_nearest_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
