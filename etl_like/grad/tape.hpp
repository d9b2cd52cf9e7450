// The part of variables that is compiled once: their storage, what a backward pass keeps, and the order in which it
// runs.
#pragma once

#include <functional>

#include "etl_like/grad/linear.hpp"

namespace etl_like::detail {

void fingerprint_on_host(const void* data, std::size_t bytes, std::uint64_t* result);
namespace device {
void fingerprint(const void* data, std::size_t bytes, std::uint64_t* result);
}

// An element type in a memory space, without the types.
struct storage_kind {
  const tiler& backend;
  const linear_stages& linear;
  void (*compile_linear)(program&);
  void (*clear)(void* to, std::size_t bytes);
  void (*copy)(void* to, const void* from, std::size_t bytes);
  void (*download)(void* to, const void* from, std::size_t bytes);
  // Leaves a hash of the bytes in their own space, so that the host of a GPU need not wait.
  void (*fingerprint)(const void* data, std::size_t bytes, std::uint64_t* result);
  bool is_host;

  int element_bytes() const { return linear.zero.result_bytes; }
};

// One variable's hold on a value and on that value's history. A move is a copy.
class variable_state {
 public:
  // A leaf whose elements are still to be written.
  variable_state(const storage_kind& kind, extents_ref shape);
  variable_state(const variable_state& other) noexcept;
  variable_state(variable_state&& other) noexcept;
  variable_state& operator=(const variable_state& other) noexcept;
  variable_state& operator=(variable_state&& other) noexcept;
  ~variable_state();

  // Its `data()` is the dense elements.
  const buffer& value() const;
  // The same for a user, who may write single elements, which `will_write` does not see.
  buffer exposed_value() const;
  // The same for an optimiser or a checkpoint, whose watcher is told if this variable is given another value.
  const buffer& listed_value() const;
  const buffer& history() const { return history_; }

  bool is_leaf() const;
  void set_requires_grad(bool wanted) const;
  void retain_grad() const;
  // Starts as zeros. Throws std::logic_error unless one is collected.
  const buffer& gradient(const char* operation) const;
  const buffer& gradient_for_user() const;
  void zero_grad() const;
  // From the dense gradient of the value, which it may overwrite.
  void backward(buffer gradient) const;

  // A leaf that was computed by a formula, of variables under `no_grad` or else of tensors.
  void mark_computed(bool from_variables) const;
  // Throws if an assignment to it looks like a step that is meant for its copies too.
  void refuse_lost_update() const;

  // This value, with a part replaced by `values`, which have the part's shape.
  variable_state with_part(const untyped_reindexing& part, const variable_state& values, bool values_vary) const;
  // This value, without the statements after `mark` that led to it. `again` records them anew.
  variable_state recomputed(std::uint64_t mark, std::function<variable_state()> again) const;

 private:
  explicit variable_state(buffer cell);

  void assign(const variable_state& other, bool is_principal) noexcept;
  void let_go() noexcept;

  buffer value_, history_;
  // It made the value or was listed, so an optimiser is taken to mean this variable, and not a mere copy such as `h` in
  // `variable h = start`. This decides only whether a step is refused, and never what an assignment does.
  mutable bool is_principal_ = true;
  mutable std::atomic<bool> gave_gradient_{false};  // through this very variable
  // The leaf that a step by hand has replaced while it had other copies, and how many gradients that had had by then.
  buffer left_behind_;
  std::uint64_t gradients_then_ = 0;
};

// Whether a gradient is computed for the variable with this history.
bool requires_gradient(const buffer& history);

// Of a gradient's storage: `is_cleared` is true from now until it is assigned to.
void mark_cleared(control_block& gradient);

// Whether this thread records, and whether it is running a block again for `recompute`.
bool& is_recording();
bool is_recomputing();

// A number that is less than those of all later statements.
std::uint64_t latest_statement();

// A slot stands for a value in a backward pass, which is built before the value is known to be needed.
void push_slot(program& p, const buffer& slot);
// A slot for a view of another's value.
buffer reindexed_slot(buffer slot, const untyped_reindexing& view);
buffer reshaped_slot(buffer slot, extents_ref shape);

struct recipe;

// All that a statement's recording depends on, but for where its operands lie. Those must outlive it.
class signature {
 public:
  explicit signature(const void* type) { words_.push_back(as_address(type)); }

  ETL_LIKE_INLINE void add_bytes(const void* from, std::size_t bytes) {
    const auto count = static_cast<int>((bytes + sizeof(index_t) - 1) / sizeof(index_t));
    index_t* to = words_.extend(count);
    to[count - 1] = 0;
    std::memcpy(to, from, bytes);
  }
  void add_words(extents_ref words);
  void add_view(const untyped_reindexing& view);
  // Adds an operand.
  void add_memory(const void* data, int element_bytes, extents_ref shape, extents_ref strides);
  // Of the last operand. `history` is null if it was read under `no_grad`.
  void mark_as_variable(const buffer& history, const buffer& cell);

  // Runs the statement and gives the result its history, if this thread has kept its recipe. Otherwise does nothing.
  bool record_again(const variable_state& result);

 private:
  friend class recorder;

  struct variable_read {
    const buffer *history, *cell;
  };

  // The first operand with this value, and with this history unless that is null.
  int place_of(const buffer& cell, const buffer* history) const;
  void run_and_keep(program& forward, std::span<const memory_span> written, std::shared_ptr<recipe> made);

  inline_vector<index_t, 192> words_;
  inline_vector<memory_span, 16> memory_;
  inline_vector<variable_read, 16> variables_;  // one for each operand
  bool is_worth_keeping_ = false;
};

// Collects the backward pass of one statement.
class recorder {
 public:
  recorder(const variable_state& result, signature& statement);
  recorder(const recorder&) = delete;
  ~recorder();

  // The slots of the result's gradient, of a variable, of other memory, and of a node. The forward pass copies the last
  // two. `bind` pushes the node as one operand. Along an axis where its extent is 1 here, one value serves.
  const buffer& incoming() const;
  buffer slot_for(const buffer& cell);
  buffer slot_for(const void* data, extents_ref shape, extents_ref strides, int element_bytes);
  buffer slot_for(const void* node, void (*bind)(program&, const void*), extents_ref shape, int element_bytes);

  // Keeps a node that is no part of the statement until the forward pass has run.
  const void* hold(buffer node);

  // These terms are a variable's gradient. `history` is null if the variable was read under `no_grad`.
  void add_gradient(const buffer& history, const buffer& cell, buffer terms, bind_total bind);

  // Runs the forward pass, with an output for each slot that a gradient reads, and gives the result its history.
  // `compile` is for the backward pass.
  void finish(program& forward, void (*compile)(program&));

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace etl_like::detail
