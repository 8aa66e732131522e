struct Pair {
    float scale;
    int offset;
};
struct View {
    float *data;
    int length;
};

__constant__ float table[4] = {1, 2, 3, 4};
__device__ int counter = 5;
__device__ Pair setting;
__device__ long long *cursor;

__device__ int square(int x) { return x * x; }
__device__ int negate(int x) { return -x; }

__global__ void saxpy(float a, const float *x, float *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

__global__ void each_array(bool *a, signed char *b, unsigned short *c, short *d, unsigned *e, unsigned long long *f,
                           double *g)
{
    *a = !*a, *b += 1, *c += 1, *d += 1, *e += 1, *f += 1, *g += 0.5;
}

__global__ void each_scalar(double *out, bool a, signed char b, unsigned short c, unsigned d, long long e,
                            unsigned long long f, float g, double h)
{
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f, out[6] = g, out[7] = h;
}

__global__ void affine(Pair pair, View view) { view.data[threadIdx.x] = pair.scale * threadIdx.x + pair.offset; }
__global__ void is_same(int *out, const void *a, const void *b) { *out = a == b; }
__global__ void apply(int (*task)(int), int *values) { values[threadIdx.x] = task(values[threadIdx.x]); }
__global__ void look_up(float *out, int add) { out[threadIdx.x] = table[threadIdx.x] + add + setting.offset; }
__global__ void follow(long long *out) { *out = *cursor; }
__global__ void greet(int n) { printf("gr\303\274\303\237e %d\n", n + counter); }
__global__ void store(int *p, long long index) { p[index] = threadIdx.x; }

__global__ void shape(unsigned *out)
{
    if (blockIdx.x + blockIdx.y + blockIdx.z + threadIdx.x + threadIdx.y + threadIdx.z)
        return;
    out[0] = gridDim.x, out[1] = gridDim.y, out[2] = gridDim.z;
    out[3] = blockDim.x, out[4] = blockDim.y, out[5] = blockDim.z;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(out[6]));
}

// Says that it has started, and waits to be released.
__global__ void hold(volatile int *flags, int *out)
{
    flags[0] = 1;
    while (!flags[1]) {
    }
    *out = 42;
}
