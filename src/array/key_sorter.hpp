// Sorts rows of unsigned keys on one thread.
#pragma once

#include <memory>
#include <vector>

#include "etl_like/core/element.hpp"
#include "sort_kernels.hpp"

namespace etl_like::detail::cpu {

// A key of 8 bytes, with the index that breaks its ties.
struct alignas(16) wide_key {
  std::uint64_t index, key;

  bool operator<(const wide_key& other) const { return key != other.key ? key < other.key : index < other.index; }
};

// Key is std::uint32_t, std::uint64_t or wide_key.
template <class Key>
class key_sorter {
 public:
  static constexpr index_t rows_at_once = network_line_bytes / sizeof(Key);

  key_sorter();
  ~key_sorter();

  void sort(Key* keys, index_t length);
  // Up to `rows_at_once` adjacent rows. Every call must have the same length.
  void sort_rows(Key* keys, index_t rows, index_t length, index_t most_register_bytes);

 private:
  struct long_sorter;
  struct alignas(network_line_bytes) line {
    std::byte keys[network_line_bytes];
  };

  std::unique_ptr<long_sorter> long_sorter_;
  network_kernels kernels_{};
  std::vector<line_group> network_;
  std::vector<line> lines_;
};

extern template class key_sorter<std::uint32_t>;
extern template class key_sorter<std::uint64_t>;
extern template class key_sorter<wide_key>;

}  // namespace etl_like::detail::cpu
