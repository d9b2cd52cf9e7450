// The passes of a program, with a home for every result.
#pragma once

#include "script.hpp"
#include "source.hpp"
#include "tiling.hpp"

namespace etl_like::detail::cpu {

// Where a step reads or writes.
struct place {
  enum class in { memory, counter, tile, unstored };

  in kind;
  int bytes;
  int owner;           // for a tile buffer, the stage whose result it holds; if unstored, one of the pass's sources
  location origin;     // or a counter's first value
  axis_array strides;  // a tile buffer is dense, whatever the tile's extents, so its strides say only which axes move
};

// One kernel's turn on a tile.
struct step {
  int stage;
  bool copies;  // it moves the stage's result, and so loops only over kept axes
  bool splits;
  bool streams;
  int first_place;
  int operand_count;  // the result's place follows the operands'; for a split reduction that holds its states
  index_t finished;   // where in storage a split reduction's results go

  bool multiplies(const program& p) const { return !copies && p[stage].is_product(); }
};

struct pass {
  tiling shape;
  inline_vector<step, 8> steps;
  inline_vector<place, 24> places;
  std::vector<source> sources{};
  std::vector<region> regions{};
  index_t tile_bytes = 0;

  const place& result_of(const step& s) const { return places[s.first_place + s.operand_count]; }
};

// A small operand that an output would overwrite, as in `x -= x[0]`. It is copied to storage before the first pass.
struct rescue {
  const access* operand;
  block_operand from, to;  // at an address, and at an offset into storage
  index_t rows, columns;
  axis_array strides;  // of the copy, for its reader
};

struct schedule {
  schedule(const program& p, const locator& locate, const tuning& sizes);

  graph stages;
  std::vector<rescue> rescues;
  std::vector<pass> passes;
  index_t storage_bytes = 0;
};

}  // namespace etl_like::detail::cpu
