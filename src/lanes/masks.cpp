// The kernel of src/array/mask_kernels.hpp, for registers of ETL_LIKE_COMPILED_BYTES.
#include "../array/mask_kernels.hpp"
#include "etl_like/simd/compress.hpp"

namespace etl_like::detail::cpu {

template <int Bytes>
packing compiled_masks<Bytes>::pack([[maybe_unused]] void* to, [[maybe_unused]] const void* from,
                                    [[maybe_unused]] const bool* mask, packing at, [[maybe_unused]] index_t last,
                                    [[maybe_unused]] std::size_t bytes) {
#if ETL_LIKE_VECTOR_BYTES > 16
  const auto pack_all = [&]<int Size>(std::integral_constant<int, Size>) {
    for (; at.written + Bytes / Size <= last; at.read += Bytes / Size) {
      at.written += simd::compress<Size>(static_cast<std::byte*>(to) + at.written * Size,
                                         static_cast<const std::byte*>(from) + at.read * Size, mask + at.read);
    }
  };
  if (bytes == 4) pack_all(std::integral_constant<int, 4>{});
  if (bytes == 8) pack_all(std::integral_constant<int, 8>{});
#endif
  return at;
}

template struct compiled_masks<ETL_LIKE_COMPILED_BYTES>;

}  // namespace etl_like::detail::cpu
