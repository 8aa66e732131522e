/* Links of what nvcc builds from data/. */
#include "link/linking.h"

#include <string.h>

static const struct link_options gpu = {.sm = 90}, cpu = {.sm = 90, .needs_ptx = true, .has_device_runtime = true};

/* `files` are separated by spaces. */
static gantry_error *link_files(const struct link **out, void **state, const char *files, struct link_options options)
{
    struct arena *arena = arena_of(state);
    struct input inputs[MAX_UNITS];
    size_t count = 0;
    for (int length; *files; files += length + (files[length] == ' ')) {
        length = (int)strcspn(files, " ");
        inputs[count++] = built_input(arena, arena_printf(arena, "link/%.*s", length, files));
    }
    return link_inputs(out, arena, inputs, count, options);
}

static const struct link *linked(void **state, const char *files, struct link_options options)
{
    const struct link *link = NULL;
    expect_no_error(link_files(&link, state, files, options));
    return link;
}

static void test_everything_with_ptx_merges(void **state)
{
    static const char *const cases[] = {
        "caller.o callee.o",
        "libcallee.a caller.o",
        "caller.o callee.o libcallee.a callee.o",
        "caller_debug.ptx callee_debug.ptx",
        "caller_debug.ptx libcallee.a",
        "program",
        "linked.cubin", /* through its debug text */
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const struct link *link = linked(state, cases[i], cpu);
        expect_assembles(*state, link);
        expect_symbol(link, PTX_SYMBOL_KERNEL, "ask");
        expect_symbol(link, PTX_SYMBOL_KERNEL, "geometry::fill<float>");
        assert_int_equal(expect_symbol(link, PTX_SYMBOL_VARIABLE, "factor")->declaration->space, PTX_CONST);
    }
}

static void test_a_name_means_an_input_before_a_library(void **state)
{
    const struct link_symbol *found;
    expect_error(link_find(&found, linked(state, "caller.o callee.o", cpu), PTX_SYMBOL_VARIABLE, "calls"),
                 GANTRY_ERROR_NOT_FOUND, "2 variables|caller.o|callee.o");
    found = expect_symbol(linked(state, "libcallee.a caller.o", cpu), PTX_SYMBOL_VARIABLE, "calls");
    assert_string_equal(found->unit->name, "caller.o");
}

static void test_a_program_is_taken_once(void **state)
{
    const struct link *link = linked(state, "program", gpu);
    assert_int_equal(link->symbol_count, linked(state, "caller.o callee.o", gpu)->symbol_count);
    assert_int_equal(link->part_count, 1);
    assert_int_equal(link->left_out_count, 0);
    assert_int_equal(linked(state, "program", (struct link_options){.partial = true})->symbol_count,
                     link->symbol_count);
}

static void test_a_whole_program_needs_no_compiling(void **state)
{
    const struct link *link = linked(state, "libwhole.so", gpu);
    assert_int_equal(link->part_count, 1);
    assert_true(link->parts[0].format == IMAGE_CUBIN && link->parts[0].standalone && !link->needs_linker);
    expect_symbol(link, PTX_SYMBOL_KERNEL, "fill<int>");
    expect_assembles(*state, linked(state, "libwhole.so", (struct link_options){.sm = 100}));
}

static void test_an_address_brings_a_cubins_ptx_into_use(void **state)
{
    struct link_options options = {.sm = 90, .functions = (const char *[]){"scale"}, .function_count = 1};
    expect_assembles(*state, linked(state, "linked.cubin", options));
}

static void test_machine_code_takes_part_by_its_symbols(void **state)
{
    const struct link *link = linked(state, "callee.cubin caller.o", gpu);
    assert_true(link->needs_linker && link->part_count == 2);
    assert_true(link->parts[0].format == IMAGE_PTX && link->parts[1].format == IMAGE_CUBIN);
    assert_int_equal(expect_symbol(link, PTX_SYMBOL_KERNEL, "fill<int>")->part, 1);
    assert_int_equal(link->need_count, 0);
}

static void test_a_cubins_functions_are_declared_as_it_has_them(void **state)
{
    struct link_options options = {.sm = 90, .functions = (const char *[]){"scale", "widen"}, .function_count = 2};
    expect_words(linked(state, "callee.cubin", options)->parts[0].bytes,
                 ".extern .func (.param .b32 r0) _Z5scalei(.param .b32 p0);|"
                 "(.param .b8 r0[24]) _Z5widen6Triplexf(.param .b8 p0[24], .param .b64 p1, .param .b32 p2);");
}

static void test_lto_ir_is_left_to_the_gpus_linker(void **state)
{
    const struct link *link = linked(state, "caller_lto.o callee_lto.o", gpu);
    assert_true(link->opaque && link->needs_linker && link->part_count == 2);
    assert_true(link->parts[0].format == IMAGE_LTO_IR && link->parts[1].format == IMAGE_LTO_IR);
    expect_symbol(link, PTX_SYMBOL_KERNEL, "ask");
    expect_assembles(*state, linked(state, "caller_lto.o callee.o", gpu));
}

static void test_inspecting_lists_needs(void **state)
{
    const struct link *link = linked(state, "caller.o", (struct link_options){.partial = true});
    assert_int_equal(link->need_count, 2);
    assert_string_equal(link->needs[0].declaration->name, "_Z5scalei");
    assert_string_equal(link->needs[1].declaration->name, "factor");
}

