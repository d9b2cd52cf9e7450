// Turns an expression into an evaluator, adding to a program the stages and operands that the evaluator reads.
#pragma once

#include "etl_like/op/by_number.hpp"
#include "etl_like/op/user.hpp"
#include "etl_like/plan/analysis.hpp"
#include "etl_like/plan/formula_body.hpp"
#include "etl_like/plan/identity.hpp"
#include "etl_like/plan/program.hpp"
#include "etl_like/plan/scaled_integers.hpp"
#include "etl_like/plan/stage_types.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Stages has the types of the stages that were added, for a back end that lists them.
template <class Tree, class Stages = stage_list<>>
struct bound {
  using tree_type = Tree;
  using stages = Stages;

  Tree tree;
};

// Tells the maps inside a stage how large it is.
class stage_size {
 public:
  ETL_LIKE_INLINE stage_size(index_t& current, index_t elements)
      : current_(current), outer_(std::exchange(current, elements)) {}
  stage_size(const stage_size&) = delete;
  ETL_LIKE_INLINE ~stage_size() { current_ = outer_; }

 private:
  index_t& current_;
  index_t outer_;
};

// Program may also be the short cut of cpu/direct.hpp, for the kinds of node that it takes.
template <class Context, class Program = program>
struct binder {
  using space = typename Context::space;
  template <class Inner, class Stage>
  using stages_with = decltype(typename Inner::stages{} + typename backend<space>::template listed<Stage>{});

  // Binds `e` in place, or as a stage of its own if Cut.
  template <bool Cut, class E>
  static auto child(Program& p, const E& e) {
    if constexpr (Cut) {
      return stored(p, e);
    } else {
      return bind(p, e);
    }
  }

  // Binds `e` so that it is one operand.
  template <class E>
  static auto stored(Program& p, const E& e) {
    using value = read<typename E::value_type>;
    [[maybe_unused]] const int first = p.pending();
    const stage_size size(p.stage_elements, e.size());
    const auto inner = bind(p, e);
    if constexpr (std::same_as<decltype(inner.tree), value>) {
      return inner;
    } else {
      using stage = map_stage<decltype(inner.tree)>;
      const stage payload{inner.tree};
      p.close_map(first, type_of_stage<space, stage>, &payload, e.shape());
      return bound<value, stages_with<decltype(inner), stage>>{};
    }
  }

  template <class T, int Rank, class Space, axis_set Varying>
  static bound<read<T>> bind(Program& p, const leaf_node<T, Rank, Space, Varying>& e) {
    p.push_memory(e.data, sizeof(T), e.shape(), e.strides);
    return {};
  }

  template <class T, index_t... Extents>
  static bound<read<T>> bind(Program& p, const fixed<T, Extents...>& e) {
    p.push_memory(e.data(), sizeof(T), e.shape(), e.strides());
    return {};
  }

  template <class T, bool WasDouble>
  static bound<constant<T>> bind(Program&, const scalar_node<T, WasDouble>& e) {
    return {{to_compute(e.value)}};
  }

  template <int Rank>
  static bound<count> bind(Program& p, const counter_node<Rank>& e) {
    p.push_counter(e.shape(), e.strides);
    return {};
  }

  template <class T, int Rank, class Space>
  static bound<read<T>> bind(program& p, const formula_node<T, Rank, Space>& e) {
    p.push_formula(*static_cast<const formula_body*>(e.body.data()));
    return {};
  }

  template <class Note, class Arg>
  static auto bind(Program& p, const noted_node<Note, Arg>& e) {
    return bind(p, e.arg);
  }

  template <class T, int Rank, class Space, class Kind>
  static auto bind(program& p, const composite_node<T, Rank, Space, Kind>& e) {
    return remembered(p, e.parts.data(), &tag_of<Kind>, [&] {
      [[maybe_unused]] auto stages = Kind::template bind<T, space>(p, e.parts, e.shape());
      return bound<read<T>, decltype(stages)>{};
    });
  }

  template <class T, class Op, class... Args>
  static auto bind(Program& p, const map_node<T, Op, Args...>& e) {
    return once(p, e.args, [&](const Args&... args) {
      using node = map_node<T, Op, Args...>;
      using tree =
          call<T, std::decay_t<decltype(lend(e.op))>, typename decltype(argument<node>(p, args))::tree_type...>;
      using stages = decltype((stage_list<>{} + ... + typename decltype(argument<node>(p, args))::stages{}));
      // Braces bind the children from left to right, the order in which operands are numbered.
      return bound<tree, stages>{{{argument<node>(p, args).tree}..., lend(e.op)}};
    });
  }

  template <class T, class Op, class Arg, class Number, bool WasDouble>
    requires(space::is_host && has_form_by_number<Op, Number>)
  static auto bind(Program& p, const map_node<T, Op, Arg, scalar_node<Number, WasDouble>>& e) {
    return once(p, e.args, [&](const Arg& arg, const scalar_node<Number, WasDouble>& number) {
      const auto inner = argument<std::remove_cvref_t<decltype(e)>>(p, arg);
      return bound<call<T, by_number<Op, Number>, decltype(inner.tree)>>{
          {{inner.tree}, by_number<Op, Number>(number.value)}};
    });
  }

