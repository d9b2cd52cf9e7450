// What the layers ask of their operands, and the types that they compute in.
#pragma once

#include <limits>
#include <optional>

#include "etl_like/etl_like.hpp"

namespace etl_like::detail {

// Throws std::invalid_argument unless low <= value <= high.
void require_within(const char* layer, const char* name, double value, double low, double high);

// Throws index_error unless 0 <= value < limit.
void require_index(const char* layer, const char* name, index_t value, index_t limit);
void require_indices(const char* layer, const char* name, extents_ref values, index_t limit,
                     std::optional<index_t> exempt);

inline namespace ETL_LIKE_ISA {

// A layer's result has its input's type, or float for integers.
template <class... Es>
using layer_t = inexact_t<common_t<Es...>>;

// 16-bit floats would round after every step of a layer, so those steps are in float.
template <class... Es>
using working_t = compute_t<layer_t<Es...>>;

template <expression E>
auto working(const E& x) {
  return cast_node<working_t<E>>(x);
}

// `factor * x`, except that a factor of 0 switches the term off even where `x` is infinite.
template <operand Factor, expression E>
auto weighted(const Factor& factor, const E& x) {
  return where(factor == 0, 0, factor * x);
}

struct checked_indices_op : on_dense_operands {
  static constexpr bool checks = true;

  const char* layer;
  const char* name;
  index_t limit;
  index_t exempt, has_exempt;  // a bool would leave padding among the bytes that tell two stages apart

  template <int Rank, class Space>
  void operator()(const view<index_t, Rank, Space>& out, const view<const index_t, Rank, Space>& indices) const {
    const auto count = static_cast<std::size_t>(out.size());
    if constexpr (Space::is_host) {
      require_indices(layer, name, {indices.data(), count}, limit,
                      has_exempt != 0 ? std::optional(exempt) : std::nullopt);
    } else if (const auto outside = (indices < 0 || indices >= limit) && (indices != exempt || has_exempt == 0);
               any(outside).item()) {
      require_index(layer, name, max(where(outside, indices, std::numeric_limits<index_t>::min())).item(), limit);
    }
    Space::copy(out.data(), indices.data(), count * sizeof(index_t));
  }
};

// Throws index_error when it is evaluated, before anything is written, unless each is in [0, limit) or is `exempt`.
template <expression E>
auto checked_indices(const char* layer, const char* name, const E& indices, index_t limit,
                     std::optional<index_t> exempt = {}) {
  static_assert(integer<value_t<E>>, "etl_like: labels and indices must be integers; use etl_like::cast");
  return make_external<index_t>(layer, indices.shape(),
                                checked_indices_op{{}, layer, name, limit, exempt.value_or(0), exempt ? 1 : 0},
                                as_indices(indices));
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::detail
