// Reshaping, the one view function that strides cannot always express.
#pragma once

#include "etl_like/expr/views.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// A reshape of a view, or a re-indexing of one. It reads as the expression Node, and is a view if strides allow.
template <class T, class Node>
class reshaped_view : public Node {
 public:
  using node = Node;
  using window = view<T, Node::rank, typename Node::space>;

  reshaped_view(Node&& lazy_form, const window& strided_form, bool is_strided)
      : Node(std::move(lazy_form)), window_(strided_form), strided_(is_strided) {}
  reshaped_view(const reshaped_view&) = default;
  reshaped_view(reshaped_view&&) noexcept = default;
  ~reshaped_view() = default;

  reshaped_view& operator=(const reshaped_view&) const& = delete;  // etl_like: write named_view.assign(other)

  bool is_strided() const { return strided_; }
  const window& unchecked_window() const { return window_; }

  const window& as_view() const {
    if (!strided_)
      throw_shape_error("reshape", "no strides give this view the shape {}; copy it with eval first", this->shape());
    return window_;
  }
  template <one_of<T, const T> U>
  operator view<U, Node::rank, typename Node::space>() const {
    return as_view();
  }

  template <operand E>
  const reshaped_view& assign(const E& source) const {
    as_view().assign(source);
    return *this;
  }
  template <operand E>
  const reshaped_view& operator=(const E& source) const& {
    return assign(source);
  }
  template <operand E>
  const reshaped_view& operator=(const E& source) && {
    return assign(source);
  }

  template <std::integral... Indices>
  T& operator()(Indices... indices) const {
    return strided_ ? window_(indices...) : locate(*this, make_shape(indices...));
  }

  template <std::integral... Indices>
  T& at(Indices... indices) const {
    check_position(make_shape(indices...), this->shape());
    return (*this)(indices...);
  }

  decltype(auto) operator[](index_t index) const {
    index = wrapped_index(index, this->extent(0));
    if constexpr (Node::rank == 1) {
      return (*this)(index);
    } else {
      return squeeze<0>(slice<0>(*this, index, index + 1));
    }
  }

  template <class... Is, class Engine = engine>
    requires slicing<Is...>
  auto operator()(const Is&... subscripts) const {
    return Engine::subscript(*this, subscripts...);
  }
  template <selector S, class Engine = engine>
  auto operator[](const S& subscript) const {
    return Engine::subscript(*this, subscript);
  }

  T* data() const { return as_view().data(); }
  auto begin() const { return as_view().begin(); }
  auto end() const { return as_view().end(); }

  template <int Rank>
  auto reindexed(const reindexing<Node::rank, Rank>& mapping) const {
    using result = reindex_node<Rank, all_axes(Rank), Node>;
    return reshaped_view<T, result>(result(mapping, Node(*this)), reindex<all_axes(Rank)>(window_, mapping), strided_);
  }

 private:
  template <class U, int Rank, class Space, axis_set Varying>
  static T& locate(const leaf_node<U, Rank, Space, Varying>& leaf, const shape_t<Rank>& index) {
    index_t offset = 0;
    for (int axis = 0; axis < Rank; ++axis) offset += index[axis] * leaf.strides[axis];
    return const_cast<T&>(leaf.data[offset]);
  }

  template <int Rank, class Arg>
  static T& locate(const reshape_node<Rank, Arg>& reshape, const shape_t<Rank>& index) {
    index_t flat = 0;
    for (int axis = 0; axis < Rank; ++axis) flat = flat * reshape.shape()[axis] + index[axis];
    shape_t<Arg::rank> inner{};
    for (int axis = Arg::rank; axis-- > 0; flat /= reshape.arg.shape()[axis])
      inner[axis] = flat % reshape.arg.shape()[axis];
    return locate(reshape.arg, inner);
  }

  template <int Rank, axis_set Varying, class Arg>
  static T& locate(const reindex_node<Rank, Varying, Arg>& reindex, const shape_t<Rank>& index) {
    auto inner = reindex.mapping.start;
    for (int axis = 0; axis < Rank; ++axis) {
      if (const int source = reindex.mapping.source[axis]; source >= 0)
        inner[source] += index[axis] * reindex.mapping.step[axis];
    }
    return locate(reindex.arg, inner);
  }

