// Many floats over one divisor, rounded as `/` rounds them, in half of its instructions.
#pragma once

#include <cmath>

#include "etl_like/gpu/tile.hpp"

namespace etl_like::detail::device {

// A product with the rounded reciprocal, corrected once by its remainder, is the rounded quotient if nothing overflows
// or underflows on the way (Brisebarre, Muller and Raina, 2004).
template <int Size>
ETL_LIKE_DEVICE values<float, Size> quotients(values<float, Size> in, float divisor) {
  float least = std::fabs(divisor), most = least;
  ETL_LIKE_UNROLL
  for (int i = 0; i < Size; ++i) {
    least = std::fmin(least, std::fabs(in.at[i]));
    most = std::fmax(most, std::fabs(in.at[i]));
  }
  if (least > 0x1p-60F && most < 0x1p60F) {
    const float reciprocal = 1 / divisor;
    ETL_LIKE_UNROLL
    for (int i = 0; i < Size; ++i) {
      const float rough = simd::multiply(in.at[i], reciprocal);
      in.at[i] = std::fma(std::fma(-rough, divisor, in.at[i]), reciprocal, rough);
    }
  } else {
    ETL_LIKE_UNROLL
    for (int i = 0; i < Size; ++i) in.at[i] /= divisor;
  }
  return in;
}

}  // namespace etl_like::detail::device
