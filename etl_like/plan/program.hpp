// A statement's assignments, flattened into stages that any back end can schedule. Nothing here is a template, so a new
// formula adds only its kernels to a build.
#pragma once

#include <memory>

#include "etl_like/plan/backend.hpp"
#include "etl_like/plan/hash_index.hpp"

namespace etl_like::detail {

struct formula_body;

struct alignas(64) payload_chunk {
  std::byte bytes[64];
};

// The addresses [low, high).
struct memory_span {
  index_t low, high;
};

// Stages come after those they read. Binding pushes operands, edits their strides, and closes them into a stage; it
// computes nothing. A stage that repeats an earlier one is dropped as it is closed.
class program {
 public:
  explicit program(const tiler& backend);
  // For some of a statement's stages, whose payloads stay where they are.
  program(const program& statement, const program* unstored);
  program(const program&) = delete;
  ~program();

  const tiler& get_tiler() const { return *tiler_; }
  int size() const { return stages_.size(); }
  const stage& operator[](int i) const { return stages_[i]; }
  std::span<const access> operands(const stage& s) const {
    return {operands_.data() + s.first_operand, static_cast<std::size_t>(s.operand_count)};
  }
  // The extents over which the stage reads an operand: its own, unless it is external.
  extents_ref extents_read(const stage& s, int operand) const;
  // The map_stage, reduce_stage or external_stage.
  const void* payload(const stage& s) const { return payload(s.payload); }
  const void* payload(int place) const { return statement_->payloads_.data() + place; }
  std::span<const payload_chunk> payloads() const { return {payloads_.begin(), payloads_.end()}; }

  // A segment may read some stages as if their dense results were stored, and its tiler computes the boxes of them that
  // each tile needs. They are the stages of this other program, and read only memory and each other.
  const program& unstored() const { return *unstored_; }
  const stage& unstored(int producer) const { return unstored()[access::first_unstored - producer]; }

  // Binding. Every shape, stride and step that these take is as a view gives it: first axis first, in elements.

  index_t stage_elements = 0;  // of the stage that is being bound, if its binder says

  // The binder's word that no output overlaps another, or anything that is read for another. Then there may be any
  // number of them, since they need not be compared, or written together.
  bool outputs_are_independent = false;

  // How many operands are pushed and not yet closed. The calls below take an earlier value of this as `first`.
  int pending() const { return pending_.size(); }

  void push_memory(const void* data, int bytes, extents_ref shape, extents_ref strides);
  // Moving operands as they are.
  void push(const access& operand) { pending_.push_back(operand); }
  const access& last() const { return pending_[pending() - 1]; }
  void pop() { pending_.truncate(pending() - 1); }
  void push_counter(extents_ref shape, extents_ref strides);
  void insert_unused(int place, int count);
  // Binds the formula, and those that it is built on, unless that has been done.
  void push_formula(const formula_body& body);

  void reindex(int first, extents_ref start, extents_ref shape, std::span<const int> source, extents_ref step);
  // False, with nothing changed, if strides cannot express it.
  bool reshape(int first, extents_ref from, extents_ref to);

  // Each replaces the operands from `first` by the new stage's result. A map leaves out the axes along which nothing
  // moves, unless its result must be dense.
  void close_map(int first, const stage_type& type, const void* payload, extents_ref shape, bool dense = false);
  void close_copy(extents_ref shape);
  void close_reduce(int first, const stage_type& type, const void* payload, extents_ref shape, axis_set axes, bool keep,
                    bool indexed);
  // The matrix product of the last two operands, which have the shapes `a` and `b`.
  void close_contraction(const stage_type& type, const factor_types& types, extents_ref a, extents_ref b,
                         extents_ref shape);
  // The same where the second is the last operand but one, times the last. `scalings` has a map of the two, with no
  // constants, for each of the `types`.
  void close_scaled_contraction(const stage_type& type, factor_types types, std::array<const stage_type*, 3> scalings,
                                extents_ref a, extents_ref b, extents_ref shape);
  // Each operand must have been handed over as soon as it was pushed.
  void hand_over(const stage_type& external, extents_ref shape, bool as_it_lies = false);
  // Replaces the last `operands` that a join was handed by these runs of them.
  void cut_into_runs(const stage_type& join, int operands, std::span<const axis_run> runs);
  void close_external(int first, const stage_type& type, const void* payload, const char* name, extents_ref shape);

  // Throws if elements of the destination overlap each other or an earlier destination.
  void close_output(const stage_type& type, const void* payload, void* data, extents_ref shape, extents_ref strides);

  // A shared node is bound once for each `way` of binding it. If it has been, `recall` pushes its operands again and
  // returns its tree; else null.
  const void* recall(const void* node, const void* way);
  void remember(const void* node, const void* way, int first, const void* tree, int tree_bytes);
  // An address that is the same for the same bytes, to stand for a node that is not shared.
  const void* intern(const constant_bytes& fields);

  // Gives `kernel` to the stages from `first` that have none yet and whose type is listed.
  void assign_kernel(int first, const void* kernel, std::span<const stage_type* const> types);

  // Building a segment, from the stages of another program.
  void append(const program& from, const stage& original, std::span<const access> operands);
  void append_copy(const access& from, extents_ref extents, const access& to);

  // The first passes of lowering; src/plan/lower.cpp lists them all.

  // Throws if an output needs, say, the greatest of no elements.
  void mark_live();
  // Cuts each stage down to what its readers ask for.
  void narrow_to_reads();
  // Lets a map that an output only copies write the destination itself.
  void absorb_copies();

 private:
  struct operand_shape {
    int rank;
    axis_array extents;
  };
  struct memory {
    const void *node, *way;
    int first_operand, operand_count, tree;
  };

  struct interned;

  int keep_payload(const void* payload, int bytes);
  stage& add_stage(int first, const stage_type& type, const void* payload, extents_ref shape, axis_set reduced);
  int drop_if_repeat();
  void push_result(bool keep);
  const memory* find_memory(const void* node, const void* way) const;

  bool has_partial_reads() const;

  const tiler* tiler_;
  const program *statement_ = this, *unstored_ = nullptr;
  inline_vector<stage, 12> stages_;
  inline_vector<access, 32> operands_;
  inline_vector<access, 16> pending_;
  inline_vector<operand_shape, 4> shapes_, pending_shapes_;
  inline_vector<payload_chunk, 16> payloads_;
  inline_vector<memory, 8> memories_;
  hash_index stage_index_, memory_index_;
  std::unique_ptr<interned> interned_;
};

// Both take a program whose last output is closed, and use it up.
void run(program& p);
explanation explain(program& p);

}  // namespace etl_like::detail
