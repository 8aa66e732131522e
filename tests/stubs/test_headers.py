"""Headers, and the descriptions that are saved from them."""

import json
import shutil

import pytest
from serving import BUILD
from tools import DATA, gantry, run


def describe(tmp_path, text, *flags, status=0):
    (tmp_path / "api.h").write_bytes(text.encode(errors="surrogateescape"))
    done = gantry("describe", "api.h", *flags, cwd=tmp_path, status=status)
    return done.stderr if status else json.loads(done.stdout)


def summary(function):
    return [
        " ".join([each["name"], each["type"], *[each["direction"]] * each["pointer"], *each["dimensions"]])
        for each in function["parameters"]
    ]


def test_both_styles_and_every_way_to_give_a_size(tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "sizes.h").write_text("enum { TWO = 2 };\n/** Another header's. */ void other(void);")
    header = """#include <sizes.h>
        /**IBMDAV* @library api */
        /**IBMDAV*
         * @function late
         * @param[in,out] a @dimensions [n *
         *                               TWO][WIDTH]
         * @param[in] s @type string
         */
        void hidden(int *p);
        /// Write to a@b.c; \\note this stays.
        /// \\param[out] x,y \\dimensions [-n + 0x10u]
        /// @param one
        void doxygen(float *x, float *y, long n, const short *one, double fixed[2][3], int);
        void late(unsigned *a, char *s, int n);
        void late(unsigned *a, char *s, int n);
        /** Not exported. */ static inline int helper(void) { return 0; }
        #if 0
        /**IBMDAV* @function gone */
        #endif
        /*! @param[in] m @dimensions [r][c] */
        void variable(int r, int c, float m[r][c]);
        /********** Helpers **********/
        void after_a_banner(void);
        /** @name A group */
        /** Its first. */
        void grouped(void);
        /** @} */
        void after_a_group(void);
        """
    functions = describe(tmp_path, header, "-I", "more", "-DWIDTH=(1<<3)")["functions"]
    assert {function["name"]: summary(function) for function in functions} == {
        "doxygen": ["x f32 out -n + 16", "y f32 out -n + 16", "n i64", "one i16 in", "fixed f64 inout 2 3", "arg6 i32"],
        "late": ["a u32 inout n * 2 8", "s string", "n i32"],
        "variable": ["r i32", "c i32", "m f32 in r c"],
        "grouped": [],
    }
    assert functions[0]["comment"] == "Write to a@b.c; \\note this stays."


def test_each_macro_is_worked_out_once(tmp_path):
    macros = "".join(f"#define M{i + 1} ({' + '.join([f'M{i}'] * 10)})\n" for i in range(15))
    header = "#define M0 1\n" + macros + "/** @param[in] x @dimensions [M15] */ void f(char *x);"
    assert describe(tmp_path, header)["functions"][0]["parameters"][0]["dimensions"] == [str(10**15)]


def test_a_cxx_header(tmp_path):
    header = """constexpr int N = 4; enum class Mode : unsigned char { A, B };
        struct alignas(16) Quad { float v[N] = {}; Quad(int); };
        /** @param[out] total
            @param[in] x @dimensions [N] */
        extern "C" bool f(int &total, const Quad *x, Mode mode, _Float16 h);"""
    description = describe(tmp_path, header)
    assert summary(description["functions"][0]) == ["total i32 out", "x Quad in 4", "mode u8", "h f16"]
    assert description["structs"][0]["alignment"] == 16


def test_layout_is_the_compilers(folder):
    record = json.loads((folder / "kinds.json").read_text())["structs"][-1]
    assert (record["size"], [field["offset"] for field in record["fields"]]) == (48, [0, 8, 16, 24, 40])


