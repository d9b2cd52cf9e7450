// The functions of simd/compiled.hpp, for registers of ETL_LIKE_COMPILED_BYTES. xsimd does most of the work, and
// own_math.hpp the rest. Special values are answered on lanes, and the few arguments that remain go to the standard
// library. A lane's way to its answer never depends on its neighbours.
#include <numbers>

#include "own_math.hpp"

ETL_LIKE_BEGIN_INTRINSICS

#include <xsimd/xsimd.hpp>

namespace etl_like::detail::compiled {
namespace {

using namespace simd;

// xsimd 8's code for AVX-512BW does not compile unoptimised, and floating lanes need none of it.
#if ETL_LIKE_COMPILED_BYTES == 64
using arch = xsimd::avx512dq;
#elif ETL_LIKE_COMPILED_BYTES == 32
using arch = xsimd::fma3<xsimd::avx2>;
#elif XSIMD_WITH_SSE4_2
using arch = xsimd::sse4_2;
#else
using arch = xsimd::default_arch;
#endif

// On NEON, xsimd 8 refines an estimate for a float's root, which costs digits in what builds on it.
template <class T>
constexpr bool has_exact_roots =
#if defined(__aarch64__)
    sizeof(T) == 8;
#else
    true;
#endif

template <class T>
constexpr T exp_limit = sizeof(T) == 4 ? 80 : 700;
template <class T>
constexpr T past_overflow = sizeof(T) == 4 ? 90 : 711;
template <class T>
constexpr T no_number = std::numeric_limits<T>::quiet_NaN();

// xsimd's pi has too few digits for large angles, and in double for those very near a multiple of pi / 2.
template <class T, int N>
ETL_LIKE_INLINE auto reduces_accurately(pack<T, N> size) {
  if constexpr (sizeof(T) == 4) {
    return size < 200;
  } else if constexpr (has_fused) {
    return size < 0;  // ours is as quick
  } else {
    const auto quarters = size * T(0.6366197723675814);
    return size < 1 || (size < 200 && abs(quarters - round(quarters)) > T(1e-9));
  }
}

template <class L>
ETL_LIKE_INLINE auto is_normal_and_positive(L x) {
  return x >= smallest_normal<scalar_t<L>> && x < highest<scalar_t<L>>;
}

// For a function that falls to -inf at `start` and rises to inf: whether x is outside that or at an end, and the value.
template <class L>
ETL_LIKE_INLINE auto ends_of_logarithm(L x, int start) {
  using T = scalar_t<L>;
  return std::pair(!(x > start && x < highest<T>),
                   select(x == start, L(lowest<T>), select(x > start, x, L(no_number<T>))));
}

// Those lanes of `result` that are not `done` get one(lane's number).
template <class Mask, class L>
ETL_LIKE_INLINE L with_the_rest(Mask done, L result, auto one) {
  if (!any(!done)) return result;
  for (int i = 0; i < width_of<L>; ++i) {
    if (done.bits.v[i] == 0) result.v[i] = one(i);
  }
  return result;
}

// Where xsimd's angles end.
template <wave Which, class L>
ETL_LIKE_INLINE auto far_waves(L x) {
  using T = scalar_t<L>;
  const auto is_no_number = !(abs(x) < highest<T>);
  if constexpr (has_fused) {
    return std::pair(is_no_number || abs(x) < T(largest_angle), convert<T>(wave_of<Which>(convert<double>(x))));
  } else {
    return std::pair(is_no_number, L(no_number<T>));
  }
}

}  // namespace

// `trusted` says where xsimd's answer is used, and `restores_sign` mends a -0 that it loses. `others` is a pair: which
// of the other lanes have an answer, and those answers. Flattened, so that no inline function is left in this
// instruction set for the linker to give to another.
#define ETL_LIKE_GUARDED_FUNCTION(name, trusted, restores_sign, others)                          \
  template <class T, int Bytes>                                                                  \
  ETL_LIKE_FLATTEN auto registers<T, Bytes>::name(type argument) -> type {                       \
    using lanes = pack<T, Bytes / sizeof(T)>;                                                    \
    using batch = xsimd::batch<T, arch>;                                                         \
    const auto x = lanes::of(argument);                                                          \
    [[maybe_unused]] const lanes size = simd::abs(x), infinity = highest<T>, nan = no_number<T>; \
    const auto usual = trusted;                                                                  \
    lanes result = x;                                                                            \
    if (simd::any(usual)) {                                                                      \
      const lanes safe = simd::select(usual, x, lanes(T(0.5)));                                  \
      result = lanes::of((type)xsimd::name(batch((typename batch::register_type)safe.v)).data);  \
      if constexpr (restores_sign) result = with_sign_of(safe, result);                          \
      if (!simd::any(!usual)) return result.v;                                                   \
    }                                                                                            \
    const auto [is_known, known] = others;                                                       \
    return with_the_rest(usual || is_known, simd::select(usual, result, known),                  \
                         [&](int i) { return simd::name(T(argument[i])); })                      \
        .v;                                                                                      \
  }

ETL_LIKE_GUARDED_FUNCTION(cbrt, size >= smallest_normal<T> && size < (has_exact_roots<T> ? highest<T> : 0), false,
                          std::pair(!(size > 0 && size < infinity), x))
ETL_LIKE_GUARDED_FUNCTION(log, is_normal_and_positive(x), false, ends_of_logarithm(x, 0))
ETL_LIKE_GUARDED_FUNCTION(log2, is_normal_and_positive(x), false, ends_of_logarithm(x, 0))
ETL_LIKE_GUARDED_FUNCTION(log10, is_normal_and_positive(x), false, ends_of_logarithm(x, 0))
ETL_LIKE_GUARDED_FUNCTION(log1p, x > -1 && x < T(1e30), true, ends_of_logarithm(x, -1))
ETL_LIKE_GUARDED_FUNCTION(expm1, size < exp_limit<T>, true,
                          std::pair(x < 0 || !(x < past_overflow<T>), select(x < 0, lanes(-1), x* infinity)))
ETL_LIKE_GUARDED_FUNCTION(sinh, size < exp_limit<T>, false, std::pair(!(size < past_overflow<T>), x* infinity))
ETL_LIKE_GUARDED_FUNCTION(cosh, size < exp_limit<T>, false, std::pair(!(size < past_overflow<T>), size* infinity))
ETL_LIKE_GUARDED_FUNCTION(tanh, size < infinity, false, std::pair(!usual, spread_nan(x, with_sign_of(x, lanes(1)))))
// xsimd's is up to 67 ULP off in double.
ETL_LIKE_GUARDED_FUNCTION(erf, size < T(sizeof(T) == 4 ? 1e9 : 0), false,
                          std::pair(!usual, convert<T>(error_function(convert<double>(x)))))
ETL_LIKE_GUARDED_FUNCTION(sin, reduces_accurately(size), false, far_waves<wave::sin>(x))
ETL_LIKE_GUARDED_FUNCTION(cos, reduces_accurately(size), false, far_waves<wave::cos>(x))
ETL_LIKE_GUARDED_FUNCTION(tan, reduces_accurately(size), false, far_waves<wave::tan>(x))
ETL_LIKE_GUARDED_FUNCTION(asin, size <= (has_exact_roots<T> ? 1 : -1), false, std::pair(!(size <= 1), nan))
ETL_LIKE_GUARDED_FUNCTION(acos, size <= (has_exact_roots<T> ? 1 : -1), false, std::pair(!(size <= 1), nan))
ETL_LIKE_GUARDED_FUNCTION(atan, size < infinity, false,
                          std::pair(!usual, spread_nan(x, with_sign_of(x, lanes(std::numbers::pi_v<T> / 2)))))
ETL_LIKE_GUARDED_FUNCTION(asinh, size < (has_exact_roots<T> ? T(1e18) : 0), true, std::pair(!(size < infinity), x))
ETL_LIKE_GUARDED_FUNCTION(acosh, x >= 1 && x < (has_exact_roots<T> ? T(1e18) : 0), false, std::pair(!(x >= 1), nan))
ETL_LIKE_GUARDED_FUNCTION(atanh, size < 1, true, std::pair(!usual, select(size == 1, x* infinity, nan)))

template <class T, int Bytes>
__attribute__((noinline)) ETL_LIKE_FLATTEN auto registers<T, Bytes>::pow(type base, type exponent) -> type {
  using lanes = pack<T, Bytes / sizeof(T)>;
  const lanes x = lanes::of(base), y = lanes::of(exponent), size = simd::abs(x);
  const auto is_square = y == 2;
  if (!simd::any(!is_square)) return (x * x).v;
  const auto usual = size > 0 && size < highest<T> && simd::abs(y) < highest<T>;
  lanes result;
  if constexpr (sizeof(T) == 4) {
    result = convert<T>(power_for_float(convert<double>(size), convert<double>(y)));
  } else if constexpr (has_fused) {
    result = power_for_double(size, y);
  } else {
    const auto by_library = [&](int i) { return simd::pow(T(base[i]), T(exponent[i])); };
    return with_the_rest(is_square || x == 1 || y == 0, select(is_square, x * x, lanes(1)), by_library).v;
  }
  if (!simd::any(!usual || x < 0 || is_square)) return result.v;
  const auto grows = (size > 1 && y > 0) || (size < 1 && y < 0);
  result = select(usual, result, select(size == 1, lanes(1), select(grows, lanes(highest<T>), lanes(0))));
  const auto is_whole = simd::floor(y) == y, is_odd = is_whole && simd::floor(y * T(0.5)) != y * T(0.5);
  result = select(is_odd, with_sign_of(x, result), result);
  result = select(x != x || y != y || (usual && x < 0 && !is_whole), lanes(no_number<T>), result);
  return select(is_square, x * x, select(x == 1 || y == 0, lanes(1), result)).v;
}

template <class T, int Bytes>
ETL_LIKE_FLATTEN auto registers<T, Bytes>::power(type base, T exponent) -> type {
  using lanes = pack<T, Bytes / sizeof(T)>;
  const int halves = simd::abs(exponent) <= 8 ? static_cast<int>(2 * exponent) : 0;
  if (halves == 0 || static_cast<T>(halves) != 2 * exponent) return pow(base, lanes(exponent).v);
  lanes x = lanes::of(base);
  // Unlike `sqrt`, a half power gives -0 and -inf the results of 0 and inf.
  if (halves % 2 != 0) x = select(x == lowest<T>, -x, x + 0);
  if (halves == 1 || simd::abs(halves) == 2) return plain_power(x, halves).v;
  if constexpr (sizeof(T) == 4) {
    return convert<T>(plain_power(convert<double>(x), halves)).v;
  } else if constexpr (has_fused) {
    const auto [high, low] = long_power(x, halves);
    const lanes size = simd::abs(halves == -1 ? x : high);
    const auto usual = size > 0x1p-900 && size < 0x1p900, is_extreme = !usual && x != 0 && high == high;
    const lanes result = select(usual, high + low, high);
    return simd::any(is_extreme) ? select(is_extreme, lanes::of(pow(base, lanes(exponent).v)), result).v : result.v;
  } else {
    return pow(base, lanes(exponent).v);
  }
}

template <class T, int Bytes>
ETL_LIKE_FLATTEN auto registers<T, Bytes>::atan2(type y, type x) -> type {
  using lanes = pack<T, Bytes / sizeof(T)>;
  constexpr T pi = std::numbers::pi_v<T>, rest_of_pi = T(sizeof(T) == 4 ? -8.742278e-8 : 1.2246467991473532e-16);
  const lanes up = simd::abs(lanes::of(y)), across = simd::abs(lanes::of(x));
  // Two zeros and two infinities have no quotient.
  const lanes slope = select(up == across, select(up == 0, lanes(0), lanes(1)), up / across);
  const auto steep = slope == highest<T>;
  const lanes angle = select(steep, lanes(pi / 2), lanes::of(atan(select(steep, lanes(0), slope).v)));
  return simd::copysign(select(bits_of(lanes::of(x)) < 0 && !steep, (rest_of_pi - angle) + pi, angle), lanes::of(y)).v;
}

// Exact, since the quotient is a whole number that is at most 1 too large, and its product is not rounded.
template <class T, int Bytes>
ETL_LIKE_FLATTEN auto registers<T, Bytes>::remainder(type a, type b) -> type {
  using lanes = pack<T, Bytes / sizeof(T)>;
  const lanes whole = simd::abs(lanes::of(a)), part = simd::abs(lanes::of(b)), quotient = simd::floor(whole / part);
  auto usual = quotient < 1 / std::numeric_limits<T>::epsilon() && part < highest<T>;
  lanes rest;
  if constexpr (has_fused) {
    rest = fused(-quotient, part, whole);
  } else {
    rest = convert<T>(convert<double>(whole) - convert<double>(quotient) * convert<double>(part));
    if constexpr (sizeof(T) == 8) usual = quotient < 2 && usual;
  }
  return with_the_rest(usual, simd::copysign(select(rest < 0, rest + part, rest), lanes::of(a)),
                       [&](int i) { return simd::remainder(T(a[i]), T(b[i])); })
      .v;
}

template struct registers<float, ETL_LIKE_COMPILED_BYTES>;
template struct registers<double, ETL_LIKE_COMPILED_BYTES>;

}  // namespace etl_like::detail::compiled

ETL_LIKE_END_INTRINSICS
