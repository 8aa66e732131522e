/* What a link gives, for PTX that is written here. */
#include "link/linking.h"

#include <string.h>

static const struct link_options sm_90 = {.sm = 90};

static const struct link *linked(void **state, struct program program, struct link_options options)
{
    const struct link *link = NULL;
    expect_no_error(link_program(&link, arena_of(state), &program, options));
    return link;
}

static void test_merged_programs_assemble(void **state)
{
    for (size_t i = 0; i < program_count; i++)
        expect_assembles(*state, linked(state, programs[i], sm_90));
}

/* Swaps in a fixed pattern, which for up to five inputs reaches every order. */
static void permute(struct input *inputs, size_t count, size_t order)
{
    for (size_t i = count; i > 1; order /= i--) {
        struct input last = inputs[i - 1];
        inputs[i - 1] = inputs[order % i];
        inputs[order % i] = last;
    }
}

static void test_every_order_links_the_same_symbols(void **state)
{
    for (const struct program *program = programs; program < programs + program_count; program++) {
        uint32_t symbol_count = linked(state, *program, sm_90)->symbol_count;
        for (size_t order = 0; order < 24; order++) {
            struct input inputs[MAX_UNITS + 1];
            size_t count = program_inputs(inputs, arena_of(state), program);
            permute(inputs, count, order);
            struct link_options options = {
                .functions = &program->function, .function_count = !!program->function, .sm = 90};
            const struct link *link;
            expect_no_error(link_inputs(&link, arena_of(state), inputs, count, options));
            expect_parses(arena_of(state), link);
            assert_int_equal(link->symbol_count, symbol_count);
        }
    }
}

static void test_one_unit_passes_through(void **state)
{
    const char *text = HEAD "// as it was\n" ASK("mov.b32 %r, 1;");
    const struct link *link = linked(state, (struct program){.units = {text}}, sm_90);
    assert_string_equal(link->parts[0].bytes, text);
    assert_false(link->needs_linker);
    assert_int_equal(link_place(link, 5).line, 5);
}

static void test_newer_ptx_passes_through(void **state)
{
    struct program program = {.units = {HEAD_FOR("12.1", "sm_150a") ".novelty 3\n" DECLARE("f")
                                            ASK("teleport.far::away.q7 {%r, %s}, [%a];" CALL("f")),
                                        HEAD RETURNS(".visible", "f", 1)}};
    const struct link *link = linked(state, program, (struct link_options){.sm = 150});
    expect_words(link->parts[0].bytes,
                 ".version 12.1|.target sm_150a|.novelty 3|teleport.far::away.q7 {%r, %s}, [%a];");
}

static void test_lines_lead_back_to_their_units(void **state)
{
    struct program program = {.units = {HEAD DECLARE("f") ASK(CALL("f")),
                                        HEAD "\n\n.visible .func\n(.param .b32 result)\nf()\n{\n.loc 1 2 3\n"
                                             "st.param.b32 [result], %nothing;\n}\n.file 1 \"b.cu\"\n"}};
    const struct link *link = linked(state, program, sm_90);
    const struct ptx_module *module;
    gantry_error *err = ptx_parse(&module, arena_of(state), "merged", link->parts[0].bytes, link->parts[0].size);
    expect_error(link_place_error(link, err), GANTRY_ERROR_INVALID_PTX, "b.ptx:11:24:|%nothing");
}

static void test_file_numbers_are_kept_apart(void **state)
{
    struct program program = {.units = {HEAD DECLARE("f") ASK("\n.loc 1 5 1\n" CALL("f")) ".file 1 \"a.cu\"\n",
                                        HEAD FUNCTION(".visible", "f", "\n.loc 1 9 1\n") ".file 1 \"b.cu\"\n"}};
    expect_words(linked(state, program, sm_90)->parts[0].bytes,
                 ".file 1 \"a.cu\"|.loc 1 5 1|.file 2 \"b.cu\"|.loc 2 9 1");
}

