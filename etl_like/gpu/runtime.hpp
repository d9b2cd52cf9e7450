// Errors, streams and device memory. It names no vendor's header, so any C++ compiler can call it.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>

/// @cond
struct CUstream_st;
struct ihipStream_t;
/// @endcond

/// Tensors in device memory, and what kernels are built from.
namespace etl_like::gpu {

/// A failure of the GPU runtime. The message names the call and quotes the runtime.
struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// How many GPUs the process sees: 0 without a driver.
int device_count() noexcept;

/// Names a stream without owning it. It converts from and to `cudaStream_t` and `hipStream_t`.
class stream_ref {
 public:
  /// The default stream.
  stream_ref(std::nullptr_t = nullptr) {}
  /// A CUDA stream.
  stream_ref(CUstream_st* handle) : handle_(handle) {}
  /// A HIP stream.
  stream_ref(ihipStream_t* handle) : handle_(handle) {}

  /// The stream as CUDA names it.
  operator CUstream_st*() const { return static_cast<CUstream_st*>(handle_); }
  /// The stream as HIP names it.
  operator ihipStream_t*() const { return static_cast<ihipStream_t*>(handle_); }
  /// Whether both name the same stream.
  bool operator==(const stream_ref& other) const { return handle_ == other.handle_; }

 private:
  void* handle_ = nullptr;
};

/// Owns a new stream that does not synchronise with the default one, for code that names neither vendor.
class stream : public stream_ref {
 public:
  /// Creates the stream on the current device.
  stream();
  ~stream();
  stream(const stream&) = delete;
  stream& operator=(const stream&) = delete;
};

/// Sends this thread's work on the current device to one of its streams until the scope ends. Scopes nest, each
/// device's apart from the others', and never make the host wait.
///
/// Work inside a scope follows what the library did outside before it, and precedes what the library does outside
/// after it. Two scopes with no work between them are not ordered, so their streams overlap.
class stream_scope {
 public:
  /// Makes `chosen` the current stream.
  explicit stream_scope(stream_ref chosen);
  ~stream_scope();
  stream_scope(const stream_scope&) = delete;
  stream_scope& operator=(const stream_scope&) = delete;

 private:
  int device_;
};

/// The stream on which to launch a kernel of your own, so that it is ordered with this thread's expressions.
stream_ref current_stream();

/// Waits for this thread's work on the current device, and throws if any of it failed.
void synchronize();

/// Waits, then hands back to the driver the freed memory that the library keeps for reuse on the current device.
void release_cached_memory();

}  // namespace etl_like::gpu

namespace etl_like::detail::device {

// What launch code must know of the current device. The host pass of a compiler cannot tell the warp's width.
struct properties {
  int lanes;
  int processors;
};
properties current_properties();
int current_device();
bool is_amd();

// Waits for this thread's work on a device, which need not be the current one.
void wait_for_device(int device) noexcept;

// All of these are ordered on the current stream. Memory is aligned to 256 bytes, and 0 bytes give null.
void* allocate(std::size_t bytes);
void deallocate(void* memory) noexcept;
void fill_bytes(void* memory, int byte, std::size_t bytes);
void copy_on_device(void* to, const void* from, std::size_t bytes);
// These two wait, so the host's side may be used or freed as soon as they return.
void copy_to_device(void* to, const void* from, std::size_t bytes);
void copy_to_host(void* to, const void* from, std::size_t bytes);

struct residence {
  int device;
  bool is_managed;
};
// Nothing unless kernels reach this address directly: for the host's memory, and for null.
std::optional<residence> residence_of(const void* pointer);
inline bool is_device_pointer(const void* pointer) { return residence_of(pointer).has_value(); }

// Starts a one-dimensional grid of a kernel that takes one argument by value.
void launch_kernel(const void* kernel, unsigned blocks, unsigned threads, std::size_t shared_bytes,
                   const void* argument);

// Device memory for the work that one call puts on the stream.
class scratch {
 public:
  explicit scratch(std::size_t bytes) : memory_(allocate(bytes)) {}
  ~scratch() { deallocate(memory_); }
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;

  template <class T = void>
  T* get() const {
    return static_cast<T*>(memory_);
  }

 private:
  void* memory_;
};

}  // namespace etl_like::detail::device
