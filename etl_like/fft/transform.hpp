// Discrete Fourier transforms, with NumPy's conventions. Each axis is a stage.
#pragma once

#include "etl_like/etl_like.hpp"
#include "etl_like/fft/lines.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class E>
using transform_real_t =
    std::conditional_t<std::is_integral_v<value_t<E>> || double_precision<value_t<E>>, double, float>;

template <transform_kind Kind, int Axis, class E>
auto transformed(const char* operation, const E& x, index_t length);

template <transform_kind Kind, int Axis>
struct transform_op : external_op {
  static constexpr bool has_complex_gradient = true;

  line_transform plan;

  static const line_transform& plan_in(const void* payload) { return static_cast<const transform_op*>(payload)->plan; }

  template <class T>
  static constexpr cpu::tiled_operation on_tiles{
      dtype_of<T>, [](const void* payload) { return cpu::form_of(plan_in(payload)); },
      [](const void* payload, const cpu::product_tile& tile, cpu::multiplier& engine) {
        cpu::transform_tile<real_t<T>>(plan_in(payload), tile, engine);
      }};

  template <class Result, class X>
  static constexpr const void* tiles = &on_tiles<value_t<Result>>;

  // For `reference`.
  void operator()(const auto& out, const auto& x) const { cpu::transform_whole(plan, erased(out), erased(x)); }

  // Each is the adjoint of its opposite, but that a half spectrum's inner terms stand for two.
  template <int, class G>
  auto gradient(const G& g, const auto&, const auto&) const {
    using enum transform_kind;
    const index_t n = plan.length;
    [[maybe_unused]] const auto copies = [n](index_t count) {
      const auto k = arange(count);
      return along<Axis, G::rank>(cast<transform_real_t<G>>(where(k == 0 || 2 * k == n, 1, 2)));
    };
    if constexpr (Kind == from_real) {
      return transformed<to_real, Axis>("irfft", g / copies(n / 2 + 1), n);
    } else if constexpr (Kind == to_real) {
      const index_t used = std::min(plan.given, n / 2 + 1);
      return pad<Axis>(slice<Axis>(transformed<from_real, Axis>("rfft", g, n), 0, used) * copies(used), 0,
                       plan.given - used);
    } else {
      return transformed<Kind == forward ? backward : forward, Axis>(Kind == forward ? "ifft" : "fft", g, n);
    }
  }
};

template <transform_kind Kind, int Axis, class E>
auto transformed(const char* operation, const E& x, index_t length) {
  static_assert(home_of<E>::is_host, "etl_like: Fourier transforms run only on the host; use gpu::to_host");
  using real = transform_real_t<E>;
  using from = std::conditional_t<Kind == transform_kind::from_real, real, std::complex<real>>;
  using to = std::conditional_t<Kind == transform_kind::to_real, real, std::complex<real>>;
  auto shape = x.shape();
  if (length < 1 || length > std::numeric_limits<int>::max())
    throw_shape_error(operation, "the length is {} for the shape {}, but must be from 1 to 2^31 - 1",
                      shape_t<1>{length}, shape);
  const line_transform plan{Kind, E::rank, E::rank - 1 - Axis, length, shape[Axis]};
  shape[Axis] = Kind == transform_kind::from_real ? length / 2 + 1 : length;
  return make_external<to>(operation, shape, transform_op<Kind, Axis>{{}, plan}, cast<from>(x));
}

// The named axes, counted from the first, or else the last axis.
template <int Rank, int... Axes>
consteval auto transform_axes() {
  static_assert(Rank > 0, "etl_like: a transform needs rank 1 or more");
  if constexpr (sizeof...(Axes) == 0) {
    return std::array{Rank - 1};
  } else {
    static_cast<void>(checked_axes<Rank, Axes...>());
    return std::array{checked_axis<Axes, Rank>()...};
  }
}

// Along the first Count of the axes.
template <transform_kind Kind, auto Axes, std::size_t Count, class E>
auto along_each([[maybe_unused]] const char* operation, const E& x) {
  if constexpr (Count == 0) {
    return as_node(x);
  } else {
    constexpr int axis = Axes[Count - 1];
    return along_each<Kind, Axes, Count - 1>(operation, transformed<Kind, axis>(operation, x, x.shape()[axis]));
  }
}

