// Builds a program's tables, and finds the stages that repeat.
#include "etl_like/plan/program.hpp"

#include <algorithm>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "etl_like/core/layout.hpp"
#include "etl_like/plan/formula_body.hpp"
#include "etl_like/plan/overlap.hpp"

namespace etl_like::detail {
namespace {

void set_strides(access& to, extents_ref shape, extents_ref strides, index_t unit) {
  to.strides = {};
  const std::size_t rank = shape.size();
  for (std::size_t axis = 0; axis < rank; ++axis)
    to.strides[rank - 1 - axis] = shape[axis] == 1 ? 0 : strides[axis] * unit;
}

void describe(access& to, index_t origin, int producer, int bytes, extents_ref shape, extents_ref strides) {
  to.origin = origin;
  to.producer = producer;
  to.bytes = bytes;
  set_strides(to, shape, strides, bytes);
}

// Strides in the shape's order again.
axis_array in_shape_order(const access& from, std::size_t rank) {
  axis_array strides{};
  std::reverse_copy(from.strides.begin(), from.strides.begin() + rank, strides.begin());
  return strides;
}

// Row-major strides over the axes in `axes`, in the shape's order, and 0 on the others.
axis_array dense_over(extents_ref shape, axis_set axes) {
  axis_array strides{};
  index_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; axes >>= 1) {
    if ((axes & 1U) == 0) continue;
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

constant_bytes constants_of(const program& p, const stage& s) {
  constant_bytes constants;
  if (s.type->list_constants != nullptr) s.type->list_constants(p.payload(s), constants);
  return constants;
}

std::string_view as_text(const constant_bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(bytes.size())};
}

std::uint64_t hash_of(const void* first, const void* second) {
  return hash_index::mix(hash_index::mix(0, as_address(first)), as_address(second));
}

}  // namespace

struct program::interned : std::unordered_set<std::string> {};

program::program(const tiler& backend) : tiler_(&backend) {}
program::program(const program& statement, const program* unstored)
    : tiler_(statement.tiler_), statement_(&statement), unstored_(unstored) {}
program::~program() = default;

extents_ref program::extents_read(const stage& s, int operand) const {
  if (!s.is_external()) return extents_of(s);
  const operand_shape& own = shapes_[s.first_shape + operand];
  return {own.extents.data(), static_cast<std::size_t>(own.rank)};
}

void program::push_memory(const void* data, int bytes, extents_ref shape, extents_ref strides) {
  if (data == nullptr && shape.empty())
    throw_shape_error("evaluate", "a tensor or view of rank 0 has no storage; it was moved from or never set");
  describe(*pending_.extend(), as_address(data), access::memory, bytes, shape, strides);
}

void program::push_counter(extents_ref shape, extents_ref strides) {
  describe(*pending_.extend(), 0, access::counter, 1, shape, strides);
}

void program::reindex(int first, extents_ref start, extents_ref shape, std::span<const int> source, extents_ref step) {
  for (int i = first; i < pending_.size(); ++i) {
    access& operand = pending_[i];
    const axis_array old = in_shape_order(operand, start.size());
    axis_array strides{};
    for (std::size_t axis = 0; axis < start.size(); ++axis) operand.origin += start[axis] * old[axis];
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      strides[axis] = source[axis] < 0 ? 0 : step[axis] * old[source[axis]];
    set_strides(operand, shape, strides, 1);
  }
}

bool program::reshape(int first, extents_ref from, extents_ref to) {
  axis_array strides{};
  for (const bool commit : {false, true}) {
    for (int i = first; i < pending_.size(); ++i) {
      if (!restride(from, in_shape_order(pending_[i], from.size()), to, strides)) return false;
      if (commit) set_strides(pending_[i], to, strides, 1);
    }
  }
  return true;
}

void program::insert_unused(int place, int count) {
  access* added = pending_.extend(count);
  std::fill_n(added, count, access{0, access::unused, 1, {}});
  std::rotate(pending_.begin() + place, added, pending_.end());
}

// Parts first, and without recursion, since a formula may be built on any number of others.
void program::push_formula(const formula_body& body) {
  if (recall(&body, nullptr) != nullptr) return;
  std::vector<std::pair<const formula_body*, std::size_t>> path{{&body, 0}};
  while (!path.empty()) {
    auto& [own, next] = path.back();
    if (next < own->parts.size()) {
      const formula_body* part = own->parts[next++];
      if (find_memory(part, nullptr) == nullptr) path.emplace_back(part, 0);
      continue;
    }
    const int first = pending();
    own->bind(*own, *this);
    remember(own, nullptr, first, own, 0);
    path.pop_back();
    if (!path.empty()) pending_.truncate(first);
  }
}

const program::memory* program::find_memory(const void* node, const void* way) const {
  const int found = memory_index_.find(hash_of(node, way),
                                       [&](int i) { return memories_[i].node == node && memories_[i].way == way; });
  return found == hash_index::none ? nullptr : &memories_[found];
}

const void* program::recall(const void* node, const void* way) {
  const memory* found = find_memory(node, way);
  if (found == nullptr) return nullptr;
  pending_.append(operands_.data() + found->first_operand, found->operand_count);
  return payloads_.data() + found->tree;
}

void program::remember(const void* node, const void* way, int first, const void* tree, int tree_bytes) {
  memories_.push_back({node, way, operands_.size(), pending() - first, keep_payload(tree, tree_bytes)});
  operands_.append(pending_.data() + first, pending() - first);
  memory_index_.add(hash_of(node, way));
}

const void* program::intern(const constant_bytes& fields) {
  if (interned_ == nullptr) interned_ = std::make_unique<interned>();
  return &*interned_->emplace(as_text(fields)).first;
}

int program::keep_payload(const void* payload, int bytes) {
  constexpr int chunk = sizeof(payload_chunk);
  const int place = payloads_.size();
  if (bytes > 0) std::memcpy(payloads_.extend((bytes + chunk - 1) / chunk), payload, static_cast<std::size_t>(bytes));
  return place;
}

stage& program::add_stage(int first, const stage_type& type, const void* payload, extents_ref shape, axis_set reduced) {
  stage& s = *stages_.extend();
  s.type = &type;
  s.name = type.name;
  s.kernel = nullptr;
  s.entry = 0;
  s.payload = keep_payload(payload, type.payload_bytes);
  s.first_shape = shapes_.size();
  s.first_operand = operands_.size();
  s.operand_count = pending_.size() - first;
  for (int i = first; i < pending_.size(); ++i) *operands_.extend() = pending_[i];
  pending_.truncate(first);

  s.rank = static_cast<int>(shape.size());
  s.reduced = reduced;
  s.live = s.is_output = false;
  s.elements = s.results = 1;
  for (int axis = 0; axis < s.rank; ++axis) {
    s.extents[axis] = shape[s.rank - 1 - axis];
    s.elements *= s.extents[axis];
    if (!contains(reduced, axis)) s.results *= s.extents[axis];
  }
  return s;
}

// Returns the stage that gives the last one's result. Equal types are only candidates: sum(a) and sum(b) have one type.
int program::drop_if_repeat() {
  const stage& last = stages_.back();
  const constant_bytes constants = constants_of(*this, last);
  const std::string_view text = as_text(constants);
  std::uint64_t hash = hash_index::mix(text.empty() ? 0 : std::hash<std::string_view>{}(text), as_address(last.type));
  for (const access& operand : operands(last))
    hash = hash_index::mix(hash_index::mix(hash, operand.origin), operand.producer);

  const int twin = stage_index_.find(hash, [&](int i) {
    const stage& s = stages_[i];
    if (s.type != last.type || s.is_output || s.reduced != last.reduced ||
        !std::ranges::equal(extents_of(s), extents_of(last)) ||
        !std::ranges::equal(operands(s), operands(last), same_elements))
      return false;
    for (int k = 0; k < s.operand_count && s.is_external(); ++k) {
      if (!std::ranges::equal(extents_read(s, k), extents_read(last, k))) return false;
    }
    return std::ranges::equal(constants_of(*this, s), constants);
  });
  if (twin == hash_index::none) {
    stage_index_.add(hash);
    return size() - 1;
  }
  operands_.truncate(last.first_operand);
  shapes_.truncate(last.first_shape);
  payloads_.truncate(last.payload);
  stages_.truncate(size() - 1);
  return twin;
}

void program::push_result(bool keep) {
  const int producer = drop_if_repeat();
  const stage& s = stages_[producer];
  access& result = *pending_.extend();
  result.origin = 0;
  result.producer = producer;
  result.bytes = s.type->result_bytes;
  result.strides = {};
  index_t stride = result.bytes;
  for (int axis = 0, position = 0; axis < s.rank; ++axis) {
    if (!contains(s.reduced, axis)) {
      result.strides[position++] = s.extents[axis] == 1 ? 0 : stride;
      stride *= s.extents[axis];
    } else if (keep) {
      ++position;
    }
  }
}

void program::close_map(int first, const stage_type& type, const void* payload, extents_ref shape, bool dense) {
  // Along an axis where no operand moves, one value serves.
  axis_array needed{};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto moves = [&](const access& operand) { return operand.strides[shape.size() - 1 - axis] != 0; };
    needed[axis] =
        dense || shape[axis] == 0 || std::any_of(pending_.begin() + first, pending_.end(), moves) ? shape[axis] : 1;
  }
  add_stage(first, type, payload, std::span(needed).first(shape.size()), 0);
  push_result(true);
}

