// Assigns to a variable: runs the statement, and builds its backward pass, which reads slots in place of values.
#pragma once

#include "etl_like/grad/custom.hpp"
#include "etl_like/grad/tape.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

struct variable_note {
  using origin = tape;

  buffer parts;  // the variable's history
};

template <axis_set Varying>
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
using slot_node = composite_node<value_t<E>, E::rank, Space, slot_kind<E::varying>>;

// A user's backward function may evaluate what it is given, so it is called only when the backward pass is bound.
template <class Space, class Backward, class G, class... Inputs>
class postponed_rule {
 public:
  postponed_rule(const Backward& backward, const G& g, const Inputs&... inputs)
      : backward_(backward), arguments_(g, inputs...) {}

  template <int I, class Input>
  static auto gradient(const std::shared_ptr<postponed_rule>& rule, const Input& input) {
    using T = compute_t<value_t<Input>>;
    struct body : formula_body {
      std::shared_ptr<postponed_rule> rule;
      mutable buffer value;  // the formula_body of the gradient
    };
    auto* own = new body;
    own->rule = rule;
    own->dispose = [](chained_block* self) noexcept { delete static_cast<body*>(self); };
    own->bind = [](const formula_body& erased, program& p) {
      if constexpr (floating<T>) {
        const auto& self = static_cast<const body&>(erased);
        self.value = self.rule->template hold<I, T>();
        p.push_formula(unboxed<formula_body>(self.value));
      }
    };
    return formula_node<T, Input::rank, Space>(input.shape(), buffer(own));
  }

