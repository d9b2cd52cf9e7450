// Evaluating into a new tensor or into several destinations at once, and asking how that is done.
#pragma once

#include <tuple>

#include "etl_like/expr/operators.hpp"
#include "etl_like/tensor/assign.hpp"
#include "etl_like/tensor/tensor.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// One output of a tie. A tensor that changes shape gets its new storage only once every output is written.
template <class D, class E>
class pending_output {
  using window = decltype(window_of(std::declval<D&>()));
  using source = decltype(source_node<typename D::value_type>(std::declval<const E&>()));

 public:
  using pair = assignment<std::remove_pointer_t<decltype(std::declval<window>().data())>, D::rank, typename D::space,
                          std::remove_cvref_t<source>>;

  pending_output(D& destination, const E& e)
      : destination_(destination),
        fresh_(fresh_storage(destination, e)),
        window_(choose_window()),
        source_(source_node<typename D::value_type>(e)) {}

  pair get() const { return {window_, source_}; }

  // The tensor that is to get new storage, if any.
  const void* replaced() const {
    if constexpr (is_tensor<D>) {
      if (fresh_.data() != nullptr) return &destination_;
    }
    return nullptr;
  }

  void commit() {
    if constexpr (is_tensor<D>) {
      if (fresh_.data() != nullptr) destination_.swap(fresh_);
    }
  }

 private:
  static auto fresh_storage([[maybe_unused]] D& destination, [[maybe_unused]] const E& e) {
    if constexpr (is_tensor<D>) {
      return tensor_access::storage_for(destination, e);
    } else {
      return no_storage{};
    }
  }

  window choose_window() {
    if constexpr (is_tensor<D>) {
      if (fresh_.data() != nullptr) return window_of(fresh_);
    }
    return window_of(destination_);
  }

  D& destination_;
  std::conditional_t<is_tensor<D>, D, no_storage> fresh_;
  window window_;
  source source_;
};

// Gives `tie` a number as a destination of rank 0.
template <class D>
decltype(auto) as_destination(D&& destination) {
  if constexpr (scalar<D>) {
    return view<std::remove_reference_t<D>, 0>(&destination, {}, {});
  } else {
    return std::forward<D>(destination);
  }
}

template <class D>
using destination_t = std::conditional_t<scalar<D>, view<std::remove_reference_t<D>, 0>, D>;

template <class... Outputs>
void run_outputs(Outputs&&... outputs) {
  // New storage overlaps nothing, so the program's own check would miss this.
  for (const void* target : {outputs.replaced()...}) {
    if (target != nullptr && (0 + ... + (outputs.replaced() == target ? 1 : 0)) > 1)
      throw_shape_error("tie", "one tensor is the destination of two sources");
  }
  assignments<typename Outputs::pair...>::run(outputs.get()...);
  (outputs.commit(), ...);
}

template <class... Outputs>
explanation explain_outputs(Outputs&&... outputs) {
  return assignments<typename Outputs::pair...>::explain(outputs.get()...);
}

