// The part of variables that is compiled once: their storage, what a backward pass keeps, and the order in which it
// runs.
#pragma once

#include "etl_like/grad/linear.hpp"

namespace etl_like::detail {

// A memory space, without its type.
struct storage_kind {
  const tiler& backend;
  void (*clear)(void* to, std::size_t bytes);
  void (*copy)(void* to, const void* from, std::size_t bytes);
  bool is_host;
};

// The two have different lifetimes: a backward pass needs the history of each operand, but the value of only some.
struct variable_state {
  buffer value;  // a cell, whose `data()` is the dense elements
  buffer history;
  buffer copies;  // its owners are the variables that share these

  // Elements that are still to be written, with no history.
  static variable_state allocate(const storage_kind& kind, extents_ref shape, int element_bytes);

  bool is_leaf() const;
  // Starts as zeros. Throws std::logic_error unless this is a leaf.
  const buffer& gradient(const char* operation) const;
  // Someone may now write single elements, which `will_write` does not see.
  void expose() const;
  // Of a leaf that was computed from other variables, under `no_grad`: a backward pass from it would be a mistake.
  void mark_unrecorded() const;
  void require_recorded() const;
  // From the dense gradient of the value, which is not a leaf.
  void backward(const buffer& gradient) const;
};

// Whether this thread records.
bool& is_recording();

// A slot stands for a value in a backward pass, which is built before the value is known to be needed.
void push_slot(program& p, const buffer& slot);

// Collects the backward pass of one statement.
class recorder {
 public:
  explicit recorder(const variable_state& result);
  recorder(const recorder&) = delete;
  ~recorder();

  // The slots of the result's gradient, of a variable, and of a node that the forward pass must then store. `bind`
  // pushes that node as one operand. Along an axis where its extent is 1 here, one value serves.
  const buffer& incoming() const;
  buffer slot_for(const buffer& cell);
  buffer slot_for(const void* node, void (*bind)(program&, const void*), extents_ref shape, int element_bytes);

  // `bind` pushes the gradient that these terms give a variable, and adds it to the operand before it, if `adds`.
  using bind_total = void (*)(program&, const buffer& terms, extents_ref shape, bool adds);
  void add_gradient(const buffer& history, buffer terms, bind_total bind);

  // Adds to the forward pass an output for each slot that a gradient reads, and gives the result its history. `compile`
  // is for the backward pass.
  void finish(program& forward, void (*compile)(program&));

 private:
  struct state;
  std::unique_ptr<state> state_;
};

[[noreturn]] void throw_hidden_variables();

}  // namespace etl_like::detail
