// What a `formula` holds, without its type.
#pragma once

#include <vector>

#include "etl_like/memory/buffer.hpp"

namespace etl_like::detail {

class program;

// A block that may own a chain of others, of any length. They are destroyed in a loop, and not by recursion.
struct chained_block : control_block {
  void (*dispose)(chained_block*) noexcept = nullptr;
  chained_block* next_to_go = nullptr;

  chained_block();
};

struct formula_body : chained_block {
  // Pushes one operand, which is the formula's value.
  void (*bind)(const formula_body&, program&) = nullptr;
  std::vector<const formula_body*> parts;  // the formulas that it names directly, which its expression keeps alive

  // Adds a part, unless it is there.
  void add_part(const formula_body* part);
};

}  // namespace etl_like::detail