 private:
  template <int I, class T>
  buffer hold() {
    const auto call = [&] { return std::apply(backward_, arguments_); };
    if (results_.data() == nullptr) results_ = boxed(call());
    const auto result = own_gradient<I>(unboxed<decltype(call())>(results_), std::get<I + 1>(arguments_));
    return engine::hold<T, decltype(result)::rank, Space>(result);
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

// The nodes that stand for values in the backward pass. Maps and views are computed again. Anything else is read from a
// slot, and so is a user's function, which may not give the same answer twice.
template <class Space, class Root>
class kept_values {
 public:
  using forward = binder<lone_context<Space, Root>>;

  kept_values(vertex_table& table, recorder& record, const buffer& result)
      : table_(table), record_(record), result_(result) {}

  template <class E>
  auto operator()(const E& e) {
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

  template <class Backward, class G, class... Inputs>
  auto call_rule(const Backward& backward, const G& g, const Inputs&... inputs) const {
    using rule = postponed_rule<Space, Backward, G, Inputs...>;
    const auto shared = std::make_shared<rule>(backward, g, inputs...);
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return std::make_tuple(rule::template gradient<I>(shared, inputs)...);
    }
    (std::make_integer_sequence<int, sizeof...(Inputs)>{});
  }

 private:
  template <class E>
  auto make(const E& e) {
    if constexpr (std::same_as<E, Root>) {
      return slot_node<E, Space>(e.shape(), record_.slot_for(result_));
    } else {
      return rebuilt(e);
    }
  }

  template <class E>
  auto rebuilt(const E& e) {
    return saved(e);
  }

  template <class E>
  slot_node<E, Space> saved(const E& e) {
    auto stored = e.shape();
    if constexpr (is_leaf<E>) {
      for (int axis = 0; axis < E::rank; ++axis)
        stored[axis] = e.strides[axis] == 0 ? std::min<index_t>(stored[axis], 1) : stored[axis];
    }
    return slot_node<E, Space>(e.shape(), record_.slot_for(&e, bind_stored<E>, stored, sizeof(value_t<E>)));
  }

  template <int Rank>
  auto rebuilt(const counter_node<Rank>& e) {
    return e;
  }

  template <class T, class Op, class... Args>
  requires(!per_element<Op>) auto rebuilt(const map_node<T, Op, Args...>& e) {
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

  // Nearly always the statement has the node's stages already, and they are dropped as repeats.
  template <class E>
  static void bind_stored(program& p, const void* node) {
    [[maybe_unused]] const int first = p.size();
    [[maybe_unused]] auto own = forward::stored(p, *static_cast<const E*>(node));
    using known =
        decltype(forward::output(p, std::declval<view<value_t<Root>, Root::rank, Space>>(), std::declval<Root>()));
    using stages = typename decltype(own)::stages;
    if constexpr (decltype(known{} + stages{})::size > known::size) backend<Space>::compile(p, first, stages{});
  }

  vertex_table& table_;
  recorder& record_;
  const buffer& result_;
};

template <class Space, class Total>
void bind_gradient(program& p, const buffer& terms, extents_ref shape, bool adds) {
  using T = value_t<Total>;
  accumulator sum(p, linear<T, Space>::types, shape);
  if (adds) sum.add_summed();
  Total::kind::template bind<T, Space>(p, terms, shape);
  sum.add_summed();
}

template <class Step>
using is_source_step = mp::mp_bool<Step::is_source>;

template <class Space, class... Steps>
struct source_steps {
  static void add_gradients([[maybe_unused]] const vertex_table& table, [[maybe_unused]] recorder& record) {
    (add<Steps>(table, record), ...);
  }

  static void compile(program& p) {
    backend<Space>::compile(
        p, 0,
        (stage_list<>{} + ... +
         decltype(Steps::total::kind::template bind<value_t<typename Steps::total>, Space>(p, {}, {})){}));
  }

 private:
  template <class Step>
  static void add(const vertex_table& table, recorder& record) {
    using target = typename Step::target;
    for (const vertex* own : table.reached(&tag_of<target>))
      record.add_gradient(static_cast<const target*>(own->node)->note.parts, own->terms,
                          bind_gradient<Space, typename Step::total>);
  }
};

template <class Space, class Root>
void record_backward(program& forward, const Root& root, const variable_state& result) {
  using seed = composite_node<value_t<Root>, Root::rank, Space, slot_kind<all_axes(Root::rank)>>;
  using reverse = reversal<tape, Root, seed, kept_values<Space, Root>>;
  using sources =
      mp::mp_apply<source_steps,
                   mp::mp_push_front<mp::mp_copy_if<typename all_steps<reverse>::list, is_source_step>, Space>>;
  recorder record(result);
  {
    // Once the table has gone, only the gradients hold slots.
    vertex_table table;
    kept_values<Space, Root> values(table, record, result.value);
    reverse{table, values}.run(root, seed(root.shape(), record.incoming()));
    sources::add_gradients(table, record);
  }
  record.finish(forward, sources::compile);
}

template <class Space>
const storage_kind& storage_kind_of() {
  static const storage_kind kind{backend<Space>::get_tiler(), Space::clear, Space::copy, Space::is_host};
  return kind;
}

template <class T, int Rank, class Space, class E>
auto engine::record(const E& source) {
  const auto root = cast<T>(source_node<T>(source));
  using type = std::remove_const_t<decltype(root)>;
  static_assert(std::is_destructible_v<assignment<T, Rank, Space, node_t<const E&>>>);  // for its messages
  if (is_recording() && hides_variables(root)) throw_hidden_variables();
  variable_state result = variable_state::allocate(storage_kind_of<Space>(), root.shape(), sizeof(T));
  const view<T, Rank, Space> to(static_cast<T*>(result.value.data()), root.shape(), dense_strides(root.shape()));
  program p(backend<Space>::get_tiler());
  backend<Space>::compile(p, 0, kept_values<Space, type>::forward::output(p, to, root));
  if constexpr (flows<only<tape>, type>) {
    is_recording() ? record_backward<Space>(p, root, result) : result.mark_unrecorded();
  }
  p.seal();
  detail::run(p);
  return result;
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
