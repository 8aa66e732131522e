/* Thrust and CUB, from the toolkit's headers. The build compiles the program, which takes long. */
#include "cli/shell.h"

static const struct shell_case cases[] = {
    {"Thrust and CUB agree with the host",
     "gantry exec -- \"$(dirname \"$(command -v gantry)\")\"/../tests/data/algorithms",
     .out = "thrust sort: agrees\nthrust scan: agrees\nthrust reduce: agrees\nthrust select: agrees\n"
            "thrust unique: agrees\ncub radix sort: agrees\ncub merge sort: agrees\ncub scan: agrees\n"
            "cub reduce: agrees\ncub select: agrees\ncub unique: agrees\ncub histogram: agrees\n"},
    {"the checker finds nothing in Thrust's sort and scan",
     "gantry exec --device cpu --check -- \"$(dirname \"$(command -v gantry)\")\"/../tests/data/algorithms "
     "sort-and-scan",
     .out = "thrust sort: agrees\nthrust scan: agrees\n"},
};

int main(void)
{
    return shell_run_cases("algorithms", NULL, cases, ARRAY_LEN(cases));
}
