// Shared ownership of storage, and the host's memory space.
#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

namespace etl_like {
namespace detail {

struct control_block {
  void* data;
  void (*destroy)(control_block*) noexcept;  // frees the data and this block
  std::atomic<long> owners{1};
  std::atomic<int> watchers{0};                    // see watchers.hpp
  std::atomic<bool> is_cleared{false};             // a gradient that nothing was assigned to since zero_grad
  std::atomic<const void*> lost_by{nullptr};       // a watched tensor or variable that has taken other storage
  void (*before_write)(control_block*) = nullptr;  // see will_write
};

// Keeps storage alive. Every leaf of every expression holds one, so it is a single word, and its count is changed out
// of line: std::shared_ptr's inline code would dominate a formula's compile time.
class buffer {
 public:
  buffer() = default;
  buffer(const buffer& other) noexcept : control_(retain(other.control_)) {}
  buffer(buffer&& other) noexcept : control_(std::exchange(other.control_, nullptr)) {}
  buffer& operator=(buffer other) noexcept {
    std::swap(control_, other.control_);
    return *this;
  }
  ~buffer() {
    if (control_ != nullptr) release(control_);
  }

  // Owns `data` by calling `on_release()` when the last owner goes.
  template <class Release>
  static buffer adopt(void* data, Release on_release) {
    struct block : control_block {
      Release call;
    };
    const auto destroy = [](control_block* base) noexcept {
      auto* self = static_cast<block*>(base);
      self->call();
      delete self;
    };
    return buffer(new block{{data, destroy}, std::move(on_release)});
  }

  void* data() const { return control_ == nullptr ? nullptr : control_->data; }

 private:
  friend buffer owning(control_block* block);
  friend control_block* control_of(const buffer& storage);

  explicit buffer(control_block* adopted) : control_(adopted) {}

  static control_block* retain(control_block* block) noexcept;
  static void release(control_block* block) noexcept;

  control_block* control_ = nullptr;
};

inline buffer owning(control_block* block) { return buffer(block); }
inline control_block* control_of(const buffer& storage) { return storage.control_; }

// Every assignment calls it, so that a variable can first copy the value that a backward pass needs.
inline void will_write(const buffer& storage) {
  if (control_block* own = control_of(storage); own != nullptr && own->before_write != nullptr) own->before_write(own);
}

template <class T>
struct box_of : control_block {
  T held;

  static void release(control_block* self) noexcept { delete static_cast<box_of*>(self); }
};

// Shared ownership of any object, whose address is the result's `data()`.
template <class T>
__attribute__((noinline)) buffer boxed(T object) {
  auto* const box = new box_of<T>{{nullptr, box_of<T>::release}, std::move(object)};
  box->data = &box->held;
  return owning(box);
}

template <class T>
T& unboxed(const buffer& box) {
  return *static_cast<T*>(box.data());
}

// The space of scalars and generators, which mix with operands from any other.
struct anywhere {};

}  // namespace detail

/// A shared handle that keeps storage alive. `owner()` gives a tensor's, and `buffer::adopt(data, on_release)` makes
/// one for memory of your own, to pass to a view's constructor.
using buffer = detail::buffer;

/// The `space` of scalars and generators, which mix with tensors from any memory space.
using anywhere = detail::anywhere;

/// The CPU's memory. A memory space allocates, clears and copies raw bytes.
struct host {
  static constexpr bool is_host = true;  ///< Whether CPU code can read an element directly.

  /// Uninitialised storage, aligned to 64 bytes.
  static buffer allocate(std::size_t bytes);
  /// Sets bytes to zero.
  static void clear(void* to, std::size_t bytes);
  /// Copies within this space.
  static void copy(void* to, const void* from, std::size_t bytes);
  /// Copies from the host to this space.
  static void upload(void* to, const void* from, std::size_t bytes) { copy(to, from, bytes); }
  /// Copies from this space to the host, and waits for the bytes.
  static void download(void* to, const void* from, std::size_t bytes) { copy(to, from, bytes); }
};

/// Gives back to the system the freed host memory that is kept for reuse, at most 512 MiB.
void release_cached_memory();

}  // namespace etl_like
