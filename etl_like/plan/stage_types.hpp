// The stage_type of each type of stage.
#pragma once

#include "etl_like/expr/node.hpp"
#include "etl_like/plan/backend.hpp"
#include "etl_like/plan/evaluator.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Stage>
void list_constants_of(const void* payload, constant_bytes& list) {
  static_cast<const Stage*>(payload)->list_constants(list);
}

template <class Stage>
consteval stage_type describe_stage(const void* kernels) {
  static_assert(std::is_trivially_copy_constructible_v<Stage> && alignof(Stage) <= 64);
  stage_type type{stage_kind::map,
                  kernels,
                  list_constants_of<Stage>,
                  "map",
                  sizeof(Stage),
                  sizeof(typename Stage::result),
                  tree_cost<decltype(Stage::tree)>};
  type.may_have_effects = costliest<decltype(Stage::tree)> < 0;
  if constexpr (requires { Stage::reducer; }) {
    using reducer = decltype(Stage::reducer);
    type.kind = stage_kind::reduce;
    type.name = reducer::name;
    type.cost += !folds<reducer> ? cost::heavy : sweeps_twice<reducer> ? cost::second_sweep : cost::none;
    type.needs_an_element = needs_an_element<reducer>;
  } else {
    type.cost += cost::cheap;
    type.copies = std::same_as<Stage, map_stage<read<typename Stage::result>>>;
  }
  return type;
}

template <class Space, class Stage>
inline constexpr stage_type type_of_stage = describe_stage<Stage>(backend<Space>::template kernels<Stage>());

// The payload is the address of the Op, in its node. Result and Operands are views.
template <class Op, class Result, class... Operands>
struct external_stage {
  template <class View>
  static View typed(const erased_array& from) {
    shape_t<View::rank> shape{}, strides{};
    std::copy_n(from.shape.begin(), View::rank, shape.begin());
    std::copy_n(from.strides.begin(), View::rank, strides.begin());
    return {static_cast<typename View::value_type*>(from.writable()), shape, strides};
  }

  static const Op& op_of(const void* payload) { return **static_cast<const Op* const*>(payload); }

  static void run(const void* payload, const erased_array& result, [[maybe_unused]] const erased_array* operands) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      op_of(payload)(typed<Result>(result), typed<Operands>(operands[I])...);
    }(std::index_sequence_for<Operands...>{});
  }

  static void list_constants(const void* payload, constant_bytes& list) {
    if constexpr (std::is_trivially_copyable_v<Op>) {
      list_bytes(op_of(payload), list);
    } else {
      list_bytes(&op_of(payload), list);
    }
  }

  static constexpr external_type external = [] {
    external_type own{nullptr, nullptr, external_type::no_axis, external_type::no_axis, {}, false, nullptr};
    if constexpr (requires { Op::template tiles<Result, Operands...>(); }) {
      own.tiles = Op::template tiles<Result, Operands...>();
    } else if constexpr (requires { Op::take_axis; }) {
      own.take_axis = Result::rank - 1 - Op::take_axis;
      ((own.index_type = dtype_of<typename Operands::value_type>), ...);
      if constexpr (!backend<typename Result::space>::reads_unstored) own.run = run;
    } else if constexpr (!joins<Op> || std::is_invocable_v<const Op&, Result>) {
      own.run = run;
    }
    if constexpr (requires { Op::accepts; }) own.accepts = Op::accepts;
    if constexpr (joins<Op>) own.join_axis = Result::rank - 1 - Op::join_axis;
    if constexpr (requires { Op::checks; }) own.checks = Op::checks;
    return own;
  }();

  static constexpr stage_type type{
      stage_kind::external, &external, list_constants, "", sizeof(const Op*), sizeof(typename Result::value_type),
      cost::heavy};
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
