// One spelling for the vendors' runtime calls, which differ in little but their prefix.
#pragma once

#include <memory>
#include <string>

#include "etl_like/gpu/runtime.hpp"

#if defined(ETL_LIKE_GPU_API_HEADER)
#include ETL_LIKE_GPU_API_HEADER
#elif defined(__HIP_PLATFORM_AMD__)
#include <hip/hip_runtime_api.h>
#define GPU_API(name) hip##name
#define GPU_API_PREFIX "hip"
#define GPU_ATTRIBUTE_LANES hipDeviceAttributeWarpSize
#define GPU_ATTRIBUTE_PROCESSORS hipDeviceAttributeMultiprocessorCount
#define GPU_ATTRIBUTE_POOLS hipDeviceAttributeMemoryPoolsSupported
#else
#include <cuda_runtime_api.h>
#define GPU_API(name) cuda##name
#define GPU_API_PREFIX "cuda"
#define GPU_ATTRIBUTE_LANES cudaDevAttrWarpSize
#define GPU_ATTRIBUTE_PROCESSORS cudaDevAttrMultiProcessorCount
#define GPU_ATTRIBUTE_POOLS cudaDevAttrMemoryPoolsSupported
#endif

#define GPU_CALL(name, ...) ::etl_like::detail::device::check(GPU_API(name)(__VA_ARGS__), GPU_API_PREFIX #name)

namespace etl_like::detail::device {

// A failure that is handled here must not surface in the user's next check of the last error, and one of the user's
// must. Not every status is recorded: NotReady is by some runtimes, and not by others.
inline bool succeeded(GPU_API(Error_t) status) {
  if (status != GPU_API(Success) && GPU_API(PeekAtLastError)() == status) static_cast<void>(GPU_API(GetLastError)());
  return status == GPU_API(Success);
}

[[noreturn]] inline void fail(GPU_API(Error_t) status, const std::string& call) {
  const std::string hint = gpu::device_count() == 0 ? " (no GPU or no driver was found)" : "";
  throw gpu::error(call + ": " + GPU_API(GetErrorString)(status) + hint);
}

inline void check(GPU_API(Error_t) status, const char* call) {
  if (!succeeded(status)) fail(status, call);
}

inline GPU_API(Stream_t) work_stream() { return gpu::current_stream(); }

struct destroy_event {
  void operator()(GPU_API(Event_t) handle) const { succeeded(GPU_API(EventDestroy)(handle)); }
};
using event = std::unique_ptr<std::remove_pointer_t<GPU_API(Event_t)>, destroy_event>;

// The stream must be the current device's.
inline event record(GPU_API(Stream_t) on) {
  GPU_API(Event_t) handle{};
  GPU_CALL(EventCreateWithFlags, &handle, GPU_API(EventDisableTiming));
  event result(handle);
  GPU_CALL(EventRecord, handle, on);
  return result;
}

inline bool has_happened(const event& e) { return succeeded(GPU_API(EventQuery)(e.get())); }

// For code that cannot report a failure. Without a device, the next call that needs one does.
inline int current_device_or_first() noexcept {
  int device = 0;
  return succeeded(GPU_API(GetDevice)(&device)) ? device : 0;
}

// Makes a device current until the scope ends.
class device_scope {
 public:
  explicit device_scope(int device) noexcept : outer_(current_device_or_first()), switches_(device != outer_) {
    if (switches_) succeeded(GPU_API(SetDevice)(device));
  }
  ~device_scope() {
    if (switches_) succeeded(GPU_API(SetDevice)(outer_));
  }
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;

 private:
  int outer_;
  bool switches_;
};

}  // namespace etl_like::detail::device
