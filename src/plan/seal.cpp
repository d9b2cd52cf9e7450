// Finds what the outputs need, and lets a map write its output itself.
#include <algorithm>

#include "dependence.hpp"

namespace etl_like::detail {
namespace {

[[noreturn]] void refuse_empty(const stage& reduction) {
  axis_array storage{};
  const auto shape = std::span(storage).first(static_cast<std::size_t>(reduction.rank));
  std::ranges::reverse_copy(extents_of(reduction), shape.begin());
  const shape_t<1> axis{std::ranges::find(shape, 0) - shape.begin()};
  throw_shape_error(reduction.type->name, "there are no elements along axis {} of {}", axis, shape);
}

}  // namespace

void program::mark_live() {
  for (int i = size(); i-- > 0;) {
    stage& s = stages_[i];
    s.live = (s.live || s.is_output) && s.results > 0;
    if (s.live && s.elements == 0 && s.type->needs_an_element) refuse_empty(s);
    for (const access& operand : inputs_of(*this, s)) {
      if (operand.producer >= 0) stages_[operand.producer].live = true;
    }
  }
}

void program::absorb_copies() {
  inline_vector<int, 32> reads;
  for (stage& copy : stages_) {
    if (!copy.live || !copy.is_output || !copy.type->copies) continue;
    const access& read = operands(copy)[0];
    if (read.producer < 0) continue;
    stage& map = stages_[read.producer];
    if (map.type->kind != stage_kind::map || !reads_as_it_lies(map, read, extents_of(copy))) continue;
    if (reads.empty()) reads = count_reads(*this);
    if (reads[read.producer] > 1) continue;
    const access destination = copy.destination;
    copy = map;
    copy.is_output = true;
    copy.destination = destination;
    map.live = false;
  }
}

}  // namespace etl_like::detail
