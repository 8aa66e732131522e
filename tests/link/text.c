/* PTX as text: tidying it, and outlining it. */
#include "link/linking.h"

#include "ptx/tidy.h"

#include <string.h>

static void test_tidy(void **state)
{
    static const struct {
        const char *why, *bytes;
        size_t size;
        const char *want;
    } cases[] = {
        {"tidy text is kept", BYTES_OF(HEAD "// a\n/* b */\n"), HEAD "// a\n/* b */\n"},
        {"a byte-order mark", BYTES_OF("\xef\xbb\xbf.version 7.0\n"), ".version 7.0\n"},
        {"CRLF and CR", BYTES_OF(".version 7.0\r\n// a\r.x\r\n"), ".version 7.0\n// a\n.x\n"},
        {"UTF-16, little-endian", BYTES_OF("\xff\xfe.\0v\0\r\0\n\0/\0/\0\xe9\0\0\0"), ".v\n//?"},
        {"UTF-16, big-endian", BYTES_OF("\xfe\xff\0.\0v\0\n"), ".v\n"},
        {"UTF-16 without a mark", BYTES_OF(".\0v\0\n\0"), ".v\n"},
        {"accents in comments", BYTES_OF("// \xc3\xa9\n/* \xe9\n*/.v"), "// ??\n/* ?\n*/.v"},
        {"an accent in a file name", BYTES_OF(".file 1 \"//\xe9\"\n"), ".file 1 \"//?\"\n"},
        {"a quote in a comment opens no string", BYTES_OF("/* \" */ // \xe9"), "/* \" */ // ?"},
        {"a no-break space",
         BYTES_OF(".version\xc2\xa0"
                  "7.0"),
         ".version 7.0"},
        {"NULs at the end", BYTES_OF(".version 7.0\n\0\0\0"), ".version 7.0\n"},
        {"a NUL hides nothing after it",
         BYTES_OF(".version\0"
                  "7.0"),
         ".version 7.0"},
        {"debug without sections", BYTES_OF(".target sm_35, debug\n"), ".target sm_35       \n"},
        {"debug first", BYTES_OF(".target debug, sm_35\n"), ".target        sm_35\n"},
        {"debug twice", BYTES_OF(".target debug,debug,sm_35,debug"), ".target             sm_35      "},
        {"debug in two targets", BYTES_OF(".target sm_35,debug\n.target sm_35,debug"),
         ".target sm_35      \n.target sm_35      "},
        {"debug with sections", BYTES_OF(".target sm_35, debug\n.section .debug_info {}.section .debug_abbrev {}"),
         ".target sm_35, debug\n.section .debug_info {}.section .debug_abbrev {}"},
        {"debug without its comma", BYTES_OF(".target debug sm_35, debug"), ".target debug sm_35, debug"},
        {"debug behind a .loc", BYTES_OF(".target .loc 1 2 3 sm_35, debug"), ".target            sm_35       "},
        {".loc without .file", BYTES_OF(".loc 1 2 3\nret;"), "          \nret;"},
        {".loc with its .file", BYTES_OF(".loc 1 2 3\n.file 1 \"a\""), ".loc 1 2 3\n.file 1 \"a\""},
    };
    struct arena *arena = arena_of(state);
    const char *text;
    size_t length;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        expect_no_error(ptx_tidy(&text, &length, arena, "a.ptx", cases[i].bytes, cases[i].size));
        if (strcmp(text, cases[i].want) != 0 || length != strlen(text))
            fail_msg("%s: got \"%s\"", cases[i].why, text);
        assert_true(ptx_recognise(cases[i].bytes, cases[i].size) || text[0] == '/');
    }
    expect_error(ptx_tidy(&text, &length, arena, "a.ptx", BYTES_OF(".version 7.0\r\n.entry caf\xc3\xa9")),
                 GANTRY_ERROR_INVALID_PTX, "a.ptx:2:11|ASCII");
}

static void test_heading(void **state)
{
    (void)state;
    struct ptx_heading heading =
        ptx_read_heading(BYTES_OF("\xef\xbb\xbf/* x */.version 8.7//y\r\n.target debug,sm_100f"));
    assert_int_equal(heading.version, 87);
    assert_int_equal(heading.sm, 100);
    assert_int_equal(heading.variant, 'f');
    assert_false(ptx_recognise(BYTES_OF("// .version 7.0\n#include <cuda.h>\n")));
    assert_false(ptx_recognise(BYTES_OF("/* .version 7.0")));
}

static const struct ptx_outline *outline_of(void **state, const char *text)
{
    const struct ptx_outline *outline = NULL;
    expect_no_error(ptx_outline(&outline, arena_of(state), "a.ptx", text, strlen(text)));
    return outline;
}

