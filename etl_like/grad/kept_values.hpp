// What stands for a statement's values in its backward pass, and so what the tape keeps.
#pragma once

#include "etl_like/grad/custom.hpp"
#include "etl_like/grad/tape.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

struct variable_note {
  using origin = tape;
  static constexpr bool has_gradient = true;

  buffer parts;  // the variable's history, or null under no_grad
};

template <axis_set Varying, bool IsView = false>
struct slot_kind {
  static constexpr axis_set varying = Varying;
  using inputs = boost::hana::basic_tuple<>;

  static void each_input(const buffer&, const auto&) {}

  template <class, class>
  static stage_list<> bind(program& p, const buffer& slot, extents_ref) {
    push_slot(p, slot);
    return {};
  }
};

template <class E, class Space>
using slot_node = composite_node<value_t<E>, E::rank, Space, slot_kind<E::varying, is_reindexed<E>>>;

template <class T, int Rank, class Space, axis_set Varying>
inline constexpr bool is_reindexed<composite_node<T, Rank, Space, slot_kind<Varying, true>>> = true;

// A user's backward function may evaluate what it is given, so it is called only when the backward pass is bound.
template <class Space, class Backward, class G, class... Inputs>
class postponed_rule {
 public:
  postponed_rule(const Backward& backward, const G& g, const Inputs&... inputs)
      : backward_(backward), arguments_(g, inputs...) {}

  template <int I, class Input>
  static auto gradient(const std::shared_ptr<postponed_rule>& rule, const Input& input) {
    using T = gradient_t<Input>;
    struct body : formula_body {
      std::shared_ptr<postponed_rule> rule;
      mutable buffer value;  // the formula_body of the gradient
    };
    auto* own = new body;
    own->rule = rule;
    own->dispose = [](chained_block* self) noexcept { delete static_cast<body*>(self); };
    own->bind = [](const formula_body& erased, program& p) {
      if constexpr (floating<real_t<T>>) {
        const auto& self = static_cast<const body&>(erased);
        self.value = self.rule->template hold<I, T>();
        p.push_formula(unboxed<formula_body>(self.value));
      }
    };
    return formula_node<T, Input::rank, Space>(input.shape(), owning(own));
  }

 private:
  template <int I, class T>
  buffer hold() {
    const auto call = [&] { return std::apply(backward_, arguments_); };
    if (results_.data() == nullptr) results_ = boxed(call());
    const auto result = own_gradient<I>(unboxed<decltype(call())>(results_), std::get<I + 1>(arguments_));
    return engine::hold<T, decltype(result)::rank, Space>(untracked(result));
  }

  Backward backward_;
  std::tuple<G, Inputs...> arguments_;
  buffer results_;
};

// A product plus its bias, in any layout.
template <class E>
inline constexpr bool is_biased = false;
template <class T, always_a_stage Product, class Bias>
inline constexpr bool is_biased<map_node<T, add_fn, Product, Bias>> = true;
template <int Rank, axis_set Varying, class Arg>
inline constexpr bool is_biased<reindex_node<Rank, Varying, Arg>> = is_biased<Arg>;
template <int Rank, class Arg>
inline constexpr bool is_biased<reshape_node<Rank, Arg>> = is_biased<Arg>;

// A variable, or a view of one.
template <class E>
inline constexpr bool views_variable = false;
template <class Note, class Arg>
inline constexpr bool views_variable<noted_node<Note, Arg>> = std::same_as<Note, variable_note> || views_variable<Arg>;
template <int Rank, axis_set Varying, class Arg>
inline constexpr bool views_variable<reindex_node<Rank, Varying, Arg>> = views_variable<Arg>;
template <int Rank, class Arg>
inline constexpr bool views_variable<reshape_node<Rank, Arg>> = views_variable<Arg>;

template <class E>
inline constexpr bool reads_memory = is_leaf<E> || names_formulas<E> || reads_memory<children_t<E>>;
template <class... Es>
inline constexpr bool reads_memory<boost::hana::basic_tuple<Es...>> = (reads_memory<Es> || ...);

// A view of a variable or of data, of which only the part that is read need be kept.
template <class E>
concept data_window = is_reindexed<E> && (views_variable<E> || (!tracked<E> && reads_memory<E>));

// Maps and views are computed again. Anything else is read from a slot, and so are a user's function and its slopes,
// since what it refers to may change or go.
template <class Space, class Root>
class kept_values {
 public:
  using forward = binder<lone_context<Space, Root>>;

  kept_values(vertex_table& table, recorder& record, const buffer& result)
      : table_(table), record_(record), result_(result) {}

  template <class E>
  __attribute__((cold)) auto operator()(const E& e) {
    if constexpr (is_scalar_node<E> || is_fixed<E>) {
      return e;
    } else {
      buffer& known = vertex_of(table_, e).value;
      if (known.data() == nullptr) known = boxed(make(e));
      return unboxed<decltype(make(e))>(known);
    }
  }

  // The forward pass stores an operand anyway, so keeping that spares it from storing the bare product too.
  template <class E>
  auto operand(const E& e) {
    if constexpr (is_biased<E>) {
      buffer& known = vertex_of(table_, e).operand;
      if (known.data() == nullptr) known = boxed(saved(e));
      return unboxed<slot_node<E, Space>>(known);
    } else {
      return (*this)(e);
    }
  }

