// The interface of an operation that is neither a map nor a reduction.
#pragma once

#include "etl_like/core/layout.hpp"

namespace etl_like::detail {

class program;
struct stage_type;

// What a scheduler may know of an external operation.
enum class role {
  computes,    // op(result, operands...) takes views, and fills a dense result
  multiplies,  // the same, for the matrix product, which a back end may take as a contraction
  updates,     // its one operand is computed straight into the result, and op(result) works on it there
  joins,       // its operands are laid end to end along `role_axis`; it has no code
  takes,       // operand 0 is read along `role_axis` at the indices in operand 1, by a tiler or else by its code
};

// An operation derives from this, and hides the members in which it differs. If it is differentiable it also has
// `gradient<I>(g, y, operands...)`, which gives operand I's from g, the gradient of its result y.
struct external_op {
  static constexpr role does = role::computes;
  static constexpr int role_axis = 0;  // from the first

  // Whether `gradient` is right for complex numbers too. That of an operation which only moves elements always is.
  static constexpr bool has_complex_gradient = false;

  // It may throw because of its operands' values, and then has written nothing.
  static constexpr bool checks = false;

  // Whether its code can read an operand as it lies. Any other is copied.
  static bool accepts(extents_ref /*shape*/, extents_ref /*strides*/) { return true; }
  // Whether its first operand is never copied, whatever `accepts` says.
  template <class Space>
  static constexpr bool takes_first_as_it_lies = false;

  // The back end's way to run it on a tile, in place of its code, for these types of view. That it has none
  // shows in the type, since under UBSan GCC cannot compare an address with null at compile time.
  template <class Result, class... Operands>
  static constexpr std::nullptr_t tiles = nullptr;

  // For a join whose parts are not just its node's operands: edits those, which are the last of the program's.
  static constexpr bool has_other_parts = false;
  void hand_over(program&, const stage_type&, extents_ref /*shape*/) const {}

  // Whether a small statement may call its code at once: by the element types, and then by the result's size and the
  // operands' shapes.
  template <class Result, class... Operands>
  static constexpr bool may_be_quick = false;
  static bool is_quick(index_t, const auto&...) { return true; }
};

template <bool Has>
constexpr auto tiles_if([[maybe_unused]] const void* tiles) {
  if constexpr (Has) {
    return tiles;
  } else {
    return nullptr;
  }
}

// Its operands must have no gaps, and be in row-major order.
struct on_dense_operands : external_op {
  static bool accepts(extents_ref shape, extents_ref strides) { return is_dense(shape, strides); }
};

template <class Op>
concept external_operation = std::derived_from<Op, external_op>;

// Whether its operands go into its result before any code of its own runs.
constexpr bool lays_operands(role does) { return does == role::joins || does == role::updates; }

}  // namespace etl_like::detail
