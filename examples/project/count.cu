// An ordinary CUDA program that knows nothing of gantry. It fails unless its kernel's answer is right.
#include <stdio.h>

__global__ void count_odd(int *total)
{
    atomicAdd(total, threadIdx.x % 2);
}

int main()
{
    int *total, odd = 0;
    cudaMalloc(&total, sizeof odd);
    cudaMemset(total, 0, sizeof odd);
    count_odd<<<4, 64>>>(total);
    cudaMemcpy(&odd, total, sizeof odd, cudaMemcpyDeviceToHost);
    cudaFree(total);
    printf("%d odd threads\n", odd);
    return odd != 128;
}
