// The parts of a program. Here, as in all of the scheduler, axis 0 is the last axis and strides count bytes.
#pragma once

#include "etl_like/core/erased_array.hpp"
#include "etl_like/core/inline_vector.hpp"
#include "etl_like/expr/external.hpp"

namespace etl_like::detail {

using axis_array = shape_t<max_rank>;

// How a stage reads or writes: the element at an index is at origin + the sum of index times stride.
struct access {
  static constexpr int memory = -1, counter = -2, unused = -3;
  static constexpr int first_unstored = -4;  // and downwards: the stages of program::unstored

  index_t origin;      // an address; an offset into the producer's dense row-major result; or a counter's first value
  int producer;        // a stage, or one of the constants above
  int bytes;           // of an element; 1 for a counter
  axis_array strides;  // 0 on axes of extent 1, and past the rank

  bool is_unstored() const { return producer <= first_unstored; }
};

inline std::byte* to_pointer(index_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}
inline index_t as_address(const void* pointer) { return reinterpret_cast<index_t>(pointer); }

// What expr/external.hpp declares of an operation, without its type.
struct external_type {
  role does;
  int axis;
  bool checks = false;
  const void* tiles = nullptr;
  // Null if the scheduler or the tiler does all of it. It knows its types, and the arrays do not name them.
  void (*run)(const void* payload, const erased_array& result, const erased_array* operands) = nullptr;
  bool (*accepts)(extents_ref shape, extents_ref strides) = nullptr;  // null accepts all
  dtype index_type{};                                                 // of a take
};

// `count` slices of a join's operand, at start, start + step, ... along the axis of the join.
struct axis_run {
  int operand;
  index_t start, count, step;
};

// A contraction sums the products of its two operands over its outermost axis.
enum class stage_kind { map, reduce, contract, external };

// The payload of a contraction.
struct factor_types {
  dtype a, b, sums;
};

// The constants of a stage, end to end. Two stages of one type compute the same function if these are equal.
using constant_bytes = inline_vector<std::byte, 128>;

// There is one of these for each type of stage, so its address identifies that type.
struct stage_type {
  stage_kind kind;
  const void* kernels;  // the back end's, or an external_type
  void (*list_constants)(const void* payload, constant_bytes&);
  const char* name;
  int payload_bytes;
  int result_bytes;
  int cost;                       // rough cycles a vector, for judging whether threads are worth waking
  bool copies = false;            // it only copies its one operand
  bool needs_an_element = false;  // as a maximum does
  bool may_have_effects = false;  // as a user's plain function may, so no element should be computed twice
  bool has_constants = true;
  bool sums_products = false;  // it is just the sum of its two operands' products, in float or double
};

// One loop over `extents` that maps, reduces or contracts its operands, or one external operation whose result has
// those extents.
struct stage {
  const stage_type* type;
  const char* name;
  int payload;        // see program::payload
  int first_operand;  // see program::operands
  int operand_count;
  int first_shape;  // see program::extents_read
  int rank;
  axis_set reduced;
  bool live;           // false for whatever no output needs
  bool is_output;      // it writes `destination`, not a result that later stages read
  int entry;           // its place among the types of stage that `kernel` runs
  const void* kernel;  // for a back end that compiles several types of stage together
  index_t elements;    // the product of the extents
  index_t results;     // the product of those not reduced
  axis_array extents;
  access destination;

  bool reduces() const { return type->kind == stage_kind::reduce || contracts(); }
  bool contracts() const { return type->kind == stage_kind::contract; }
  bool is_external() const { return type->kind == stage_kind::external; }
  const external_type& external() const { return *static_cast<const external_type*>(type->kernels); }
  bool joins() const { return is_external() && external().does == role::joins; }
  bool lays_operands() const { return is_external() && detail::lays_operands(external().does); }
  bool takes() const { return is_external() && external().does == role::takes; }
  // It stands between segments.
  bool runs_whole() const { return is_external() && external().tiles == nullptr; }
  // A tiler runs it on the register tile.
  bool is_product() const { return contracts() || (is_external() && !runs_whole()); }
};

inline extents_ref extents_of(const stage& s) { return {s.extents.data(), static_cast<std::size_t>(s.rank)}; }

}  // namespace etl_like::detail
