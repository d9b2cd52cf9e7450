// Turns an expression into an evaluator, adding to a program the stages and operands that the evaluator reads.
#pragma once

#include "etl_like/op/user.hpp"
#include "etl_like/plan/analysis.hpp"
#include "etl_like/plan/evaluator.hpp"
#include "etl_like/plan/program.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Stages lists the types of the stages that were added, in the program's order, repeats included.
template <class Tree, class Stages = stage_list<>>
struct bound {
  using tree_type = Tree;
  using stages = Stages;

  Tree tree;
};

template <class Stage>
consteval stage_type describe_stage(const void* kernels) {
  static_assert(std::is_trivially_copy_constructible_v<Stage> && alignof(Stage) <= 64);
  const auto same = [](const void* a, const void* b) {
    return static_cast<const Stage*>(a)->same(*static_cast<const Stage*>(b));
  };
  stage_type type{kernels, same, "map", sizeof(Stage), sizeof(typename Stage::result), false, false};
  type.cost = tree_cost<decltype(Stage::tree)>;
  if constexpr (requires { Stage::reducer; }) {
    type.cost += !folds<decltype(Stage::reducer)> ? cost::heavy : sweeps_twice<decltype(Stage::reducer)> ? 4 : 0;
    type.name = decltype(Stage::reducer)::name;
    type.reduces = true;
    type.needs_an_element = needs_an_element<decltype(Stage::reducer)>;
  } else {
    type.cost += cost::cheap;
    type.copies = std::same_as<Stage, map_stage<read<typename Stage::result>>>;
  }
  return type;
}

template <class Space, class Stage>
inline constexpr stage_type type_of_stage = describe_stage<Stage>(backend<Space>::template kernels<Stage>());

// Evaluates `e` into dense storage; tensor/assign.hpp defines it.
template <class Space, class E>
void compute_into(void* data, const E& e);

// Program may be something lighter that only has push_memory, for a tree of leaves, scalars and maps with no stage in
// it.
template <class Context, class Program = program>
struct binder {
  using space = typename Context::space;

  // Binds `e` in place, or as a stage of its own if Cut.
  template <bool Cut, class E>
  static auto child(Program& p, const E& e) {
    if constexpr (Cut) {
      const int first = p.pending();
      const auto inner = bind(p, e);
      using stage = map_stage<decltype(inner.tree)>;
      const stage payload{inner.tree};
      p.close_map(first, type_of_stage<space, stage>, &payload, e.shape());
      return bound<read<typename E::value_type>, decltype(typename decltype(inner)::stages{} + stage_list<stage>{})>{};
    } else {
      return bind(p, e);
    }
  }

  template <class T, int Rank, class Space, axis_set Varying>
  static bound<read<T>> bind(Program& p, const leaf_node<T, Rank, Space, Varying>& e) {
    p.push_memory(e.data, sizeof(T), e.shape(), e.strides);
    return {};
  }

  template <class T>
  static bound<constant<T>> bind(Program&, const scalar_node<T>& e) {
    return {{to_compute(e.value)}};
  }

  template <int Rank>
  static bound<count> bind(program& p, const counter_node<Rank>& e) {
    p.push_counter(e.shape(), e.strides);
    return {};
  }

  template <class T, class Op, class... Args>
  static auto bind(Program& p, const map_node<T, Op, Args...>& e) {
    return boost::hana::unpack(e.args, [&](const Args&... args) {
      constexpr axis_set walked = map_node<T, Op, Args...>::varying;
      using tree = call<T, std::decay_t<decltype(lend(e.op))>,
                        typename decltype(child<is_cut<Context, Args, walked>>(p, args))::tree_type...>;
      using stages =
          decltype((stage_list<>{} + ... + typename decltype(child<is_cut<Context, Args, walked>>(p, args))::stages{}));
      // Braces bind the children from left to right, the order in which operands are numbered.
      return bound<tree, stages>{{{child<is_cut<Context, Args, walked>>(p, args).tree}..., lend(e.op)}};
    });
  }

  template <class Reducer, axis_set Axes, bool Keep, class Arg>
  static auto bind(program& p, const reduce_node<Reducer, Axes, Keep, Arg>& e) {
    using inside = typename Context::fresh;
    constexpr bool cut = is_cut<inside, Arg, all_axes(Arg::rank)> || is_reread<inside, Reducer, Arg>;
    const int first = p.pending();
    const auto inner = binder<inside>::template child<cut>(p, e.arg);
    using stage = reduce_stage<std::decay_t<decltype(lend(e.reducer))>, decltype(inner.tree)>;
    const stage payload{lend(e.reducer), inner.tree};
    p.close_reduce(first, type_of_stage<space, stage>, &payload, e.arg.shape(), Axes, Keep, indexed<Reducer>);
    return bound<read<typename Reducer::result>, decltype(typename decltype(inner)::stages{} + stage_list<stage>{})>{};
  }

  template <int Rank, axis_set Varying, class Arg>
  static auto bind(program& p, const reindex_node<Rank, Varying, Arg>& e) {
    const int first = p.pending();
    const auto inner = binder<typename Context::reindexed>::bind(p, e.arg);
    p.reindex(first, e.mapping.start, e.mapping.shape, e.mapping.source, e.mapping.step);
    return inner;
  }

  template <int Rank, class Arg>
  static auto bind(program& p, const reshape_node<Rank, Arg>& e) {
    using T = typename Arg::value_type;
    const int first = p.pending();
    const auto inner = binder<typename Context::reindexed>::bind(p, e.arg);
    [[maybe_unused]] const bool staged = !p.reshape(first, e.arg.shape(), e.shape());
    if constexpr (always_reshapes<Arg>) {
      return inner;
    } else {
      constexpr bool is_read = std::same_as<decltype(inner.tree), read<T>>;
      if (staged) {
        is_read ? p.discard(first) : p.mark_unused(first);
        if (void* data = p.push_opaque(nullptr, sizeof(T), e.shape(), space::allocate))
          compute_into<space>(data, e.arg);
      }
      if constexpr (is_read) {
        return inner;
      } else {
        if (!staged) p.push_unused();
        return bound<either<decltype(inner.tree)>, typename decltype(inner)::stages>{{inner.tree, staged}};
      }
    }
  }

  template <class T, int Rank, class Op, class... Args>
  static bound<read<T>> bind(program& p, const opaque_node<T, Rank, Op, Args...>& e) {
    if (void* data = p.push_opaque(e.recipe.data(), sizeof(T), e.shape(), space::allocate))
      compute_into<space>(data, e);
    return {};
  }

  // Adds the stage that writes `e`, converted and broadcast, to `to`.
  template <class T, int Rank, class E>
  static auto output(program& p, const view<T, Rank, space>& to, const E& e) {
    const auto inner = child<is_cut<Context, E, (E::rank < Rank ? all_axes(Rank) : E::varying)>>(p, e);
    const auto tree = [&] {
      if constexpr (std::same_as<T, typename E::value_type>) {
        return inner.tree;
      } else {
        return call<T, cast_fn<T>, decltype(inner.tree)>{{inner.tree}, {}};
      }
    }();
    using stage = map_stage<std::remove_const_t<decltype(tree)>>;
    const stage payload{tree};
    p.close_output(type_of_stage<space, stage>, &payload, to.data(), to.shape(), to.strides());
    return typename decltype(inner)::stages{} + stage_list<stage>{};
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