  template <int I, class E, class... Args>
  auto slope(const E& e, const Args&... args) {
    using op = std::remove_cvref_t<decltype(e.op)>;
    if constexpr (users_own<op> && !per_element<op>) {
      using node = decltype(slope_of<I>(e.op, e, args...));
      return saved(*static_cast<const node*>(record_.hold(boxed(slope_of<I>(e.op, e, args...)))));
    } else {
      return slope_of<I>(e.op, (*this)(e), (*this)(args)...);
    }
  }

  template <class Backward, class G, class... Inputs>
  auto call_rule(const Backward& backward, const G& g, const Inputs&... inputs) const {
    using rule = postponed_rule<Space, Backward, G, Inputs...>;
    const auto shared = std::make_shared<rule>(backward, g, inputs...);
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return std::make_tuple(rule::template gradient<I>(shared, inputs)...);
    }(std::make_integer_sequence<int, sizeof...(Inputs)>{});
  }

 private:
  template <class E>
  auto make(const E& e) {
    if constexpr (std::same_as<E, Root>) {
      return slot_node<E, Space>(e.shape(), record_.slot_for(result_));
    } else if constexpr (data_window<E>) {
      return slot_node<E, Space>(e.shape(), least_slot(e));
    } else {
      return rebuilt(e);
    }
  }

  template <class E>
  auto rebuilt(const E& e) {
    return saved(e);
  }

  template <int Rank>
  auto rebuilt(const counter_node<Rank>& e) {
    return e;
  }

  template <class T, class Op, class... Args>
    requires(!per_element<Op> && !users_own<Op>)
  auto rebuilt(const map_node<T, Op, Args...>& e) {
    return e.args.get().apply([&](const Args&... args) { return map_of<T>(e, this->operator()(args)...); });
  }

  template <class T, class E, class... Kept>
  static auto map_of(const E& e, Kept... args) {
    return map_node<T, std::remove_cvref_t<decltype(e.op)>, Kept...>(e.shape(), e.op, std::move(args)...);
  }

  template <int Rank, axis_set Varying, class Arg>
  auto rebuilt(const reindex_node<Rank, Varying, Arg>& e) {
    return reindex_node<Rank, Varying, decltype((*this)(e.arg))>(e.mapping, (*this)(e.arg));
  }

  template <int Rank, class Arg>
  auto rebuilt(const reshape_node<Rank, Arg>& e) {
    return reshape_node<Rank, decltype((*this)(e.arg))>(e.shape(), (*this)(e.arg));
  }

  template <class Note, class Arg>
  auto rebuilt(const noted_node<Note, Arg>& e) {
    if constexpr (std::same_as<Note, variable_note>) {
      return slot_node<Arg, Space>(e.shape(), record_.slot_for(e.arg.owner));
    } else {
      return (*this)(e.arg);
    }
  }

  template <class E>
  slot_node<E, Space> saved(const E& e) {
    return {e.shape(), copied(e)};
  }

  template <class E>
  buffer copied(const E& e) {
    if constexpr (is_leaf<E>) {
      return record_.slot_for(e.data, e.shape(), e.strides, sizeof(value_t<E>));
    } else {
      return record_.slot_for(&e, bind_stored<E>, unrepeated(e), sizeof(value_t<E>));
    }
  }

  template <class E>
  static auto unrepeated(const E& e) {
    auto shape = e.shape();
    if constexpr (is_reindexed<E> && E::rank > 0) {
      for (int axis = 0; axis < E::rank; ++axis)
        shape[axis] = e.mapping.source[axis] < 0 ? std::min<index_t>(shape[axis], 1) : shape[axis];
    }
    return shape;
  }

  // What the cheapest way to keep `e` costs, in elements. A variable is shared and not copied, but then an assignment
  // to a part of it must copy it whole.
  template <class E>
  static index_t least_cost(const E& e) {
    constexpr index_t parts_worth_a_copy = 8;
    if constexpr (is_reindexed<E>) {
      return std::min(element_count(unrepeated(e)), least_cost(e.arg));
    } else if constexpr (views_variable<E> && !requires { e.arg.owner; }) {
      return least_cost(e.arg);
    } else {
      return e.size() / (views_variable<E> ? parts_worth_a_copy : 1);
    }
  }

  template <class E>
  buffer least_slot(const E& e) {
    if constexpr (is_reindexed<E>) {
      if (element_count(unrepeated(e)) < least_cost(e.arg)) return copied(e);
      return reindexed_slot(least_slot(e.arg), untyped(e.mapping));
    } else if constexpr (!views_variable<E>) {
      return copied(e);
    } else if constexpr (requires { e.arg.owner; }) {
      return record_.slot_for(e.arg.owner);
    } else if constexpr (requires { e.note; }) {
      return least_slot(e.arg);
    } else {
      return reshaped_slot(least_slot(e.arg), e.shape());
    }
  }

  // Nearly always the statement has the node's stages already, and they are dropped as repeats.
  template <class E>
  static void bind_stored(program& p, const void* node) {
    [[maybe_unused]] const int first = p.size();
    [[maybe_unused]] auto own = forward::stored(p, *static_cast<const E*>(node));
    using known =
        decltype(forward::output(p, std::declval<view<value_t<Root>, Root::rank, Space>>(), std::declval<Root>()));
    using stages = typename decltype(own)::stages;
    using listed = std::conditional_t<(decltype(known{} + stages{})::size > known::size), stages, known>;
    backend<Space>::compile(p, first, listed{});
  }

  vertex_table& table_;
  recorder& record_;
  const buffer& result_;
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
