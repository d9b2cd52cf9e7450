// Every sort turns its elements into unsigned keys, sorts those on all threads, and turns them into its result. Equal
// keys are alike, so the result does not depend on how the work was shared.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>

#include "../machine/elements.hpp"
#include "../machine/threads.hpp"
#include "key_sorter.hpp"

namespace etl_like::detail::cpu {

inline constexpr index_t cycles_a_sorted_key = 16;

// A Coder has a `key` type, and two functions on stretches of one row, or of several if it `spans_rows`:
//   encode(row, first, count, keys)   makes the keys of those elements
//   decode(row, first, count, keys)   writes that part of the result from the sorted keys
template <class Coder>
class long_row_sorter {
  using key = typename Coder::key;
  static constexpr index_t parts = 32, buckets = 64, cells = 4096, samples = 1024, block = 512;
  using leading = std::conditional_t<std::same_as<key, wide_key>, std::uint64_t, key>;
  using counters = std::array<index_t, buckets>;

 public:
  // Bucket by bucket, with the buckets chosen from a sample.
  long_row_sorter(const Coder& coder, index_t row, index_t length) : coder_(coder), row_(row), length_(length) {
    std::array<leading, samples> sample{};
    for (index_t i = 0; i < samples; ++i) {
      key one{};
      coder.encode(row, (length - 1) / samples * i + (length - 1) % samples * i / samples, 1, &one);
      sample[i] = leading_bits(one);
    }
    std::ranges::sort(sample);
    low_ = sample[samples / buckets];
    const leading span = sample[samples - samples / buckets] - low_;
    while (span >> shift_ >= cells - 2) ++shift_;
    for (index_t bucket = 1; bucket < buckets; ++bucket) ++bucket_of_[cell_of(sample[bucket * samples / buckets])];
    std::partial_sum(bucket_of_.begin(), bucket_of_.end(), bucket_of_.begin());
  }

  void run(key* keys, std::uint8_t* labels) const {
    std::vector<counters> places(parts);
    for_each_block(places, [&](counters& counts, const key* own, index_t first, index_t count) {
      label(labels + first, own, count);
      for_each_label(labels + first, count, [&](std::uint8_t bucket, index_t) { ++counts[bucket]; });
    });
    std::array<index_t, buckets + 1> starts{};
    for (index_t bucket = 0, next = 0; bucket < buckets; starts[++bucket] = next) {
      for (auto& own : places) next += std::exchange(own[bucket], next);
    }
    for_each_block(places, [keys, labels](counters& next, const key* own, index_t first, index_t count) {
      index_t to[block];
      for_each_label(labels + first, count, [&](std::uint8_t bucket, index_t i) { to[i] = next[bucket]++; });
      for (index_t i = 0; i < count; ++i) {
        __builtin_prefetch(to_pointer(as_address(keys + to[i]) + 2 * cache_line), 1);
        keys[to[i]] = own[i];
      }
    });
    share_tasks(buckets, [&](task_queue& tasks) {
      key_sorter<key> sorter;
      for (index_t bucket = 0; tasks.take(bucket);) {
        const index_t first = starts[bucket], count = starts[bucket + 1] - first;
        sorter.sort(keys + first, count);
        coder_.decode(row_, first, count, keys + first);
      }
    });
  }

 private:
  static leading leading_bits(const key& own) {
    if constexpr (std::same_as<key, wide_key>) {
      return own.key;
    } else {
      return own;
    }
  }

  std::uint16_t cell_of(leading bits) const {
    const leading cell = std::min<leading>((bits - low_) >> shift_, cells - 2) + 1;
    return static_cast<std::uint16_t>(cell & (bits < low_ ? 0 : cells - 1));
  }

  void label(std::uint8_t* labels, const key* keys, index_t count) const {
    std::uint16_t found[block];
    for (index_t i = 0; i < count; ++i) found[i] = cell_of(leading_bits(keys[i]));
    for (index_t i = 0; i < count; ++i) labels[i] = bucket_of_[found[i]];
  }

  // Eight are read at once, since a load after a store may have to wait for that store's address.
  template <class Visit>
  static void for_each_label(const std::uint8_t* labels, index_t count, Visit visit) {
    index_t i = 0;
    for (; i + 8 <= count; i += 8) {
      const auto word = load<std::uint64_t>(labels + i, 0);
#pragma GCC unroll 8
      for (index_t k = 0; k < 8; ++k) visit(static_cast<std::uint8_t>(word >> 8 * k), i + k);
    }
    for (; i < count; ++i) visit(labels[i], i);
  }

  // Calls visit(its part's counters, keys, first, count).
  template <class Visit>
  void for_each_block(std::vector<counters>& numbers, Visit visit) const {
    parallel_for(parts, [&](index_t begin, index_t end) {
      for (index_t part = begin; part < end; ++part) {
        counters own = numbers[part];
        const index_t last = length_ * (part + 1) / parts;
        for (index_t first = length_ * part / parts; first < last; first += block) {
          alignas(cache_line) key keys[block];
          const index_t count = std::min(block, last - first);
          coder_.encode(row_, first, count, keys);
          visit(own, keys, first, count);
        }
        numbers[part] = own;
      }
    });
  }

  const Coder& coder_;
  index_t row_, length_;
  leading low_ = 0;
  int shift_ = 0;
  std::array<std::uint8_t, cells> bucket_of_{};
};

template <class Coder>
void sort_by_keys(const Coder& coder, index_t rows, index_t length) {
  using key = typename Coder::key;
  const auto room_for = [](index_t keys) { return host::allocate(static_cast<std::size_t>(keys) * sizeof(key)); };
  if (rows < thread_count() && is_worth_sharing(length * cycles_a_sorted_key / 4)) {
    const buffer keys = room_for(length), labels = host::allocate(static_cast<std::size_t>(length));
    for (index_t row = 0; row < rows; ++row)
      long_row_sorter(coder, row, length)
          .run(static_cast<key*>(keys.data()), static_cast<std::uint8_t*>(labels.data()));
    return;
  }
  const index_t together = length > current_tuning().block_elements ? 1 : std::min(rows, key_sorter<key>::rows_at_once);
  const index_t bundles = ceil_divide(rows, together), register_bytes = current_tuning().register_bytes;
  const index_t tasks =
      is_worth_sharing(rows * length * cycles_a_sorted_key) ? std::min(bundles, current_tuning().most_tasks) : 1;
  share_tasks(tasks, [&](task_queue& queue) {
    key_sorter<key> sorter;
    const buffer room = room_for(together * length);
    auto* keys = static_cast<key*>(room.data());
    for (index_t task = 0; queue.take(task);) {
      for (index_t bundle = bundles * task / tasks; bundle < bundles * (task + 1) / tasks; ++bundle) {
        const index_t top = bundle * together, count = std::min(together, rows - top);
        const index_t calls = Coder::spans_rows ? 1 : count, each = Coder::spans_rows ? count * length : length;
        for (index_t i = 0; i < calls; ++i) coder.encode(top + i, 0, each, keys + i * length);
        sorter.sort_rows(keys, count, length, register_bytes);
        for (index_t i = 0; i < calls; ++i) coder.decode(top + i, 0, each, keys + i * length);
      }
    }
  });
}

}  // namespace etl_like::detail::cpu
