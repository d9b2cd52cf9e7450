// Assignment: checks each (destination, source) pair, binds them into one program, and hands that to a back end.
#pragma once

#include "etl_like/cpu/backend.hpp"
#include "etl_like/cpu/direct.hpp"
#include "etl_like/expr/reshape.hpp"
#include "etl_like/plan/bind.hpp"
#include "etl_like/plan/notes.hpp"

namespace etl_like::detail {

class variable_state;

}  // namespace etl_like::detail

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The node of a source, without copying one that exists. A scalar becomes the destination's type T.
template <class T, operand E>
decltype(auto) value_node(const E& source) {
  if constexpr (scalar<E>) {
    static_assert(kind_of<E> <= kind_of<T> || (integer<E> && std::same_as<T, bool>),
                  "etl_like: this assigns to a lower kind of number; convert the scalar first");
    return scalar_node<T>(checked_scalar<T>("assign", source));
  } else if constexpr (stored<E> || node_handle<E>) {
    return as_node(source);
  } else if constexpr (widens_for<node_t<E>, T>) {
    return in_double::of(static_cast<const node_t<E>&>(source));
  } else if constexpr (narrows_for<node_t<E>, T>) {
    return in_float::of(static_cast<const node_t<E>&>(source));
  } else {
    return static_cast<const node_t<E>&>(source);
  }
}

// The same for a destination that keeps no gradient.
template <class T, operand E>
decltype(auto) source_node(const E& source) {
  if constexpr (expression<E> && !stored<E>) require_storable<node_t<const E&>>();
  return value_node<T>(source);
}

template <class T, int Rank, class Space, class E>
struct assignment {
  static_assert(!std::is_const_v<T>,
                "etl_like: the destination is read-only; take the view from a tensor that is not const");
  static_assert(E::rank <= Rank,
                "etl_like: the source has a higher rank than the destination; reduce, squeeze or reshape it");
  static_assert(kind_of<typename E::value_type> <= kind_of<std::remove_const_t<T>>,
                "etl_like: this assigns to a lower kind of number; use etl_like::cast");
  static_assert(one_of<typename E::space, Space, anywhere>,
                "etl_like: this mixes host and GPU tensors; move one with gpu::to_device or gpu::to_host");

  using space = Space;
  using source_type = E;

  const view<T, Rank, Space>& to;
  const E& from;

  assignment(const view<T, Rank, Space>& destination, const E& source) : to(destination), from(source) {
    check_alignment<Rank, E>();
    will_write(to.owner());
    if constexpr (E::rank == Rank) {
      if (same_values(from.shape(), to.shape())) return;
    }
    if constexpr (E::rank > 0) check_broadcasts_to("assign", from.shape(), to.shape());
  }
};

template <class First, class... Rest>
struct assignments {
  using space = typename First::space;
  static_assert((std::same_as<space, typename Rest::space> && ...),
                "etl_like: this mixes host and GPU tensors; tie those of one space");
  using bind =
      binder<context<space, boost::hana::basic_tuple<typename First::source_type, typename Rest::source_type...>>>;

  static void build(program& p, const First& first, const Rest&... rest) {
    const auto head = bind::output(p, first.to, first.from);
    (bind::output(p, rest.to, rest.from), ...);
    backend<space>::compile(p, 0, (head + ... + decltype(bind::output(p, rest.to, rest.from)){}));
  }

  // Out of line, so that a caller which takes the short cut carries none of this.
  __attribute__((noinline)) static void run(const First& first, const Rest&... rest) {
    program p(backend<space>::get_tiler());
    build(p, first, rest...);
    detail::run(p);
  }

  static explanation explain(const First& first, const Rest&... rest) {
    program p(backend<space>::get_tiler());
    build(p, first, rest...);
    return detail::explain(p);
  }
};

// A reshape that might be staged, as the last step of a group norm is. Reshaping the destination instead is free.
template <class To, class E>
inline constexpr bool may_reshape_destination = false;
template <class T, int Rank, class Space, class Arg>
inline constexpr bool may_reshape_destination<view<T, Rank, Space>, reshape_node<Rank, Arg>> =
    std::same_as<T, typename Arg::value_type> && !always_reshapes<Arg>;

// Finds the strides that give `to` the shape of the reshape's operand, if there are any.
template <class To, int Rank, class Arg>
bool reshape_destination(const To& to, const reshape_node<Rank, Arg>& e, std::span<index_t> strides) {
  return to.shape() == e.shape() && restride(to.shape(), to.strides(), e.arg.shape(), strides);
}

