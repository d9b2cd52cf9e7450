// What may stand in x(...) and x[...], besides integers.
#pragma once

#include <exception>
#include <optional>

#include "etl_like/core/expression.hpp"
#include "etl_like/memory/buffer.hpp"

namespace etl_like {

/// Python's `start:stop:step`, for `x(range{1, -1}, range{2}, 3)`. `range{}` is a whole axis, and `range{.step = -1}`
/// reverses one.
struct range {
  std::optional<index_t> start{};  ///< The first index; a negative one counts from the end.
  std::optional<index_t> stop{};   ///< The index after the last; a negative one counts from the end.
  index_t step = 1;                ///< Not 0.
};

namespace detail {

// Ranges and integers, with at least one range.
template <class... Is>
concept slicing = (std::same_as<Is, range> || ...) && ((std::same_as<Is, range> || element_index<Is>)&&...);

template <class M, int Rank>
concept whole_mask = expression<M> && Rank >
0 && M::rank == Rank&& std::same_as<typename M::value_type, bool>;

// A range, indices, or a mask of the first axes only.
template <class S, int Rank>
concept selector = std::same_as<S, range> ||(expression<S>&& S::rank > 0 && !whole_mask<S, Rank>);

template <class E>
inline constexpr bool is_selection = false;

// `x[mask] = 0` need not pick any element, but `auto picked = x[mask]` must before x changes. This temporary ends with
// the statement, and has the selection pick them if that is still there.
template <int Rank, class Space>
class mask_argument {
 public:
  template <whole_mask<Rank> M, class Engine = engine>
  mask_argument(const M& mask) : shape(mask.shape()), body(Engine::template hold<bool, Rank, Space>(mask)) {}
  mask_argument(const mask_argument&) = delete;
  ~mask_argument() noexcept(false) {  // NOLINT(bugprone-exception-escape): not while another is in flight
    if (selection != nullptr) outlived(selection, std::uncaught_exceptions() == exceptions_);
  }

  shape_t<Rank> shape;
  buffer body;  // a formula_body
  void* selection = nullptr;
  void (*outlived)(void* selection, bool may_pick) = nullptr;

 private:
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace detail
}  // namespace etl_like