  window window_;
  bool strided_;
};

template <class E>
concept reshaped = requires { typename std::remove_cvref_t<E>::window; };

template <class D>
concept has_window = stored<D> || requires(D&& destination) { std::forward<D>(destination).as_view(); };

// The view that an assignment to `destination` writes through.
template <class D>
auto window_of(D&& destination) {
  static_cast<void>(assignable<has_window<D>>{});
  if constexpr (!stored<D>) {
    return destination.as_view();
  } else {
    return view_of(destination);
  }
}

template <class E, class T, int From, class Space, std::size_t Rank>
auto reshape_view(E&& x, const view<T, From, Space>& from, bool strided, const std::array<index_t, Rank>& shape) {
  using node = reshape_node<static_cast<int>(Rank), node_t<E>>;
  std::array<index_t, Rank> strides{};
  strided = strided && restride(from.shape(), from.strides(), shape, strides);
  if (!strided) strides = {};
  return reshaped_view<T, node>(node(shape, as_node(std::forward<E>(x))), {from.data(), shape, strides, from.owner()},
                                strided);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The same elements, in row-major order, in a new shape; one extent may be -1. Of a tensor it is a view. If no strides
/// express it, as for a transposed matrix, it is copied when it is read and throws `shape_error` when it is assigned.
template <expression E, std::size_t Rank>
auto reshape(E&& x, std::array<index_t, Rank> shape) {
  static_assert(Rank <= max_rank, "etl_like: the rank must be from 0 to etl_like::max_rank");
  detail::resolve_reshape("reshape", x.shape(), shape);
  if constexpr (detail::is_tensor<std::remove_cvref_t<E>>) {
    using result =
        view<std::remove_pointer_t<decltype(x.data())>, static_cast<int>(Rank), typename std::remove_cvref_t<E>::space>;
    return result(x.data(), shape, detail::dense_strides(shape), x.owner());
  } else if constexpr (detail::stored<E> && detail::is_leaf<detail::node_t<E>>) {
    return detail::reshape_view(x, detail::view_of(x), true, shape);
  } else if constexpr (detail::reshaped<E>) {
    return detail::reshape_view(x, x.unchecked_window(), x.is_strided(), shape);
  } else {
    return detail::reshape_node<static_cast<int>(Rank), detail::node_t<E>>(shape, detail::as_node(std::forward<E>(x)));
  }
}

/// The same, from extents.
template <expression E, std::integral... Extents>
auto reshape(E&& x, Extents... extents) {
  return reshape(std::forward<E>(x), detail::make_shape(extents...));
}

}  // namespace etl_like::inline ETL_LIKE_ISA

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Every axis but the last, as one.
template <class E>
auto as_rows(const E& x) {
  if constexpr (E::rank == 2) {
    return as_node(x);
  } else {
    auto leading = x.shape();
    leading.back() = 1;
    return reshape(x, element_count(leading), x.extent(-1));
  }
}

// The order of the axes that has those in the set last.
template <axis_set Axes, int Rank>
constexpr auto set_last() {
  std::array<int, static_cast<std::size_t>(Rank)> order{};
  for (int axis = 0, front = 0, back = Rank - std::popcount(Axes); axis < Rank; ++axis)
    order[contains(Axes, Rank - 1 - axis) ? back++ : front++] = axis;
  return order;
}

// x with the axes in the set moved to the end and made one.
template <axis_set Axes, class E>
auto in_rows(const char* operation, const E& x) {
  constexpr int kept = E::rank - std::popcount(Axes);
  auto moved = rearrange<set_last<Axes, E::rank>()>(as_node(x));
  if constexpr (kept + 1 == E::rank) {
    return moved;
  } else {
    shape_t<kept + 1> shape{};
    std::copy_n(moved.shape().begin(), kept, shape.begin());
    shape.back() = checked_count(operation, extents_ref(moved.shape()).subspan(kept));
    return reshape(moved, shape);
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
