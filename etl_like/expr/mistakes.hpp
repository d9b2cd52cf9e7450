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
ETL_LIKE_ADVICE(cumprod)
ETL_LIKE_ADVICE(diff)
ETL_LIKE_ADVICE(nansum)
ETL_LIKE_ADVICE(nanmean)
ETL_LIKE_ADVICE(nanvar)
ETL_LIKE_ADVICE(nanstd)
ETL_LIKE_ADVICE(nanmin)
ETL_LIKE_ADVICE(nanmax)
ETL_LIKE_ADVICE(median)
ETL_LIKE_ADVICE(quantile)
ETL_LIKE_ADVICE(sort)
ETL_LIKE_ADVICE(argsort)
ETL_LIKE_ADVICE(topk)
ETL_LIKE_ADVICE(roll)
ETL_LIKE_ADVICE(repeat)
ETL_LIKE_ADVICE(sliding_window)
ETL_LIKE_ADVICE(concatenate)
ETL_LIKE_ADVICE(stack)
ETL_LIKE_ADVICE(unstack)
ETL_LIKE_ADVICE(take)
ETL_LIKE_ADVICE(take_along_axis)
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
ETL_LIKE_REFUSE(cumprod)
ETL_LIKE_REFUSE(diff)
ETL_LIKE_REFUSE(nansum)
ETL_LIKE_REFUSE(nanmean)
ETL_LIKE_REFUSE(nanvar)
ETL_LIKE_REFUSE(nanstd)
ETL_LIKE_REFUSE(nanmin)
ETL_LIKE_REFUSE(nanmax)
ETL_LIKE_REFUSE(median)
ETL_LIKE_REFUSE(quantile)
ETL_LIKE_REFUSE(sort)
ETL_LIKE_REFUSE(argsort)
ETL_LIKE_REFUSE(topk)
ETL_LIKE_REFUSE(roll)
ETL_LIKE_REFUSE(repeat)
ETL_LIKE_REFUSE(sliding_window)
ETL_LIKE_REFUSE(concatenate)
ETL_LIKE_REFUSE(stack)
ETL_LIKE_REFUSE(unstack)
ETL_LIKE_REFUSE(take)
ETL_LIKE_REFUSE(take_along_axis)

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
