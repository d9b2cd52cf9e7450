// How stages bear on each other: which axes of a result a reader walks, and which reads a write may spoil. Every
// scheduler asks here.
#pragma once

#include <optional>
#include <vector>

#include "etl_like/plan/overlap.hpp"
#include "etl_like/plan/program.hpp"

namespace etl_like::detail {

// The operands that a stage really reads: none if it is not live or has no elements.
inline std::span<const access> inputs_of(const program& p, const stage& s) {
  return s.live && s.elements > 0 ? p.operands(s) : std::span<const access>();
}

// For each stage, how many operands read its result.
inline_vector<int, 32> count_reads(const program& p);

// The layout that a stage's result is promised in, over the stage's own axes, from address 0.
access dense_result(const stage& s);

// The kept axis of the producer that an axis of this extent and stride walks whole and forwards, or -1.
int walked_axis(const stage& producer, index_t extent, index_t stride);

// Whether a reader with these extents takes each element of the producer's result at that element's own index.
bool reads_as_it_lies(const stage& producer, const access& operand, extents_ref extents);

// For each axis of a producer, a counter over its reader's axes that gives the index read. Reduced axes have zeros.
using index_map = std::array<access, max_rank>;

// Nothing if the reader runs on from one row of the producer into the next, as after a reshape it may.
std::optional<index_map> indices_read(const stage& producer, const access& operand, extents_ref extents);

// The unstored stages that these operands read, directly or not, as producers. Readers come before what they read.
std::vector<int> unstored_behind(const program& segment, std::span<const access> operands);

enum class hazard {
  none,
  in_step,    // each element is read at the index where it is written
  elsewhere,  // one may be read at another index
};

hazard hazard_of(const access& written, extents_ref written_extents, const access& read, extents_ref read_extents);
// The same of a read in this segment, which may go through stages that are not stored.
hazard hazard_of(const program& segment, const access& written, extents_ref written_extents, const access& read,
                 extents_ref read_extents);

}  // namespace etl_like::detail
