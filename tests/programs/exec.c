/* gantry exec: the command itself, builds inside it, and what it says about programs that it cannot serve. */
#include "cli/shell.h"

#define ON_CPU "gantry exec --device cpu -- "
#define OURS "\"$(dirname \"$(command -v gantry)\")\"/../lib/gantry/cpu"
#define TOOLKIT "\"$(nvcc -dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^#. TOP=//p' | tail -1)\""
#define MAJOR "$(nvcc --version | sed -n 's/.*release \\([0-9]*\\).*/\\1/p')"
#define HELLO "hello 42\n"

static const struct shell_case cases[] = {
    {"the status is the command's", "gantry exec -- sh -c 'echo out; echo err >&2; exit 77'", 77, "out\n", "err\n"},
    {"so is a signal", "{ gantry exec -- sh -c 'kill -USR1 $$'; } 2>/dev/null; kill -l $?", .out = "USR1\n"},
    {"arguments and stdin pass untouched", "echo in | gantry exec -- sh -c 'cat; echo \"$@\"' - --help '' '$x'",
     .out = "in\n--help  $x\n"},
    {"no command", "gantry exec --", 2, .err = "gantry: error: gantry exec needs a command\n..."},
    {"no --", "gantry exec make -j2", 2, .err = "...fix: put -- before the command\n"},
    {"a command that is not there", "gantry exec -- ./absent", 3, .err = "...cannot run ./absent: No such file..."},
    {"an unknown device", "gantry exec --device tpu -- echo ran", 2, .err = "...'tpu' is no device..."},
    {"gpu never falls back", "CUDA_VISIBLE_DEVICES= gantry exec --device gpu -- echo ran", 6, .err = "...no GPU..."},
    {"auto says when it takes the CPU", "CUDA_VISIBLE_DEVICES= gantry exec --device auto -- printenv GANTRY_DEVICE",
     .out = "cpu\n", .err = "gantry: no GPU found, so this runs on the CPU\n"},
    {"the user's settings stay, and nesting adds nothing",
     "NVCC_APPEND_FLAGS=-DX LD_LIBRARY_PATH=/mine " ON_CPU ON_CPU "printenv NVCC_APPEND_FLAGS LD_LIBRARY_PATH",
     .out = "-DX -cudart shared -lineinfo\n/.../gantry/cpu:/mine\n"},

    {"a Makefile's build and test", ON_CPU "make -s test", .out = HELLO},
    {"that build is for NVIDIA's libraries too", "readelf -d hello | grep -c -e gantry -e RPATH -e RUNPATH", 1,
     .out = "0\n"},
    {"CMake's builds",
     ON_CPU "sh -c 'cmake -B built && cmake --build built' >/dev/null && " ON_CPU "built/by_default && " ON_CPU
            "built/by_name",
     .out = HELLO HELLO},
    {"a DT_RPATH that names the toolkit",
     "nvcc -arch=sm_80 -cudart shared hello.o main.o -o pinned -Xlinker --disable-new-dtags,-rpath=" TOOLKIT
     "/lib64 && " ON_CPU "./pinned",
     .out = HELLO},
    {"a library that comes and goes",
     "nvcc -arch=sm_80 -cudart shared -shared hello.o -o libhello.so && c++ reload.cpp -o reload -ldl && " ON_CPU
     "./reload",
     .out = HELLO HELLO},
    {"our static runtime needs no other library",
     "c++ hello.o main.o " OURS "/cuda" MAJOR "/libcudart_static.a -ldl -pthread -o ours && " ON_CPU "./ours",
     .out = HELLO},
    {"and has no name but the runtime's",
     "nm -gj --defined-only " OURS "/libcudart_static.a | grep -c -v -E '^(__)?cuda|^$'", 1, .out = "0\n"},
    {"every entry point of NVIDIA's runtime exists",
     "names() { nm -Dj --defined-only \"$1\"/libcudart.so." MAJOR " | grep -v ^libcudart | sort; }; names " TOOLKIT
     "/lib64 >theirs && "
     "grep -q cudaMalloc theirs && names " OURS " | comm -13 - theirs",
     .status = 0},

    {"NVIDIA's static runtime is named", "nvcc -arch=sm_80 hello.o main.o -o static && " ON_CPU "./static", 1,
     "cudaError...",
     "gantry: ./static has NVIDIA's static CUDA runtime inside...build it afresh under `gantry exec --`..."},
    {"so is one of its libraries",
     "nvcc -arch=sm_80 -shared hello.o -o libcublas.so.1 && c++ main.o ./libcublas.so.1 -o vendor && " ON_CPU
     "./vendor",
     1, "cudaError...", "gantry: ./libcublas.so.1 is one of NVIDIA's libraries...on a GPU\n"},
    {"and machine code without PTX",
     "nvcc -cudart shared -gencode arch=compute_80,code=sm_80 hello.cu main.o -o bare && " ON_CPU "./bare", 1,
     "cudaErrorNoKernelImageForDevice\n", "gantry: ...PTX...-gencode..."},
};

int main(void)
{
    return shell_run_cases("exec", "cp \"$ROOT\"/tests/programs/data/project/* .", cases, ARRAY_LEN(cases));
}
