// Expressions that read no memory. They are lazy, and mix with host or GPU tensors.
#pragma once

#include "etl_like/expr/functions.hpp"
#include "etl_like/expr/views.hpp"
#include "etl_like/op/random.hpp"
#include "etl_like/op/spacing.hpp"

namespace etl_like {

/// Selects a stream of random numbers.
struct seed {
  std::uint64_t value;  ///< Any value; near ones give unrelated streams.

  /// From an integer of any type.
  template <std::integral I>
  constexpr explicit seed(I number) : value(static_cast<std::uint64_t>(number)) {}
};

namespace detail::inline ETL_LIKE_ISA {

// Extents one by one, or a whole shape.
template <std::size_t Rank>
constexpr std::array<index_t, Rank> as_shape(const std::array<index_t, Rank>& shape) {
  return shape;
}
template <std::integral... Extents>
constexpr auto as_shape(Extents... extents) {
  return make_shape(extents...);
}

template <class... Args>
concept shape_arguments = requires(const Args&... args) { as_shape(args...); };

// Each element's row-major index.
template <std::size_t Rank>
counter_node<static_cast<int>(Rank)> flat_index(const char* operation, const std::array<index_t, Rank>& shape) {
  checked_count(operation, shape);
  return {shape, dense_strides(shape)};
}

template <class T, class Op, class Shape>
auto from_seed(const char* operation, seed stream, const Shape& shape) {
  const std::uint64_t key = split_mix<std::uint64_t>(stream.value, 0);
  return make_map<T>(operation, Op{}, scalar_node<std::uint64_t>(key),
                     cast_node<std::uint64_t>(flat_index(operation, shape)));
}

template <class T, class Op, class Shape>
auto random(const char* operation, seed stream, const Shape& shape) {
  static_assert(floating<T>, "etl_like: random numbers need a floating type; cast them for any other");
  return from_seed<T, Op>(operation, stream, shape);
}

// The count of a floating range. Its last value is left out if it is `stop` but for the rounding of the arguments,
// whose coarsest type has this epsilon, or its own rounding to T.
template <class T>
index_t floating_range_length(double start, double stop, double step, double epsilon) {
  const double scale = headroom_for(start, stop);
  start *= scale, stop *= scale, step *= scale;
  const index_t count = range_length(start, stop, step);
  const double last = simd::rounded_product(static_cast<double>(count - 1), step) + start;
  const double doubt = epsilon / 2 * (simd::abs(start) + simd::abs(stop) + 2 * simd::abs(stop - start));
  using result = std::conditional_t<floating<T>, T, double>;
  const bool is_stop = simd::abs(stop - last) <= doubt || result(last) == result(stop);
  return count > 1 && is_stop && simd::abs(stop - last) < simd::abs(step) / 2 ? count - 1 : count;
}

}  // namespace detail::inline ETL_LIKE_ISA

inline namespace ETL_LIKE_ISA {

/// `value` at every index of these extents, or of this shape.
template <element T, class... Extents>
  requires detail::shape_arguments<Extents...>
auto full(T value, const Extents&... extents) {
  return broadcast_to(detail::scalar_node<T>(value), detail::as_shape(extents...));
}

/// 0 at every index.
template <element T, class... Extents>
  requires detail::shape_arguments<Extents...>
auto zeros(const Extents&... extents) {
  return full(T(0), extents...);
}

/// 1 at every index.
template <element T, class... Extents>
  requires detail::shape_arguments<Extents...>
auto ones(const Extents&... extents) {
  return full(T(1), extents...);
}

/// `value` in the type and shape of `x`, whose elements are not read.
template <expression E, scalar Value>
auto full_like(const E& x, Value value) {
  return full(detail::checked_scalar<value_t<E>>("full_like", value), x.shape());
}

/// 0 in the type and shape of `x`.
template <expression E>
auto zeros_like(const E& x) {
  return full_like(x, 0);
}

/// 1 in the type and shape of `x`.
template <expression E>
auto ones_like(const E& x) {
  return full_like(x, 1);
}

/// 0, 1, ..., count - 1; empty if `count` is negative.
template <element T = index_t, std::integral Count>
auto arange(Count count) {
  return cast<T>(detail::flat_index("arange", shape_t<1>{std::max<index_t>(0, static_cast<index_t>(count))}));
}

/// start, start + step, ... up to but not including `stop`. They have the type `T`, or else that of the arguments, or
/// `index_t` if those are integers. Throws `shape_error` if `step` is 0.
template <class T = void, scalar Start, scalar Stop, scalar Step = int>
auto arange(Start start, Stop stop, Step step = 1) {
  using given = detail::promote_t<Start, Stop, Step>;
  using wide = std::conditional_t<std::is_integral_v<given>, index_t, double>;
  using type = std::conditional_t<std::is_void_v<T>, std::conditional_t<std::is_integral_v<given>, index_t, given>, T>;
  const auto first = static_cast<wide>(start);
  const auto gap = static_cast<wide>(step);
  const auto end = static_cast<wide>(stop);
  if constexpr (std::is_integral_v<given>) {
    return cast<type>(arange<wide>(detail::range_length(first, end, gap)) * gap + first);
  } else {
    const double scale = detail::headroom_for(first, end);
    const double epsilon =
        std::max<double>({double(std::numeric_limits<Start>::epsilon()), double(std::numeric_limits<Stop>::epsilon()),
                          double(std::numeric_limits<Step>::epsilon())});
    const auto index = arange<wide>(detail::floating_range_length<type>(first, end, gap, epsilon));
    return cast<type>(where(index == 0, first, (index * (gap * scale) + first * scale) * (1 / scale)));
  }
}

/// The same from 0, in steps of 1.
template <class T = void, std::floating_point Stop>
auto arange(Stop stop) {
  return arange<T>(0, stop);
}

/// `count` evenly spaced values whose first is `start` and whose last is exactly `stop`. They have the type `T`, or
/// else that of the ends, or `double` if those are integers.
template <class T = void, scalar Start, scalar Stop>
auto linspace(Start start, Stop stop, index_t count) {
  using ends = detail::promote_t<Start, Stop>;
  using type = std::conditional_t<std::is_void_v<T>, std::conditional_t<std::is_integral_v<ends>, double, ends>, T>;
  const auto index = detail::flat_index("linspace", shape_t<1>{count});
  const index_t gaps = std::max<index_t>(count - 1, 1);
  if constexpr (detail::integer<type> && sizeof(type) == 8 && std::is_integral_v<ends>) {
    const auto end = [](auto value) { return detail::checked_scalar<type>("linspace", value); };
    return detail::make_map<type>("linspace", detail::integer_linspace_fn<type>(end(start), end(stop), gaps), +index);
  } else {
    const detail::linspace_fn spacing{
        {}, static_cast<double>(start), static_cast<double>(stop), static_cast<double>(gaps)};
    return cast<type>(detail::make_map<double>("linspace", spacing, cast<double>(index)));
  }
}

/// Uniform in [0, 1). A value depends only on the seed and its row-major index, on every back end.
template <element T, class... Extents>
  requires detail::shape_arguments<Extents...>
auto uniform(seed stream, const Extents&... extents) {
  return detail::random<T, detail::uniform_fn<T>>("uniform", stream, detail::as_shape(extents...));
}

/// Normal with mean 0 and variance 1. A value depends only on the seed and its row-major index.
template <element T, class... Extents>
  requires detail::shape_arguments<Extents...>
auto normal(seed stream, const Extents&... extents) {
  return detail::random<T, detail::normal_fn<T>>("normal", stream, detail::as_shape(extents...));
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like
