// Every number that trades speed on the GPU and leaves results within their bounds. They come from the sizes of current
// chips' caches and queues; none has been tuned by measurement.
#pragma once

#include <cstddef>

#include "etl_like/core/element.hpp"

namespace etl_like::detail::device::tuning {

inline constexpr int threads = 256;

// A thread takes a tile of several packs at once, and each pack is one load. 64 bytes in flight for each of about a
// thousand resident threads cover the latency of a processor's share of the bandwidth.
inline constexpr int pack_bytes = 16;
inline constexpr int tile_bytes = 64;
inline constexpr int tile_elements = 16;  // unless that is fewer than two packs
inline constexpr int state_bytes = 128;   // of the reducer's states that a thread holds, one for each column of a pack

// The loads of this many operands are in flight at once, and each takes a tile of registers.
inline constexpr int operands_together = 3;

// A row longer than a warp's tiles gives each thread this many, which spreads the cost of merging.
inline constexpr index_t row_tiles = 2;

// A reduction with fewer than `busy_blocks` for each processor is split to give about `split_blocks`. Each thread keeps
// `split_tiles`, unless processors would then stand idle.
inline constexpr index_t busy_blocks = 8;
inline constexpr index_t split_blocks = 32;
inline constexpr index_t split_tiles = 4;
inline constexpr index_t max_splits = 16384;

// A reduction whose packs straddle its results keeps whole packs for a first launch, if each then has this many rows.
inline constexpr index_t chained_rows = 64;
inline constexpr index_t chained_elements = 32768;

// Stages share a launch if a row is at most this long, or if there are `fused_rows` for each processor.
inline constexpr index_t fused_row_elements = 16384;
inline constexpr index_t fused_rows = 2;
inline constexpr index_t fused_shared_bytes = 16384;

// The shared memory of a block that holds its rows. A launch gets up to 48 KiB without asking.
inline constexpr index_t held_bytes = 49152;

// A larger value is merged through shared memory a word at a time, so that any reducer's state fits.
inline constexpr std::size_t max_shared_value = 64;
constexpr std::size_t merge_bytes(std::size_t value_bytes) {
  return threads * (value_bytes <= max_shared_value ? value_bytes : 4);
}

// Maps of any shapes share a launch if each has at most this many elements.
inline constexpr index_t small_elements = 262144;

// A product of at most `thin_rows` vectors gives each thread `thin_packs` loads at once, and each processor about
// `thin_blocks` blocks. If it leaves some idle and gives a thread over `starved_packs`, the vendor's BLAS takes it.
inline constexpr int thin_rows = 4;
inline constexpr int thin_packs = 4;
inline constexpr index_t thin_blocks = 2;
inline constexpr index_t starved_packs = 64;

// With several batch axes, the vendor's BLAS needs a launch that lists the matrices. That is not worth it for floats
// or doubles whose matrices each take at most this many multiplications.
inline constexpr index_t listed_multiplies = 1048576;

// In a launch over a list of arrays, a block takes about `listed_elements`, and an array at most `listed_blocks`.
inline constexpr index_t listed_elements = 1024;
inline constexpr index_t listed_blocks = 2048;

// Attention splits its keys until each processor has about this many blocks.
inline constexpr index_t attention_blocks = 2;

// The weight's gradient of a depthwise convolution is split into partial sums until each processor has this many.
inline constexpr index_t depthwise_sums = 4096;

// HIP counts a grid's threads in 32 bits.
inline constexpr index_t max_blocks = index_t{1} << 23;

// How many elements one thread scans before its total is passed up a level.
inline constexpr index_t scan_segment = 16;

}  // namespace etl_like::detail::device::tuning
