// Calls in NumPy's form, such as sum(x, 0), are refused. The compiler's first message lists the template arguments of
// the deleted function, and those say what to write. Any other function that can be called outranks an ellipsis.
#pragma once

/// @cond
namespace etl_like {

namespace detail::element_by_element {
struct minimum;
struct maximum;
}  // namespace detail::element_by_element

namespace detail::with_an_axis {
#define ETL_LIKE_ADVICE(name) \
  template <int>              \
  struct name;
ETL_LIKE_ADVICE(sum)
ETL_LIKE_ADVICE(prod)
ETL_LIKE_ADVICE(mean)
ETL_LIKE_ADVICE(var)
ETL_LIKE_ADVICE(stddev)
ETL_LIKE_ADVICE(argmin)
ETL_LIKE_ADVICE(argmax)
ETL_LIKE_ADVICE(any)
ETL_LIKE_ADVICE(all)
ETL_LIKE_ADVICE(count_nonzero)
ETL_LIKE_ADVICE(asum)
ETL_LIKE_ADVICE(norm)
ETL_LIKE_ADVICE(logsumexp)
ETL_LIKE_ADVICE(cumsum)
ETL_LIKE_ADVICE(min)
ETL_LIKE_ADVICE(max)
ETL_LIKE_ADVICE(softmax)
ETL_LIKE_ADVICE(log_softmax)
#undef ETL_LIKE_ADVICE
}  // namespace detail::with_an_axis

#define ETL_LIKE_REFUSE(name)                                         \
  template <int... Axes, class Write = detail::with_an_axis::name<0>> \
  void name(...) = delete;
ETL_LIKE_REFUSE(sum)
ETL_LIKE_REFUSE(prod)
ETL_LIKE_REFUSE(mean)
ETL_LIKE_REFUSE(var)
ETL_LIKE_REFUSE(stddev)
ETL_LIKE_REFUSE(argmin)
ETL_LIKE_REFUSE(argmax)
ETL_LIKE_REFUSE(any)
ETL_LIKE_REFUSE(all)
ETL_LIKE_REFUSE(count_nonzero)
ETL_LIKE_REFUSE(asum)
ETL_LIKE_REFUSE(norm)
ETL_LIKE_REFUSE(logsumexp)
ETL_LIKE_REFUSE(cumsum)

template <int... Axes, class Write = detail::with_an_axis::min<0>, class Or = detail::element_by_element::minimum>
void min(...) = delete;
template <int... Axes, class Write = detail::with_an_axis::max<0>, class Or = detail::element_by_element::maximum>
void max(...) = delete;

namespace nn {
ETL_LIKE_REFUSE(softmax)
ETL_LIKE_REFUSE(log_softmax)
}  // namespace nn
#undef ETL_LIKE_REFUSE

}  // namespace etl_like
/// @endcond
