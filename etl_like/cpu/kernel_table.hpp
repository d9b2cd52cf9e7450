// The line between a formula's kernels, compiled in the user's file, and the scheduler, compiled once in the library.
// A kernel sees only a block of rows whose elements are adjacent, all the same, or picked; the scheduler arranges the
// rest.
#pragma once

#include "etl_like/plan/program.hpp"

namespace etl_like::detail::cpu {

inline constexpr index_t cache_line = 64;

constexpr index_t ceil_divide(index_t a, index_t b) { return (a + b - 1) / b; }
constexpr index_t round_up(index_t a, index_t multiple) { return ceil_divide(a, multiple) * multiple; }

// Steps count bytes. `column_step` is the element's size or 0, or anything for a counter.
struct block_operand {
  index_t at, row_step, column_step;

  block_operand from(index_t row, index_t column) const {
    return {at + row * row_step + column * column_step, row_step, column_step};
  }
  bool operator==(const block_operand&) const = default;
};

// A core fetches about a fifth more from memory when it follows this many distant addresses at once than when it
// follows one, so reductions read that many rows, or parts of a row, in turn.
inline constexpr int streams = 4;

// Several operands bring an address each, and cutting those up too is a sixth slower on a Zen 5.
constexpr int streams_along_rows(int operands) { return operands > 1 ? 1 : streams; }

// Where a turn's lanes lie in one operand or in the result: all within a register's bytes, which count as words of 4.
struct pick {
  static constexpr int most_words = 16;

  std::uint8_t places[most_words];  // of each word of the lanes in memory; for the result, the other way round
  std::uint16_t words[2];           // those that a turn touches, and that a row's last one does
  index_t lowest;                   // from a turn's first element to its word 0
  index_t masked_turns;             // at the end of a row, where a whole register would reach past it
};

struct block {
  const void* payload;
  const block_operand* operands;
  block_operand result;  // elements for a map, states for a reduction
  index_t rows, columns;
  bool stream;            // write past the cache; the rows must start on cache lines, and the caller ends the stream
  index_t prefetch;       // an address to prefetch from, moving through it as through the block; or 0
  bool in_cache = false;  // what varies from row to row is, so a kernel may walk it in any order
  bool finishes = false;  // the rows are all that a column reduction has, and `result` holds results, not states
  const pick* picks = nullptr;  // for map_picked, of each operand and the result; columns then count turns
};

// A block that comes again and again, each time with its operands and then its result moved on by these steps.
struct layers {
  index_t count;
  const index_t* steps;
};

// The most rows that a block may have if it finishes.
inline constexpr index_t most_finished_rows = 64;

struct kernel_table {
  int lanes;  // in a register
  int step;   // elements in a turn of the main loop

  void (*map)(const block&);  // null for a reduction, which has all the rest

  int state_bytes;
  void (*reduce_rows)(const block&);     // merges each row into its state
  void (*reduce_columns)(const block&);  // merges each column into its state
  // Sets adjacent states to the reducer's identity.
  void (*start)(const void* payload, void* states, index_t count);
  void (*merge)(const block&);  // merges the states of operand 0 into the result's; any steps
  // Turns `count` adjacent states, each of which took `reduced` elements, into adjacent results.
  void (*finish)(const void* payload, const void* states, index_t count, index_t reduced, void* results);

  bool copies = false;      // its map only copies its one operand
  bool can_finish = false;  // reduce_columns takes blocks that finish
  // A quicker way for those, if there is one. False if it has left the results to reduce_columns.
  bool (*finish_short)(const block&, layers) = nullptr;

  // Cheap maps have loops for elements that are not adjacent.
  int cost = 0;  // of the tree
  void (*map_picked)(const block&) = nullptr;
  void (*map_by_elements)(const block&) = nullptr;  // with any steps
};

}  // namespace etl_like::detail::cpu
