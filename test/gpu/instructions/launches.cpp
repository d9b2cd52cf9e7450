// Prints the launches that each of the benchmark's rows would make on an H100, for count.py. The linker sends the
// library's calls of the CUDA runtime to the stand-ins here, so it needs no GPU.
#include <cuda_runtime_api.h>

#include <cstdio>

#include "benchmark/gpu/rows.hpp"
#include "etl_like/gpu/table.hpp"

namespace {

float* address(std::uintptr_t place) {
  return reinterpret_cast<float*>(place << 40);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
extern "C" {

cudaError_t __wrap_cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }
cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int) {
  *value = which == cudaDevAttrWarpSize ? 32 : which == cudaDevAttrMultiProcessorCount ? 132 : 1;
  return cudaSuccess;
}
cudaError_t __wrap_cudaMemPoolCreate(void** pool, const cudaMemPoolProps*) { return *pool = pool, cudaSuccess; }
cudaError_t __wrap_cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }
cudaError_t __wrap_cudaMallocFromPoolAsync(void** memory, std::size_t, cudaMemPool_t, cudaStream_t) {
  return *memory = address(4), cudaSuccess;
}
cudaError_t __wrap_cudaFreeAsync(void*, cudaStream_t) { return cudaSuccess; }

cudaError_t __wrap_cudaLaunchKernel(const void* kernel, dim3 blocks, dim3 threads, void** arguments, std::size_t shared,
                                    cudaStream_t) {
  const auto& steps = *static_cast<const etl_like::detail::device::table*>(arguments[0]);
  std::printf("launch\t%p\t%u\t%u\t%zu\t", kernel, blocks.x, threads.x, shared);
  for (int i = 0; i < steps.used; ++i) std::printf("%02x", steps.bytes[i]);
  std::printf("\t%zu\n", sizeof steps.bytes);
  return cudaSuccess;
}
}
// NOLINTEND(bugprone-reserved-identifier)

int main() {
  for (const bench::row& r : bench::all_rows()) {
    std::printf("row\t%s\t%s\t%.0f\n", r.name().c_str(), std::to_string(r.elements()).c_str(), r.bytes());
    bench::run(r, {address(1), address(2), address(3)});
  }
}
