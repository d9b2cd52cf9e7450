// One spelling for the vendors' runtime calls, which differ in little but their prefix.
#pragma once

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

// A failure that is handled here must not surface in the user's next check of the last error.
inline bool succeeded(GPU_API(Error_t) status) {
  if (status != GPU_API(Success)) static_cast<void>(GPU_API(GetLastError)());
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

}  // namespace etl_like::detail::device