template <class T, int Rank, class Space, class E>
void assign_node(const view<T, Rank, Space>& to, const E& e) {
  const assignment<T, Rank, Space, E> pair(to, e);
  if constexpr (may_reshape_destination<view<T, Rank, Space>, E>) {
    constexpr int inner = decltype(e.arg)::rank;
    if (shape_t<inner> strides{}; reshape_destination(to, e, strides))
      return assign_node(view<T, inner, Space>(to.data(), e.arg.shape(), strides), e.arg);
  }
  if constexpr (Space::is_host && may_run_directly<E>) {
    if (run_directly(to, e)) return;
  }
  assignments<assignment<T, Rank, Space, E>>::run(pair);
}

template <class D, class E>
concept has_assign = requires(const E& source) { std::declval<D>().assign(source); };

struct engine {
  // Broadcasts the source into the shape that is there.
  template <class T, int Rank, class Space, class E>
  static void assign(const view<T, Rank, Space>& to, const E& source) {
    assign_node(to, source_node<std::remove_const_t<T>>(source));
  }

  template <class D, class E>
  static void assign_in_shape(D&& destination, const E& source) {
    if constexpr (node_handle<D>) {
      check_broadcasts_to("assign", source.shape(), destination.shape());
      destination = source;
    } else if constexpr (has_assign<std::remove_reference_t<D>, E> || has_assign<D&, E>) {
      // Of either value category, so that a destination that refuses this one gives its own message.
      std::forward<D>(destination).assign(source);
    } else {
      assign(window_of(destination), source);
    }
  }

  template <class D, class E>
  static ETL_LIKE_INLINE void assign_fixed(D& to, const E& source) {
    using T = value_t<D>;
    const auto& node = source_node<T>(source);
    using from = std::remove_cvref_t<decltype(node)>;
    if constexpr (is_fixed_tree<from> || is_scalar_node<from>) {
      static_assert(std::is_destructible_v<assignment<T, D::rank, host, from>>);  // for its messages
      check_alignment<D::rank, from>();
      to = map_into<D>(cast_fn<T>{}, settled(node));
    } else {
      assign_node(to.as_view(), node);
    }
  }

  // x(...) and x[...]; array/subscript.hpp defines them.
  template <class E, class... Is>
  static auto subscript(E& x, const Is&... subscripts);

  // The body of a formula<T, Rank, Space>; tensor/formula.hpp defines it.
  template <class T, int Rank, class Space, class E>
  static buffer hold(const E& source);

  // The value of a variable<T, Rank, Space>; grad/record.hpp defines it.
  template <class T, int Rank, class Space, class E>
  static variable_state record(const E& source);

  template <class E>
    requires is_formula<E>
  static typename E::value_type item(const E& e) {
    return item(as_node(e));
  }

  template <class E>
  static typename E::value_type item(const E& e) {
    using T = typename E::value_type;
    require_outside_vjp<E>();
    if (e.size() != 1) throw_shape_error("item", "needs one element, but the shape is {}", e.shape());
    if constexpr (home_of<E>::is_host) {
      T value{};
      if constexpr (is_whole_reduction<E> && may_run_directly<E>) {
        if (reduce_directly(e, value)) return value;
      }
      assign_node(view<T, E::rank>(&value, e.shape(), {}), e);
      return value;
    } else {
      const auto stored = allocate_view<T, home_of<E>>("item", e.shape());
      assign_node(stored, e);
      return stored.item();
    }
  }
};

// `e` as a view that can be read: its own elements if it has some, else a dense copy.
template <class Space, class E>
auto stored_form(const E& e) {
  using T = value_t<E>;
  if constexpr (is_leaf<E>) {
    return view<const T, E::rank, Space>(e.data, e.shape(), e.strides, e.owner);
  } else if constexpr (stored<E>) {
    return view<const T, E::rank, Space>(e.data(), e.shape(), e.strides(), e.owner());
  } else {
    if constexpr (reshaped<E>) {
      if (e.is_strided()) return view<const T, E::rank, Space>(e.as_view());
    }
    const auto copy = allocate_view<T, Space>("evaluate", e.shape());
    engine::assign(copy, e);
    return view<const T, E::rank, Space>(copy);
  }
}

// The same with no gaps, in row-major order.
template <class Space, class E>
view<const value_t<E>, E::rank, Space> dense_form(const E& e) {
  if constexpr (stored<E> || is_leaf<E> || reshaped<E>) {
    const auto own = stored_form<Space>(e);
    if (own.is_contiguous() && own.data() != nullptr)
      return {own.data(), own.shape(), dense_strides(own.shape()), own.owner()};
  }
  const auto copy = allocate_view<value_t<E>, Space>("evaluate", e.shape());
  engine::assign(copy, e);
  return copy;
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
