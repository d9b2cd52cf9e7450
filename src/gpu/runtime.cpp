// Devices, stream-ordered memory, copies and launches, for whichever vendor this library is built.
#include <cstdint>
#include <limits>
#include <map>
#include <mutex>

#include "api.hpp"

namespace etl_like::detail::device {
namespace {

int current_device() {
  int device = 0;
  GPU_CALL(GetDevice, &device);
  return device;
}

// The default pool returns its memory to the driver at every wait, and its settings are the application's.
GPU_API(MemPool_t) create_pool(int device) {
  int supported = 0;
  if (!succeeded(GPU_API(DeviceGetAttribute)(&supported, GPU_ATTRIBUTE_POOLS, device)) || supported == 0) return {};
  GPU_API(MemPoolProps) wanted{};
  wanted.allocType = GPU_API(MemAllocationTypePinned);
  wanted.location.type = GPU_API(MemLocationTypeDevice);
  wanted.location.id = device;
  GPU_API(MemPool_t) pool{};
  GPU_CALL(MemPoolCreate, &pool, &wanted);
  std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
  GPU_CALL(MemPoolSetAttribute, pool, GPU_API(MemPoolAttrReleaseThreshold), &keep);
  return pool;
}

// Null on a device without stream-ordered allocation.
GPU_API(MemPool_t) current_pool() {
  struct registry {
    std::mutex mutex;
    std::map<int, GPU_API(MemPool_t)> pools;
  };
  static auto* const known = new registry;  // Never destroyed: static tensors may outlive it.
  const int device = current_device();
  const std::lock_guard lock(known->mutex);
  auto found = known->pools.find(device);
  if (found == known->pools.end()) found = known->pools.emplace(device, create_pool(device)).first;
  return found->second;
}

}  // namespace

properties current_properties() {
  const int device = current_device();
  properties result{};
  GPU_CALL(DeviceGetAttribute, &result.lanes, GPU_ATTRIBUTE_LANES, device);
  GPU_CALL(DeviceGetAttribute, &result.processors, GPU_ATTRIBUTE_PROCESSORS, device);
  return result;
}

void* allocate(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  void* memory = nullptr;
  const auto pool = current_pool();
  const auto status =
      pool ? GPU_API(MallocFromPoolAsync)(&memory, bytes, pool, work_stream()) : GPU_API(Malloc)(&memory, bytes);
  if (!succeeded(status)) {
    const std::string call = pool ? GPU_API_PREFIX "MallocFromPoolAsync" : GPU_API_PREFIX "Malloc";
    fail(status, call + " of " + std::to_string(bytes) + " bytes");
  }
  return memory;
}

void deallocate(void* memory) noexcept {
  if (memory == nullptr) return;
  try {
    succeeded(current_pool() ? GPU_API(FreeAsync)(memory, work_stream()) : GPU_API(Free)(memory));
  } catch (const std::exception&) {
    // The runtime is broken or shutting down, and its memory goes with it.
  }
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
  gpu::synchronize();
}

void copy_to_host(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  GPU_CALL(MemcpyAsync, to, from, bytes, GPU_API(MemcpyDeviceToHost), work_stream());
  gpu::synchronize();
}

bool is_device_pointer(const void* pointer) {
#if defined(__HIP_PLATFORM_AMD__)
  // HIP reports ordinary host memory as an error, and renamed the field in release 6.
  hipPointerAttribute_t found{};
  if (!succeeded(hipPointerGetAttributes(&found, pointer))) return false;
#if HIP_VERSION_MAJOR >= 6
  return found.type == hipMemoryTypeDevice || found.isManaged != 0;
#else
  return found.memoryType == hipMemoryTypeDevice || found.isManaged != 0;
#endif
#else
  GPU_API(PointerAttributes) found{};
  if (!succeeded(GPU_API(PointerGetAttributes)(&found, pointer))) return false;
  return found.type == GPU_API(MemoryTypeDevice) || found.type == GPU_API(MemoryTypeManaged);
#endif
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

void release_cached_memory() {
  synchronize();
  if (const auto pool = detail::device::current_pool()) GPU_CALL(MemPoolTrimTo, pool, 0);
}

}  // namespace etl_like::gpu
