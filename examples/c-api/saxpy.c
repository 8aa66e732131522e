/* Launches a kernel on host arrays, and has a wrong argument refused. docs/c-api.md shows how to build it. */
#include <gantry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char source[] = "__global__ void saxpy(float a, const float *x, float *y, int n)\n"
                             "{\n"
                             "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                             "    if (i < n)\n"
                             "        y[i] += a * x[i];\n"
                             "}\n";

static void check(gantry_error *error)
{
    if (error) {
        fprintf(stderr, "%s\n", gantry_error_text(error));
        exit(1);
    }
}

int main(void)
{
    gantry_input input = {"saxpy.cu", source, strlen(source)};
    gantry_program *program;
    gantry_kernel *saxpy;
    check(gantry_program_load(&program, NULL, &input, 1, NULL)); /* a GPU if there is one, else the CPU */
    check(gantry_program_kernel(&saxpy, program, "saxpy"));
    gantry_program_free(program); /* the kernel keeps what it needs */

    float x[] = {1, 2, 3, 4}, y[] = {10, 20, 30, 40};
    gantry_arg args[] = {
        gantry_arg_int(2),                              /* becomes a float */
        gantry_arg_host(x, GANTRY_F32, 4, GANTRY_AUTO), /* const, so only copied in */
        gantry_arg_host(y, GANTRY_F32, 4, GANTRY_AUTO), /* copied in and back */
        gantry_arg_int(4),
    };
    gantry_launch_options options = GANTRY_LAUNCH_OPTIONS_INIT;
    options.block[0] = 4;
    check(gantry_launch(saxpy, &options, args, 4));
    printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);

    args[3] = gantry_arg_int(5000000000); /* refused before anything runs */
    gantry_error *error = gantry_launch(saxpy, &options, args, 4);
    puts(error ? gantry_error_message(error) : "no error");
    gantry_error_free(error);
    gantry_kernel_free(saxpy);
    return 0;
}
