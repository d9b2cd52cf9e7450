// Device memory as a memory space.
#pragma once

#include "etl_like/gpu/runtime.hpp"
#include "etl_like/memory/buffer.hpp"

namespace etl_like::gpu {

/// The memory of the current GPU, as a memory space. All of it is ordered on the current stream.
struct device {
  static constexpr bool is_host = false;  ///< Whether CPU code can read an element directly.

  /// Uninitialised storage, aligned to 256 bytes.
  static buffer allocate(std::size_t bytes);
  /// Sets bytes to zero.
  static void clear(void* to, std::size_t bytes) { detail::device::fill_bytes(to, 0, bytes); }
  /// Copies within this space.
  static void copy(void* to, const void* from, std::size_t bytes) { detail::device::copy_on_device(to, from, bytes); }
  /// Copies from the host to this space, and waits for the bytes.
  static void upload(void* to, const void* from, std::size_t bytes) { detail::device::copy_to_device(to, from, bytes); }
  /// Copies from this space to the host, and waits for the bytes.
  static void download(void* to, const void* from, std::size_t bytes) { detail::device::copy_to_host(to, from, bytes); }
};

}  // namespace etl_like::gpu