void program::close_copy(extents_ref shape) {
  close_map(pending() - 1, tiler_->copy_type(pending_.back().bytes), nullptr, shape, true);
}

void program::hand_over(const stage_type& external, extents_ref shape, bool as_it_lies) {
  const auto accepts = static_cast<const external_type*>(external.kernels)->accepts;
  if (std::ranges::count(shape, 0) > 0) {
    pending_.back() = {0, access::memory, pending_.back().bytes, {}};
  } else if (accepts != nullptr && !as_it_lies) {
    axis_array strides = in_shape_order(pending_.back(), shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) strides[axis] /= pending_.back().bytes;
    if (!accepts(shape, std::span(strides).first(shape.size()))) close_copy(shape);
  }
  operand_shape& own = *pending_shapes_.extend();
  own.rank = static_cast<int>(shape.size());
  std::ranges::reverse_copy(shape, own.extents.begin());
}

void program::cut_into_runs(const stage_type& join, int operands, std::span<const axis_run> runs) {
  const int along = static_cast<const external_type*>(join.kernels)->axis;
  const int first = pending() - operands, first_shape = pending_shapes_.size() - operands;
  for (const axis_run& run : runs) {
    access part = pending_[first + run.operand];
    operand_shape shape = pending_shapes_[first_shape + run.operand];
    part.origin += run.start * part.strides[along];
    part.strides[along] *= run.count == 1 ? 0 : run.step;
    shape.extents[along] = run.count;
    pending_.push_back(part);
    pending_shapes_.push_back(shape);
  }
  std::copy(pending_.begin() + first + operands, pending_.end(), pending_.begin() + first);
  std::copy(pending_shapes_.begin() + first_shape + operands, pending_shapes_.end(),
            pending_shapes_.begin() + first_shape);
  pending_.truncate(pending() - operands);
  pending_shapes_.truncate(pending_shapes_.size() - operands);
}

