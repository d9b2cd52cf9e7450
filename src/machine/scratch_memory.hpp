// Aligned bytes that come from the stack when they are few.
#pragma once

#include "etl_like/core/element.hpp"
#include "etl_like/memory/buffer.hpp"

namespace etl_like::detail::cpu {

class scratch_memory {
 public:
  scratch_memory() {}  // NOLINT(modernize-use-equals-default): `= default` would let a container zero the bytes

  // The contents are lost if it grows.
  std::byte* at_least(index_t bytes) {
    if (bytes > capacity_) {
      heap_ = host::allocate(static_cast<std::size_t>(bytes));
      capacity_ = bytes;
    }
    return heap_.data() == nullptr ? local_ : static_cast<std::byte*>(heap_.data());
  }

 private:
  alignas(64) std::byte local_[16384];
  index_t capacity_ = sizeof(local_);
  buffer heap_;
};

}  // namespace etl_like::detail::cpu