  // Binds an argument of the map Parent.
  template <class Parent, class E>
  static auto argument(Program& p, const E& e) {
    constexpr bool cut = is_cut<Context, E, Parent::varying>;
    if constexpr (cut) {
      return stored(p, e);
    } else if constexpr (may_be_hoisted<Context, E, Parent> && decltype(bind(p, e))::tree_type::operands > 0) {
      using tree = typename decltype(bind(p, e))::tree_type;
      const bool staged = 2 * e.size() <= p.stage_elements;
      const int first = p.pending();
      const map_stage<hoisted<tree>> payload{{bind(p, e).tree, false}};
      if (staged) {
        p.close_map(first, type_of_stage<space, map_stage<hoisted<tree>>>, &payload, e.shape());
        p.insert_unused(first + 1, tree::operands - 1);
      }
      return bound<hoisted<tree>>{{payload.tree.tree, staged}};
    } else {
      return bind(p, e);
    }
  }

  // The payload of a reduction, with its operands left pending.
  template <class Reducer, axis_set Axes, bool Keep, class Arg>
  static auto open_reduction(Program& p, const reduce_node<Reducer, Axes, Keep, Arg>& e) {
    using inside = typename Context::fresh;
    constexpr bool cut = is_cut<inside, Arg, all_axes(Arg::rank)> || is_reread<inside, Reducer, Arg>;
    const stage_size size(p.stage_elements, e.arg.size());
    const auto inner = binder<inside, Program>::template child<cut>(p, e.arg);
    using stage = reduce_stage<std::decay_t<decltype(lend(e.reducer))>, decltype(inner.tree)>;
    return bound<stage, stages_with<decltype(inner), stage>>{{lend(e.reducer), inner.tree}};
  }

  // Where there are formulas, another of them may have bound the node in its own way.
  template <always_a_stage E>
  static auto bind(Program& p, const E& e) {
    if constexpr (names_formulas<typename Context::forest>) {
      constant_bytes fields;
      list_fields(e, fields);
      return remembered(p, p.intern(fields), &tag_of<E>, [&] { return bind_stage(p, e); });
    } else {
      return bind_stage(p, e);
    }
  }

  template <class Reducer, axis_set Axes, bool Keep, class Arg>
  static auto bind_stage(Program& p, const reduce_node<Reducer, Axes, Keep, Arg>& e) {
    const int first = p.pending();
    const auto stage = open_reduction(p, e);
    p.close_reduce(first, type_of_stage<space, decltype(stage.tree)>, &stage.tree, e.arg.shape(), Axes, Keep,
                   indexed<Reducer>);
    return bound<read<typename Reducer::result>, typename decltype(stage)::stages>{};
  }

  template <int Rank, axis_set Varying, class Arg>
  static auto bind(Program& p, const reindex_node<Rank, Varying, Arg>& e) {
    const int first = p.pending();
    const auto inner = binder<typename Context::reindexed, Program>::bind(p, e.arg);
    p.reindex(first, e.mapping.start, e.mapping.shape, e.mapping.source, e.mapping.step);
    return inner;
  }

  // Where strides cannot express it, the operand becomes a stage with a dense result.
  template <int Rank, class Arg>
  static auto bind(program& p, const reshape_node<Rank, Arg>& e) {
    const int first = p.pending();
    const auto inner = binder<typename Context::reindexed>::bind(p, e.arg);
    using tree = decltype(inner.tree);
    [[maybe_unused]] const bool staged = !p.reshape(first, e.arg.shape(), e.shape());
    if constexpr (always_reshapes<Arg>) {
      return inner;
    } else if constexpr (std::same_as<tree, read<typename Arg::value_type>>) {
      if (staged) {
        p.close_copy(e.arg.shape());
        p.reshape(first, e.arg.shape(), e.shape());
      }
      return inner;
    } else {
      if (staged) {
        const map_stage<tree> payload{inner.tree};
        p.close_map(first, type_of_stage<space, map_stage<tree>>, &payload, e.arg.shape(), true);
        p.reshape(first, e.arg.shape(), e.shape());
      }
      staged ? p.insert_unused(first, tree::operands) : p.insert_unused(p.pending(), 1);
      return bound<either<tree>, stages_with<decltype(inner), map_stage<tree>>>{{inner.tree, staged}};
    }
  }