void program::close_external(int first, const stage_type& type, const void* payload, const char* name,
                             extents_ref shape) {
  stage& s = add_stage(first, type, payload, shape, 0);
  s.name = name;
  shapes_.append(pending_shapes_.end() - s.operand_count, s.operand_count);
  pending_shapes_.truncate(pending_shapes_.size() - s.operand_count);
  push_result(true);
}

void program::close_reduce(int first, const stage_type& type, const void* payload, extents_ref shape, axis_set axes,
                           bool keep, bool indexed) {
  if (indexed) push_counter(shape, dense_over(shape, axes));
  add_stage(first, type, payload, shape, axes);
  push_result(keep);
}

void program::close_contraction(const stage_type& type, const factor_types& types, extents_ref a, extents_ref b,
                                extents_ref shape) {
  // A vector has no axis in the result.
  const std::size_t rank = shape.size(), column_axes = b.size() > 1 ? 1 : 0, row_axes = a.size() > 1 ? 1 : 0;
  const auto to_loop = [&](access& operand, std::size_t own_rank, std::size_t summed, std::size_t kept_at) {
    const axis_array old = std::exchange(operand.strides, {});
    operand.strides[rank] = old[own_rank > 1 ? summed : 0];
    if (own_rank > 1) operand.strides[kept_at] = old[1 - summed];
    for (std::size_t axis = 2; axis < own_rank; ++axis) operand.strides[axis - 2 + column_axes + row_axes] = old[axis];
  };
  const int first = pending() - 2;
  to_loop(pending_[first], a.size(), 0, column_axes);
  to_loop(pending_[first + 1], b.size(), 1, 0);
  axis_array loop{a.back()};
  std::ranges::copy(shape, loop.begin() + 1);
  checked_count("matmul", std::span(loop).first(rank + 1));
  add_stage(first, type, &types, std::span(loop).first(rank + 1), 1U << rank);
  push_result(false);
}

