// Where a variable came from.
#pragma once

#include "cell.hpp"
#include "etl_like/plan/formula_body.hpp"

namespace etl_like::detail {

class backward_pass;

// The backward pass of one assignment.
struct statement {
  std::vector<buffer> inputs;                              // the histories that it sends gradients to
  std::vector<std::shared_ptr<const snapshot>> variables;  // the values that it reads

  statement() = default;
  statement(const statement&) = delete;
  virtual ~statement() = default;

  // From the dense gradient of its result, which it may overwrite.
  virtual void run(buffer gradient, backward_pass& pass) = 0;
};

struct history : chained_block {
  const storage_kind& kind;
  region whole;
  index_t elements;
  std::uint64_t sequence = 0;               // of its statement, among all; 0 for a leaf
  std::unique_ptr<statement> made_by{};     // until a backward pass has run it
  std::atomic<long> variables{0};           // how many hold it
  std::atomic<std::uint64_t> gradients{0};  // how many a leaf has been sent
  std::atomic<bool> is_frozen{false}, retains{false};
  bool is_unrecorded = false, is_from_formula = false;  // how a leaf was computed
  fork_safe_mutex mutex;                                // for the gradient

  explicit history(const cell& value);
  static history& of(const buffer& handle) { return static_cast<history&>(unboxed<chained_block>(handle)); }

  bool is_leaf() const { return sequence == 0; }
  std::size_t bytes() const { return static_cast<std::size_t>(elements * kind.element_bytes()); }

  // What a leaf, or a value that retains it, has collected. It starts as zeros.
  const buffer& gradient();
  bool has_gradient_storage();

 private:
  buffer gradient_{};
};

// Decides what a new value is, from the variables that it was computed from.
class lineage {
 public:
  explicit lineage(std::size_t expected = 0) { inputs_.reserve(expected); }

  // Returns whether a gradient goes to it. `source` is null if it was read under no_grad.
  bool add(const buffer& source, const buffer& value);
  // The result is made by this statement, or is a leaf if no gradient goes anywhere.
  void finish(const buffer& result, const buffer& value, std::unique_ptr<statement> made_by);

 private:
  std::vector<buffer> inputs_;
  bool is_paused_ = false;
};

}  // namespace etl_like::detail
