// Users' own element-wise functions.
#pragma once

#include "etl_like/expr/build.hpp"
#include "etl_like/op/user.hpp"

namespace etl_like::inline ETL_LIKE_ISA {

/// A function that `map` may call on SIMD lanes.
template <class F>
struct vectorized_function {
  F function;  ///< The generic function.
};

/// Marks a generic function for `map` to call on SIMD lanes. It must be pure: some lanes hold padding. It may use
/// operators, the element-wise functions, and `where` for branches. Mark it `ETL_LIKE_FN` to run on GPUs too.
template <std::copy_constructible F>
vectorized_function<F> vectorized(F function) {
  return {std::move(function)};
}

/// Calls `function` on each element of the broadcast operands, in any order and from several threads at once.
/// The result has the type that it returns.
template <class F, class... As>
  requires detail::operands<As...>
auto map(F function, As&&... args) {
  static_assert(std::is_invocable_v<const F&, const detail::own_type_t<As>&...>,
                "etl_like: map needs a function that takes one element of each operand and is not mutable");
  using result = std::decay_t<std::invoke_result_t<const F&, const detail::own_type_t<As>&...>>;
  static_assert(element<result>, "etl_like: map's function must return a type that a tensor can hold");
  return detail::make_map<result>("map", detail::user_fn<detail::held<F>>{{}, detail::held<F>(function)},
                                  detail::own_node(std::forward<As>(args))...);
}

/// Calls a `vectorized` function on lanes of the operands' promoted type, at least `int` as in C++. The result has that
/// type too, unless the function returns a comparison.
template <class F, class... As>
  requires detail::operands<As...>
auto map(vectorized_function<F> vector, As&&... args) {
  using promoted = detail::common_t<As...>;
  using type = std::conditional_t<(std::is_integral_v<promoted> && sizeof(promoted) < sizeof(int)), int, promoted>;
  using returned = std::invoke_result_t<const F&, std::conditional_t<true, detail::compute_t<type>, As>...>;
  using result = std::conditional_t<std::same_as<returned, bool>, bool, type>;
  return detail::make_map<result>("map",
                                  detail::vectorized_fn<detail::held<F>, result>{{}, detail::held<F>(vector.function)},
                                  detail::as_argument<type>("map", std::forward<As>(args))...);
}

}  // namespace etl_like::inline ETL_LIKE_ISA
