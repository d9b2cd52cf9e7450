// Labels axes, and orders them by stride.
#include "graph.hpp"

#include <algorithm>

#include "contraction.hpp"
#include "etl_like/op/functor.hpp"

namespace etl_like::detail::cpu {

constexpr int cost_of_a_take = 16;  // a cycle a lane

graph::graph(const program& p, const tuning& sizes) : stages(p) {
  for (int s = 0; s < p.size(); ++s) {
    node& n = *nodes_.extend();
    n.labels.fill(no_label);
    n.axes = 0;
    n.row_major = false;
    n.recomputed = sizes.fuse && p[s].live && !p[s].is_output && p[s].type->kind == stage_kind::map;
    if (!p[s].live) continue;
    for (int axis = 0; axis < p[s].rank; ++axis) {
      if (p[s].extents[axis] == 1) continue;
      n.labels[axis] = s * max_rank + axis;
      n.order[n.axes++] = axis;
    }
    if (p[s].is_product()) n.form = form_of(p, p[s]);
    if (!p[s].is_external() || line_axis(s) >= 0) unite_with_producers(s);
    weigh_regions(s);
  }
  // After all the producers, whose claims come first: these unions are only for sharing reads.
  for (int s = 0; s < p.size(); ++s) {
    for (int t = 0; t < s && p[s].live; ++t) {
      if (p[t].live && !p[s].is_external() && !p[t].is_external()) unite_over_memory(s, t);
    }
  }
  for (int s = 0; s < p.size(); ++s) {
    if (!p[s].live) continue;
    for (const access& operand : inputs(s)) {
      if (operand.producer < 0) continue;
      node& producer = nodes_[operand.producer];
      producer.row_major |= !is_aligned(s, operand);
      producer.recomputed &= !producer.row_major && !p[s].is_product() &&
                             (producer.axes == nodes_[s].axes || expands(operand.producer, sizes));
    }
  }
  for (int s = 0; s < p.size(); ++s) {
    if (!p[s].live) continue;
    if (!p[s].is_product()) choose_order(s);
    choose_layout(s);
  }
}

int graph::axis_of(int s, label l) const {
  for (const int axis : order(s)) {
    if (nodes_[s].labels[axis] == l) return axis;
  }
  return -1;
}

int graph::producer_axis(int reader, const access& operand, int axis) const {
  return walked_axis(stages[operand.producer], stages.extents_read(stages[reader], 0)[axis], operand.strides[axis]);
}

bool graph::is_aligned(int reader, const access& operand) const {
  const int line = line_axis(reader);
  if (stages[reader].is_external() && line < 0) return false;
  index_t covered = 1;
  if (line >= 0 && operand.strides[line] != 0) {
    const int own = producer_axis(reader, operand, line);
    if (own < 0) return false;
    if (const int twin = axis_of(reader, label_of(operand.producer, own)); twin >= 0 && twin != line) return false;
    covered = stages[operand.producer].extents[own];
  }
  for (const int axis : order(reader)) {
    if (operand.strides[axis] == 0 || axis == line) continue;
    const int own = producer_axis(reader, operand, axis);
    if (own < 0 || label_of(operand.producer, own) != label_of(reader, axis)) return false;
    covered *= stages[reader].extents[axis];
  }
  return covered == stages[operand.producer].results;
}

bool graph::expands(int s, const tuning& sizes) const {
  const stage& own = stages[s];
  return own.results > sizes.reread_bytes / own.type->result_bytes && own.type->cost < cost::heavy &&
         std::ranges::all_of(
             inputs(s),
             [&](const access& operand) {
               return operand.producer == access::counter ||
                      std::ranges::any_of(order(s), [&](int axis) { return operand.strides[axis] == 0; });
             });
}

// Refused if it would give one stage the same label twice.
void graph::unite(label a, label b) {
  if (a == b) return;
  for (int s = 0; s < nodes_.size(); ++s) {
    if (axis_of(s, a) >= 0 && axis_of(s, b) >= 0) return;
  }
  for (node& n : nodes_) std::ranges::replace(n.labels, b, a);
}

void graph::unite_with_producers(int s) {
  for (const access& operand : inputs(s)) {
    if (operand.producer < 0) continue;
    for (const int axis : order(s)) {
      const int own = producer_axis(s, operand, axis);
      if (own >= 0 && axis != line_axis(s)) unite(label_of(operand.producer, own), label_of(s, axis));
    }
  }
}

void graph::weigh_regions(int s) {
  node& n = nodes_[s];
  n.region_bytes = 0;
  n.region_cycles = 0;
  for (const int producer : unstored_behind(stages, inputs(s))) {
    const stage& own = stages.unstored(producer);
    if (own.joins()) continue;
    const auto elements = static_cast<double>(own.elements);
    const double share = 1 / static_cast<double>(std::max(own.results, stages[s].elements));
    n.region_bytes = std::max(n.region_bytes, own.type->result_bytes);
    n.region_cycles += share * elements * (own.takes() ? cost_of_a_take : own.type->cost);
  }
}

void graph::unite_over_memory(int s, int t) {
  // They may share regions, and their other operands' halos.
  if (region_bytes(s) > 0 && region_bytes(t) > 0 && std::ranges::equal(extents_of(stages[s]), extents_of(stages[t]))) {
    for (const int axis : order(s)) unite(label_of(t, axis), label_of(s, axis));
  }
  const auto each_memory_access = [&](int which, const auto& visit) {
    for (const access& operand : inputs(which)) {
      if (operand.producer == access::memory) visit(operand);
    }
    if (stages[which].is_output) visit(stages[which].destination);
  };
  each_memory_access(s, [&](const access& a) {
    each_memory_access(t, [&](const access& b) {
      if (a.origin != b.origin) return;
      for (const int i : order(s)) {
        for (const int j : order(t)) {
          if (a.strides[i] != 0 && a.strides[i] == b.strides[j] && stages[s].extents[i] == stages[t].extents[j])
            unite(label_of(t, j), label_of(s, i));
        }
      }
    });
  });
}

// Each axis is placed by the largest operand that moves along it. A tie goes to the destination, then to the left.
void graph::choose_order(int s) {
  const stage& own = stages[s];
  axis_array key{}, size_behind_key{};
  const auto consult = [&](const axis_array& strides, int bytes) {
    index_t size = 1;
    for (const int axis : order(s)) size *= strides[axis] == 0 ? 1 : own.extents[axis];
    for (const int axis : order(s)) {
      if (strides[axis] == 0 || size <= size_behind_key[axis]) continue;
      size_behind_key[axis] = size;
      key[axis] = std::abs(strides[axis]) / bytes;
    }
  };
  if (own.is_output) consult(own.destination.strides, own.destination.bytes);
  for (const access& operand : inputs(s)) {
    if (operand.producer == access::memory || operand.is_unstored()) consult(operand.strides, operand.bytes);
    if (operand.producer >= 0) consult(stored_strides(s, operand), operand.bytes);
  }
  node& n = nodes_[s];
  // Unsigned, so that an axis along which nothing moves goes outermost.
  const auto rank_by = [&](int axis) { return std::pair(static_cast<std::uint64_t>(key[axis] - 1), axis); };
  std::ranges::sort(std::span(n.order).first(n.axes), {}, rank_by);
}

void graph::choose_layout(int s) {
  node& n = nodes_[s];
  auto axes = n.order;
  if (n.row_major) std::ranges::sort(std::span(axes).first(n.axes));
  n.layout = {};
  index_t stride = 1;
  for (const int axis : std::span(axes).first(n.axes)) {
    if (contains(stages[s].reduced, axis)) continue;
    n.layout[axis] = stride;
    stride *= stages[s].extents[axis];
  }
}

axis_array graph::stored_strides(int reader, const access& operand) const {
  axis_array strides = operand.strides;
  if (nodes_[operand.producer].row_major) return strides;
  for (int axis = 0; axis < stages[reader].rank; ++axis) {
    if (strides[axis] != 0)
      strides[axis] = layout(operand.producer)[producer_axis(reader, operand, axis)] * operand.bytes;
  }
  return strides;
}

}  // namespace etl_like::detail::cpu
