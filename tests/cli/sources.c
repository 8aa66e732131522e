/* CUDA sources, and inputs that cannot be used. */
#include "shell.h"

static const struct shell_case cases[] = {
    {"the same source in another folder is reported there",
     "for d in one two; do mkdir $d; cp twice/twice.cu $d; "
     "(cd $d; gantry run twice.cu --device cpu --check --block 3 -- in:1,2,3 out:2 3 2>../report); done; cat report",
     0, ".../two/twice.cu:...", NULL},
    {"an edit to a nested header is noticed",
     "mkdir -p inc/deep; echo '#include \"deep/inner.h\"' >inc/outer.h; "
     "printf '#include <outer.h>\\n__global__ void k(int *out) { *out = VALUE + MORE; }\\n' >nested.cu; "
     "for value in 1 1 2 1; do echo \"#define VALUE $value\" >inc/deep/inner.h; "
     "gantry run nested.cu -I inc -DMORE=10 -- out:1; done; gantry run nested.cu -Iinc -D MORE -- out:1",
     0, "11\n11\n12\n11\n2\n", NULL},
    {"a source that does not compile", "printf '\\n__global__ void k() { oops; }\\n' >bad.cu; gantry run bad.cu", 4,
     NULL, "bad.cu:2...oops..."},
    {"a static kernel is not called unused",
     "echo 'static __global__ void k(int *out) { *out = 1; }' >static.cu; gantry run static.cu -- out:1", 0, "1\n",
     NULL},
    {"other warnings are shown",
     "echo 'static __global__ void k(int *out) { int idle; }' >idle.cu; gantry run idle.cu -- out:1", 0, "0\n",
     "idle.cu...warning...idle..."},
    {"a compiler's option", "gantry run static.cu --use_fast_math", 2, NULL, "...-X --use_fast_math..."},
    {"a file named like an option", "cp static.cu ./-s.cu; gantry run -s.cu", 2, NULL, "...as ./-s.cu\n"},
    {"a linker's option", "gantry run static.cu -ltasks", 2, NULL, "...libtasks.a..."},
    {"a grid that synchronises", "gantry run grid.cu -k pass_on --grid 2 -- out:2", 0, "8 7\n", NULL},
    {"one too large for that", "gantry run grid.cu -k pass_on --grid 99999 -- out:99999", 2, NULL,
     "...use fewer blocks..."},
    {"a large grid that does not", "gantry run grid.cu -k last_rank --grid 99999 -- out:1", 0, "99998\n", NULL},
    {"a cooperative launch on request",
     "for flag in '' --cooperative; do gantry run grid.cu -k is_together $flag -- out:1; done", 0, "0\n1\n", NULL},
    {"a const variable",
     "echo '__device__ const int n = 9; __constant__ const int a[2] = {1, 2}; __global__ void k(int *o) { *o = n + "
     "a[1]; }' >const.cu; "
     "gantry run const.cu --set n=1 -- out:1 || gantry run const.cu --set a=3,4 -- out:1",
     2, NULL, "...const int n cannot be written...const int a[2] cannot be written..."},
    {"a header that is not found", "echo '#include \"absent.h\"' >lost.cu; gantry run lost.cu", 4, NULL,
     "...fix: name the header's folder with -I..."},
    {"only a template", "echo 'template <class T> __global__ void add(T *o) {}' >add.cu; gantry run add.cu -- out:1", 5,
     NULL, "...-k 'add<float>'\n"},
    {"PTX for a later architecture",
     "printf '.version 8.8\\n.target sm_121\\n.address_size 64\\n.entry k() { ret; }' >late.ptx; gantry link late.ptx "
     "--arch sm_80 -o late.bin",
     6, NULL, "late.ptx...compute_121...give its source instead..."},
    {"dynamic shared memory left out",
     "echo '__global__ void k(int *o) { extern __shared__ int s[]; s[*o] = 1; }' >dyn.cu; gantry run dyn.cu --device "
     "cpu -- in:0",
     7, NULL, "...--shared gives\n"},
    {"a file with no device code", "gantry run /bin/true", 4, NULL, "...true..."},
    {"a missing input", "gantry run none.ptx", 3, NULL, "...none.ptx..."},
    {"the demo's file is a whole BMP",
     "gantry run demo/julia.cu -k paint --block 4,2 -- out:78=p.bmp 4 2 && head -c 2 p.bmp && od -An -j2 -N28 -w28 "
     "-td4 p.bmp | xargs",
     0, "BM78 0 54 40 4 2 1572865\n", NULL},
};

int main(void)
{
    return shell_run_cases("sources", NULL, cases, ARRAY_LEN(cases));
}