# The line, the cause, and the header.
MISTAKES = [
    (2, "@param names z, which is not a parameter", "/** Text.\n@param[in] z */ void f(int *x);"),
    (2, "did you mean count?", "/** @param[in] x\n @dimensions [cuont] */ void f(int *x, int count);"),
    (1, "'sideways' is not a direction", "/** @param[sideways] x */ void f(int *x);"),
    (1, "@dimension is not a tag", "/** @param[in] x @dimension [n] */ void f(int *x, int n);"),
    (1, "@size is not a tag", "/** @param[in] x @size [n] */ void f(int *x, int n);"),
    (2, "@parm is not a tag", "/**IBMDAV* @function f\n@parm x */ void f(int x);"),
    (1, "']' after a dimension of x is missing", "/** @param[in] x @dimensions [n */ void f(int *x, int n);"),
    (1, "needs an expression in brackets", "/** @param[in] x @dimensions n */ void f(int *x, int n);"),
    (1, "n is not one integer", "/** @param[in] x @dimensions [n] */ void f(int *x, float n);"),
    (1, "n is an output", "/** @param[out] x @dimensions [n] @param[out] n */ void f(int *x, int *n);"),
    (1, "the type has 3 there", "/** @param[in] x @dimensions [n][n] */ void f(int x[][3], int n);"),
    (1, "n has dimensions, but is no array", "/** @param n @dimensions [2] */ void f(int n);"),
    (1, "n is passed by value", "/** @param[out] n */ void f(int n);"),
    (1, "x points to const", "/** @param[out] x */ void f(const int *x);"),
    (1, "x has a second @param", "/** @param x @param x */ void f(int *x);"),
    (1, "how large the array x is", "/** @param[in] x */ void f(int x[]);"),
    (1, "how large the array x is", "/** @param[in] x */ void f(void *x);"),
    (2, "the pointer x has no @param", "/** Text. */\nvoid f(const float *x, int n);"),
    (1, "may write to the string s", "/** Text. */ void f(char *s);"),
    (1, "names scale, which is not declared", "/**IBMDAV* @function scale */ void scaled(void);"),
    (1, "the function after it is g", "/** @function f */ void g(void);"),
    (2, "f is annotated twice", "/**IBMDAV* @function f */\n/**IBMDAV* @function f */ void f(void);"),
    (1, "lacks @function", "/**IBMDAV* */ void f(void);"),
    (1, "a returned array", "/**IBMDAV* @function f @return @dimensions [2] */ int *f(void);"),
    (1, "the return value cannot be served", "/** Text. */ int *f(void);"),
    (1, "'char *' is an address", "/** @param[in] v @dimensions [n] */ void f(char **v, int n);"),
    (1, "it points to a function", "/** @param g */ void f(void (*g)(int));"),
    (2, "its member p: 'int *' is an address", "struct s { int *p; };\n/** Text. */ void f(struct s v);"),
    (1, "is a union", "union u { int a; }; /** Text. */ void f(union u v);"),
    (1, "not a plain struct", "struct s { int a; ~s(); }; /** Text. */ void f(s v);"),
    (1, "not a plain struct", "struct s { int a; virtual void g(); }; /** Text. */ void f(s v);"),
    (1, "not a plain struct", "struct b { int a; }; struct s : b { int c; }; /** Text. */ void f(s v);"),
    (1, "it is a bit-field", "struct s { int a : 1; }; /** Text. */ void f(struct s v);"),
    (1, "does not define struct s", "struct s; /** Text. */ void f(struct s *v);"),
    (1, "s is packed", "struct __attribute__((packed)) s { char a; int b; }; /** Text. */ void f(struct s v);"),
    (2, "t is packed", "#pragma pack(1)\nstruct s { char a; int b; }; struct t { s a; }; /** Text. */ void f(t v);"),
    (1, "'...' cannot be served", "/** Text. */ void f(int n, ...);"),
    (1, "no function is annotated", "/* Text. */ void f(void);"),
]


@pytest.mark.parametrize(("line", "cause", "header"), MISTAKES)
def test_a_mistake_has_its_place_and_cause(tmp_path, line, cause, header):
    error = describe(tmp_path, header, status=2)
    assert error.startswith(f"api.h:{line}:") and cause in error


@pytest.mark.parametrize(
    ("header", "error"),
    [
        ("\n#include <absent.h>", "api.h:2:10: error: 'absent.h' file not found"),
        ('extern "C" {\n/** Text. */ void f(mystery x); }', "api.h:2:21: error: unknown type name 'mystery'"),
    ],
)
def test_a_header_that_does_not_compile(tmp_path, header, error):
    assert describe(tmp_path, header, status=4).startswith(error)


def test_a_description_reads_back_as_it_was(folder):
    assert gantry("describe", folder / "kinds.json").stdout == (folder / "kinds.json").read_text()


@pytest.mark.parametrize(
    ("old", "new", "status", "cause"),
    [
        ('"version": 1', '"version": 2', 6, "has version 2, and this gantry reads up to 1"),
        ('"gantry-interface"', '"other"', 2, "not the description of an interface"),
        ('"name": "invert"', '"name": "a(); b"', 2, "must be at most 200 ASCII letters"),
        ('"spelling": "real"', '"spelling": "int x); int y(int"', 2, "is not that of a type"),
        ('"offset": 40', '"offset": 48', 2, "overlaps another, or the end"),
        ('"size": 48', '"size": -48', 2, "cannot have the size"),
        ('"type": "f32"', '"type": "point"', 2, "no type named 'point'"),
        ('"12"', '"seen"', 2, "seen is not one integer"),
        ('"functions": [', '"functions": [,', 2, "not JSON"),
    ],
)
def test_a_damaged_description_is_refused(folder, tmp_path, old, new, status, cause):
    text = (folder / "kinds.json").read_text()
    assert old in text
    assert cause in describe(tmp_path, text.replace(old, new), status=status)


def test_without_the_reader_only_descriptions_serve(folder, tmp_path):
    shutil.copytree(
        BUILD / "lib",
        tmp_path / "lib",
        symlinks=True,
        ignore=shutil.ignore_patterns("cpu", "gantry-header", "gantry-server", "gantry-worker"),
    )
    program = tmp_path / "lib" / "gantry" / "gantry-client"
    assert "gantry describe" in run(program, "describe", DATA / "kinds.h", status=6).stderr
    assert "advance_all" in run(program, "describe", folder / "kinds.json").stdout


def test_the_header_is_never_overwritten(tmp_path):
    assert "would be lost" in describe(tmp_path, "/** Text. */ void f(void);", "-o", "./api.h", status=2)
