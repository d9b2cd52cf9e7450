// Computes what would be a node, when its operands are fixed arrays and scalars. The loops have constant bounds and are
// unrolled, so the compiler keeps the elements in registers.
#pragma once

#include "etl_like/core/unrolled.hpp"
#include "etl_like/expr/precision.hpp"
#include "etl_like/op/norm.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class T, auto Shape, bool Marked, std::size_t... I>
std::conditional_t<Marked, marked_fixed<T, Shape[I]...>, fixed<T, Shape[I]...>> name_fixed(std::index_sequence<I...>);
template <class T, auto Shape, bool Marked = false>
using fixed_of = decltype(name_fixed<T, Shape, Marked>(std::make_index_sequence<Shape.size()>{}));

inline constexpr index_t most_unrolled = 64;

template <index_t Count, class F>
ETL_LIKE_INLINE void for_each_place(F f) {
  if constexpr (Count <= most_unrolled) {
    unrolled<Count>(f);
  } else {
    for (index_t i = 0; i < Count; ++i) f(i);
  }
}

// Where element `place` of an array of this shape lies, given a stride for each axis.
template <auto Shape, auto Strides, std::size_t Axes = Shape.size()>
ETL_LIKE_INLINE constexpr index_t offset_of([[maybe_unused]] index_t place) {
  if constexpr (Axes == 0) {
    return 0;
  } else {
    constexpr index_t extent = Shape[Axes - 1], stride = Strides[Axes - 1];
    return place % extent * stride + offset_of<Shape, Strides, Axes - 1>(place / extent);
  }
}

// A fixed, or a provisional map of such, which waits to learn its precision.
template <class E>
inline constexpr bool is_fixed_tree = is_fixed<E>;
template <class... Es>
concept fixed_operands = (is_fixed_tree<Es> || ...) && ((is_fixed_tree<Es> || is_scalar_node<Es>) && ...);
template <class T, class Op, class... Args>
inline constexpr bool is_fixed_tree<map_node<T, Op, Args...>> = fixed_operands<Args...>;

template <class E>
constexpr auto fixed_shape() {
  if constexpr (is_fixed<E>) {
    return E::shape();
  } else {
    return shape_t<0>{};
  }
}

// The strides that read E as if it had this shape. The first is negative if it does not broadcast to that.
template <class E, std::size_t Rank>
constexpr std::array<index_t, Rank> strides_within(const std::array<index_t, Rank>& shape) {
  constexpr auto own = fixed_shape<E>();
  std::array<index_t, Rank> strides{};
  // As a template argument, GCC 12 confuses an array whose first elements were never assigned with one shifted left.
  strides.fill(0);
  for (std::size_t axis = 0, to = Rank - own.size(); axis != own.size(); ++axis, ++to) {
    if (own[axis] != 1 && own[axis] != shape[to]) return {{-1}};
    strides[to] = own[axis] == 1 ? 0 : dense_strides(own)[axis];
  }
  return strides;
}

template <auto Shape, class E>
ETL_LIKE_INLINE auto element_of(const E& e, [[maybe_unused]] index_t place) {
  if constexpr (is_scalar_node<E>) {
    return e.value;
  } else if constexpr (E::size() == 1) {
    return e.item();
  } else {
    constexpr auto strides = strides_within<E>(Shape);
    static_assert(strides[0] >= 0,
                  "etl_like: the extents of these fixed arrays do not broadcast; each pair must be equal, or have a 1");
    return e.data()[E::size() == element_count(Shape) ? place : offset_of<Shape, strides>(place)];
  }
}

// Left to itself, the compiler may store these in pieces of one size and load them in another, which stalls.
template <class T, index_t Count>
concept fills_a_pack = std::floating_point<T> && std::has_single_bit(std::size_t{Count}) && Count >= 4 && Count <= 16 &&
                       !ETL_LIKE_DEVICE_PASS;

template <int Count, class E>
ETL_LIKE_INLINE simd::pack<value_t<E>, Count> as_pack(const E& e) {
  if constexpr (E::rank == 0) {
    return element_of<shape_t<0>{}>(e, 0);
  } else {
    return simd::load_raw<value_t<E>, Count>(reinterpret_cast<const std::byte*>(e.data()));
  }
}

template <class Op, class Result, class... Es>
concept maps_as_a_pack = fills_a_pack<value_t<Result>, Result::size()> &&
                         one_of<Op, add_fn, subtract_fn, multiply_fn, divide_fn, cast_fn<value_t<Result>>> &&
                         ((std::same_as<value_t<Es>, value_t<Result>> &&
                           (Es::rank == 0 || std::ranges::equal(fixed_shape<Es>(), Result::shape()))) &&
                          ...);

