/* Inputs past a limit, with too little memory to hold them. */
#include "shell.h"

/* AddressSanitizer reserves terabytes of addresses, so it has a cap of its own. */
#ifdef __SANITIZE_ADDRESS__
#define CAPPED(command) "ASAN_OPTIONS=\"$ASAN_OPTIONS:max_allocation_size_mb=200\" " command
#else
#define CAPPED(command) "ulimit -v 300000; " command
#endif

/* The large files are holes, and take no room. */
static const char setup[] =
    "echo .version 7.0 >big.ptx && truncate -s 1025M big.ptx && truncate -s 4097M big.a && "
    "echo '.version 7.0 .target sm_75 .address_size 64 .visible .entry k(.param .u64 p) { ret; }' >k.ptx && "
    "printf '!<thin>\\n%-48s%-10s`\\n' big.a/ 0 >thin.a && "
    "printf '\\223NUMPY\\1\\0\\xff\\0%-255s\\0' \"{'descr':'u1','fortran_order':False,'shape':($(printf 1,%.0s "
    "{1..65}))}\" >axes.npy";

/* The CPU device reserves addresses by the gigabyte, so its cap is on data. */
#ifdef __SANITIZE_ADDRESS__
#define RUN(rest) CAPPED("gantry run k.ptx --device cpu " rest)
#else
#define RUN(rest) "ulimit -d 300000; gantry run k.ptx --device cpu " rest
#endif
#define AXES(count) "out:u8:1$(printf x1%.0s {2.." #count "})"
#define WIDE(count) "--prototype 'struct S { int a[" #count " ]; float b; }; S *p' -- "
/* Each struct holds three of the one before. */
#define VAST \
    "--prototype \"typedef struct { void *p; } T; $(printf 'typedef struct { T a, b, c; } T;%.0s' {1..27}) T *p\" "

static const struct shell_case cases[] = {
    {"a file", CAPPED("gantry inspect big.a"), 3, NULL, "...big.a: it is larger than the limit of 4 GiB\n"},
    {"PTX", CAPPED("gantry inspect big.ptx"), 4, NULL,
     "big.ptx: error: holds code of 1074790400 bytes, and the limit is 1 GiB\n"},
    {"a thin archive", CAPPED("gantry link thin.a -o thin.fatbin"), 4, NULL,
     "thin.a(big.a): ...exceed the limit of 4 GiB\n"},
    {"an array", RUN("-- in:u8:big.a"), 3, NULL, "...big.a: it is larger than the limit of 4 GiB\n"},
    {"a shape at the limit", RUN("-- " AXES(64)), 0, "0\n", NULL},
    {"a shape", RUN("-- " AXES(65)), 2, NULL, "...more than the limit of 64 dimensions\n"},
    {"a shape in a file", RUN("-- in:axes.npy"), 3, NULL, "axes.npy: ...more than the limit of 64 dimensions\n"},
    {"a struct at the limit", RUN(WIDE(65535) "out:1 | wc -w"), 0, "65536\n", NULL},
    {"a struct", RUN(WIDE(65536) "out:1"), 2, NULL, "...more than the limit of 65536 numbers\n..."},
    {"such a struct as bytes", RUN(WIDE(65536) "out:u8:262148=wide.bin") " && " RUN(WIDE(65536) "in:wide.bin"), 0, NULL,
     NULL},
    {"a type", RUN("--prototype 'char (*p)[0x1000000000001]' -- 0"), 2, NULL, "...the limit of 256 TiB..."},
    {"a type below the limit is not walked", RUN(VAST "-- 0"), 0, NULL, NULL},
#ifndef __SANITIZE_ADDRESS__
    {"a device without an end", CAPPED("gantry inspect /dev/zero"), 9, NULL,
     "...cannot read /dev/zero: out of memory\n"},
#endif
};

int main(void)
{
    return shell_run_cases("limits", setup, cases, ARRAY_LEN(cases));
}
