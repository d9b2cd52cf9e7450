// Where a variable came from.
#pragma once

#include "cell.hpp"
#include "etl_like/plan/formula_body.hpp"

namespace etl_like::detail {

struct slot {
  std::vector<index_t> shape;
  int element_bytes;
  std::shared_ptr<const snapshot> value{};
};

// The backward pass of one statement.
struct statement {
  struct gradient {
    buffer history, terms;
    recorder::bind_total bind;
  };

  buffer incoming;  // a slot
  std::vector<gradient> gradients;
  std::vector<std::shared_ptr<const snapshot>> variables;  // those whose values it reads
  void (*compile)(program&) = nullptr;
};

struct history : chained_block {
  const storage_kind& kind;
  std::vector<index_t> shape;
  int element_bytes;
  std::uint64_t sequence = 0;            // of its statement, among all; 0 for a leaf
  std::unique_ptr<statement> made_by{};  // until a backward pass has run it
  buffer gradient{};                     // a leaf's
  bool is_unrecorded = false;

  explicit history(const cell& value);
  static history& of(const buffer& handle) { return static_cast<history&>(unboxed<chained_block>(handle)); }

  std::size_t bytes() const { return static_cast<std::size_t>(checked_count("variable", shape) * element_bytes); }
};

// Row-major, and in elements.
std::vector<index_t> strides_for(extents_ref shape);

// Writes the last operand to dense storage.
void store_operand(program& p, const buffer& to, extents_ref shape, int element_bytes);

}  // namespace etl_like::detail