template <class Result, class Op, class... Es>
  requires maps_as_a_pack<Op, Result, Es...>
ETL_LIKE_INLINE Result map_into(const Op& op, const Es&... operands) {
  Result result(uninitialized);
  simd::store_raw(reinterpret_cast<std::byte*>(result.data()), op(as_pack<Result::size()>(operands)...));
  return result;
}

template <class Result, class Op, class... Es>
ETL_LIKE_INLINE Result map_into(const Op& op, const Es&... operands) {
  constexpr auto shape = Result::shape();
  Result result(uninitialized);
  for_each_place<Result::size()>([&](index_t place) ETL_LIKE_INLINE_LAMBDA {
    if constexpr (per_element<Op>) {
      result.data()[place] = op(element_of<shape>(operands, place)...);
    } else {
      result.data()[place] = to_element<value_t<Result>>(op(to_compute(element_of<shape>(operands, place))...));
    }
  });
  return result;
}

template <class E>
ETL_LIKE_INLINE const E& settled(const E& e) {
  return e;
}
template <class T, class Op, class... Args>
auto settled(const map_node<T, Op, Args...>& e);

template <class... Es>
constexpr auto widest_shape() {
  shape_t<highest_rank<Es...>> shape{};
  const auto widen = [&](const auto& own) {
    for (std::size_t axis = 0, to = shape.size() - own.size(); axis != own.size(); ++axis, ++to)
      shape[to] = std::max(shape[to], own[axis]);
  };
  (widen(fixed_shape<Es>()), ...);
  return shape;
}

template <class T, class Op, class... Es>
ETL_LIKE_INLINE auto map_at_once(const Op& op, const Es&... operands) {
  constexpr auto shape = widest_shape<std::remove_cvref_t<decltype(settled(operands))>...>();
  return map_into<fixed_of<T, shape, (Es::marked || ...)>>(op, settled(operands)...);
}

template <class T, class Op, class... Args>
auto settled(const map_node<T, Op, Args...>& e) {
  return e.args.get().apply([&](const Args&... args) { return map_at_once<T>(e.op, args...); });
}

// Halves are added, as lanes would be.
template <class T, index_t Count>
ETL_LIKE_INLINE T sum_by_halves(const fixed<T, Count>& terms) {
  if constexpr (Count == 1) {
    return terms.item();
  } else if constexpr (fills_a_pack<T, Count>) {
    return simd::fold_to<1>(as_pack<Count>(terms), add_fn{});
  } else if constexpr (Count == 3 && std::same_as<T, double> && !ETL_LIKE_DEVICE_PASS) {
    return simd::fold_to<1>(as_pack<2>(terms), add_fn{}) + terms(2);
  } else {
    constexpr index_t rest = (Count + 1) / 2;
    fixed<T, rest> sums(uninitialized);
    for_each_place<rest>(
        [&](index_t i) ETL_LIKE_INLINE_LAMBDA { sums(i) = i + rest < Count ? terms(i) + terms(i + rest) : terms(i); });
    return sum_by_halves(sums);
  }
}

template <class Reducer, class T, index_t Count>
ETL_LIKE_INLINE typename Reducer::result step_through(const Reducer& reducer, const fixed<T, Count>& terms) {
  auto state = reducer.identity();
  for_each_place<Count>([&](index_t i) ETL_LIKE_INLINE_LAMBDA {
    if constexpr (indexed<Reducer>) {
      state = reducer.step(state, terms(i), i);
    } else {
      state = reducer.step(state, to_compute(terms(i)));
    }
  });
  return reducer.finish(state, Count);
}

// For terms whose quick total is doubted. They are a copy, so that the caller's can stay in registers.
template <class Reducer, class T, index_t Count>
__attribute__((noinline, cold)) T step_again(fixed<T, Count> terms) {
  return step_through(Reducer{}, terms);
}

template <class Reducer, class T, index_t Count>
ETL_LIKE_INLINE typename Reducer::result reduce_terms(const Reducer& reducer, const fixed<T, Count>& terms) {
  using result = typename Reducer::result;
  constexpr bool is_short = std::floating_point<T> && Count <= most_unrolled;
  if constexpr (is_short && std::same_as<Reducer, sum_reducer<T>>) {
    const T total = sum_by_halves(terms);
    return Count > 2 && Reducer::doubts(total, total) ? step_again<Reducer>(terms) : total;
  } else if constexpr (is_short && std::same_as<Reducer, root_sum_reducer<T, result>>) {
    return static_cast<result>(std::sqrt(sum_by_halves(terms)));
  } else if constexpr (is_short && std::same_as<Reducer, norm_reducer<T>>) {
    const T squares = sum_by_halves(map_at_once<T>(square_fn{}, terms));
    return Reducer::doubts(squares, squares) ? step_again<Reducer>(terms) : std::sqrt(squares);
  } else {
    return step_through(reducer, terms);
  }
}

