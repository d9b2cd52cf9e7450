// Long rows go to Highway's vectorised quicksort, which takes too long to start for short ones.
#include "key_sorter.hpp"

#include <algorithm>
#include <atomic>

#include "../machine/copy.hpp"
#include "../machine/processor.hpp"

#if defined(ETL_LIKE_WITH_HIGHWAY)
#define HWY_WANT_AVX3_DL  // or Highway 1.0 refuses to be included where -march has those instructions
#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>
#endif

namespace etl_like::detail::cpu {
namespace {

constexpr index_t least_for_quicksort = 32;
// In a row that fills more registers than this, the network's extra comparisons cost more than its lanes save.
constexpr index_t most_network_registers = 128;

// A gap follows each stretch of lines, since lines a power of two apart evict each other.
index_t place_of(index_t line) { return line + line / 64; }

// Batcher's bitonic sort, depth first so that it stays in cache. Line `length` holds the greatest key, and stands for
// all that would follow it.
class network_builder {
 public:
  explicit network_builder(index_t length) : length_(length) {}

  std::vector<line_group> build() && {
    sort(0, static_cast<index_t>(std::bit_ceil(static_cast<std::uint64_t>(std::max(length_, size)))));
    return std::move(groups_);
  }

 private:
  static constexpr index_t size = line_group::size;
  using by = line_group::by;

  void sort(index_t first, index_t count) {
    if (count == size) return compare(first, count, by::sorting);
    sort(first, count / 2);
    if (first + count / 2 >= length_) return;
    sort(first + count / 2, count / 2);
    merge(first, count, by::mirroring);
  }

  // A round that is repeated changes nothing, so the last groups are whole too.
  void merge(index_t first, index_t count, by rule) {
    compare(first, count, rule);
    if (count == size) return;
    const index_t part = std::max(count / size, size);
    for (index_t next = first; next < std::min(first + count, length_); next += part) merge(next, part, by::halving);
  }

  void compare(index_t first, index_t count, by rule) {
    const index_t step = count / size;
    for (index_t offset = 0; offset < step && first + offset + step < length_; ++offset) {
      line_group& group = groups_.emplace_back(line_group{rule, {}});
      for (index_t i = 0; i < size; ++i) {
        const index_t own = rule == by::mirroring && i >= size / 2 ? step - 1 - offset : offset;
        group.lines[i] = static_cast<std::uint16_t>(place_of(std::min(first + i * step + own, length_)));
      }
    }
  }

  index_t length_;
  std::vector<line_group> groups_;
};

}  // namespace

template <class Key>
struct key_sorter<Key>::long_sorter {
#if defined(ETL_LIKE_WITH_HIGHWAY)
  hwy::Sorter vectorised;

  // On a processor for which it has no vector code, Highway sorts slowly, and aborts on keys of 128 bits.
  static bool has_vector_code() {
    static constinit std::atomic<std::int64_t> targets{0};  // asking takes microseconds
    if (targets == 0) targets = hwy::SupportedTargets();
    return (targets & HWY_TARGETS & ~(HWY_SCALAR | HWY_EMU128)) != 0;
  }

  void operator()(Key* keys, index_t length) const {
    if (!has_vector_code()) return std::sort(keys, keys + length);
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
void key_sorter<Key>::sort_rows(Key* keys, index_t rows, index_t length, index_t most_register_bytes) {
  constexpr index_t bytes = sizeof(Key);
  if (std::same_as<Key, wide_key> || 2 * rows <= rows_at_once ||
      length * bytes > most_network_registers * widest_register_bytes()) {
    for (index_t row = 0; row < rows; ++row) sort(keys + row * length, length);
    return;
  }
  if (lines_.empty()) {
    lines_.resize(static_cast<std::size_t>(place_of(length) + 1));
    std::ranges::fill(lines_.back().keys, ~std::byte{});
    network_ = network_builder(length).build();
    kernels_ =
        with_widest<compiled_sorting>(most_register_bytes, [](auto compiled) { return compiled.network(bytes); });
  }
  const auto copy = [&](bool into_lanes) {
    for (index_t first = 0; first < length; first += rows_at_once) {
      const index_t count = std::min(rows_at_once, length - first);
      const block_operand in_rows{as_address(keys + first), length * bytes, bytes},
          in_lanes{as_address(&lines_[place_of(first)]), bytes, network_line_bytes};
      const auto &to = into_lanes ? in_lanes : in_rows, &from = into_lanes ? in_rows : in_lanes;
      if (rows < rows_at_once || count < rows_at_once) {
        copy_block(to, from, rows, count, bytes);
      } else {
        kernels_.transpose(to_pointer(to.at), std::max(to.row_step, to.column_step), to_pointer(from.at),
                           std::max(from.row_step, from.column_step));
      }
    }
  };
  copy(true);
  kernels_.compare(lines_[0].keys, network_.data(), network_.data() + network_.size());
  copy(false);
}

template class key_sorter<std::uint32_t>;
template class key_sorter<std::uint64_t>;
template class key_sorter<wide_key>;

}  // namespace etl_like::detail::cpu
