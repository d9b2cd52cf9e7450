// Batch, layer, group and RMS normalisation.
#pragma once

#include "etl_like/nn/operands.hpp"

namespace etl_like::detail {

// Throws shape_error unless the groups share the channels of x equally.
void check_groups(const char* layer, extents_ref x, index_t groups);

}  // namespace etl_like::detail

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The axes of a rank-Rank input that are normalised together, which are its last Count, and the others.
template <int Rank, int Count, class = std::make_integer_sequence<int, Count>,
          class = std::make_integer_sequence<int, std::max(Rank - Count, 0)>>
struct trailing_axes;

template <int Rank, int Count, int... Inner, int... Outer>
struct trailing_axes<Rank, Count, axes<Inner...>, axes<Outer...>> {
  static_assert(0 < Count && Count <= Rank, "etl_like: gamma must have the shape of one or more of x's last axes");

  static auto average(const auto& e) { return mean<(-1 - Inner)...>(e, keepdims); }

  // 1 / sqrt(average(square(e)) + eps), even where the squares overflow.
  template <class E>
  static auto inverse_rms(const E& e, double eps) {
    using type = value_t<E>;
    return reduction<type, axes<(-1 - Inner)...>, keepdims_t>::of(inverse_rms_reducer<type>{{}, eps}, e);
  }

  static auto sum_others(const auto& e) {
    if constexpr (Count == Rank) {
      return e;
    } else {
      return sum<Outer...>(e);
    }
  }

  // From one value for each index of the others, the form that `average` gives.
  static auto spread(const auto& e) { return rearrange<std::array<int, Rank>{Outer..., (-1 - Inner)...}>(e); }

  static extents_ref own_shape(const shape_t<Rank>& shape) { return extents_ref(shape).last(Count); }
  static extents_ref others_shape(const shape_t<Rank>& shape) { return extents_ref(shape).first(Rank - Count); }
};

// A variance that has overflowed would otherwise turn every value into 0, unseen.
template <class V>
auto inverse_deviation(const V& var, double eps) {
  return where(isinf(var), simd::not_a_number<value_t<V>>, rsqrt(var + eps));
}

template <class X, class V>
auto on_channels(const char* layer, const char* name, const X& x, const V& v) {
  static_assert(X::rank >= 2, "etl_like: batch_norm needs a batch axis and a channel axis; use expand_dims");
  require_shape(layer, name, v.shape(), shape_t<1>{x.extent(1)});
  return along<1, X::rank>(working(v));
}

// An input [N, C, ...] as [N, groups, C / groups, ...].
template <int Rank>
struct channel_groups {
  static_assert(Rank >= 2, "etl_like: group_norm needs a batch axis and a channel axis; use expand_dims");
  using over = trailing_axes<Rank + 1, Rank - 1>;

  const char* layer;
  shape_t<Rank + 1> shape{};

  channel_groups(const char* name, const shape_t<Rank>& x, index_t groups) : layer(name) {
    check_groups(layer, x, groups);
    std::copy(x.begin(), x.end(), shape.begin() + 1);
    shape[0] = x[0], shape[1] = groups, shape[2] /= groups;
  }

  auto split(const auto& x) const { return reshape(x, shape); }
  auto spread(const char* name, const auto& v) const {
    require_shape(layer, name, v.shape(), shape_t<1>{shape[1] * shape[2]});
    return rearrange<axis_table<Rank + 1>([](int axis) { return axis < 3 ? axis - 1 : -1; })>(
        reshape(v, shape[1], shape[2]));
  }
  auto sum_for_channels(const auto& e) const {
    return [&]<int... I>(axes<I...>) {
      return reshape(sum<0, (3 + I)...>(e), shape[1] * shape[2]);
    }(std::make_integer_sequence<int, Rank - 2>{});
  }
};

