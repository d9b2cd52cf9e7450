// Long rows go to Highway's vectorised quicksort, which takes too long to start for short ones.
#include "key_sorter.hpp"

#include <algorithm>

#include "../cpu/copy.hpp"
#include "../cpu/processor.hpp"

#if defined(ETL_LIKE_WITH_HIGHWAY)
#include <hwy/contrib/sort/vqsort.h>
#endif

namespace etl_like::detail::cpu {

extern template struct compiled_network<16>;
extern template struct compiled_network<32>;
extern template struct compiled_network<64>;

namespace {

constexpr index_t least_for_quicksort = 32;
// In a row that fills more registers than this, the network's extra comparisons cost more than its lanes save.
constexpr index_t most_network_registers = 64;

// Batcher's merge exchange, as in Knuth's algorithm 5.2.2M.
std::vector<comparator> network_for(index_t length) {
  std::vector<comparator> network;
  const auto top = static_cast<index_t>(std::bit_floor(static_cast<std::uint64_t>(length - 1)));
  for (index_t p = top; p > 0; p /= 2) {
    for (index_t q = top, r = 0, distance = p; distance > 0; distance = q - p, q /= 2, r = p) {
      for (index_t i = 0; i + distance < length; ++i) {
        if ((i & p) == r) network.push_back({static_cast<std::uint16_t>(i), static_cast<std::uint16_t>(i + distance)});
      }
    }
  }
  return network;
}

auto network_kernel() {
#if defined(__x86_64__)
  if (widest_register_bytes() == 64) return compiled_network<64>::run;
  if (widest_register_bytes() == 32) return compiled_network<32>::run;
#endif
  return compiled_network<16>::run;
}

}  // namespace

template <class Key>
struct key_sorter<Key>::long_sorter {
#if defined(ETL_LIKE_WITH_HIGHWAY)
  hwy::Sorter vectorised;

  void operator()(Key* keys, index_t length) const {
    using own = std::conditional_t<std::same_as<Key, wide_key>, hwy::uint128_t, Key>;
    vectorised(reinterpret_cast<own*>(keys), static_cast<std::size_t>(length), hwy::SortAscending());
  }
#else
  void operator()(Key* keys, index_t length) const { std::sort(keys, keys + length); }
#endif
};

template <class Key>
key_sorter<Key>::key_sorter() = default;
template <class Key>
key_sorter<Key>::~key_sorter() = default;

template <class Key>
void key_sorter<Key>::sort(Key* keys, index_t length) {
  if (length < least_for_quicksort) return std::sort(keys, keys + length);
  if (long_sorter_ == nullptr) long_sorter_ = std::make_unique<long_sorter>();
  (*long_sorter_)(keys, length);
}

template <class Key>
void key_sorter<Key>::sort_rows(Key* keys, index_t rows, index_t length) {
  constexpr index_t bytes = sizeof(Key);
  if (std::same_as<Key, wide_key> || 2 * rows <= rows_at_once ||
      length * bytes > most_network_registers * widest_register_bytes()) {
    for (index_t row = 0; row < rows; ++row) sort(keys + row * length, length);
    return;
  }
  if (lines_.empty()) {
    lines_.resize(static_cast<std::size_t>(length));
    network_ = network_for(length);
  }
  const block_operand in_rows{as_address(keys), length * bytes, bytes},
      in_lanes{as_address(lines_.data()), bytes, network_line_bytes};
  copy_block(in_lanes, in_rows, rows, length, bytes);
  network_kernel()(lines_[0].keys, bytes, network_.data(), network_.data() + network_.size());
  copy_block(in_rows, in_lanes, rows, length, bytes);
}

template class key_sorter<std::uint32_t>;
template class key_sorter<std::uint64_t>;
template class key_sorter<wide_key>;

}  // namespace etl_like::detail::cpu
