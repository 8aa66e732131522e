/* The command with the toolkit hidden: clang gives what NVIDIA's compilers give, and says where it cannot. */
#include "cli/shell.h"
#include "cuda/clang/clang.h"

#include <stdio.h>
#include <stdlib.h>

#define PROGRAM "gantry run \"$ROOT\"/tests/clang/data/program.cu --set bias=0.5 --block 3 -- inout:2,3,4 "
#define ODD "\"it's \\$a #1\""
#define NESTED "gantry run " ODD "/k.cu -I " ODD "/inc -D 'T=unsigned int' -- out:1"

static const char setup[] =
    "mkdir -p " ODD "/inc && cd " ODD " && echo '#include <deep.h>' >near.h && echo '#define VALUE 1' >inc/deep.h && "
    "printf '#define Q(x) #x\\n#include Q(near.h)\\n__global__ void k(T *x) { *x = VALUE; }' >k.cu && cd .. && "
    "echo 'struct P { char c; double d[2]; }; "
    "extern \"C\" __global__ void sum(P p, double *out) { *out = p.c + p.d[1]; }' >struct.cu && "
    "echo 'template <class T> __global__ void half_of(T *x) { *x /= 2; printf(\"done\\n\"); }' >template.cu && "
    "for n in 1 2; do echo \"static __global__ void own$n(int *x) { *x = $n; }\" >static$n.cu; done";

static const struct shell_case cases[] = {
    {"the doctor", "gantry doctor", 0, "...\nnvcc            missing ...\nclang           ok ...no toolkit\n...", NULL},
    {"a whole program", PROGRAM "3", 0, "3 squares, clock 1\n4.5 9.5 16.5\n", NULL},
    {"a failed assertion", "! " PROGRAM "2", 0, "...",
     "...program.cu:24: ...Assertion `threadIdx.x < count` failed..."},
    {"several sources", "gantry run multi-ptx/*.cu --block 2 -- in:4,8 in:8,16 out:2 2", 0, "7 14\n", NULL},
    {"a static kernel among them", "gantry run static1.cu static2.cu -k own2 -- out:1", 0, "2\n", NULL},
    {"a template", "gantry run template.cu -k 'half_of<double>' -- inout:5", 0, "done\n2.5\n", NULL},
    {"the signature of an extern \"C\" kernel", "gantry run struct.cu -- '{1,2,3.5}' out:1", 0, "4.5\n", NULL},
    {"-I and -D, under odd names", NESTED, 0, "1\n", NULL},
    {"a hit in the cache runs no compiler", "TMPDIR=/dev/null " NESTED, 0, "1\n", NULL},
    {"a nested header changes", "echo '#define VALUE 2' >" ODD "/inc/deep.h && " NESTED, 0, "2\n", NULL},
    {"an error has a place", "printf '__global__ void k()\\n{\\n  oops = 1;\\n}' >bad.cu; gantry run bad.cu", 4, NULL,
     "bad.cu:3:3: error: use of undeclared identifier 'oops'..."},
    {"so has a link's", "gantry run multi-ptx/kernel.cu", 5, NULL, "multi-ptx/kernel.cu:...: error: ..."},
    {"a header of NVIDIA's", "echo '#include <cub/cub.cuh>' >cub.cu; gantry run cub.cu", 4, NULL,
     "cub.cu:1:10: error: 'cub/cub.cuh' file not found...fix: ...toolkit\n"},
    /* On a GPU, a child launch needs the toolkit's device runtime. */
    {"a child in another source", "gantry run --device cpu child-launch/*.cu -k fill_rows --block 2 -- out:4 2", 0,
     "0 1 100 101\n", NULL},
    {"children of every form", "gantry run --device cpu \"$ROOT\"/tests/clang/data/children.cu -k root -- out:1", 0,
     "240\n240\n", NULL},
    {"a child launch in a macro",
     "printf '#define GO k<<<1, 1>>>()\\n__global__ void k() { GO; }' >macro.cu; gantry run macro.cu", 4, NULL,
     "macro.cu:2:23: error: ...fix: ...not in a header or a macro\n"},
    {"no compiler at all", "GANTRY_CLANG=./absent gantry run twice/twice.cu", 6, NULL,
     "twice/twice.cu: error: CUDA source needs a compiler...fix: install clang 19..."},
    {"a broken one", "GANTRY_CLANG=false gantry doctor", 6, "...\nclang           broken ...", "...clang is broken\n"},
};

int main(void)
{
    char clang[PATH_MAX];
    if (!clang_find(clang)) {
        puts("[  SKIPPED ] compiling with clang, which is not installed");
        return 0;
    }
    setenv("GANTRY_TOOLKIT", "none", 1);
    return shell_run_cases("clang", setup, cases, ARRAY_LEN(cases));
}
