/* The readers of types, prototypes and sources. Sizes and offsets are those of the x86-64 and CUDA ABIs. */
#include "runtime/source/headers.h"
#include "runtime/source/skim.h"
#include "runtime/types/notes.h"
#include "support/inputs.h"

static void test_demangled_types(void **state)
{
    static const struct {
        const char *text, *name;
        gantry_type_kind kind;
        size_t size, alignment;
    } cases[] = {
        {"float const*", "const float *", GANTRY_TYPE_POINTER, 8, 8},
        {"char* const*", "char *const *", GANTRY_TYPE_POINTER, 8, 8},
        {"long unsigned int", "unsigned long", GANTRY_TYPE_SCALAR, 8, 8},
        {"unsigned", "unsigned int", GANTRY_TYPE_SCALAR, 4, 4},
        {"short signed int", "short", GANTRY_TYPE_SCALAR, 2, 2},
        {"int (*)(int, float*)", "int (*)(int, float*)", GANTRY_TYPE_POINTER, 8, 8},
        {"float (*) [3]", "float (*)[3]", GANTRY_TYPE_POINTER, 8, 8},
        {"int (* [4])(int)", "int (*[4])(int)", GANTRY_TYPE_ARRAY, 32, 8},
        {"double const [2][3]", "const double[2][3]", GANTRY_TYPE_ARRAY, 48, 8},
        {"int&", "int &", GANTRY_TYPE_POINTER, 8, 8},
        {"float3", "float3", GANTRY_TYPE_VECTOR, 12, 4},
        {"uchar4", "uchar4", GANTRY_TYPE_VECTOR, 4, 4},
        {"double4", "double4", GANTRY_TYPE_VECTOR, 32, 16},
        {"double4_32a", "double4_32a", GANTRY_TYPE_VECTOR, 32, 32},
        {"__half2", "__half2", GANTRY_TYPE_VECTOR, 4, 4},
        {"cuda::std::__4::complex<double>", "cuda::std::__4::complex<double>", GANTRY_TYPE_VECTOR, 16, 16},
        {"ns::Pair<float, Box<((3)>(2))> >", "ns::Pair<float, Box<((3)>(2))> >", GANTRY_TYPE_OPAQUE, 0, 0},
        {"(anonymous namespace)::Hidden", "Hidden", GANTRY_TYPE_OPAQUE, 0, 0},
        {"float44", "float44", GANTRY_TYPE_OPAQUE, 0, 0},
    };
    struct notes *notes = notes_read(arena_of(state), NULL);
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const struct type *type = parse_type(&notes->scope, cases[i].text);
        assert_string_equal(type ? type->api.name : "nothing", cases[i].name);
        assert_true(type && type->api.kind == cases[i].kind && type->api.size == cases[i].size &&
                    type->api.alignment == cases[i].alignment);
    }
    assert_null(parse_type(&notes->scope, "main::{lambda(int)#1}"));
    assert_null(parse_type(&notes->scope, "int Foo::*"));
}

/* Whatever is packed by such a type must stay inside it. */
static void test_false_notes(void **state)
{
    static const struct {
        const char *why, *notes;
        gantry_type_kind kind;
        size_t size;
    } cases[] = {
        {"true ones", "struct\tS\t8 4\nfield\tS\t0 a int\nfield\tS\t4 b float", GANTRY_TYPE_STRUCT, 8},
        {"a typedef's alignment", "struct\tS\t4 16\nfield\tS\t0 a int", GANTRY_TYPE_STRUCT, 4},
        {"it holds itself", "struct\tS\t8 4\nfield\tS\t0 a S", GANTRY_TYPE_OPAQUE, 8},
        {"... through another", "struct\tS\t8 4\nfield\tS\t0 a T[1]\nstruct\tT\t8 4\nfield\tT\t0 a S",
         GANTRY_TYPE_OPAQUE, 8},
        {"an offset that wraps", "struct\tS\t8 -1\nfield\tS\t-4 a int", GANTRY_TYPE_OPAQUE, 0},
        {"a number with another size", "enum\tS\tlong\nstruct\tS\t1 1", GANTRY_TYPE_SCALAR, 8},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const gantry_type *type = &parse_type(&notes_read(arena_of(state), cases[i].notes)->scope, "S")->api;
        if (type->kind != cases[i].kind || type->size != cases[i].size)
            fail_msg("%s: kind %d, of %zu bytes", cases[i].why, (int)type->kind, type->size);
    }
}

/* "name(type name, ...); variable" */
static const char *spell(struct arena *arena, const declared_list *list)
{
    string_list all = {0};
    for (const struct declared *item = list->items; item < list->items + list->count; item++) {
        string_list params = {0};
        for (uint32_t i = 0; i < item->params.count; i++)
            LIST_PUSH(arena, params, type_declaration(arena, item->params.items[i]->type, item->params.items[i]->name));
        LIST_PUSH(arena, all,
                  item->type ? type_declaration(arena, &item->type->api, item->name)
                             : arena_printf(arena, "%s(%s)", item->name ? item->name : "",
                                            strings_join(arena, &params, ", ")));
    }
    return strings_join(arena, &all, "; ");
}

