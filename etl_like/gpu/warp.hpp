// Sums across the lanes of a warp, for users' own kernels.
#pragma once

#include <cstdint>
#include <type_traits>

#include "etl_like/core/element.hpp"
#include "etl_like/gpu/block.hpp"
#include "etl_like/gpu/matrix_sum.hpp"
#include "etl_like/gpu/vec.hpp"

namespace etl_like::detail::device {

template <class T>
concept summable = floating<T> || (integer<T> && sizeof(T) >= 4);

// 16-bit floats are added in float and rounded once. Integers are added unsigned, so they wrap.
template <class T>
using addend_t = std::conditional_t<float16<T>, float, std::conditional_t<integer<T>, unsigned_t<sizeof(T)>, T>>;

template <class T>
ETL_LIKE_DEVICE T group_total(addend_t<T> value, int count, int stride) {
  return static_cast<T>(warp_merge(value, count, stride, [](addend_t<T> a, addend_t<T> b) { return a + b; }));
}

}  // namespace etl_like::detail::device

/// Device functions that every lane of a full warp must call together. Each lane gets the same bits, on every run.
namespace etl_like::gpu::warp {

/// The lanes in a warp of the chip that runs the kernel: 32, or 64 on AMD CDNA.
ETL_LIKE_DEVICE int size() { return detail::device::lane_count(); }

/// This thread's lane, from 0 to `size() - 1`.
ETL_LIKE_DEVICE int lane() { return detail::device::lane_index(); }

/// The total of `value` over the warp. Integers wrap; `half` and `bfloat16` are added in `float` and rounded once.
template <detail::device::summable T>
ETL_LIKE_DEVICE T sum(T value) {
  return detail::device::group_total<T>(static_cast<detail::device::addend_t<T>>(value), size(), 1);
}

/// The total of each component over the warp.
template <detail::device::summable T, int N>
ETL_LIKE_DEVICE vec<T, N> sum(vec<T, N> values) {
  ETL_LIKE_UNROLL
  for (int i = 0; i < N; ++i) values[i] = warp::sum(values[i]);
  return values;
}

/// The total over this lane's group: `Lanes` lanes, `Stride` apart. Both are powers of two, and all groups reduce at
/// once. A group wider than every warp of the vendor does not compile; one wider than this chip's stops the kernel.
template <int Lanes, int Stride = 1, detail::device::summable T>
ETL_LIKE_DEVICE T lane_group_sum(T value) {
  static_assert(Lanes > 0 && Stride > 0 && (Lanes & (Lanes - 1)) == 0 && (Stride & (Stride - 1)) == 0,
                "etl_like: lane_group_sum needs a lane count and a stride that are powers of two");
  static_assert(Lanes * Stride <= detail::device::max_lanes, "etl_like: lane_group_sum's group is wider than a warp");
  if (Lanes * Stride > size()) detail::device::trap();
  return detail::device::group_total<T>(static_cast<detail::device::addend_t<T>>(value), Lanes, Stride);
}

/// The total of each component over this lane's group.
template <int Lanes, int Stride = 1, detail::device::summable T, int N>
ETL_LIKE_DEVICE vec<T, N> lane_group_sum(vec<T, N> values) {
  ETL_LIKE_UNROLL
  for (int i = 0; i < N; ++i) values[i] = warp::lane_group_sum<Lanes, Stride>(values[i]);
  return values;
}

/// How a total over lanes and components is computed.
enum class method {
  shuffle,     ///< By shuffles, in the input's type.
  tensor_core  ///< On the matrix unit (`mma` from sm_80, MFMA from gfx90a), and elsewhere by shuffles to the same end.
};

/// One total over all lanes and components.
///
/// `method::tensor_core` rounds each value to `Intermediate` (`half`, `bfloat16`, or `float` for TF32), adds in `float`
/// and converts the total to `Output`. `method::shuffle` ignores `Intermediate`, and `Output` must be the input's type.
template <class Intermediate, method Method, detail::device::summable Output, detail::device::summable T, int N>
ETL_LIKE_DEVICE Output sum(const vec<T, N>& values) {
  if constexpr (Method == method::shuffle) {
    static_assert(std::is_same_v<Output, T>, "etl_like: with method::shuffle, Output must be the input's type");
    using addend = detail::device::addend_t<T>;
    auto total = static_cast<addend>(values[0]);
    ETL_LIKE_UNROLL
    for (int i = 1; i < N; ++i) total += static_cast<addend>(values[i]);
    return detail::device::group_total<T>(total, size(), 1);
  } else {
    static_assert(detail::one_of<Intermediate, half, bfloat16, float>,
                  "etl_like: with method::tensor_core, Intermediate must be half, bfloat16 or float");
    return static_cast<Output>(detail::device::matrix_sum<Intermediate>(values));
  }
}

/// The same for one value in each lane.
template <class Intermediate, method Method, detail::device::summable Output, detail::device::summable T>
ETL_LIKE_DEVICE Output sum(T value) {
  return warp::sum<Intermediate, Method, Output>(vec<T, 1>{{value}});
}

}  // namespace etl_like::gpu::warp
