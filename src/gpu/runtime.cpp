// Devices, copies and launches, for whichever vendor this library is built.
#include "api.hpp"

namespace etl_like::detail::device {

int current_device() {
  int device = 0;
  GPU_CALL(GetDevice, &device);
  return device;
}

bool is_amd() {
#if defined(__HIP_PLATFORM_AMD__)
  return true;
#else
  return false;
#endif
}

void wait_for_device(int device) noexcept {
  try {
    const device_scope on(device);
    gpu::synchronize();
  } catch (const std::exception&) {
    // A broken device runs nothing more, and fails the next call too.
  }
}

properties current_properties() {
  const int device = current_device();
  properties result{};
  GPU_CALL(DeviceGetAttribute, &result.lanes, GPU_ATTRIBUTE_LANES, device);
  GPU_CALL(DeviceGetAttribute, &result.processors, GPU_ATTRIBUTE_PROCESSORS, device);
  return result;
}

void fill_bytes(void* memory, int byte, std::size_t bytes) {
  if (bytes != 0) GPU_CALL(MemsetAsync, memory, byte, bytes, work_stream());
}

void copy_on_device(void* to, const void* from, std::size_t bytes) {
  if (bytes != 0) GPU_CALL(MemcpyAsync, to, from, bytes, GPU_API(MemcpyDeviceToDevice), work_stream());
}

void copy_to_device(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  GPU_CALL(MemcpyAsync, to, from, bytes, GPU_API(MemcpyHostToDevice), work_stream());
  GPU_CALL(StreamSynchronize, work_stream());
}

void copy_to_host(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  GPU_CALL(MemcpyAsync, to, from, bytes, GPU_API(MemcpyDeviceToHost), work_stream());
  GPU_CALL(StreamSynchronize, work_stream());
}

std::optional<residence> residence_of(const void* pointer) {
#if defined(__HIP_PLATFORM_AMD__)
  // HIP reports ordinary host memory as an error, and renamed the field in release 6.
  hipPointerAttribute_t found{};
  if (!succeeded(hipPointerGetAttributes(&found, pointer))) return {};
  const bool is_managed = found.isManaged != 0;
#if HIP_VERSION_MAJOR >= 6
  const bool is_plain = found.type == hipMemoryTypeDevice;
#else
  const bool is_plain = found.memoryType == hipMemoryTypeDevice;
#endif
#else
  GPU_API(PointerAttributes) found{};
  if (!succeeded(GPU_API(PointerGetAttributes)(&found, pointer))) return {};
  const bool is_managed = found.type == GPU_API(MemoryTypeManaged), is_plain = found.type == GPU_API(MemoryTypeDevice);
#endif
  if (!is_managed && !is_plain) return {};
  return residence{found.device, is_managed};
}

void launch_kernel(const void* kernel, unsigned blocks, unsigned threads, std::size_t shared_bytes,
                   const void* argument) {
  void* arguments[] = {const_cast<void*>(argument)};
  GPU_CALL(LaunchKernel, kernel, dim3(blocks), dim3(threads), arguments, shared_bytes, work_stream());
}

}  // namespace etl_like::detail::device

namespace etl_like::gpu {

int device_count() noexcept {
  int count = 0;
  return detail::device::succeeded(GPU_API(GetDeviceCount)(&count)) ? count : 0;
}

}  // namespace etl_like::gpu