template <class E, std::size_t Count>
auto over_lengths(const E& x, const std::array<int, Count>& axes) {
  double lengths = 1;
  for (const int axis : axes) lengths *= static_cast<double>(x.shape()[axis]);
  return x * static_cast<transform_real_t<E>>(1 / lengths);
}

template <auto Axes, class E, std::size_t... I>
auto rolled_by_halves(const E& x, index_t direction, std::index_sequence<I...>) {
  return roll<Axes[I]...>(x, direction * (x.shape()[Axes[I]] / 2)...);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

/// Fourier transforms. Each takes its axes as template arguments, or else works along the last. The results are in
/// double precision for `double` and integers, and otherwise in single. An axis with no elements throws `shape_error`.
namespace etl_like::fft::inline ETL_LIKE_ISA {

/// The discrete Fourier transform of a real or complex `z`.
template <int... Axes, expression E>
auto fft(const E& z) {
  constexpr auto axes = detail::transform_axes<E::rank, Axes...>();
  return detail::along_each<detail::transform_kind::forward, axes, axes.size()>("fft", z);
}

/// Its inverse, which divides by the length.
template <int... Axes, expression E>
auto ifft(const E& z) {
  constexpr auto axes = detail::transform_axes<E::rank, Axes...>();
  return detail::over_lengths(detail::along_each<detail::transform_kind::backward, axes, axes.size()>("ifft", z), axes);
}

/// The transform of a real `x`. The last of the axes keeps only its first n / 2 + 1 frequencies.
template <int... Axes, expression E>
auto rfft(const E& x) {
  static_assert(!detail::complex_number<value_t<E>>, "etl_like: rfft takes real numbers; use fft, or real(x)");
  constexpr auto axes = detail::transform_axes<E::rank, Axes...>();
  constexpr int last = axes.back();
  return detail::along_each<detail::transform_kind::forward, axes, axes.size() - 1>(
      "rfft", detail::transformed<detail::transform_kind::from_real, last>("rfft", x, x.shape()[last]));
}

/// Its inverse, whose last axis has `last_extent` elements. Frequencies that `z` lacks count as 0, and those that the
/// result cannot hold are dropped.
template <int... Axes, expression E>
auto irfft(const E& z, index_t last_extent) {
  constexpr auto axes = detail::transform_axes<E::rank, Axes...>();
  constexpr int last = axes.back();
  const auto others = detail::along_each<detail::transform_kind::backward, axes, axes.size() - 1>("irfft", z);
  return detail::over_lengths(detail::transformed<detail::transform_kind::to_real, last>("irfft", others, last_extent),
                              axes);
}

/// The same for a signal of an even length.
template <int... Axes, expression E>
auto irfft(const E& z) {
  constexpr int last = detail::transform_axes<E::rank, Axes...>().back();
  return irfft<Axes...>(z, 2 * (z.shape()[last] - 1));
}

/// The frequency of each result of `fft`, for `n` samples that are `spacing` apart.
template <std::floating_point T = double>
auto fftfreq(index_t n, double spacing = 1) {
  const auto k = arange(n);
  return cast<T>(cast<double>(where(2 * k < n, k, k - n)) / (static_cast<double>(n) * spacing));
}

/// The same for `rfft`.
template <std::floating_point T = double>
auto rfftfreq(index_t n, double spacing = 1) {
  return cast<T>(arange<double>(n < 1 ? 0 : n / 2 + 1) / (static_cast<double>(n) * spacing));
}

/// Moves frequency 0 to the middle.
template <int... Axes, expression E>
auto fftshift(const E& z) {
  constexpr auto axes = detail::transform_axes<E::rank, Axes...>();
  return detail::rolled_by_halves<axes>(z, 1, std::make_index_sequence<axes.size()>{});
}

/// Its inverse.
template <int... Axes, expression E>
auto ifftshift(const E& z) {
  constexpr auto axes = detail::transform_axes<E::rank, Axes...>();
  return detail::rolled_by_halves<axes>(z, -1, std::make_index_sequence<axes.size()>{});
}

}  // namespace etl_like::fft::inline ETL_LIKE_ISA
