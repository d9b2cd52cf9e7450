// Calls in NumPy's form, which do not compile, with a first message that says what to write.
#pragma once

#include <initializer_list>
#include <utility>

#include "etl_like/core/expression.hpp"

namespace etl_like::detail {

// These match only by conversion, so any overload that is meant to be called outranks them.
struct some_expression {
  some_expression(const expression auto&) {}
};
struct some_argument {
  some_argument(const operand auto&) {}
  some_argument(std::initializer_list<int>) {}
};

}  // namespace etl_like::detail

/// @cond
#define ETL_LIKE_REFUSE_ARGUMENT(name, advice)                                               \
  template <int... Axes, class... Rest>                                                      \
  auto name(detail::some_expression, detail::some_argument, const Rest&...) {                \
    static_assert(detail::never<std::integer_sequence<int, Axes...>, Rest...>,               \
                  "etl_like: an axis is a template argument; write " #name "<0>(x)" advice); \
  }

namespace etl_like::inline ETL_LIKE_ISA {

ETL_LIKE_REFUSE_ARGUMENT(sum, "")
ETL_LIKE_REFUSE_ARGUMENT(prod, "")
ETL_LIKE_REFUSE_ARGUMENT(mean, "")
ETL_LIKE_REFUSE_ARGUMENT(var, ", and ddof{1} for a sample")
ETL_LIKE_REFUSE_ARGUMENT(stddev, ", and ddof{1} for a sample")
ETL_LIKE_REFUSE_ARGUMENT(min, ", or minimum(a, b) element by element")
ETL_LIKE_REFUSE_ARGUMENT(max, ", or maximum(a, b) element by element")
ETL_LIKE_REFUSE_ARGUMENT(argmin, "")
ETL_LIKE_REFUSE_ARGUMENT(argmax, "")
ETL_LIKE_REFUSE_ARGUMENT(any, "")
ETL_LIKE_REFUSE_ARGUMENT(all, "")
ETL_LIKE_REFUSE_ARGUMENT(count_nonzero, "")
ETL_LIKE_REFUSE_ARGUMENT(asum, "")
ETL_LIKE_REFUSE_ARGUMENT(norm, "")
ETL_LIKE_REFUSE_ARGUMENT(logsumexp, "")
ETL_LIKE_REFUSE_ARGUMENT(cumsum, "")

}  // namespace etl_like::inline ETL_LIKE_ISA
/// @endcond
