#include <stdio.h>

__global__ void saxpy(float a, const float *x, float *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

__global__ void swap_two(double *a, const int *unused, double *b)
{
    double first = a[threadIdx.x];
    a[threadIdx.x] = b[threadIdx.x];
    b[threadIdx.x] = first;
}

__global__ void rotate(float2 *z, float2 by)
{
    float2 v = z[threadIdx.x];
    z[threadIdx.x] = make_float2(v.x * by.x - v.y * by.y, v.x * by.y + v.y * by.x);
}

__global__ void conjugate(int2 *z) { z[threadIdx.x].y = -z[threadIdx.x].y; }

__global__ void sum_lanes(float *out, const float4 *v, int3 more) { *out = v->x + v->y + v->z + v->w + more.z; }

__global__ void scalars(unsigned long long *out, bool b, signed char c, unsigned long long u)
{
    out[0] = b, out[1] = -c, out[2] = u;
}

__global__ void capitals(char *text) { text[threadIdx.x] -= text[threadIdx.x] >= 'a' ? 32 : 0; }

__global__ void is_null(bool *out, const float *p) { *out = !p; }

__global__ void __launch_bounds__(64) shape(unsigned *out)
{
    if (threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + blockIdx.z)
        return;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(out[6]));
    out[0] = gridDim.x, out[1] = gridDim.y, out[2] = gridDim.z;
    out[3] = blockDim.x, out[4] = blockDim.y, out[5] = blockDim.z;
}

struct View {
    float *to;
    const float *from;
    int n;
};
__global__ void copy_view(View view)
{
    for (int i = 0; i < view.n; i++)
        view.to[i] = view.from[i];
}

template <typename T> __global__ void negate_all(T *x) { x[threadIdx.x] = -x[threadIdx.x]; }

__device__ int counter = 7;
__constant__ double table[3];
__global__ void count() { counter += 1; }
__global__ void read_counter(int *out) { *out = counter; }

__device__ const int *cursor;
__global__ void follow(int *out) { *out = *cursor; }

__device__ int triple(int x) { return 3 * x; }
__global__ void apply(int (*f)(int), int *x) { *x = f(*x); }

__global__ void greet(int n) { printf("%d%% done\n", n); }

__global__ void race(int *p) { *p = threadIdx.x; }
__global__ void wild(int *p) { p[1l << 33] = 1; }
__global__ void spin(volatile int *flag)
{
    while (!*flag) {
    }
}