// A destination for `e` that has an address of its own but no storage, for explaining.
template <class E>
auto imagined_destination(const E& e, index_t number) {
  using T = typename E::value_type;
  return view<T, E::rank, home_of<E>>(reinterpret_cast<T*>(to_pointer((number + 64) << 52)), e.shape(),
                                      dense_strides(e.shape()));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The value of `e`, in a new tensor in the same memory space.
template <expression E>
tensor<value_t<E>, E::rank, detail::home_of<E>> eval(const E& e) {
  return e;
}

/// The value of a formula of variables, in a new variable.
template <expression E>
  requires detail::tracked<E>
auto eval(const E& e) {
  static_assert(std::floating_point<value_t<E>>,
                "etl_like: a variable holds float or double; use etl_like::cast, or el::stop_gradient(x)");
  return variable<value_t<E>, E::rank, detail::home_of<E>>(+e);
}

/// A tensor of the type, shape and memory space of `e`, whose elements must be written before they are read.
template <expression E>
tensor<value_t<E>, E::rank, detail::home_of<E>> empty_like(const E& e) {
  return {uninitialized, e.shape()};
}

/// Destinations that are assigned together; see `tie`.
template <class... Ds>
class tied {
 public:
  /// Holds named destinations by reference, and temporary views by value.
  explicit tied(Ds&&... destinations) : destinations_(std::forward<Ds>(destinations)...) {}

  /// Assigns each source to its destination. Every source sees the old values.
  template <class... Es>
  tied& operator=(const std::tuple<Es...>& sources) {
    if constexpr ((detail::is_variable<std::remove_cvref_t<Ds>> && ...)) {
      static_assert(sizeof...(Es) == sizeof...(Ds), "etl_like: tie needs one source for each destination");
      destinations_ = std::make_from_tuple<std::tuple<std::remove_cvref_t<Ds>...>>(sources);
    } else {
      static_assert(!(detail::is_variable<std::remove_cvref_t<Ds>> || ...),
                    "etl_like: tie takes only variables or none; assign the two kinds in separate statements");
      pair_up(
          sources, [](auto&&... outputs) { detail::run_outputs(std::move(outputs)...); },
          std::index_sequence_for<Ds...>{});
    }
    return *this;
  }

  /// @name Each destination with its source, together, broadcast into the shape that is there
  /// @{
  template <class... Es>
  tied& operator+=(const std::tuple<Es...>& sources) {
    return update(
        sources, [](const auto& old, const auto& source) { return old + source; }, std::index_sequence_for<Ds...>{});
  }
  template <class... Es>
  tied& operator-=(const std::tuple<Es...>& sources) {
    return update(
        sources, [](const auto& old, const auto& source) { return old - source; }, std::index_sequence_for<Ds...>{});
  }
  template <class... Es>
  tied& operator*=(const std::tuple<Es...>& sources) {
    return update(
        sources, [](const auto& old, const auto& source) { return old * source; }, std::index_sequence_for<Ds...>{});
  }
  template <class... Es>
  tied& operator/=(const std::tuple<Es...>& sources) {
    return update(
        sources, [](const auto& old, const auto& source) { return old / source; }, std::index_sequence_for<Ds...>{});
  }
  /// @}

  /// The plan of `*this = sources`, which is not run.
  template <class... Es>
  explanation explain(const std::tuple<Es...>& sources) {
    return pair_up(
        sources, [](auto&&... outputs) { return detail::explain_outputs(std::move(outputs)...); },
        std::index_sequence_for<Ds...>{});
  }

 private:
  template <class... Es, class F, std::size_t... I>
  tied& update(const std::tuple<Es...>& sources, F combine, std::index_sequence<I...>) {
    static_assert(sizeof...(Es) == sizeof...(Ds), "etl_like: tie needs one source for each destination");
    tied<decltype(detail::window_of(std::get<I>(destinations_)))...>(detail::window_of(std::get<I>(destinations_))...) =
        std::make_tuple(combine(std::get<I>(destinations_), std::get<I>(sources))...);
    return *this;
  }

  template <class... Es, class F, std::size_t... I>
  auto pair_up(const std::tuple<Es...>& sources, F f, std::index_sequence<I...>) {
    static_assert(sizeof...(Es) == sizeof...(Ds), "etl_like: tie needs one source for each destination");
    return f(detail::pending_output<std::remove_reference_t<Ds>, std::remove_cvref_t<Es>>(std::get<I>(destinations_),
                                                                                          std::get<I>(sources))...);
  }

  std::tuple<Ds...> destinations_;
};

/// `tie(a, b) = std::tuple{e, f}` evaluates the sources together, sharing passes and repeated work. Destinations are
/// tensors, views or, on the host, numbers; they must not overlap each other. They may instead all be variables, each
/// of which is then computed by a statement of its own.
template <operand... Ds>
  requires(sizeof...(Ds) > 0)
tied<detail::destination_t<Ds>...> tie(Ds&&... destinations) {
  return tied<detail::destination_t<Ds>...>(detail::as_destination(std::forward<Ds>(destinations))...);
}

/// The same. Where both are visible it outranks `std::tie`, through which a source would see earlier ones' results.
template <class... Ds>
  requires detail::operands<Ds...>
tied<detail::destination_t<Ds&>...> tie(Ds&... destinations) {
  return tied<detail::destination_t<Ds&>...>(detail::as_destination(destinations)...);
}

/// The values of all these, in new tensors, computed together as `tie` computes them. If any is a formula of
/// variables, each is evaluated by itself.
template <class... Es>
  requires(sizeof...(Es) > 0 && (expression<Es> && ...))
auto eval(const std::tuple<Es...>& sources) {
  if constexpr ((detail::tracked<std::remove_cvref_t<Es>> || ...)) {
    return std::apply([](const auto&... each) { return std::make_tuple(eval(each)...); }, sources);
  } else {
    std::tuple<tensor<value_t<Es>, rank_of<Es>, detail::home_of<std::remove_cvref_t<Es>>>...> results;
    std::apply([&](auto&... each) { etl_like::tie(each...) = sources; }, results);
    return results;
  }
}

/// The plan of `destination = e`, which is not run. It shows any temporary that an overlap needs.
template <expression D, operand E>
explanation explain(D&& destination, const E& e) {
  detail::pending_output<std::remove_reference_t<D>, E> output(destination, e);
  const auto pair = output.get();
  using source = typename decltype(pair)::source_type;
  if constexpr (detail::may_reshape_destination<std::remove_cvref_t<decltype(pair.to)>, source>) {
    using inner = view<value_t<source>, decltype(source::arg)::rank, typename decltype(pair)::space>;
    if (shape_t<inner::rank> strides{}; detail::reshape_destination(pair.to, pair.from, strides))
      return explain(inner(pair.to.data(), pair.from.arg.shape(), strides), pair.from.arg);
  }
  return detail::explain_outputs(std::move(output));
}

/// The plan of `eval(e)`, which is not run.
template <expression E>
explanation explain(const E& e) {
  return explain(detail::imagined_destination(e, 0), detail::untracked(e));
}

/// The plan of `destinations = sources`, which is not run.
template <class... Ds, class... Es>
explanation explain(tied<Ds...> destinations, const std::tuple<Es...>& sources) {
  return destinations.explain(sources);
}

/// The plan of assigning these, through `tie`, to new tensors.
template <expression... Es>
explanation explain(const std::tuple<Es...>& sources) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return etl_like::tie(detail::imagined_destination(std::get<I>(sources), I)...)
        .explain(std::forward_as_tuple(detail::untracked(std::get<I>(sources))...));
  }(std::index_sequence_for<Es...>{});
}

}  // namespace etl_like::inline ETL_LIKE_ISA
