// Aligned bytes that come from the stack when they are few.
#pragma once

#include "etl_like/core/element.hpp"
#include "etl_like/memory/buffer.hpp"

namespace etl_like::detail::cpu {

class scratch_memory {
 public:
  scratch_memory() {}  // NOLINT(modernize-use-equals-default): `= default` would let a container zero the bytes

  ~scratch_memory() {
    if (heap_.data() != nullptr) put_by();
  }

  // The contents are lost if it grows.
  std::byte* at_least(index_t bytes) {
    if (bytes > capacity_) grow(bytes);
    return heap_.data() == nullptr ? local_ : static_cast<std::byte*>(heap_.data());
  }

 private:
  void grow(index_t bytes);
  void put_by() noexcept;

  alignas(64) std::byte local_[16384];
  index_t capacity_ = sizeof(local_);
  buffer heap_;
};

}  // namespace etl_like::detail::cpu
