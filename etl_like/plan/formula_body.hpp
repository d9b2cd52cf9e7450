// What a `formula` holds, without its type.
#pragma once

#include <vector>

#include "etl_like/memory/buffer.hpp"

namespace etl_like::detail {

class program;

struct formula_body : buffer::control {
  // Pushes one operand, which is the formula's value.
  void (*bind)(const formula_body&, program&) = nullptr;
  void (*dispose)(formula_body*) noexcept = nullptr;
  std::vector<const formula_body*> parts;  // the formulas that it names directly, which its expression keeps alive
  formula_body* next_to_go = nullptr;

  formula_body();

  // Adds a part, unless it is there.
  void add_part(const formula_body* part);
};

}  // namespace etl_like::detail