  template <class T, int Rank, class Op, class... Args>
  static auto bind_stage(program& p, const external_node<T, Rank, Op, Args...>& e) {
    using stage = std::conditional_t<
        lays_operands(Op::does), external_stage<Op, view<T, Rank, space>>,
        external_stage<Op, view<T, Rank, space>, view<const typename Args::value_type, Args::rank, space>...>>;
    using inside = binder<typename Context::fresh>;
    return once(p, e.args, [&](const Args&... args) {
      const int first = p.pending();
      [[maybe_unused]] bool as_it_lies = Op::template takes_first_as_it_lies<space>;
      ((inside::stored(p, args), p.hand_over(stage::type, args.shape(), std::exchange(as_it_lies, false))), ...);
      const Op* op = &e.operation();
      op->hand_over(p, stage::type, e.shape());
      p.close_external(first, stage::type, stage::holds_op ? static_cast<const void*>(op) : &op, e.name, e.shape());
      return bound<read<T>, decltype((stage_list<>{} + ... + typename decltype(inside::stored(p, args))::stages{}))>{};
    });
  }

  // The sums of 16-bit floats stay in float until their reader rounds them.
  template <class T, int Rank, class Op, class A, class B>
    requires(Op::does == role::multiplies && backend<space>::template contracts<T> && Rank < max_rank)
  static auto bind_stage(program& p, const external_node<T, Rank, Op, A, B>& e) {
    using inside = binder<typename Context::fresh>;
    using sums = std::conditional_t<float16<T>, float, T>;
    return once(p, e.args, [&](const A& a, const B& b) {
      inside::stored(p, a);
      inside::stored(p, b);
      p.close_contraction(backend<space>::contraction_type(dtype_of<sums>),
                          {dtype_of<value_t<A>>, dtype_of<value_t<B>>, dtype_of<sums>}, a.shape(), b.shape(),
                          e.shape());
      using stages = decltype(typename decltype(inside::stored(p, a))::stages{} +
                              typename decltype(inside::stored(p, b))::stages{});
      return bound<std::conditional_t<float16<T>, call<T, cast_fn<T>, read<sums>>, read<T>>, stages>{};
    });
  }

  template <int Rank, class Op, class A, class B>
    requires(Op::does == role::multiplies && backend<space>::template contracts<float> && Rank < max_rank &&
             is_scaled_integer<B> && B::rank > 1)
  static auto bind_stage(program& p, const external_node<float, Rank, Op, A, B>& e) {
    using inside = binder<typename Context::fresh>;
    return once(p, e.args, [&](const A& a, const B& b) {
      inside::stored(p, a);
      [[maybe_unused]] auto sample = inside::integers_and_scale(p, b);
      using integer = decltype(sample);
      p.close_scaled_contraction(
          backend<space>::contraction_type(dtype::float32), {dtype_of<value_t<A>>, dtype_of<integer>, dtype::float32},
          {scaling<value_t<A>>, scaling<integer>, scaling<float>}, a.shape(), b.shape(), e.shape());
      return bound<read<float>>{};
    });
  }

  // The stage that multiplies a T by a float.
  template <class T>
  static constexpr const stage_type* scaling =
      &type_of_stage<space, map_stage<call<float, multiply_fn, call<float, cast_fn<float>, read<T>>, read<float>>>>;

  // Pushes the two, and returns a value of the integers' type.
  template <class A, class B>
  static auto integers_and_scale(program& p, const map_node<float, multiply_fn, A, B>& e) {
    const auto push = [&]<class Op, class Integers>(const map_node<float, Op, Integers>& widened, const auto& scale) {
      stored(p, widened.args.get().first);
      stored(p, scale);
      return value_t<Integers>{};
    };
    if constexpr (is_widened_integer<A>) {
      return push(e.args.get().first, e.args.get().second);
    } else {
      return push(e.args.get().second, e.args.get().first);
    }
  }
  template <int Rank, axis_set Varying, class Arg>
  static auto integers_and_scale(program& p, const reindex_node<Rank, Varying, Arg>& e) {
    const int first = p.pending();
    const auto integer = integers_and_scale(p, e.arg);
    p.reindex(first, e.mapping.start, e.mapping.shape, e.mapping.source, e.mapping.step);
    return integer;
  }

  // Adds the stage that writes `e`, converted and broadcast, to `to`. Returns the types of the stages.
  template <class T, int Rank, class E>
  static auto output(Program& p, const view<T, Rank, space>& to, const E& e) {
    const stage_size size(p.stage_elements, to.size());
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
    return stages_with<decltype(inner), stage>{};
  }

 private:
  // Calls `bind_anew`, unless this node has been bound in this way.
  template <class Bind>
  static auto remembered(program& p, const void* node, const void* way, Bind bind_anew) {
    using result = decltype(bind_anew());
    if (const void* known = p.recall(node, way)) return *static_cast<const result*>(known);
    const int first = p.pending();
    const result fresh = bind_anew();
    p.remember(node, way, first, &fresh, sizeof fresh);
    return fresh;
  }

  // Calls `bind_children` on a node's children, unless they are shared and it has been called on them.
  template <class Holder, class Bind>
  static auto once([[maybe_unused]] Program& p, const Holder& args, Bind bind_children) {
    if constexpr (has_identity<Holder> && std::same_as<Program, program>) {
      static char way;  // not const, so that no linker merges it with another
      return remembered(p, &args.get(), &way, [&] { return args.get().apply(bind_children); });
    } else {
      return args.get().apply(bind_children);
    }
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
