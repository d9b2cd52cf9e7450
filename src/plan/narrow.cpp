// Cuts each map and reduction down to the results that are read, so that a slice of one computes only that slice.
#include <algorithm>
#include <vector>

#include "regions.hpp"

namespace etl_like::detail {
namespace {

// Makes `s`, whose operands these are, compute only the box.
void shrink(stage& s, std::span<access> operands, const box& kept) {
  for (int axis = 0; axis < s.rank; ++axis) {
    if (contains(s.reduced, axis)) continue;
    const index_range& r = kept[axis];
    for (access& operand : operands) {
      operand.origin += r.first * operand.strides[axis];
      operand.strides[axis] *= r.step;
    }
    s.elements = s.elements / s.extents[axis] * r.count;
    s.results = s.results / s.extents[axis] * r.count;
    s.extents[axis] = r.count;
  }
}

// The same read, of a stage that computes only that box.
access redirected(const index_map& map, const box& kept, const stage& after, int after_id) {
  const axis_array layout = dense_result(after).strides;
  access result{0, after_id, after.type->result_bytes, {}};
  for (int own = 0; own < after.rank; ++own) {
    result.origin += kept[own].steps_in(map[own].origin - kept[own].first) * layout[own];
    for (std::size_t axis = 0; axis < max_rank; ++axis)
      result.strides[axis] += kept[own].steps_in(map[own].strides[axis]) * layout[own];
  }
  return result;
}

// Each box is a stage with reads of its own, so along a chain their number could double at every link. All but the
// first few are therefore charged for, as so many results.
constexpr std::size_t free_boxes = 8;
constexpr double cost_of_a_stage = 4096;

// A box for each read. Reads far apart keep their own; others share one that holds them all.
std::vector<box> boxes_to_compute(std::vector<box> wanted) {
  box all = wanted.front();
  for (const box& own : wanted) all = all.with(own);
  std::vector<box> distinct;
  double apart = 0;
  for (const box& own : wanted) {
    if (std::ranges::count(distinct, own) > 0) continue;
    distinct.push_back(own);
    apart += own.size() + (distinct.size() > free_boxes ? cost_of_a_stage : 0);
    if (apart >= all.size()) return std::vector<box>(wanted.size(), all);
  }
  return wanted;
}

}  // namespace

bool program::has_partial_reads() const {
  for (const stage& s : stages_) {
    int k = 0;
    for (const access& operand : inputs_of(*this, s)) {
      const extents_ref extents = extents_read(s, k++);
      if (operand.producer < 0 || stages_[operand.producer].is_external()) continue;
      index_t covered = 1;
      for (std::size_t axis = 0; axis < extents.size(); ++axis)
        covered *= operand.strides[axis] == 0 ? 1 : extents[axis];
      if (covered < stages_[operand.producer].results) return true;
    }
  }
  return false;
}

// Rebuilds the list from its end, so that all of a stage's readers are settled before it is.
void program::narrow_to_reads() {
  if (!has_partial_reads()) return;
  struct read {
    int reader, operand;
  };
  std::vector<std::vector<read>> reads(static_cast<std::size_t>(size()));
  std::vector<stage> reversed;
  const auto operand_of = [&](const read& r) -> access& {
    return operands_[reversed[r.reader].first_operand + r.operand];
  };

  // Adds a copy of stage `s`, with operands of its own, and returns its place.
  const auto add = [&](int s, const box* kept) {
    const int place = static_cast<int>(reversed.size());
    stage& own = reversed.emplace_back(stages_[s]);
    own.first_operand = operands_.size();
    access* operands = operands_.extend(own.operand_count);
    std::copy_n(operands_.data() + stages_[s].first_operand, own.operand_count, operands);
    if (kept != nullptr) shrink(own, {operands, static_cast<std::size_t>(own.operand_count)}, *kept);
    for (int k = 0; k < own.operand_count; ++k) {
      if (own.elements == 0) operands[k] = {0, access::unused, 1, {}};
      if (operands[k].producer >= 0) reads[operands[k].producer].push_back({place, k});
    }
    return place;
  };

  for (int s = size(); s-- > 0;) {
    const stage& original = stages_[s];
    if (!original.live) continue;
    std::vector<index_map> maps;
    std::vector<box> boxes;
    for (const read& r : reads[s]) {
      if (original.is_external()) break;
      const extents_ref extents = extents_read(reversed[r.reader], r.operand);
      if (const auto map = indices_read(original, operand_of(r), extents))
        boxes.push_back(box_read(std::span(maps.emplace_back(*map)).first(static_cast<std::size_t>(original.rank)),
                                 box::whole(extents)));
    }
    if (boxes.empty() || boxes.size() < reads[s].size()) {
      const int place = add(s, nullptr);
      for (const read& r : reads[s]) operand_of(r).producer = place;
      continue;
    }
    boxes = boxes_to_compute(std::move(boxes));
    std::vector<int> places(boxes.size());
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      const auto first = static_cast<std::size_t>(std::ranges::find(boxes, boxes[i]) - boxes.begin());
      places[i] = first < i ? places[first] : add(s, &boxes[i]);
      operand_of(reads[s][i]) = redirected(maps[i], boxes[i], reversed[places[i]], places[i]);
    }
  }

  stages_.truncate(0);
  const int last = static_cast<int>(reversed.size()) - 1;
  for (int place = last; place >= 0; --place) {
    stages_.push_back(reversed[place]);
    for (int k = 0; k < reversed[place].operand_count; ++k) {
      if (int& producer = operand_of({place, k}).producer; producer >= 0) producer = last - producer;
    }
  }
}

}  // namespace etl_like::detail
