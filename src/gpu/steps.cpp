// Orders a program's live stages so that assignment acts as if every source were evaluated first.
#include <algorithm>

#include "schedule.hpp"

namespace etl_like::detail::device {
namespace {

step step_for(const program& p, int id) {
  const stage& s = p[id];
  const auto operands = p.operands(s);
  step result{.id = id,
              .segment = &p,
              .source = &s,
              .payload = p.payload(s),
              .payload_bytes = s.type->payload_bytes,
              .copies = s.type->copies,
              .facts = *static_cast<const stage_facts*>(s.type->kernels),
              .operands = {operands.begin(), operands.end()},
              .where = s.is_output ? home::destination : home::scratch,
              .result = s.is_output ? s.destination : dense_result(s)};
  // A reduction of no elements reads nothing, and its producers are not live.
  if (s.elements == 0) std::ranges::fill(result.operands, access{0, access::unused, 1, {}});
  return result;
}

// Lets the step that `output` copies write the destination itself, if each of its results has one place there.
bool absorb(const step& output, std::vector<step>& inner, std::span<const step> outputs) {
  if (!output.copies || output.operands[0].producer < 0 || output.operands[0].origin != 0) return false;
  const access& read = output.operands[0];
  step& producer = *std::ranges::find(inner, read.producer, &step::id);
  if (producer.where == home::destination || producer.source->results != output.source->results) return false;

  access direct{output.result.origin, access::memory, read.bytes, {}};
  for (int axis = 0; axis < output.source->rank; ++axis) {
    if (output.source->extents[axis] == 1) continue;
    const int own = walked_axis(*producer.source, output.source->extents[axis], read.strides[axis]);
    if (own < 0 || direct.strides[own] != 0) return false;
    direct.strides[own] = output.result.strides[axis];
  }

  // Other readers expect the dense layout.
  const bool keeps_layout = direct.strides == producer.result.strides;
  const auto objects = [&](const step& other) {
    return overwrites_input(output, other) || (!keeps_layout && other.id != output.id && other.reads(producer));
  };
  if (std::ranges::any_of(inner, objects) || std::ranges::any_of(outputs, objects)) return false;
  producer.where = home::destination;
  producer.result = direct;
  return true;
}

// Sends `output` to scratch memory, and returns the step that then copies it to its destination.
step defer(step& output, int id) {
  step copy = output;
  output.where = home::scratch;
  output.result = dense_result(*output.source);
  copy.id = id;
  copy.payload_bytes = 0;
  copy.copies = true;
  copy.facts = {tile_for(output.result.bytes, output.result.bytes)};
  copy.operands = {output.result};
  copy.operands[0].producer = output.id;
  return copy;
}

// Maps that need no reduction go first, where they cannot part a reduction from its readers.
void hoist_early_maps(std::vector<step>& inner) {
  auto late = inner.begin();
  for (auto next = inner.begin(); next != inner.end(); ++next) {
    if (next->reduces() || std::any_of(late, next, [&](const step& other) { return next->reads(other); })) continue;
    std::rotate(late, next, next + 1);
    ++late;
  }
}

}  // namespace

bool step::reads(const step& other) const {
  return std::ranges::find(operands, other.id, &access::producer) != operands.end();
}

const formula_kernels* step::kernel() const {
  return copies ? copy_kernel() : static_cast<const formula_kernels*>(source->kernel);
}

std::vector<step> ordered_steps(const program& p) {
  std::vector<step> steps, outputs, copies;
  for (int id = 0; id < p.size(); ++id) {
    if (p[id].live) (p[id].is_output ? outputs : steps).push_back(step_for(p, id));
  }
  for (auto output = outputs.begin(); output != outputs.end();) {
    output = absorb(*output, steps, outputs) ? outputs.erase(output) : output + 1;
  }
  hoist_early_maps(steps);

  // An output may go next if it overwrites only what it has just read itself, element for element.
  const auto is_safe = [&](const step& writer) {
    return std::ranges::all_of(outputs, [&](const step& reader) {
      return std::ranges::none_of(reader.operands, [&](const access& operand) {
        const hazard risk = hazard_between(writer, reader, operand);
        return risk == hazard::elsewhere || (risk == hazard::in_step && reader.id != writer.id);
      });
    });
  };
  while (!outputs.empty()) {
    // One that may share the last step's launch is best.
    auto next = std::ranges::find_if(outputs, [&](const step& writer) {
      return !steps.empty() && writer.kernel() == steps.back().kernel() && is_safe(writer);
    });
    if (next == outputs.end()) next = std::ranges::find_if(outputs, is_safe);
    if (next == outputs.end()) {
      next = outputs.begin();
      copies.push_back(defer(*next, p.size() + next->id));
    }
    steps.push_back(std::move(*next));
    outputs.erase(next);
  }
  steps.insert(steps.end(), copies.begin(), copies.end());
  return steps;
}

}  // namespace etl_like::detail::device
