// Reads and writes single elements.
#pragma once

#include <cstring>

#include "etl_like/core/element.hpp"

namespace etl_like::detail {

// Borrowed memory may have any alignment.
template <class T>
T load(const void* data, index_t place) {
  T value;
  std::memcpy(static_cast<void*>(&value), static_cast<const std::byte*>(data) + place * index_t{sizeof(T)}, sizeof(T));
  return value;
}

template <class T>
void store(void* data, index_t place, T value) {
  std::memcpy(static_cast<std::byte*>(data) + place * index_t{sizeof(T)}, &value, sizeof(T));
}

}  // namespace etl_like::detail
