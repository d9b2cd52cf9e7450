// Averages a model's gradients across ranks.
#pragma once

#include "etl_like/mpi/all_reduce.hpp"
#include "etl_like/nn/parameter.hpp"

namespace etl_like::detail {

// A container of `nn::parameter`s on the host.
template <class List>
concept host_parameters = requires(const List& list) { requires decltype(list.begin()->grad)::space::is_host; };

}  // namespace etl_like::detail

namespace etl_like::mpi::inline ETL_LIKE_ISA {

/// Replaces each parameter's gradient by its mean over the ranks, with the same bits on each. Where the ranks' losses
/// are means of unequal shards, pass each shard's size as its `weight`; a rank whose weight is 0 does not count. A
/// parameter that has a gradient on no rank still has none, and frozen ones are left out.
///
/// Every rank must call it. If their parameters differ in total size, or the weights do not add up to a positive
/// number, all throw `shape_error`, and no gradient has changed.
template <detail::host_parameters Parameters>
void average_gradients(MPI_Comm ranks, const Parameters& parameters, double weight = 1) {
  using T = value_t<decltype(parameters.begin()->grad)>;
  const double total = all_reduce(ranks, sum(full(weight >= 0 ? weight : std::nan(""), 1)));
  if (!(0 < total && total < HUGE_VAL))
    detail::throw_shape_error("average_gradients", "the ranks' weights must be finite, not negative, and not all 0");
  // After each gradient comes a mark, whose sum says whether any rank has one.
  const auto each_part = [&](const auto& visit) {
    index_t end = 0;
    for (const auto& p : parameters) {
      if (p.requires_grad()) visit(p, range{end, end + p.grad.size()}, end + p.grad.size());
      end += p.requires_grad() ? p.grad.size() + 1 : 0;
    }
    return end;
  };
  const tensor<T, 1> mean = all_reduce(ranks, [&] {
    detail::require_linked("average_gradients", parameters);
    tensor<T, 1> own(each_part([](const auto&, const range&, index_t) {}));
    each_part([&](const auto& p, const range& part, index_t mark) {
      if (weight == 0 || !detail::may_be_due(p)) return;
      own(part) = p.grad * (weight / total);
      own(mark) = 1;
    });
    return sum<0>(expand_dims<0>(own));
  });
  each_part([&](const auto& p, const range& part, index_t mark) {
    mean(mark) > 0 ? static_cast<void>(p.grad.assign(mean(part))) : detail::clear_gradients(std::vector{p});
  });
}

}  // namespace etl_like::mpi::inline ETL_LIKE_ISA