static void test_errors(void **state)
{
    static const char *const scale[] = {"scale"};
    const struct {
        const char *files;
        struct link_options options;
        gantry_error_code code;
        const char *words;
    } cases[] = {
        {"caller.o", gpu, GANTRY_ERROR_LINK,
         "caller.o: error: undefined|needed by ask at |caller.cu:9|scale(int)|factor"},
        {"caller.o callee_whole.o", cpu, GANTRY_ERROR_LINK,
         "callee_whole.o has it, but was built without -rdc|-rdc=true"},
        {"caller.o libwhole.so", gpu, GANTRY_ERROR_LINK, "without -rdc|build libwhole.so with `-rdc=true`"},
        {"libwhole.so", {.functions = scale, .function_count = 1}, GANTRY_ERROR_NOT_FOUND, "scale|without -rdc"},
        {"callee.cubin callee.o", gpu, GANTRY_ERROR_LINK, "defined twice: in callee.cubin and in callee.o"},
        {"callee.cubin",
         {.sm = 86},
         GANTRY_ERROR_VERSION,
         "machine code only for sm_90|sm_86|-gencode arch=compute_86,code=compute_86"},
        {"callee.cubin", cpu, GANTRY_ERROR_VERSION, "only machine code (sm_90)|code=compute_90"},
        {"caller.o callee_lto.o", gpu, GANTRY_ERROR_LINK, "ask needs scale(int)|build caller.o with `-dlto`"},
        {"callee_whole.cubin",
         {.sm = 90, .functions = scale, .function_count = 1},
         GANTRY_ERROR_LINK,
         "without -rdc|address of a device function|-rdc=true"},
        {"caller.o callee_whole.cubin", gpu, GANTRY_ERROR_LINK, "undefined"},
        {"callee_lto.o", cpu, GANTRY_ERROR_VERSION, "only LTO-IR (lto_90)"},
        {"libcallee.a", {.sm = 75}, GANTRY_ERROR_VERSION, "libcallee.a(callee.o)|sm_90|compute_90|sm_75"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const struct link *link;
        expect_error(link_files(&link, state, cases[i].files, cases[i].options), cases[i].code, cases[i].words);
    }
}

#ifdef DEVICE_RUNTIME
static void test_the_device_runtime_is_set_aside(void **state)
{
    struct arena *arena = arena_of(state);
    struct input inputs[] = {text_input("a.ptx", HEAD DECLARE("cudaGetLastError") ASK(CALL("cudaGetLastError"))),
                             built_input(arena, DEVICE_RUNTIME)};
    inputs[1].name = "renamed";
    const struct link *link;
    expect_no_error(link_inputs(&link, arena, inputs, ARRAY_LEN(inputs), cpu));
    assert_true(link->symbol_count == 1 && !link->left_out_count && !link->needs_device_runtime);
    expect_no_error(link_inputs(&link, arena, inputs, ARRAY_LEN(inputs), gpu));
    assert_true(link->part_count == 1 && link->needs_device_runtime);
}

/* The library itself says which calls it serves. */
static void test_every_call_of_the_device_runtime_is_known(void **state)
{
    struct arena *arena = arena_of(state);
    struct input library = built_input(arena, DEVICE_RUNTIME);
    const struct image *image;
    const struct ptx_outline *outline;
    const char *cubin;
    size_t size, calls = 0;
    expect_no_error(image_open(&image, arena, library.name, library.bytes, library.size));
    assert_true(image->units[0].device_runtime);
    expect_no_error(
        image_entry_read(&cubin, &size, arena, image->units, image_best_entry(image->units, IMAGE_CUBIN, 80)));
    expect_no_error(image_cubin_outline(&outline, arena, library.name, cubin, size));
    for (const struct ptx_symbol *symbol = outline->symbols; symbol < outline->symbols + outline->symbol_count;
         symbol++) {
        if (symbol->kind != PTX_SYMBOL_FUNCTION || symbol->linkage == PTX_EXTERN || symbol->linkage == PTX_STATIC ||
            !strncmp(symbol->name, "_Z", 2) || !strncmp(symbol->name, "__cuda_", 7))
            continue;
        if (link_provider(symbol->name) != LINK_BY_DEVICE_RUNTIME)
            fail_msg("%s is unknown", symbol->name);
        calls++;
    }
    assert_true(calls > 50);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(test_everything_with_ptx_merges),
        WORKSPACE_TEST(test_a_name_means_an_input_before_a_library),
        WORKSPACE_TEST(test_a_program_is_taken_once),
        WORKSPACE_TEST(test_a_whole_program_needs_no_compiling),
        WORKSPACE_TEST(test_an_address_brings_a_cubins_ptx_into_use),
        WORKSPACE_TEST(test_machine_code_takes_part_by_its_symbols),
        WORKSPACE_TEST(test_a_cubins_functions_are_declared_as_it_has_them),
        WORKSPACE_TEST(test_lto_ir_is_left_to_the_gpus_linker),
        WORKSPACE_TEST(test_inspecting_lists_needs),
        WORKSPACE_TEST(test_errors),
#ifdef DEVICE_RUNTIME
        WORKSPACE_TEST(test_the_device_runtime_is_set_aside),
        WORKSPACE_TEST(test_every_call_of_the_device_runtime_is_known),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
