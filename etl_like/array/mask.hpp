// Selecting by a mask. How much is selected depends on the data, so it is computed at once.
#pragma once

#include <vector>

#include "etl_like/array/scan.hpp"
#include "etl_like/array/scatter.hpp"
#include "etl_like/tensor/formula.hpp"

namespace etl_like::detail {

// Counts the true elements of a dense host mask in blocks, so that threads know where each block's share goes.
class mask_census {
 public:
  mask_census(const bool* mask, index_t size);

  index_t count() const { return starts_.back(); }
  // Copies the elements, of this size, at which the mask is true.
  void pick(void* to, const void* from, std::size_t bytes) const;
  void list_places(index_t* to) const;

 private:
  // `from` is null unless `element_at` only reads it.
  template <class Read>
  void compact(void* to, const void* from, Read element_at) const;

  const bool* mask_;
  index_t size_, block_;
  std::vector<index_t> starts_;
};

}  // namespace etl_like::detail

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The row-major places at which a mask is true.
template <class Space, class Mask>
tensor<index_t, 1, Space> true_places(const Mask& mask) {
  const auto flags = dense_form<Space>(mask);
  if constexpr (Space::is_host) {
    const mask_census census(flags.data(), flags.size());
    tensor<index_t, 1> places(uninitialized, {census.count()});
    census.list_places(places.data());
    return places;
  } else {
    return owners(eval(cumsum<0>(view<const bool, 1, Space>(flags.data(), {flags.size()}, {1}))));
  }
}

inline void check_mask(extents_ref mask, extents_ref x) {
  if (mask.size() > x.size() || !std::equal(mask.begin(), mask.end(), x.begin()))
    throw_shape_error("operator[]", "the mask {} does not fit {}", mask, x);
}

// The shape with its first axes made one.
template <int Merged, std::size_t Rank>
auto merged_front(const std::array<index_t, Rank>& shape) {
  shape_t<static_cast<int>(Rank) - Merged + 1> result{checked_count("operator[]", extents_ref(shape).first(Merged))};
  std::copy(shape.begin() + Merged, shape.end(), result.begin() + 1);
  return result;
}

#define ETL_LIKE_UPDATE(op)              \
  template <operand A>                   \
  void operator op## = (const A& a) && { \
    if constexpr (is_one_value<A>) {     \
      replace(source_ op a);             \
    } else {                             \
      put(*this op a);                   \
    }                                    \
  }

// What x[mask] returns: a constant copy of the selected elements. It is made at once, since nothing tells it when x
// changes. As a temporary it can be assigned to, which writes x.
template <class T, int From, int Masked, class Space>
class selection : public expression_tag {
  using mask_view = view<const bool, Masked, Space>;

 public:
  using value_type = std::remove_const_t<T>;
  using space = Space;
  static constexpr int rank = From - Masked + 1;

  // The mask is dense.
  selection(const view<T, From, Space>& x, const mask_view& mask) : source_(x), mask_(mask), picked_(pick()) {}
  selection(const selection&) = default;
  ~selection() = default;

  const shape_t<rank>& shape() const { return picked_.shape(); }
  const shape_t<rank>& strides() const { return picked_.strides(); }
  index_t extent(index_t axis) const { return picked_.extent(axis); }
  index_t size() const { return picked_.size(); }
  bool empty() const { return picked_.empty(); }
  const value_type* data() const { return picked_.data(); }
  const buffer& owner() const { return picked_.owner(); }
  value_type item() const { return picked_.item(); }
  auto begin() const { return picked_.begin(); }
  auto end() const { return picked_.end(); }
  operator view<const value_type, rank, Space>() const { return picked_; }
  template <class... Is>
  decltype(auto) operator()(const Is&... subscripts) const {
    return picked_(subscripts...);
  }
  template <class... Is>
  decltype(auto) at(const Is&... indices) const {
    return picked_.at(indices...);
  }
  template <class S>
  decltype(auto) operator[](const S& subscript) const {
    return picked_[subscript];
  }

  selection& operator=(const selection&) const& = delete;  // etl_like: to change it, write tensor picked = x[mask]
  template <operand A>
  void operator=(const A& a) && {  // NOLINT(misc-unconventional-assign-operator): a result would have to be picked
    if constexpr (is_one_value<A>) {
      replace(a);
    } else {
      put(a);
    }
  }
  ETL_LIKE_UPDATE(+)
  ETL_LIKE_UPDATE(-)
  ETL_LIKE_UPDATE(*)
  ETL_LIKE_UPDATE(/)
  ETL_LIKE_UPDATE(%)
  ETL_LIKE_UPDATE(&)
  ETL_LIKE_UPDATE(|)
  ETL_LIKE_UPDATE(^)
  ETL_LIKE_UPDATE(<<)
  ETL_LIKE_UPDATE(>>)

 private:
  template <class A>
  static constexpr bool is_one_value = decltype(own_node(std::declval<const A&>()))::rank == 0;

  template <class A>
  static auto checked_source(const A& a) {
    static_assert(scalar<A> || kind_of<own_type_t<A>> <= kind_of<value_type>,
                  "etl_like: this assigns to a lower kind of number; use etl_like::cast");
    return source_node<value_type>(a);
  }

  view<const value_type, rank, Space> pick() const {
    if constexpr (Space::is_host && Masked == From) {
      const mask_census census(mask_.data(), mask_.size());
      const auto packed = allocate_view<value_type, Space>("operator[]", shape_t<1>{census.count()});
      census.pick(packed.data(), dense_form<Space>(source_).data(), sizeof(T));
      return packed;
    } else {
      const auto table = reshape(source_, merged_front<Masked>(source_.shape()));
      return dense_form<Space>(take(table, true_places<Space>(mask_)));
    }
  }

  template <class E>
  void replace(const E& everywhere) const {
    constexpr auto sources = axis_table<From>([](int axis) { return axis < Masked ? axis : -1; });
    source_.assign(where(rearrange<sources>(mask_), cast_node<value_type>(checked_source(everywhere)), source_));
  }

  template <class A>
  void put(const A& values) const {
    const auto write = [&](const auto& table) {
      scatter<0>("assign", scatter_plan::by::assigning, table, true_places<Space>(mask_), values);
    };
    const auto flat = reshape(source_, merged_front<Masked>(source_.shape()));
    if (flat.is_strided()) return write(flat.as_view());
    auto copy = eval(flat);
    write(view_of(copy));
    source_.assign(reshape(copy, source_.shape()));
  }

  view<T, From, Space> source_;
  mask_view mask_;
  view<const value_type, rank, Space> picked_;
};

#undef ETL_LIKE_UPDATE

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::detail {

template <class T, int From, int Masked, class Space>
inline constexpr bool is_selection<selection<T, From, Masked, Space>> = true;

}  // namespace etl_like::detail

namespace etl_like::inline ETL_LIKE_ISA {

/// The indices of the elements that are true or not zero, in row-major order: a `std::array` with a vector for each
/// axis. They are computed at once.
template <expression E>
auto nonzero(const E& x) {
  static_assert(E::rank > 0, "etl_like: rank 0 has no indices; use item()");
  std::array<tensor<index_t, 1, detail::home_of<E>>, E::rank> indices;
  auto& places = indices[0] = detail::true_places<detail::home_of<E>>(cast<bool>(x));
  if constexpr (E::rank > 1) {
    for (int axis = E::rank - 1; axis > 0; --axis) {
      const auto lines = places / x.extent(axis);
      tie(indices[axis], places) = std::tuple{places - lines * x.extent(axis), lines};
    }
  }
  return indices;
}

}  // namespace etl_like::inline ETL_LIKE_ISA
