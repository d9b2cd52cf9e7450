// Cuts a map that reads joins into boxes, in each of which it reads the joins' parts where they lie.
#pragma once

#include <functional>
#include <numeric>

#include "regions.hpp"

namespace etl_like::detail {

struct map_piece {
  axis_array first, extents;
  std::vector<access> operands;  // from the piece's first element

  index_t elements(int rank) const {
    return std::reduce(extents.begin(), extents.begin() + rank, index_t{1}, std::multiplies());
  }
  // An access of the whole map, as one of this piece.
  access within(access whole) const;
};

// The join of `joins` that an operand reads, or null if it is to be read as it is.
using join_finder = std::function<const stage*(const access&)>;

// Nothing if a seam does not lie along one of the map's axes, or if there would be more than `most` pieces.
std::optional<std::vector<map_piece>> cut_at_seams(extents_ref extents, std::span<const access> operands,
                                                   const program& joins, const join_finder& join_of, std::size_t most);

}  // namespace etl_like::detail
