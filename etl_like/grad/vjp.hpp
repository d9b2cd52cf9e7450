// The gradients of one formula, as formulas.
#pragma once

#include "etl_like/grad/reversal.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// An origin. A call inside another differs from it in its function or in its operands.
template <class F, class... Operands>
struct call_of;

template <class Call, std::size_t Place>
struct operand_note {
  using origin = Call;
};

// The calls whose results E holds. A gradient of E takes nodes from under their end notes, and so needs its own.
template <class E>
struct ended_in : ended_in<inputs_t<E>> {};
template <class... Es>
struct ended_in<boost::hana::basic_tuple<Es...>> {
  using type = mp::mp_unique<mp::mp_append<end_note<>, typename ended_in<Es>::type...>>;
};
template <class... Calls, class Arg>
struct ended_in<noted_node<end_note<Calls...>, Arg>> {
  using type = end_note<Calls...>;
};

// The values are computed again, or shared with the rest of the statement.
template <class End>
struct own_values {
  template <class E>
  const E& operator()(const E& e) const {
    return e;
  }
  template <class E>
  const E& operand(const E& e) const {
    return e;
  }

  template <int I, class E, class... Args>
  auto slope(const E& e, const Args&... args) const {
    return slope_of<I>(e.op, e, args...);
  }

  template <class Backward, class... Es>
  auto call_rule(const Backward& backward, const Es&... arguments) const {
    return backward(noted(End{}, arguments)...);
  }
};

template <class Source>
struct aims_at {
  template <class Step>
  using fn = std::is_same<typename Step::target, Source>;
};

template <class Reversal, class End, class Source>
auto gradient_at([[maybe_unused]] vertex_table& table, const Source& source) {
  using steps = mp::mp_copy_if_q<typename all_steps<Reversal>::list, aims_at<Source>>;
  if constexpr (mp::mp_empty<steps>::value) {
    return zeros_like(source);
  } else {
    using total = typename mp::mp_front<steps>::total;
    const buffer& terms = vertex_of(table, source).terms;
    return cast<value_t<Source>>(
        noted(End{}, total(source.shape(), terms.data() == nullptr ? boxed(std::vector<term>{}) : terms)));
  }
}

template <class Call, class F, class SeedFor, class... Sources>
auto from_sources(F& f, const SeedFor& seed_for, const Sources&... sources) {
  static_assert(std::invocable<F&, const Sources&...>,
                "etl_like: the function must take each operand as `auto` or `const auto&`");
  auto root = own_node(f(sources...));
  auto seed = as_node(seed_for(root));
  vertex_table table;
  using end = mp::mp_push_back<typename ended_in<decltype(root)>::type, Call>;
  own_values<end> values;
  using reverse = reversal<Call, decltype(root), decltype(seed), own_values<end>>;
  reverse{table, values}.run(root, seed);
  return std::pair{noted(end{}, root), std::make_tuple(gradient_at<reverse, end>(table, sources)...)};
}

// The value of f(operands...), and a tuple of the gradients that `seed_for(value)` gives them.
template <class F, class SeedFor, std::size_t... I, class... As>
auto differentiated(F& f, const SeedFor& seed_for, std::index_sequence<I...>, const As&... operands) {
  using origin = call_of<std::remove_const_t<F>, decltype(own_node(operands))...>;
  return from_sources<origin>(f, seed_for, noted(operand_note<origin, I>{}, own_node(operands))...);
}

template <class F, class G, class X>
auto pulled_back(const F& f, const G& g, const X& x) {
  return std::get<0>(differentiated(f, [&](const auto&) { return g; }, std::index_sequence<0>{}, x).second);
}

struct unit_seed {
  template <class Root>
  auto operator()(const Root&) const {
    static_assert(Root::rank == 0, "etl_like: grad needs a result of rank 0; sum it, or use vjp");
    static_assert(!complex_number<value_t<Root>>, "etl_like: grad needs a real result; take abs or real of it");
    return scalar_node<inexact_t<value_t<Root>>>(1);
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The gradients of `sum(dy * f(operands...))`: a tuple with a lazy expression for each operand, in its type and shape.
/// `f` is called once, with expressions. Throws `shape_error` unless `dy` has the shape of its result, or is a number.
template <class F, operand DY, operand... As>
auto vjp(F&& f, const DY& dy, const As&... operands) {
  const auto seed_for = [&]<class Root>(const Root& root) {
    if constexpr (scalar<DY>) {
      return full(detail::checked_scalar<detail::inexact_t<value_t<Root>>>("vjp", dy), root.shape());
    } else {
      static_assert(DY::rank == Root::rank, "etl_like: vjp needs a dy of the result's rank; use broadcast_to");
      detail::require_shape("vjp", "dy", dy.shape(), root.shape());
      return detail::as_node(dy);
    }
  };
  return detail::differentiated(f, seed_for, std::index_sequence_for<As...>{}, operands...).second;
}

/// The same for a function whose result has rank 0.
template <class F, operand... As>
auto grad(F&& f, const As&... operands) {
  return detail::differentiated(f, detail::unit_seed{}, std::index_sequence_for<As...>{}, operands...).second;
}

/// A tuple of that result and then its gradients. Assigned through one `tie`, they share its products and reductions.
template <class F, operand... As>
auto value_and_grad(F&& f, const As&... operands) {
  const auto both = detail::differentiated(f, detail::unit_seed{}, std::index_sequence_for<As...>{}, operands...);
  return std::tuple_cat(std::make_tuple(both.first), both.second);
}

/// The value of `e`, through which no gradient passes.
template <expression E>
auto stop_gradient(const E& e) {
  return detail::noted(detail::stop_note{}, e);
}

}  // namespace etl_like::inline ETL_LIKE_ISA
