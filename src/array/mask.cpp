// Packs the elements at which a mask is true, with no branch on the mask.
#include "etl_like/array/mask.hpp"

#include <numeric>

#include "../machine/elements.hpp"
#include "../machine/processor.hpp"
#include "../machine/threads.hpp"
#include "mask_kernels.hpp"

namespace etl_like::detail {

mask_census::mask_census(const bool* mask, index_t size)
    : mask_(mask),
      size_(size),
      block_(cpu::current_tuning().tile_elements),
      starts_(static_cast<std::size_t>(cpu::ceil_divide(size, block_) + 1)) {
  cpu::share_if_large(std::ssize(starts_) - 1, size / 4, [&](index_t begin, index_t end) {
    for (index_t block = begin; block < end; ++block) {
      const index_t last = std::min(size, (block + 1) * block_);
      index_t count = 0, i = block * block_;
      // Each byte of a word counts for itself, until it might overflow.
      constexpr index_t words = 31;
      for (; i + 8 * words <= last; i += 8 * words) {
        std::uint64_t bytes = 0;
        for (index_t word = 0; word < words; ++word) bytes += load<std::uint64_t>(mask + i, word);
        count += static_cast<index_t>(bytes * 0x0101010101010101U >> 56);
      }
      starts_[block + 1] = count + std::count(mask + i, mask + last, true);
    }
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

// Each element is written to the next free place, which moves on only if the element is wanted.
template <class Read>
void mask_census::compact(void* to, const void* from, Read element_at) const {
  const index_t register_bytes = cpu::current_tuning().register_bytes;
  cpu::share_if_large(std::ssize(starts_) - 1, size_, [&](index_t begin, index_t end) {
    constexpr index_t word = 8, sparse_share = 32;
    const auto* flags = reinterpret_cast<const std::uint8_t*>(mask_);
    void* const result = to;
    const Read read = element_at;
    const index_t last = starts_[end];
    const bool is_sparse = (last - starts_[begin]) * sparse_share < (end - begin) * block_;
    cpu::packing done{begin * block_, starts_[begin]};
    if (from != nullptr && !is_sparse) {
      done = cpu::with_widest<cpu::compiled_masks>(
          register_bytes, [&](auto compiled) { return compiled.pack(to, from, mask_, done, last, sizeof(read(0))); });
    }
    index_t next = done.written, i = done.read;
    for (; next + word <= last; i += word) {
      if (is_sparse && load<std::uint64_t>(flags + i, 0) == 0) continue;
#pragma GCC unroll 8
      for (index_t k = 0; k < word; ++k) {
        store(result, next, read(i + k));
        next += flags[i + k];
      }
    }
    for (; next < last; next += flags[i++]) store(result, next, read(i));
  });
}

void mask_census::pick(void* to, const void* from, std::size_t bytes) const {
  const auto as = [&]<class T>(T) { compact(to, from, [from](index_t i) { return load<T>(from, i); }); };
  switch (bytes) {
    case 1: return as(std::uint8_t{});
    case 2: return as(std::uint16_t{});
    case 4: return as(std::uint32_t{});
    case 8: return as(std::uint64_t{});
    default: return as(std::array<std::uint64_t, 2>{});
  }
}

void mask_census::list_places(index_t* to) const {
  compact(to, nullptr, [](index_t i) { return i; });
}

}  // namespace etl_like::detail
