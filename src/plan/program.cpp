// Builds a program's tables, and finds the stages that repeat.
#include "etl_like/plan/program.hpp"

#include <algorithm>

#include "etl_like/core/layout.hpp"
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

[[noreturn]] void refuse_empty(const stage& reduction) {
  axis_array storage{};
  const auto shape = std::span(storage).first(static_cast<std::size_t>(reduction.rank));
  std::ranges::reverse_copy(extents_of(reduction), shape.begin());
  const shape_t<1> axis{std::ranges::find(shape, 0) - shape.begin()};
  throw_shape_error(reduction.type->name, "there are no elements along axis {} of {}", axis, shape);
}

}  // namespace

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

void program::mark_unused(int first) {
  std::fill(pending_.begin() + first, pending_.end(), access{0, access::unused, 1, {}});
}

stage& program::add_stage(int first, const stage_type& type, const void* payload, extents_ref shape, axis_set reduced) {
  stage& s = *stages_.extend();
  s.type = &type;
  s.payload = payloads_.size();
  constexpr int chunk = sizeof(payload_chunk);
  std::memcpy(payloads_.extend((type.payload_bytes + chunk - 1) / chunk), payload,
              static_cast<std::size_t>(type.payload_bytes));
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

// Equal types are only candidates: sum(a) and sum(b) have one type.
int program::first_twin() const {
  const stage& last = stages_[size() - 1];
  for (int i = 0; i + 1 < size(); ++i) {
    const stage& s = stages_[i];
    if (s.type == last.type && !s.is_output && s.reduced == last.reduced &&
        std::ranges::equal(extents_of(s), extents_of(last)) &&
        std::ranges::equal(operands(s), operands(last), same_elements) && s.type->same(payload(s), payload(last))) {
      return i;
    }
  }
  return size() - 1;
}

void program::push_result(bool keep) {
  const int producer = first_twin();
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

void program::close_map(int first, const stage_type& type, const void* payload, extents_ref shape) {
  // Along an axis where no operand moves, one value serves.
  axis_array needed{};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto moves = [&](const access& operand) { return operand.strides[shape.size() - 1 - axis] != 0; };
    needed[axis] = shape[axis] == 0 || std::any_of(pending_.begin() + first, pending_.end(), moves) ? shape[axis] : 1;
  }
  add_stage(first, type, payload, std::span(needed).first(shape.size()), 0);
  push_result(true);
}

void program::close_reduce(int first, const stage_type& type, const void* payload, extents_ref shape, axis_set axes,
                           bool keep, bool indexed) {
  if (indexed) push_counter(shape, dense_over(shape, axes));
  add_stage(first, type, payload, shape, axes);
  push_result(keep);
}

void program::close_output(const stage_type& type, const void* payload, void* data, extents_ref shape,
                           extents_ref strides) {
  if (data == nullptr && shape.empty()) throw_shape_error("assign", "the destination of rank 0 has no storage");
  stage& s = add_stage(0, type, payload, shape, 0);
  s.is_output = true;
  describe(s.destination, as_address(data), access::memory, type.result_bytes, shape, strides);
  if (!is_dense(shape, strides) && may_overlap_itself(s.destination, extents_of(s))) {
    throw_shape_error(
        "assign",
        "cannot write a view whose elements overlap, such as a broadcast: its shape is {} and its strides are {}",
        shape, strides);
  }
  for (int i = 0; i + 1 < size(); ++i) {
    if (stages_[i].is_output &&
        may_overlap(stages_[i].destination, extents_of(stages_[i]), s.destination, extents_of(s))) {
      throw_shape_error("tie", "the destination of shape {} overlaps an earlier one", shape);
    }
  }
}

void program::seal() {
  for (int i = size(); i-- > 0;) {
    stage& s = stages_[i];
    s.live = (s.live || s.is_output) && s.results > 0;
    if (s.live && s.elements == 0 && s.type->needs_an_element) refuse_empty(s);
    if (!s.live || s.elements == 0) continue;
    for (const access& operand : operands(s)) {
      if (operand.producer >= 0) stages_[operand.producer].live = true;
    }
  }
}

void* program::push_opaque(const void* identity, int bytes, extents_ref shape, buffer (*allocate)(std::size_t)) {
  auto found = std::ranges::find(opaque_, identity, &opaque_result::identity);
  const bool is_new = identity == nullptr || found == opaque_.end();
  if (is_new) {
    const auto size =
        static_cast<std::size_t>(checked_count("evaluate", shape, static_cast<std::size_t>(bytes)) * bytes);
    opaque_bytes_ += size;
    found = opaque_.insert(opaque_.end(), {identity, rehearsal_ ? buffer() : allocate(size)});
  }
  // A rehearsal's addresses are never read. They need only lie apart from each other and from real ones.
  const index_t origin =
      rehearsal_ ? (found - opaque_.begin() + 1) * -(index_t{1} << 48) : as_address(found->storage.data());
  describe(*pending_.extend(), origin, access::memory, bytes, shape, dense_over(shape, ~0U));
  return is_new ? found->storage.data() : nullptr;
}

}  // namespace etl_like::detail