static void test_statics_are_renamed_only_on_a_clash(void **state)
{
    struct program program = {.units = {HEAD ".global .u32 own, both;\n" ASK(""), HEAD ".global .u32 both[2];\n"}};
    const struct link *link = linked(state, program, sm_90);
    assert_string_equal(expect_symbol(link, PTX_SYMBOL_VARIABLE, "own")->name, "own");
    const struct link_symbol *found;
    expect_error(link_find(&found, link, PTX_SYMBOL_VARIABLE, "both"), GANTRY_ERROR_NOT_FOUND,
                 "ambiguous|a.ptx  both$1|b.ptx  both$2");
    assert_int_equal(expect_symbol(link, PTX_SYMBOL_VARIABLE, "both$2")->declaration->size, 8);
}

static void test_a_wanted_kernel_takes_only_its_members(void **state)
{
    struct program program = {.members = {HEAD KERNEL("other", ""), HEAD ASK(""), HEAD ".visible .global .u32 x;\n"}};
    struct link_name wanted[] = {{PTX_SYMBOL_KERNEL, "ask"}, {PTX_SYMBOL_VARIABLE, "x"}};
    const struct link *link = linked(state, program, (struct link_options){.wanted = wanted, .wanted_count = 2});
    assert_int_equal(link->symbol_count, 2);
    assert_string_equal(expect_symbol(link, PTX_SYMBOL_KERNEL, "ask")->unit->name, "lib.a(m1.ptx)");
    assert_true(expect_symbol(link, PTX_SYMBOL_VARIABLE, "x")->from_library);
    const struct link_symbol *found;
    expect_error(link_find(&found, link, PTX_SYMBOL_KERNEL, "other"), GANTRY_ERROR_NOT_FOUND,
                 "lib.a(m0.ptx)|not linked");
    assert_int_equal(linked(state, program, sm_90)->symbol_count, 3);
}

static void test_a_kernel_left_out_says_why(void **state)
{
    struct program program = {.members = {HEAD DECLARE("lost") KERNEL("other", CALL("lost")) ASK("")}};
    const struct link *link = linked(state, program, sm_90);
    expect_assembles(*state, link);
    const struct link_symbol *found;
    expect_error(link_find(&found, link, PTX_SYMBOL_KERNEL, "other"), GANTRY_ERROR_LINK, "undefined|lost|other");
}

static void test_who_provides_a_symbol(void **state)
{
    static const struct {
        const char *name;
        enum link_provider provider;
    } cases[] = {
        {"vprintf", LINK_BY_DRIVER},
        {"malloc", LINK_BY_DRIVER},
        {"__assertfail", LINK_BY_DRIVER},
        {"cudaLaunchDeviceV2", LINK_BY_DEVICE_RUNTIME},
        {"cudaLaunchDeviceV2_ptsz", LINK_BY_DEVICE_RUNTIME},
        {"__cudaCDP2LaunchDeviceV2", LINK_BY_DEVICE_RUNTIME},
        {"cudaLaunchDeviceV3", LINK_BY_NOBODY},
    };
    struct arena *arena = arena_of(state);
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const char *name = cases[i].name;
        struct program program = {.units = {arena_printf(arena,
                                                         HEAD DECLARE("%s") ".entry k() {"
                                                                            "call %s;}",
                                                         name, name)}};
        const struct link *link = linked(state, program, (struct link_options){.partial = !cases[i].provider});
        assert_int_equal(link->need_count, 1);
        assert_int_equal(link->needs[0].provider, cases[i].provider);
        assert_int_equal(link->needs_device_runtime, cases[i].provider == LINK_BY_DEVICE_RUNTIME);
        if (cases[i].provider) {
            assert_int_equal(link->needs_linker, link->needs_device_runtime);
            assert_false(linked(state, program, (struct link_options){.has_device_runtime = true})->needs_linker);
        }
    }
}