static void test_kernel_parameters(void **state)
{
    const struct ptx_symbol *kernel =
        outline_of(state,
                   HEAD ".entry k(.param .u8 a, .param .align 8 .b8 b[12], .param .u64 .ptr .global .align 2 c,\n"
                        ".param .f16 d, .param .v2 .f32 e) .maxntid 128 .minnctapersm 2 .pragma \"nounroll\";\n"
                        ".reqntid 4, 2 {}")
            ->symbols;
    static const uint32_t layout[][2] = {{0, 1}, {8, 12}, {24, 8}, {32, 2}, {40, 8}};
    assert_int_equal(kernel->param_count, ARRAY_LEN(layout));
    for (size_t i = 0; i < ARRAY_LEN(layout); i++) {
        assert_int_equal(kernel->params[i].offset, layout[i][0]);
        assert_int_equal(kernel->params[i].size, layout[i][1]);
        assert_int_equal(kernel->params[i].array, i == 1 || i == 4);
        assert_int_equal(kernel->params[i].pointer, i == 2);
    }
    assert_int_equal(kernel->params[3].type, PTX_F16);
    assert_int_equal(kernel->param_size, 48);
    assert_memory_equal(kernel->max_threads, ((uint32_t[]){128, 1, 1}), sizeof kernel->max_threads);
    assert_memory_equal(kernel->required_threads, ((uint32_t[]){4, 2, 1}), sizeof kernel->required_threads);
}

static void test_variables(void **state)
{
    const struct ptx_outline *outline =
        outline_of(state, HEAD ".visible .global .attribute(.managed) .align 16 .u32 a[0x10][2], b = 1;\n"
                               ".const .f64 c[][2] = {{1.0, 2.0}, {3.0}, {4.0}};\n.extern .shared .b8 d[];\n"
                               ".common .global .v4 .u16 e<2>;\n.extern .global .u32 f;\n.weak .global .u32 f = 2;\n");
    static const struct {
        const char *name;
        enum ptx_space space;
        enum ptx_linkage linkage;
        uint32_t size, align, line;
    } want[] = {
        {"a", PTX_GLOBAL, PTX_VISIBLE, 128, 16, 4}, {"b", PTX_GLOBAL, PTX_VISIBLE, 4, 16, 4},
        {"c", PTX_CONST, PTX_STATIC, 48, 8, 5},     {"d", PTX_SHARED, PTX_EXTERN, 0, 1, 6},
        {"e0", PTX_GLOBAL, PTX_COMMON, 8, 8, 7},    {"e1", PTX_GLOBAL, PTX_COMMON, 8, 8, 7},
        {"f", PTX_GLOBAL, PTX_WEAK, 4, 4, 9},
    };
    assert_int_equal(outline->symbol_count, ARRAY_LEN(want));
    for (size_t i = 0; i < ARRAY_LEN(want); i++) {
        const struct ptx_symbol *got = &outline->symbols[i];
        assert_string_equal(got->name, want[i].name);
        assert_int_equal(got->space, want[i].space);
        assert_int_equal(got->linkage, want[i].linkage);
        assert_int_equal(got->size, want[i].size);
        assert_int_equal(got->align, want[i].align);
        assert_int_equal(got->line, want[i].line);
        assert_int_equal(got->managed, i < 2);
    }
}

static void test_references(void **state)
{
    static const struct {
        const char *body;
        uint32_t count;
    } cases[] = {
        {"ld.global.u32 %r, [x+4]; mov.u64 %a, x;", 2},
        {"// x\n /* x */ .pragma \"x\";", 0},
        {"@!%p x.y %r;", 0},
        {"bra x; x: ret;", 0},
        {"{ .reg .b32 x; mov.b32 x, 1; } mov.u64 %a, x;", 1},
        {".loc 1 2 3\n mov.b64 {%r, %s}, x;", 1},
        {".global .u64 p = x;", 1},
        {"list: .calltargets x;", 1},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const char *text = arena_printf(arena_of(state), HEAD ".global .u32 x;\n.func f() { %s }", cases[i].body);
        if (outline_of(state, text)->symbols[1].reference_count != cases[i].count)
            fail_msg("not %u references in: %s", cases[i].count, cases[i].body);
    }
}

static void test_malformed(void **state)
{
    static const char *const cases[][2] = {
        {".version seven\n", "a.ptx:1:10|a version"},
        {".version 7.0\n.entry k() {}", "a.ptx:2:1|'.target'"},
        {".version 7.0\n.target debug\n", "a.ptx:2|architecture"},
        {HEAD ".entry k() { ret;", "the '}' that ends k|cut short"},
        {HEAD ".entry k() { ret }", "a.ptx:4:18|';'"},
        {HEAD ".entry k() {}\n.entry k() {}", "a.ptx:5|already defined, on line 4"},
        {HEAD ".global .u32 k;\n.func k();", "a.ptx:5|something else on line 4"},
        {HEAD ".extern .func f() {}", "has a body"},
        {HEAD ".global .u64 x[4611686018427387904];", "too large"},
        {HEAD ".global .u32 x<4000000000>;", "too large"},
        {HEAD ".global .u32 x[] = {1;", "initialiser"},
        {HEAD "/* never", "comment never ends"},
        {HEAD HEAD, "a.ptx:4|second .version"},
        {HEAD ".novelty;", "found '.novelty'"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const struct ptx_outline *outline;
        expect_error(ptx_outline(&outline, arena_of(state), "a.ptx", cases[i][0], strlen(cases[i][0])),
                     GANTRY_ERROR_INVALID_PTX, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(test_tidy),      WORKSPACE_TEST(test_heading),    WORKSPACE_TEST(test_kernel_parameters),
        WORKSPACE_TEST(test_variables), WORKSPACE_TEST(test_references), WORKSPACE_TEST(test_malformed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
