// The functions of simd/compiled.hpp, for registers of ETL_LIKE_COMPILED_BYTES. xsimd does the work, but arguments at
// which it is wrong or slow go to the standard library.
#include "etl_like/simd/math.hpp"

#include <numbers>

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

// xsimd's pi has too few digits for large angles, and in double for those very near a multiple of pi / 2.
template <class T, int N>
ETL_LIKE_INLINE auto reduces_accurately(pack<T, N> size) {
  if constexpr (sizeof(T) == 4) {
    return size < 200;
  } else {
    const auto quarters = size * T(0.6366197723675814);
    return size < 1 || (size < 200 && abs(quarters - round(quarters)) > T(1e-9));
  }
}

}  // namespace

// `trusted` says where xsimd's answer is used, and `restores_sign` mends a -0 that it loses. Flattened, so that no
// inline function is left in this instruction set for the linker to give to another.
#define ETL_LIKE_GUARDED_FUNCTION(name, trusted, restores_sign)                                 \
  template <class T, int Bytes>                                                                 \
  ETL_LIKE_FLATTEN auto registers<T, Bytes>::name(type argument)->type {                        \
    using lanes = pack<T, Bytes / sizeof(T)>;                                                   \
    using batch = xsimd::batch<T, arch>;                                                        \
    const auto all = lanes::of(argument);                                                       \
    [[maybe_unused]] const auto size = simd::abs(all);                                          \
    const auto usual = trusted;                                                                 \
    const lanes x = simd::select(usual, all, lanes(T(0.5)));                                    \
    auto result = lanes::of((type)xsimd::name(batch((typename batch::register_type)x.v)).data); \
    if constexpr (restores_sign) result = with_sign_of(x, result);                              \
    if (simd::any(!usual)) {                                                                    \
      for (int i = 0; i < width_of<lanes>; ++i) {                                               \
        if (usual.bits.v[i] == 0) result.v[i] = simd::name(T(argument[i]));                     \
      }                                                                                         \
    }                                                                                           \
    return result.v;                                                                            \
  }

ETL_LIKE_GUARDED_FUNCTION(cbrt, size >= smallest_normal<T> && size < (has_exact_roots<T> ? highest<T> : 0), false)
ETL_LIKE_GUARDED_FUNCTION(log, all >= smallest_normal<T> && all < highest<T>, false)
ETL_LIKE_GUARDED_FUNCTION(log2, all >= smallest_normal<T> && all < highest<T>, false)
ETL_LIKE_GUARDED_FUNCTION(log1p, all > -1 && all < T(1e30), true)
ETL_LIKE_GUARDED_FUNCTION(expm1, size < exp_limit<T>, true)
ETL_LIKE_GUARDED_FUNCTION(sinh, size < exp_limit<T>, false)
ETL_LIKE_GUARDED_FUNCTION(cosh, size < exp_limit<T>, false)
ETL_LIKE_GUARDED_FUNCTION(tanh, size < highest<T>, false)
ETL_LIKE_GUARDED_FUNCTION(erf, size < T(sizeof(T) == 4 ? 1e9 : 0), false)  // xsimd's is up to 67 ULP off in double
ETL_LIKE_GUARDED_FUNCTION(sin, reduces_accurately(size), false)
ETL_LIKE_GUARDED_FUNCTION(cos, reduces_accurately(size), false)
ETL_LIKE_GUARDED_FUNCTION(tan, reduces_accurately(size), false)
ETL_LIKE_GUARDED_FUNCTION(asin, size <= (has_exact_roots<T> ? 1 : -1), false)
ETL_LIKE_GUARDED_FUNCTION(acos, size <= (has_exact_roots<T> ? 1 : -1), false)
ETL_LIKE_GUARDED_FUNCTION(atan, size < highest<T>, false)
ETL_LIKE_GUARDED_FUNCTION(log10, all >= smallest_normal<T> && all < highest<T>, false)
ETL_LIKE_GUARDED_FUNCTION(asinh, size < (has_exact_roots<T> ? T(1e18) : 0), true)
ETL_LIKE_GUARDED_FUNCTION(acosh, all >= 1 && all < (has_exact_roots<T> ? T(1e18) : 0), false)
ETL_LIKE_GUARDED_FUNCTION(atanh, size < 1, true)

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
#if ETL_LIKE_COMPILED_BYTES > 16 || defined(__aarch64__)
  lanes rest = whole;  // xsimd's fma rounds twice on AVX-512, unless the optimiser joins its halves
  for (int i = 0; i < width_of<lanes>; ++i) rest.v[i] = std::fma(-quotient.v[i], part.v[i], whole.v[i]);
#else
  const lanes rest = convert<T>(convert<double>(whole) - convert<double>(quotient) * convert<double>(part));
  if constexpr (sizeof(T) == 8) usual = quotient < 2 && usual;
#endif
  lanes result = simd::copysign(select(rest < 0, rest + part, rest), lanes::of(a));
  if (simd::any(!usual)) {
    for (int i = 0; i < width_of<lanes>; ++i) {
      if (usual.bits.v[i] == 0) result.v[i] = simd::remainder(T(a[i]), T(b[i]));
    }
  }
  return result.v;
}

template struct registers<float, ETL_LIKE_COMPILED_BYTES>;
template struct registers<double, ETL_LIKE_COMPILED_BYTES>;

}  // namespace etl_like::detail::compiled

ETL_LIKE_END_INTRINSICS
