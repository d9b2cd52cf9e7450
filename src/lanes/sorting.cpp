// The network of src/array/network.hpp, for registers of ETL_LIKE_COMPILED_BYTES.
#include "../array/network.hpp"
#include "etl_like/simd/memory.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::cpu {
namespace {

template <class Key>
void compare_lines(std::byte* lines, const comparator* next, const comparator* end) {
  constexpr int lanes = network_line_bytes / sizeof(Key);
  for (; next != end; ++next) {
    std::byte *low = lines + std::size_t{next->low} * network_line_bytes,
              *high = lines + std::size_t{next->high} * network_line_bytes;
    const auto a = simd::load_raw<Key, lanes>(low), b = simd::load_raw<Key, lanes>(high), least = simd::lesser(a, b);
    simd::store_raw(low, least);
    simd::store_raw(high, a ^ b ^ least);
  }
}

}  // namespace

template <int Bytes>
ETL_LIKE_FLATTEN void compiled_network<Bytes>::run(std::byte* lines, int key_bytes, const comparator* begin,
                                                   const comparator* end) {
  key_bytes == 4 ? compare_lines<std::uint32_t>(lines, begin, end) : compare_lines<std::uint64_t>(lines, begin, end);
}

template struct compiled_network<ETL_LIKE_COMPILED_BYTES>;

}  // namespace etl_like::detail::cpu

ETL_LIKE_END_INTRINSICS