void program::close_scaled_contraction(const stage_type& type, factor_types types,
                                       std::array<const stage_type*, 3> scalings, extents_ref a, extents_ref b,
                                       extents_ref shape) {
  const access scale = last();
  const auto moves_only_along = [&](int axis) {
    return std::ranges::count(scale.strides, 0) + (scale.strides[axis] != 0 ? 1 : 0) == max_rank;
  };
  const auto scale_last = [&](const stage_type& scaling, index_t step, extents_ref extents) {
    const payload_chunk nothing{};
    push({scale.origin, scale.producer, scale.bytes, {step}});
    close_map(pending() - 2, scaling, &nothing, extents);
  };
  if (moves_only_along(0)) {
    pop();
    close_contraction(type, types, a, b, shape);
    return scale_last(*scalings[2], scale.strides[0], shape);
  }
  if (moves_only_along(1)) {
    pop();
    const access integers = last();
    pop();
    scale_last(*scalings[0], scale.strides[1], a);
    push(integers);
    types.a = types.sums;
  } else {
    const payload_chunk nothing{};
    close_map(pending() - 2, *scalings[1], &nothing, b);
    types.b = types.sums;
  }
  close_contraction(type, types, a, b, shape);
}

void program::close_output(const stage_type& type, const void* payload, void* data, extents_ref shape,
                           extents_ref strides) {
  if (data == nullptr && shape.empty()) throw_shape_error("assign", "the destination of rank 0 has no storage");
  stage& s = add_stage(0, type, payload, shape, 0);
  s.is_output = true;
  stage_index_.add(static_cast<std::uint64_t>(size()));
  describe(s.destination, as_address(data), access::memory, type.result_bytes, shape, strides);
  if (!is_dense(shape, strides) && may_overlap_itself(s.destination, extents_of(s))) {
    throw_shape_error(
        "assign",
        "cannot write a view whose elements overlap, such as a broadcast: its shape is {} and its strides are {}",
        shape, strides);
  }
  for (int i = 0; i + 1 < size() && !outputs_are_independent; ++i) {
    if (stages_[i].is_output &&
        may_overlap(stages_[i].destination, extents_of(stages_[i]), s.destination, extents_of(s))) {
      throw_shape_error("tie", "the destination of shape {} overlaps an earlier one", shape);
    }
  }
}

void program::assign_kernel(int first, const void* kernel, std::span<const stage_type* const> types) {
  for (int i = first; i < size(); ++i) {
    stage& s = stages_[i];
    const auto found = std::ranges::find(types, s.type);
    if (s.kernel != nullptr || found == types.end()) continue;
    s.kernel = kernel;
    s.entry = static_cast<int>(found - types.begin());
  }
}

void program::append(const program& from, const stage& original, std::span<const access> operands) {
  stage& s = *stages_.extend() = original;
  s.live = false;
  s.first_shape = shapes_.size();
  if (s.is_external()) shapes_.append(from.shapes_.data() + original.first_shape, s.operand_count);
  s.first_operand = operands_.size();
  operands_.append(operands.data(), s.operand_count);
}

void program::append_copy(const access& from, extents_ref extents, const access& to) {
  axis_array shape{};
  std::ranges::reverse_copy(extents, shape.begin());
  pending_.push_back(from);
  stage& s = add_stage(0, tiler_->copy_type(from.bytes), nullptr, std::span(shape).first(extents.size()), 0);
  s.is_output = true;
  s.destination = to;
}

}  // namespace etl_like::detail
