// The table of src/product/kernels.hpp, for registers of ETL_LIKE_COMPILED_BYTES.
#include "filters.hpp"
#include "packing.hpp"
#include "register_tile.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::cpu {
namespace {

template <class T>
ETL_LIKE_FLATTEN double exponentiate(void* scores, index_t count, double& top) {
  constexpr int lanes = lanes_of<T>, together = 4 * lanes;
  constexpr index_t size = sizeof(T);
  constexpr T nothing = -std::numeric_limits<T>::infinity();
  const index_t at = as_address(scores);
  const auto load = [&](index_t i) {
    const auto in_use = simd::iota<T, lanes>() < static_cast<T>(lesser(count - i, lanes));
    return simd::select(in_use, load_some<T>(at + i * size, count - i), vector_of<T>(nothing));
  };
  // A NaN is passed over here, and spoils the sum.
  vector_of<T> greatest = static_cast<T>(top);
  index_t i = 0;
  for (; i + lanes <= count; i += lanes) greatest = simd::greater(load_at<T>(at + i * size), greatest);
  if (i < count) greatest = simd::greater(load(i), greatest);
  const T found = simd::fold_to<1>(greatest, [](auto a, auto b) { return simd::greater(a, b); });
  top = found;
  const T shift = found == nothing ? 0 : found;

  vector_of<T> total = 0;
  for (i = 0; i + together <= count; i += together) {
    const auto weights = simd::exp(simd::load_raw<T, together>(to_pointer(at + i * size)) - shift);
    store_at(at + i * size, weights);
    total += simd::fold_to<lanes>(weights, [](auto a, auto b) { return a + b; });
  }
  for (; i < count; i += lanes) {
    const vector_of<T> weights = simd::exp(load(i) - shift);
    store_some<T>(at + i * size, weights, count - i);
    total += weights;
  }
  return simd::fold_to<1>(total, [](auto a, auto b) { return a + b; });
}

template <class T>
constexpr product_kernels table{lanes_of<T>,        panel_vectors,   multiply_strip<T>, multiply_dots<T>,
                                multiply_small<T>,  pack<T>,         unpack<T>,         gather_windows<T>,
                                scatter_windows<T>, exponentiate<T>, apply_taps<T>,     sum_taps<T>};

}  // namespace

template <int Bytes>
constinit const product_kernels compiled_products<Bytes>::for_float = table<float>;
template <int Bytes>
constinit const product_kernels compiled_products<Bytes>::for_double = table<double>;

template struct compiled_products<ETL_LIKE_COMPILED_BYTES>;

}  // namespace etl_like::detail::cpu

ETL_LIKE_END_INTRINSICS
