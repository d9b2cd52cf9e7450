// The stage_type of each type of stage.
#pragma once

#include "etl_like/expr/node.hpp"
#include "etl_like/op/sums.hpp"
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
                  facts_of<decltype(Stage::tree)>.cost};
  type.may_have_effects = facts_of<decltype(Stage::tree)>.costliest < 0;
  if constexpr (requires { Stage::reducer; }) {
    using reducer = decltype(Stage::reducer);
    type.kind = stage_kind::reduce;
    type.name = reducer::name;
    type.cost += !folds<reducer> ? cost::heavy : sweeps_twice<reducer> ? cost::second_sweep : cost::none;
    type.needs_an_element = needs_an_element<reducer>;
    using T = typename Stage::result;
    if constexpr (std::floating_point<T>)
      type.sums_products = std::same_as<Stage, reduce_stage<sum_reducer<T>, call<T, multiply_fn, read<T>, read<T>>>>;
  } else {
    type.cost += cost::cheap;
    type.has_constants = facts_of<decltype(Stage::tree)>.has_constants;
    type.copies = std::same_as<Stage, map_stage<read<typename Stage::result>>>;
  }
  return type;
}

template <class Space, class Stage>
inline constexpr stage_type type_of_stage = describe_stage<Stage>(backend<Space>::template kernels<Stage>());

// Result and Operands are views.
template <class Op, class Result, class... Operands>
struct external_stage {
  // Otherwise the payload is the address of the Op, in its node.
  static constexpr bool holds_op = std::is_trivially_copyable_v<Op>;
  using payload_type = std::conditional_t<holds_op, Op, const Op*>;

  template <class View>
  static View typed(const erased_array& from) {
    shape_t<View::rank> shape{}, strides{};
    std::copy_n(from.shape.begin(), View::rank, shape.begin());
    std::copy_n(from.strides.begin(), View::rank, strides.begin());
    return {static_cast<typename View::value_type*>(from.writable()), shape, strides};
  }

  static void run(const void* payload, const erased_array& result, [[maybe_unused]] const erased_array* operands) {
    const Op& op = holds_op ? *static_cast<const Op*>(payload) : **static_cast<const Op* const*>(payload);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      op(typed<Result>(result), typed<Operands>(operands[I])...);
    }(std::index_sequence_for<Operands...>{});
  }

  static void list_constants(const void* payload, constant_bytes& list) {
    list_bytes(*static_cast<const payload_type*>(payload), list);
  }

  static constexpr external_type external = [] {
    external_type own{Op::does, Result::rank - 1 - Op::role_axis, Op::checks, Op::template tiles<Result, Operands...>};
    constexpr bool is_fetched = Op::does == role::takes && backend<typename Result::space>::computes_unstored;
    constexpr bool runs_whole = std::is_null_pointer_v<decltype(Op::template tiles<Result, Operands...>)>;
    if constexpr (Op::does != role::joins && !is_fetched && runs_whole) own.run = run;
    if constexpr (!lays_operands(Op::does)) own.accepts = Op::accepts;
    ((own.index_type = dtype_of<typename Operands::value_type>), ...);
    return own;
  }();

  static constexpr int payload_bytes = holds_op ? sizeof(Op) : sizeof(void*);
  static constexpr stage_type type{
      stage_kind::external, &external, list_constants, "", payload_bytes, sizeof(typename Result::value_type),
      cost::heavy};
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