// The shape with extent 1 on the axes outside the set, or without those axes.
template <axis_set Axes, bool Keep, std::size_t Rank>
constexpr auto shape_along(const std::array<index_t, Rank>& shape) {
  shape_t<(Keep ? static_cast<int>(Rank) : std::popcount(Axes))> result{};
  for (std::size_t axis = 0, next = 0; axis != Rank; ++axis) {
    const bool is_in = contains(Axes, static_cast<int>(Rank - 1 - axis));
    if (is_in || Keep) result[next++] = is_in ? shape[axis] : 1;
  }
  return result;
}

template <axis_set Axes, bool Keep, class Reducer, class E>
ETL_LIKE_INLINE auto reduce_at_once(const Reducer& reducer, const E& x) {
  using node = reduce_node<Reducer, Axes, Keep, E>;
  constexpr auto kept = shape_along<node::kept, true>(E::shape()), reduced = shape_along<Axes, true>(E::shape());
  [[maybe_unused]] constexpr auto strides = E::strides();
  constexpr index_t count = element_count(reduced);
  fixed_of<typename Reducer::result, shape_along<node::kept, Keep>(E::shape()), node::marked> result(uninitialized);
  for_each_place<element_count(kept)>([&](index_t place) ETL_LIKE_INLINE_LAMBDA {
    fixed<value_t<E>, count> terms(uninitialized);
    if constexpr (count == E::size()) {
      terms = bit_cast<decltype(terms)>(x);
    } else {
      const auto* first = x.data() + offset_of<kept, strides>(place);
      for_each_place<count>([&](index_t i)
                                ETL_LIKE_INLINE_LAMBDA { terms(i) = first[offset_of<reduced, strides>(i)]; });
    }
    result.data()[place] = reduce_terms(reducer, terms);
  });
  return result;
}

// Stored as maps will load it.
template <class T>
ETL_LIKE_INLINE void store_4_by_4(T* to, simd::pack<T, 4> a, simd::pack<T, 4> b, simd::pack<T, 4> c,
                                  simd::pack<T, 4> d) {
  simd::store_raw(reinterpret_cast<std::byte*>(to), simd::pack<T, 16>(simd::pack<T, 8>(a, b), simd::pack<T, 8>(c, d)));
}

template <class T>
concept four_in_a_register = fills_a_pack<T, 4> && !simd::is_split<T, 4>;

template <class T>
ETL_LIKE_INLINE void transpose_4_by_4(T* to, const T* from) {
  using lanes = simd::pack<T, 4>;
  const auto row = [&](int i) ETL_LIKE_INLINE_LAMBDA {
    return simd::load_raw<T, 4>(reinterpret_cast<const std::byte*>(from + 4 * i)).v;
  };
  const auto top_even = simd::shuffled<0, 4, 2, 6>(row(0), row(1)),
             top_odd = simd::shuffled<1, 5, 3, 7>(row(0), row(1));
  const auto low_even = simd::shuffled<0, 4, 2, 6>(row(2), row(3)),
             low_odd = simd::shuffled<1, 5, 3, 7>(row(2), row(3));
  store_4_by_4(to, lanes::of(simd::shuffled<0, 1, 4, 5>(top_even, low_even)),
               lanes::of(simd::shuffled<0, 1, 4, 5>(top_odd, low_odd)),
               lanes::of(simd::shuffled<2, 3, 6, 7>(top_even, low_even)),
               lanes::of(simd::shuffled<2, 3, 6, 7>(top_odd, low_odd)));
}

// Axis i of the result is axis Sources[i] of x, or a new one if that is negative.
template <auto Sources, class E>
ETL_LIKE_INLINE auto rearrange_at_once(const E& x) {
  constexpr auto pick = [](const auto& numbers, index_t otherwise) {
    std::array<index_t, Sources.size()> picked{};
    for (std::size_t axis = 0; axis != Sources.size(); ++axis)
      picked[axis] = Sources[axis] < 0 ? otherwise : numbers[Sources[axis]];
    return picked;
  };
  constexpr auto shape = pick(E::shape(), 1), strides = pick(E::strides(), 0);
  fixed_of<value_t<E>, shape> result(uninitialized);
  if constexpr (four_in_a_register<value_t<E>> && E::size() == 16 && std::ranges::equal(strides, shape_t<2>{1, 4})) {
    transpose_4_by_4(result.data(), x.data());
  } else {
    for_each_place<element_count(shape)>([&](index_t place) ETL_LIKE_INLINE_LAMBDA {
      result.data()[place] = x.data()[offset_of<shape, strides>(place)];
    });
  }
  return result;
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
