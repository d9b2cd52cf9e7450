// Follows each operand into the part of a join where it starts, and cuts the piece where the operand leaves that part.
#include "seams.hpp"

#include <algorithm>

namespace etl_like::detail {
namespace {

// Cuts off what lies from `count` on along an axis, and returns it.
map_piece split(map_piece& own, int axis, index_t count) {
  map_piece rest = own;
  own.extents[axis] = count;
  rest.extents[axis] -= count;
  rest.first[axis] += count;
  for (access& operand : rest.operands) operand.origin += count * operand.strides[axis];
  for (map_piece* half : {&own, &rest}) {
    for (access& operand : half->operands) operand.strides[axis] *= half->extents[axis] == 1 ? 0 : 1;
  }
  return rest;
}

// The read of a part that starts at `start` along the join's axis.
access read_of(const access& part, const stage& join, const index_map& indices, index_t start) {
  access read{part.origin - start * part.strides[join.external().axis], part.producer, part.bytes, {}};
  for (int own = 0; own < join.rank; ++own) {
    read.origin += indices[own].origin * part.strides[own];
    for (int axis = 0; axis < max_rank; ++axis) read.strides[axis] += indices[own].strides[axis] * part.strides[own];
  }
  return read;
}

}  // namespace

access map_piece::within(access whole) const {
  for (int axis = 0; axis < max_rank; ++axis) {
    whole.origin += first[axis] * whole.strides[axis];
    if (extents[axis] == 1) whole.strides[axis] = 0;
  }
  return whole;
}

std::optional<std::vector<map_piece>> cut_at_seams(extents_ref extents, std::span<const access> operands,
                                                   const program& joins, const join_finder& join_of, std::size_t most) {
  std::vector<map_piece> pieces{{{}, {}, {operands.begin(), operands.end()}}};
  std::ranges::copy(extents, pieces[0].extents.begin());
  for (std::size_t next = 0; next < pieces.size(); ++next) {
    for (std::size_t k = 0; k < operands.size(); ++k) {
      while (const stage* join = join_of(pieces[next].operands[k])) {
        map_piece& own = pieces[next];
        const extents_ref own_extents(own.extents.data(), extents.size());
        const std::optional<index_map> indices = indices_read(*join, own.operands[k], own_extents);
        if (!indices) return {};
        const access& index = (*indices)[join->external().axis];
        const auto length_of = [&](int part) { return joins.extents_read(*join, part)[join->external().axis]; };
        int part = 0;
        index_t start = 0;
        while (start + length_of(part) <= index.origin) start += length_of(part++);
        const index_t last = start + length_of(part) - 1;
        if (const index_range read = values_of(index, box::whole(own_extents));
            read.first >= start && read.last() <= last) {
          own.operands[k] = read_of(joins.operands(*join)[part], *join, *indices, start);
          continue;
        }
        if (std::ranges::count(index.strides, 0) < max_rank - 1 || pieces.size() >= most) return {};
        const auto moving = std::ranges::find_if(index.strides, [](index_t step) { return step != 0; });
        const index_t count = ((*moving > 0 ? last : start) - index.origin) / *moving + 1;
        pieces.push_back(split(own, static_cast<int>(moving - index.strides.begin()), count));
      }
    }
  }
  return pieces;
}

}  // namespace etl_like::detail
