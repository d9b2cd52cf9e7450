// Stream-ordered memory: the vendor's pool, or on a device that has none a cache that does the same job.
#include <cstdint>
#include <limits>
#include <map>
#include <mutex>

#include "api.hpp"

namespace etl_like::detail::device {
namespace {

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

[[noreturn]] void fail_to_allocate(GPU_API(Error_t) status, const std::string& call, std::size_t bytes) {
  fail(status, GPU_API_PREFIX + call + " of " + std::to_string(bytes) + " bytes");
}

// The plain call that frees memory waits for the whole device, so freed blocks are kept for the next request.
class block_cache {
 public:
  void* take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto stream = work_stream();
    for (auto block = free_.lower_bound(bytes); block != free_.end() && block->first / 2 <= bytes; ++block) {
      const freed& old = block->second;
      // Waiting for another stream's work would stop the two from overlapping.
      if (old.stream != stream && !has_happened(old.last_use)) continue;
      GPU_CALL(StreamWaitEvent, stream, old.last_use.get(), 0);
      void* const memory = old.memory;
      free_.erase(block);
      return memory;
    }
    void* memory = nullptr;
    if (!succeeded(GPU_API(Malloc)(&memory, bytes))) {
      release_all();
      if (const auto status = GPU_API(Malloc)(&memory, bytes); !succeeded(status))
        fail_to_allocate(status, "Malloc", bytes);
    }
    sizes_.emplace(memory, bytes);
    return memory;
  }

  void give_back(void* memory) {
    const std::lock_guard lock(mutex_);
    const auto stream = work_stream();
    free_.emplace(sizes_.at(memory), freed{memory, stream, record(stream)});
  }

  void trim() {
    const std::lock_guard lock(mutex_);
    release_all();
  }

 private:
  struct freed {
    void* memory;
    GPU_API(Stream_t) stream;
    event last_use;
  };

  void release_all() {
    for (; !free_.empty(); free_.erase(free_.begin())) {
      void* const memory = free_.begin()->second.memory;
      GPU_CALL(Free, memory);
      sizes_.erase(memory);
    }
  }

  std::mutex mutex_;
  std::map<void*, std::size_t> sizes_;
  std::multimap<std::size_t, freed> free_;
};

struct device_memory {
  explicit device_memory(int device) : pool(create_pool(device)) {}

  GPU_API(MemPool_t) pool;  // null without stream-ordered allocation
  block_cache cache;
};

device_memory& current_memory() {
  struct registry {
    std::mutex mutex;
    std::map<int, device_memory> devices;
  };
  static auto* const known = new registry;  // Never destroyed: static tensors may outlive it.
  const int device = current_device();
  const std::lock_guard lock(known->mutex);
  return known->devices.try_emplace(device, device).first->second;
}

}  // namespace

void* allocate(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  device_memory& own = current_memory();
  if (own.pool == nullptr) return own.cache.take(bytes);
  void* memory = nullptr;
  if (const auto status = GPU_API(MallocFromPoolAsync)(&memory, bytes, own.pool, work_stream()); !succeeded(status))
    fail_to_allocate(status, "MallocFromPoolAsync", bytes);
  return memory;
}

void deallocate(void* memory) noexcept {
  if (memory == nullptr) return;
  try {
    device_memory& own = current_memory();
    own.pool == nullptr ? own.cache.give_back(memory) : GPU_CALL(FreeAsync, memory, work_stream());
  } catch (const std::exception&) {
    // The runtime is broken or shutting down, and its memory goes with it.
  }
}

}  // namespace etl_like::detail::device

namespace etl_like::gpu {

void release_cached_memory() {
  synchronize();
  auto& own = detail::device::current_memory();
  own.pool == nullptr ? own.cache.trim() : GPU_CALL(MemPoolTrimTo, own.pool, 0);
}

}  // namespace etl_like::gpu
