// Merges a value across threads: by shuffles within a warp, and through shared memory between the warps of a block.
#pragma once

#include <cstddef>
#include <cstdint>

#include "etl_like/gpu/tuning.hpp"
#include "etl_like/gpu/vendor.hpp"

namespace etl_like::detail::device {

// Passes any trivially copyable value through `exchange`, one 32-bit word at a time.
template <class T, class Exchange>
ETL_LIKE_DEVICE T exchange_words(const T& value, Exchange exchange) {
  constexpr int count = (sizeof(T) + 3) / 4;
  std::uint32_t words[count] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  ETL_LIKE_UNROLL
  for (int i = 0; i < count; ++i) words[i] = exchange(words[i]);
  T result = value;
  __builtin_memcpy(static_cast<void*>(&result), words, sizeof(T));
  return result;
}

// The value of the lane whose index differs from this one's by `mask`.
template <class T>
ETL_LIKE_DEVICE T shuffle_xor(const T& value, int mask) {
  return exchange_words(value, [mask](std::uint32_t word) { return shuffle_word(word, mask); });
}

// Both partners put the lower thread's value first, so they get the same bits from a merge that favours one side.
template <class T, class Merge>
ETL_LIKE_DEVICE T merge_partners(const T& mine, const T& theirs, bool is_upper, const Merge& merge) {
  const T lower = is_upper ? theirs : mine;
  const T upper = is_upper ? mine : theirs;
  return merge(lower, upper);
}

// Each thread gets the merge of its group: the `count` threads, `stride` apart, that share its other index bits. Both
// numbers are powers of two, and the whole warp must call it.
template <class T, class Merge>
ETL_LIKE_DEVICE T warp_merge(T value, int count, int stride, const Merge& merge) {
  for (int mask = stride; mask < count * stride && mask < lane_count(); mask *= 2) {
    value = merge_partners(value, shuffle_xor(value, mask), (lane_index() & mask) != 0, merge);
  }
  return value;
}

// As `warp_merge`, for groups as large as the block. The whole block must call it, with `tuning::merge_bytes` of shared
// memory.
template <class T, class Merge>
ETL_LIKE_DEVICE T block_merge(T value, int count, int stride, const Merge& merge) {
  value = warp_merge(value, count, stride, merge);
  const int span = count * stride;
  const int step = stride > lane_count() ? stride : lane_count();
  if (span <= step) return value;
  const int self = thread_index();
  if constexpr (sizeof(T) <= tuning::max_shared_value) {
    T* const slots = static_cast<T*>(shared_memory());
    __builtin_memcpy(static_cast<void*>(slots + self), &value, sizeof(T));
    sync_block();
    const int first = self & ~(span - step);
    value = slots[first];
    ETL_LIKE_NO_UNROLL
    for (int offset = step; offset < span; offset += step) value = merge(value, slots[first + offset]);
    sync_block();
  } else {
    auto* const slots = static_cast<std::uint32_t*>(shared_memory());
    for (int mask = step; mask < span; mask *= 2) {
      const T theirs = exchange_words(value, [=](std::uint32_t word) {
        slots[self] = word;
        sync_block();
        word = slots[self ^ mask];
        sync_block();
        return word;
      });
      value = merge_partners(value, theirs, (self & mask) != 0, merge);
    }
  }
  return value;
}

// As `block_merge`, in fewer instructions, where only the first thread of each group needs the result.
template <class T, class Merge>
ETL_LIKE_DEVICE T merge_to_first(T value, int count, int stride, const Merge& merge) {
  if constexpr (sizeof(T) > tuning::max_shared_value) {
    return block_merge(value, count, stride, merge);
  } else {
    const int span = count * stride, within_warp = span < lane_count() ? span : lane_count();
    ETL_LIKE_NO_UNROLL
    for (int mask = stride; mask < within_warp; mask *= 2) value = merge(value, shuffle_xor(value, mask));
    const int step = stride > lane_count() ? stride : lane_count();
    if (span <= step) return value;
    T* const own = static_cast<T*>(shared_memory()) + thread_index();
    __builtin_memcpy(static_cast<void*>(own), &value, sizeof(T));
    sync_block();
    if ((thread_index() & (span - stride)) == 0) {
      ETL_LIKE_NO_UNROLL
      for (int offset = step; offset < span; offset += step) value = merge(value, own[offset]);
    }
    sync_block();
    return value;
  }
}

// Each thread gets the value of the first of its group of `count` neighbours. The whole block must call it, and a group
// larger than a warp needs room for a T in shared memory for each thread.
template <class T>
ETL_LIKE_DEVICE T from_first(T value, int count) {
  if (count <= lane_count()) return exchange_words(value, [=](std::uint32_t word) { return first_word(word, count); });
  T* const slot = static_cast<T*>(shared_memory()) + (thread_index() & -count);
  if ((thread_index() & (count - 1)) == 0) __builtin_memcpy(static_cast<void*>(slot), &value, sizeof(T));
  sync_block();
  value = *slot;
  sync_block();
  return value;
}

}  // namespace etl_like::detail::device