static void test_source_names(void **state)
{
    struct program program = {
        .units = {HEAD KERNEL("_ZN2ns5scaleIfEEvPT_", "") KERNEL("_ZN2ns5scaleIiEEvPT_", "") KERNEL("_Z3mixPKfj", "")
                      KERNEL("_Z3mixPd", "") KERNEL("plain", "") KERNEL("_Z5plainPi", "")
                          KERNEL("_ZN12_GLOBAL__N_16hiddenEPi", "") KERNEL("_Z4tileILj4EEvPi", "")
                              KERNEL("_Z4tileILj8EEvPi", "")
                                  KERNEL("__nv_static_9__1a2_a_cu__Z3ownPi", "") ".global .u32 _ZN2ns5countE;\n"}};
    const struct link *link = linked(state, program, sm_90);
    static const char *const hits[][2] = {
        {"ns::scale<float>", "_ZN2ns5scaleIfEEvPT_"},
        {"scale<int>", "_ZN2ns5scaleIiEEvPT_"},
        {"void ns::scale<int>(int*)", "_ZN2ns5scaleIiEEvPT_"},
        {"::mix(double *)", "_Z3mixPd"},
        {"mix(const float *, unsigned)", "_Z3mixPKfj"},
        {"_Z3mixPd", "_Z3mixPd"},
        {"plain", "plain"},
        {"plain(int*)", "_Z5plainPi"},
        {"hidden", "_ZN12_GLOBAL__N_16hiddenEPi"},
        {"tile<8>", "_Z4tileILj8EEvPi"},
        {"own", "__nv_static_9__1a2_a_cu__Z3ownPi"},
    };
    for (size_t i = 0; i < ARRAY_LEN(hits); i++)
        assert_string_equal(expect_symbol(link, PTX_SYMBOL_KERNEL, hits[i][0])->name, hits[i][1]);
    assert_string_equal(expect_symbol(link, PTX_SYMBOL_VARIABLE, "count")->name, "_ZN2ns5countE");

    static const char *const misses[][2] = {
        {"scale", "ambiguous|ns::scale<float>(float*)|ns::scale<int>(int*)"},
        {"mix", "ambiguous|mix(double*)|_Z3mixPKfj"},
        {"scale<char>", "no kernel is named scale<char>|did you mean ns::scale<float>(float*)"},
        {"hiden", "did you mean (anonymous namespace)::hidden(int*)"},
        {"cale<int>", "no kernel"},
        {"count", "count is a variable, not a kernel"},
        {"", "no kernel"},
    };
    for (size_t i = 0; i < ARRAY_LEN(misses); i++) {
        const struct link_symbol *found;
        expect_error(link_find(&found, link, PTX_SYMBOL_KERNEL, misses[i][0]), GANTRY_ERROR_NOT_FOUND, misses[i][1]);
    }
}

static void test_linked_output_links_again(void **state)
{
    struct program program = {.units = {HEAD ASK(""), HEAD RETURNS(".visible", "f", 1)}, .function = "f"};
    const struct link *first = linked(state, program, sm_90);
    program = (struct program){.units = {first->parts[0].bytes}, .function = "f"};
    const struct link *second = linked(state, program, sm_90);
    expect_assembles(*state, second);
    assert_string_not_equal(first->function_table, second->function_table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(test_merged_programs_assemble),
        WORKSPACE_TEST(test_every_order_links_the_same_symbols),
        WORKSPACE_TEST(test_one_unit_passes_through),
        WORKSPACE_TEST(test_newer_ptx_passes_through),
        WORKSPACE_TEST(test_lines_lead_back_to_their_units),
        WORKSPACE_TEST(test_file_numbers_are_kept_apart),
        WORKSPACE_TEST(test_statics_are_renamed_only_on_a_clash),
        WORKSPACE_TEST(test_a_wanted_kernel_takes_only_its_members),
        WORKSPACE_TEST(test_a_kernel_left_out_says_why),
        WORKSPACE_TEST(test_who_provides_a_symbol),
        WORKSPACE_TEST(test_source_names),
        WORKSPACE_TEST(test_linked_output_links_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
