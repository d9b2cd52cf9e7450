// A second, plain way to evaluate an expression, for checking the first: a node at a time, serially, in double.
#pragma once

#include <vector>

#include "etl_like/expr/reductions.hpp"
#include "etl_like/tensor/eval.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Calls f(index) for each index of the shape, in row-major order.
template <std::size_t Rank, class F>
void for_each_index(const std::array<index_t, Rank>& shape, F f) {
  std::array<index_t, Rank> index{};
  for (index_t left = element_count(shape); left > 0; --left) {
    f(std::as_const(index));
    for (std::size_t axis = Rank; axis-- > 0 && ++index[axis] == shape[axis];) index[axis] = 0;
  }
}

// The row-major position in `shape` of an index that it is broadcast to.
inline index_t broadcast_position(extents_ref shape, extents_ref index) {
  index_t position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + (shape[axis] == 1 ? 0 : index[index.size() - shape.size() + axis]);
  }
  return position;
}

inline index_t inner_product(extents_ref a, extents_ref b) {
  index_t sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

template <class To, class From>
To convert_element(const From& value) {
  return finish_as<To>(to_compute(value));
}

struct plain_loops {
  template <class E, class F>
  static auto tabulate(const E& e, F value_at) {
    using T = exact_t<typename E::value_type>;
    tensor<T, E::rank> result(e.shape());
    T* out = result.data();
    for_each_index(e.shape(), [&](const auto& index) { *out++ = convert_element<T>(value_at(index)); });
    return result;
  }

  template <class T, int Rank, class Space, axis_set Varying>
  static auto of(const leaf_node<T, Rank, Space, Varying>& e) {
    index_t low = 0, high = 0;
    for (int axis = 0; axis < Rank; ++axis)
      (e.strides[axis] < 0 ? low : high) += (e.shape()[axis] - 1) * e.strides[axis];
    const auto copy =
        allocate_view<T, host>("reference", shape_t<1>{Space::is_host || e.size() == 0 ? 0 : high - low + 1});
    if (!copy.empty()) Space::download(copy.data(), e.data + low, static_cast<std::size_t>(copy.size()) * sizeof(T));
    return tabulate(e, [&](const auto& index) {
      const index_t offset = inner_product(index, e.strides);
      return Space::is_host ? e.data[offset] : copy.data()[offset - low];
    });
  }

  template <class T, index_t... Extents>
  static auto of(const fixed<T, Extents...>& e) {
    const T* in = e.data();
    return tabulate(e, [&](const auto&) { return *in++; });
  }

  template <class T, bool WasDouble>
  static auto of(const scalar_node<T, WasDouble>& e) {
    return tabulate(e, [&](const auto&) { return e.value; });
  }

  template <int Rank>
  static auto of(const counter_node<Rank>& e) {
    return tabulate(e, [&](const auto& index) { return inner_product(index, e.strides); });
  }

  template <class T, class Op, class... Args>
  static auto of(const map_node<T, Op, Args...>& e) {
    if (e.size() == 0) return tensor<exact_t<T>, highest_rank<Args...>>(e.shape());
    const auto combine = [&](const auto&... inputs) {
      return tabulate(e, [&](const auto& index) {
        return call<T, typename Args::value_type...>(e.op, inputs.data()[broadcast_position(inputs.shape(), index)]...);
      });
    };
    return e.args.get().apply([&](const Args&... args) { return combine(of(args)...); });
  }

  template <class Reducer, axis_set Axes, bool Keep, class Arg>
  static auto of(const reduce_node<Reducer, Axes, Keep, Arg>& e) {
    const auto input = of(e.arg);
    const auto reducer = widened(e.reducer);
    auto kept = input.shape(), reduced = input.shape();
    for (int axis = 0; axis < Arg::rank; ++axis) (contains(Axes, Arg::rank - 1 - axis) ? kept : reduced)[axis] = 1;
    if (needs_an_element<Reducer> && element_count(reduced) == 0 && e.size() > 0)
      throw_shape_error(Reducer::name, "there are no elements to reduce in {}", input.shape());

    std::vector<typename decltype(reducer)::state> states(static_cast<std::size_t>(e.size()), reducer.identity());
    const auto* in = input.data();
    for_each_index(input.shape(), [&](const auto& index) {
      auto&& state = states[static_cast<std::size_t>(broadcast_position(kept, index))];
      if constexpr (std::is_base_of_v<user_reducer_tag, Reducer>) {
        state = reducer.step(state, to_compute(convert_element<typename Arg::value_type>(*in++)));
      } else if constexpr (indexed<Reducer>) {
        state = reducer.step(state, *in++, broadcast_position(reduced, index));
      } else {
        state = reducer.step(state, to_compute(*in++));
      }
    });
    auto state = states.begin();
    return tabulate(e, [&](const auto&) { return reducer.finish(*state++, element_count(reduced)); });
  }

  template <int Rank, axis_set Varying, class Arg>
  static auto of(const reindex_node<Rank, Varying, Arg>& e) {
    const auto input = of(e.arg);
    const index_t offset = e.mapping.offset(input.strides());
    const auto strides = e.mapping.strides(input.strides());
    return tabulate(e, [&](const auto& index) { return input.data()[offset + inner_product(index, strides)]; });
  }

  template <int Rank, class Arg>
  static auto of(const reshape_node<Rank, Arg>& e) {
    const auto input = of(e.arg);
    const auto* in = input.data();
    return tabulate(e, [&](const auto&) { return *in++; });
  }

  // An external operation runs its own code, on its arguments in double.
  template <class T, int Rank, class Op, class... Args>
  static auto of(const external_node<T, Rank, Op, Args...>& e) {
    tensor<exact_t<T>, Rank> result(e.shape());
    const auto run = [&](const auto&... inputs) {
      if constexpr (lays_operands(Op::does)) {
        lay(result, e.operation(), inputs...);
        if constexpr (Op::does == role::updates) e.operation()(view_of(result));
      } else {
        e.operation()(view_of(result), view_of(inputs)...);
      }
    };
    if (!result.empty()) e.args.get().apply([&](const Args&... args) { run(of(args)...); });
    return result;
  }

  // What is inside a formula or a gradient is hidden, so it is evaluated as usual.
  template <class T, int Rank, class Space>
  static auto of(const formula_node<T, Rank, Space>& e) {
    return of(as_node(eval(e)));
  }
  template <class T, int Rank, class Space, class Kind>
  static auto of(const composite_node<T, Rank, Space, Kind>& e) {
    return of(as_node(eval(stopped(e))));
  }

  template <class Note, class Arg>
  static auto of(const noted_node<Note, Arg>& e) {
    return of(e.arg);
  }

 private:
  template <class Result, class Op, class... Inputs>
  static void lay(Result& result, const Op& op, const Inputs&... inputs) {
    index_t end = 0;
    const auto append = [&](const auto& part) {
      end += part.extent(Op::role_axis);
      slice<Op::role_axis>(result, end - part.extent(Op::role_axis), end) = part;
    };
    if constexpr (requires { op.span; }) {
      const Result* operands[] = {&inputs...};
      for (const axis_run& run : op.span.runs()) {
        for (index_t i = 0, at = run.start; i < run.count; ++i, at += run.step)
          append(slice<Op::role_axis>(*operands[run.operand], at, at + 1));
      }
    } else {
      (append(inputs), ...);
    }
    if constexpr (requires { op.other_parts; }) {
      for (const auto& part : op.other_parts) append(of(as_node(part)));
    }
  }

  // Users' functions and casts have the types that they name.
  template <class T, class... Ts, class Op, class... Vs>
  static auto call(const Op& op, const Vs&... values) {
    if constexpr (per_element<Op>) {
      return op(convert_element<Ts>(values)...);
    } else if constexpr (users_own<Op>) {
      return to_element<T>(op(to_compute(convert_element<Ts>(values))...));
    } else if constexpr (std::same_as<Op, promote_fn<T>>) {
      return convert_element<exact_t<T>>(values...);
    } else if constexpr (std::same_as<Op, cast_fn<T>>) {
      return convert_element<std::conditional_t<(std::same_as<T, float> && ... && float16<Ts>), double, T>>(values...);
    } else {
      return finish_as<exact_t<T>>(op(to_compute(values)...));
    }
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The value of `e`, unfused, as a host tensor whose floating elements are `double`. It is for checking, not for speed.
/// Maps and reductions run as plain loops. Products, convolutions, sorts and scans run their usual code in `double`,
/// and a `formula` or a gradient is evaluated as usual.
template <expression E>
auto reference(const E& e) {
  return detail::plain_loops::of(detail::source_node<detail::exact_t<value_t<E>>>(detail::untracked(e)));
}

}  // namespace etl_like::inline ETL_LIKE_ISA
