// cub_sort prints the mean nanoseconds that CUB takes to sort so many random
// keys of 32 bits, by the host's clock and with its scratch allocated beforehand.
//
//   nvcc -O3 -arch=native -o cub_sort cub_sort.cu && ./cub_sort 268435456
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_radix_sort.cuh>

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "cub_sort: %s\n", cudaGetErrorString(status));
  exit(1);
}

__global__ void splitmix64(unsigned *keys, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned long long x = (i + 1) * 0x9e3779b97f4a7c15ull;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  if (i < n) keys[i] = x ^ x >> 31;
}

int main(int argc, char **argv) {
  const int n = argc == 2 ? atoi(argv[1]) : 0, runs = 20;
  if (n <= 0) return fprintf(stderr, "usage: cub_sort KEYS\n"), 2;

  unsigned *in, *out;
  check(cudaMalloc(&in, n * sizeof *in));
  check(cudaMalloc(&out, n * sizeof *out));
  splitmix64<<<(n - 1) / 256 + 1, 256>>>(in, n);
  check(cudaGetLastError());

  void *scratch = nullptr;
  size_t bytes = 0;
  const auto sort = [&] {
    check(cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, n));
    check(cudaDeviceSynchronize());
  };
  sort(); // only sets bytes
  check(cudaMalloc(&scratch, bytes));
  sort();

  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < runs; i++) sort();
  printf("%.0f\n", std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / runs);
}