static void test_prototypes(void **state)
{
    static const char *const cases[][2] = {
        {"void ramp(int n, double *out)", "ramp(int n, double *out)"},
        {"extern \"C\" __global__ void __launch_bounds__(64) k(const float *__restrict__ x);", "k(const float *x)"},
        {"ramp(int, double[])", "ramp(int, double *)"},
        {"(int n)", "(int n)"},
        {"int n = f(3), float x", "(int n, float x)"},
        {"const float *, float *, int", "(const float *, float *, int)"},
        {"int (*task)(int), void *data", "(int (*task)(int), void *data)"},
        {"void k(void)", "k()"},
        {"void ns::scale<float>(float x[4], int n = 3)", "ns::scale<float>(float *x, int n)"},
        {"typedef float real; real table[8], bias; real *x /* in */", "real table[8]; real bias; (real *x)"},
        {"struct P { char a; double b; }; enum E : short { A, B }; P p, E e, struct Far *far", "(P p, E e, Far *far)"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct scope scope = {.arena = arena_of(state)};
        declared_list list = {0};
        expect_no_error(parse_prototypes(&list, &scope, cases[i][0]));
        assert_string_equal(spell(scope.arena, &list), cases[i][1]);
    }
}

static void test_struct_layout(void **state)
{
    struct scope scope = {.arena = arena_of(state)};
    declared_list list = {0};
    expect_no_error(parse_prototypes(&list, &scope,
                                     "typedef struct { char a, b[2]; float2 v; struct { short s; } in; } T;"
                                     "struct __align__(16) U { float x, y; }; struct V { float x, y[2]; }; T, U, V"));
    const gantry_field *const *params = list.items[0].params.items;
    const gantry_type *t = params[0]->type;
    assert_int_equal(t->size, 24);
    assert_int_equal(t->fields[1]->offset, 1);
    assert_int_equal(t->fields[2]->offset, 8);
    assert_int_equal(t->fields[3]->offset, 16);
    assert_int_equal(params[1]->type->size, 16);
    assert_int_equal(params[1]->type->dtype, GANTRY_UNTYPED); /* padded */
    assert_int_equal(params[2]->type->dtype, GANTRY_F32);
}

static void test_bad_prototypes(void **state)
{
    struct arena *arena = arena_of(state);
    string_list stars = {0}, structs = {0};
    LIST_PUSH(arena, stars, "int ");
    LIST_PUSH(arena, structs, "typedef int T;");
    for (int i = 0; i < 10000; i++) {
        LIST_PUSH(arena, stars, "(*");
        LIST_PUSH(arena, structs, "typedef struct { T inner; } T;");
    }
    const char *const cases[][2] = {
        {"void k(flaot *x)", "'flaot' is not declared"},
        {"void k(int n", "expected ')' at the end"},
        {"int n float x", "expected ';' before 'float x'"},
        {"struct S { S self; }; S s", "no known size"},
        {"int a = b < c; int d = e < f;", "expected ';' before '= b"},
        {"float x[N]", "expected a number"},
        {"char x[99999999999][99999999999];", "limit of 256 TiB"},
        {"struct S { char a[0x1000000000000], b; };", "limit of 256 TiB"},
        {arena_printf(arena, "typedef int T%04096d; int n", 0), "longer than the limit of 4096 bytes"},
        {strings_join(arena, &stars, ""), "too deeply for the limit of 32"},
        {strings_join(arena, &structs, ""), "too deeply for the limit of 32"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_error(parse_prototypes(&(declared_list){0}, &(struct scope){.arena = arena}, cases[i][0]),
                     GANTRY_ERROR_ARGUMENT, cases[i][1]);
}

static void test_parameter_names(void **state)
{
    static const char *const cases[][3] = {
        {"__global__ void k(const float *__restrict__ x, unsigned n) {}", "(float const*, unsigned int)", "(x,n)"},
        {"__global__ void __launch_bounds__(32, 2) k(real, ns::T, int (*f)(int a), float m[][4])", "(a, b, c, d)",
         "(_,_,f,m)"},
        {"template <class T, int N = (1 > 0)> __global__ BOUNDS(1) void k(Pair<T, N> p, int n = f(1, 2));", "(a, b)",
         "(p,n)"},
        {"__global__ void k(int *a); __global__ void k(float *b); __global__ void k(float c);", "(float*)", "(b)"},
        {"/* __global__ void k(int a) */ auto s = R\"x(__global__ void k(int b))x\"; __global__ void k(int c);",
         "(int)", "(c)"},
        {"__global__ void k(int); __global__ void k(int named) {}", "(int)", "(named)"},
        {"namespace a { __global__ void k(int inner); } __global__ void k(int outer);", "(int)", "(outer)"},
        {"__global__ void k(real a); __global__ void k(other b);", "(float)", "unclear"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct skim skim = {.arena = arena_of(state)};
        string_list types = split_parameters(skim.arena, cases[i][1]);
        skim_text(&skim, cases[i][0]);
        const char *names = skim_names(&skim, "", "k", &types);
        assert_string_equal(names ? names : "unclear", cases[i][2]);
    }
}

static void test_member_names(void **state)
{
    static const char *const cases[][2] = {
        {"struct S { float a, *b, c[2]; Pair<int, int> p = {1, 2}; int (*f)(int); };", "a b c p f"},
        {"struct S { S() : a(1), b{2} {} int a; int get() const { return a; } static int n; bool operator<(S); int b; "
         "};",
         "a b"},
        {"class alignas(8) S { public: enum Kind { A }; using T = int; Kind kind; };", "kind"},
        {"typedef struct { int n; } S;", "n"},
        {"struct S {\n#if A\nint n;\n#else\nlong n;\n#endif\n};", "n"},
        {"struct S : Base { int n; };", "irregular"},
        {"struct S { int n : 3; };", "irregular"},
        {"struct S { union { int a; float b; }; };", "irregular"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct skim skim = {.arena = arena_of(state)};
        skim_text(&skim, cases[i][0]);
        const struct skimmed_type *type = map_get(&skim.types, "S", 1);
        assert_string_equal(!type             ? "absent"
                            : type->irregular ? "irregular"
                                              : strings_join(skim.arena, &type->members, " "),
                            cases[i][1]);
    }
}

/* Sources that do not compile are read too, for their headers. */
static void test_every_truncation_is_read(void **state)
{
    static const char text[] =
        "namespace a::b { template <class T> struct S<T *> final { int (*f)(int), x[2] = {1}; };\n"
        "#define X \\\n 'a\n__global__ void k(S<int> s, char c = '\\'') { R\"q(a)q\"; /* c */ } }";
    for (size_t length = 0; length < sizeof text; length++) {
        struct skim skim = {.arena = arena_of(state)};
        const char *part = arena_strndup(skim.arena, text, length);
        skim_text(&skim, part);
        error_free(parse_prototypes(&(declared_list){0}, &(struct scope){.arena = skim.arena}, part));
        assert_int_equal(map_get(&skim.kernels, "k", 1) != NULL, strstr(part, "k(") != NULL);
    }
}

static const char *repeated(struct arena *arena, const char *before, const char *after, int count)
{
    string_list parts = {0};
    for (int i = 0; i < count; i++)
        LIST_PUSH(arena, parts, arena_printf(arena, "%s%d%s", before, i, after));
    return strings_join(arena, &parts, "");
}

/* Such text compiles under #if 0. A quadratic reader would not get through. */
static void test_unbalanced_sources(void **state)
{
    static const struct {
        const char *start, *before, *after;
    } cases[] = {
        {"", "struct s", " <"},     {"", "struct s", " { int n; "},  {"", "struct alignas(s", " "},
        {"", "struct { s", " "},    {"struct S {", "int m", " <;"},  {"struct S {\n#if A\n", "int m", ";"},
        {"__global__ ", "s", " <"}, {"", "#pragma s", " '\"' /*\n"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct skim skim = {.arena = arena_of(state)};
        const char *text = arena_printf(skim.arena, "%s%s; __global__ void k(int last);", cases[i].start,
                                        repeated(skim.arena, cases[i].before, cases[i].after, 30000));
        struct headers headers;
        headers_find(&headers, skim.arena, &(struct toolkit){0}, &(struct compile_job){.name = "a.cu", .text = text});
        skim_text(&skim, text);
        string_list types = split_parameters(skim.arena, "(int)");
        assert_string_equal(skim_names(&skim, "", "k", &types), "(last)");
    }
}

static void test_input_in_memory_past_the_limit(void **state)
{
    (void)state;
    const gantry_contents *contents;
    const gantry_input unread = {"big.ptx", "", ((size_t)4 << 30) + 1};
    expect_error(gantry_inspect(&contents, &unread, 1, NULL), GANTRY_ERROR_ARGUMENT, "big.ptx|limit of 4 GiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(test_demangled_types),    WORKSPACE_TEST(test_false_notes),
        WORKSPACE_TEST(test_prototypes),         WORKSPACE_TEST(test_struct_layout),
        WORKSPACE_TEST(test_bad_prototypes),     WORKSPACE_TEST(test_parameter_names),
        WORKSPACE_TEST(test_member_names),       WORKSPACE_TEST(test_every_truncation_is_read),
        WORKSPACE_TEST(test_unbalanced_sources), cmocka_unit_test(test_input_in_memory_past_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