// `scale` is 1 / sqrt(variance + eps).
template <class DY, class X, class G>
auto layer_norm_gradients(const DY& dy, const X& x, const G& gamma, const auto& centre, const auto& scale) {
  using over = trailing_axes<X::rank, G::rank>;
  require_shape("layer_norm_backward", "dy", dy.shape(), x.shape());
  require_shape("layer_norm_backward", "gamma", gamma.shape(), over::own_shape(x.shape()));
  const auto unit = (x - centre) * scale;
  const auto d_unit = working(dy) * gamma;
  const auto dx = (d_unit - over::average(d_unit) - unit * over::average(d_unit * unit)) * scale;
  return std::tuple{cast_node<layer_t<DY, X>>(dx), over::sum_others(dy * unit), over::sum_others(working(dy))};
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// (x - mean) / sqrt(var + eps) * gamma + beta, with each vector laid on axis 1 of `x`, whose rank is 2 or more.
/// Running statistics give inference. `bias_batch_mean(x)` and `bias_batch_var(x)` give training, and fuse with it.
template <expression X, expression M, expression V, expression G, expression B>
auto batch_norm(const X& x, const M& mean, const V& var, const G& gamma, const B& beta, double eps = 1e-5) {
  const auto laid = [&](const char* name, const auto& v) { return detail::on_channels("batch_norm", name, x, v); };
  const auto scale = laid("gamma", gamma) * detail::inverse_deviation(laid("var", var), eps);
  return detail::cast_node<detail::layer_t<X>>((x - laid("mean", mean)) * scale + laid("beta", beta));
}

/// The gradients of `x`, `gamma` and `beta` in training, where `mean` and `var` are the batch's own.
template <expression DY, expression X, expression M, expression V, expression G>
auto batch_norm_backward(const DY& dy, const X& x, const M& mean, const V& var, const G& gamma, double eps = 1e-5) {
  const auto laid = [&](const char* name, const auto& v) {
    return detail::on_channels("batch_norm_backward", name, x, v);
  };
  detail::require_shape("batch_norm_backward", "dy", dy.shape(), x.shape());
  const index_t count = x.size() / std::max<index_t>(x.extent(1), 1);
  const auto centred = x - laid("mean", mean);
  const auto scale = detail::inverse_deviation(laid("var", var), eps);
  const auto d_beta = bias_batch_sum(dy);
  const auto moment = bias_batch_sum(dy * centred);
  const auto slope = laid("dy", moment) * square(scale) / count;
  const auto dx = (dy - laid("dy", d_beta) / count - centred * slope) * (laid("gamma", gamma) * scale);
  return std::tuple{detail::cast_node<detail::layer_t<DY, X>>(dx),
                    moment * detail::inverse_deviation(detail::working(var), eps), d_beta};
}

/// The gradients of `x`, `gamma` and `beta` in inference, where `mean` and `var` do not depend on `x`.
template <expression DY, expression X, expression M, expression V, expression G>
auto batch_norm_inference_backward(const DY& dy, const X& x, const M& mean, const V& var, const G& gamma,
                                   double eps = 1e-5) {
  const auto laid = [&](const char* name, const auto& v) {
    return detail::on_channels("batch_norm_inference_backward", name, x, v);
  };
  detail::require_shape("batch_norm_inference_backward", "dy", dy.shape(), x.shape());
  const auto scale = detail::inverse_deviation(laid("var", var), eps);
  return std::tuple{detail::cast_node<detail::layer_t<DY, X>>(dy * (laid("gamma", gamma) * scale)),
                    bias_batch_sum(dy * (x - laid("mean", mean)) * scale), bias_batch_sum(dy)};
}

/// Brings `x` to mean 0 and variance 1 over its last axes, as many as `gamma` has, then applies `gamma` and `beta`.
template <expression X, expression G, expression B>
auto layer_norm(const X& x, const G& gamma, const B& beta, double eps = 1e-5) {
  using over = detail::trailing_axes<X::rank, G::rank>;
  detail::require_shape("layer_norm", "gamma", gamma.shape(), over::own_shape(x.shape()));
  detail::require_shape("layer_norm", "beta", beta.shape(), gamma.shape());
  const auto centred = x - over::average(detail::working(x));
  return detail::cast_node<detail::layer_t<X>>(centred * over::inverse_rms(centred, eps) * gamma + beta);
}

/// The same over the last axis, with no `gamma` or `beta`.
template <expression X>
auto layer_norm(const X& x, double eps = 1e-5) {
  using over = detail::trailing_axes<X::rank, 1>;
  const auto centred = x - over::average(detail::working(x));
  return detail::cast_node<detail::layer_t<X>>(centred * over::inverse_rms(centred, eps));
}

/// The gradients of `x`, `gamma` and `beta`.
template <expression DY, expression X, expression G>
auto layer_norm_backward(const DY& dy, const X& x, const G& gamma, double eps = 1e-5) {
  using over = detail::trailing_axes<X::rank, G::rank>;
  const auto centre = over::average(detail::working(x));
  return detail::layer_norm_gradients(dy, x, gamma, centre, over::inverse_rms(x - centre, eps));
}

/// The same from the forward pass's statistics, which have the shape of the axes before `gamma`'s.
template <expression DY, expression X, expression M, expression V, expression G>
auto layer_norm_backward(const DY& dy, const X& x, const M& mean, const V& var, const G& gamma, double eps = 1e-5) {
  using over = detail::trailing_axes<X::rank, G::rank>;
  detail::require_shape("layer_norm_backward", "mean", mean.shape(), over::others_shape(x.shape()));
  detail::require_shape("layer_norm_backward", "var", var.shape(), mean.shape());
  return detail::layer_norm_gradients(dy, x, gamma, over::spread(detail::working(mean)),
                                      detail::inverse_deviation(over::spread(detail::working(var)), eps));
}

/// Brings each of `groups` equal runs of the channels of `x` [N, C, ...] to mean 0 and variance 1, in each sample, then
/// applies `gamma` and `beta` [C].
template <expression X, expression G, expression B>
auto group_norm(const X& x, index_t groups, const G& gamma, const B& beta, double eps = 1e-5) {
  const detail::channel_groups<X::rank> by("group_norm", x.shape(), groups);
  using over = typename decltype(by)::over;
  const auto z = detail::working(by.split(x));
  const auto centred = z - over::average(z);
  const auto scale = over::inverse_rms(centred, eps) * by.spread("gamma", gamma);
  return reshape(detail::cast_node<detail::layer_t<X>>(centred * scale + by.spread("beta", beta)), x.shape());
}

/// The gradients of `x`, `gamma` and `beta`.
template <expression DY, expression X, expression G>
auto group_norm_backward(const DY& dy, const X& x, index_t groups, const G& gamma, double eps = 1e-5) {
  const detail::channel_groups<X::rank> by("group_norm_backward", x.shape(), groups);
  using over = typename decltype(by)::over;
  detail::require_shape("group_norm_backward", "dy", dy.shape(), x.shape());
  const auto z = detail::working(by.split(x));
  const auto dz = detail::working(by.split(dy));
  const auto centred = z - over::average(z);
  const auto scale = over::inverse_rms(centred, eps);
  const auto unit = centred * scale;
  const auto d_unit = dz * by.spread("gamma", gamma);
  const auto dx = (d_unit - over::average(d_unit) - unit * over::average(d_unit * unit)) * scale;
  return std::tuple{reshape(detail::cast_node<detail::layer_t<DY, X>>(dx), x.shape()), by.sum_for_channels(dz * unit),
                    by.sum_for_channels(dz)};
}

/// Divides `x` by the root of its mean square over `gamma`'s axes, then applies `gamma`. As in PyTorch, `eps` is the
/// machine epsilon unless given.
template <expression X, expression G>
auto rms_norm(const X& x, const G& gamma, double eps = std::numeric_limits<detail::working_t<X>>::epsilon()) {
  using over = detail::trailing_axes<X::rank, G::rank>;
  detail::require_shape("rms_norm", "gamma", gamma.shape(), over::own_shape(x.shape()));
  return detail::cast_node<detail::layer_t<X>>(x * over::inverse_rms(detail::working(x), eps) * gamma);
}

/// The gradients of `x` and `gamma`.
template <expression DY, expression X, expression G>
auto rms_norm_backward(const DY& dy, const X& x, const G& gamma,
                       double eps = std::numeric_limits<detail::working_t<X>>::epsilon()) {
  using over = detail::trailing_axes<X::rank, G::rank>;
  detail::require_shape("rms_norm_backward", "dy", dy.shape(), x.shape());
  detail::require_shape("rms_norm_backward", "gamma", gamma.shape(), over::own_shape(x.shape()));
  const auto scale = over::inverse_rms(detail::working(x), eps);
  const auto unit = x * scale;
  const auto d_unit = detail::working(dy) * gamma;
  return std::tuple{detail::cast_node<detail::layer_t<DY, X>>((d_unit - unit * over::average(d_unit * unit)) * scale),
                    over::sum_others(dy * unit)};
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
