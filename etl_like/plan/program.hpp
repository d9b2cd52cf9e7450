// A list of assignments, flattened into stages that any back end can schedule. Nothing here is a template, so a new
// formula adds only its kernels to a build. Axes are numbered from the last one, and strides count bytes.
#pragma once

#include <vector>

#include "etl_like/core/inline_vector.hpp"
#include "etl_like/core/shape.hpp"
#include "etl_like/memory/buffer.hpp"

namespace etl_like::detail {

using axis_array = shape_t<max_rank>;

// How a stage reads or writes: the element at an index is at origin + the sum of index times stride.
struct access {
  static constexpr int memory = -1, counter = -2, unused = -3;

  index_t origin;      // an address; an offset into the producer's dense row-major result; or a counter's first value
  int producer;        // a stage, or one of the constants above
  int bytes;           // of an element; 1 for a counter
  axis_array strides;  // 0 on axes of extent 1, and past the rank
};

inline std::byte* to_pointer(index_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}
inline index_t as_address(const void* pointer) { return reinterpret_cast<index_t>(pointer); }

// There is one of these for each type of map_stage or reduce_stage, so its address identifies that type.
struct stage_type {
  const void* kernels;  // the back end's
  bool (*same)(const void*, const void*);
  const char* name;
  int payload_bytes;
  int result_bytes;
  bool reduces;
  bool copies;    // it only copies its one operand
  int cost = 16;  // rough cycles a vector, for judging whether threads are worth waking
  bool needs_an_element = false;
};

// One loop over `extents` that maps or reduces its operands.
struct stage {
  const stage_type* type;
  int payload;        // see program::payload
  int first_operand;  // see program::operands
  int operand_count;
  int rank;
  axis_set reduced;
  bool live;         // false for a repeat of an earlier stage, and for whatever no output needs
  bool is_output;    // it writes `destination`, not a result that later stages read
  index_t elements;  // the product of the extents
  index_t results;   // the product of those not reduced
  axis_array extents;
  access destination;
};

// Stages come after those they read. Binding pushes operands, edits their strides, and closes them into a stage.
class program {
 public:
  // A rehearsal is only explained, so opaque nodes are not computed.
  explicit program(bool rehearsal) : rehearsal_(rehearsal) {}

  int size() const { return stages_.size(); }
  const stage& operator[](int i) const { return stages_[i]; }
  std::span<const access> operands(const stage& s) const {
    return {operands_.data() + s.first_operand, static_cast<std::size_t>(s.operand_count)};
  }
  // The map_stage or reduce_stage.
  const void* payload(const stage& s) const { return payloads_.data() + s.payload; }

  // How many operands are pushed and not yet closed. The calls below take an earlier value of this as `first`.
  int pending() const { return pending_.size(); }

  // These strides count elements, in the shape's order.
  void push_memory(const void* data, int bytes, extents_ref shape, extents_ref strides);
  void push_counter(extents_ref shape, extents_ref strides);

  void reindex(int first, extents_ref start, extents_ref shape, std::span<const int> source, extents_ref step);
  // False, with nothing changed, if strides cannot express it.
  bool reshape(int first, extents_ref from, extents_ref to);
  void discard(int first) { pending_.truncate(first); }
  void mark_unused(int first);
  void push_unused() { *pending_.extend() = {0, access::unused, 1, {}}; }

  // Each replaces the operands from `first` by the new stage's result.
  void close_map(int first, const stage_type& type, const void* payload, extents_ref shape);
  void close_reduce(int first, const stage_type& type, const void* payload, extents_ref shape, axis_set axes, bool keep,
                    bool indexed);

  // Throws if elements of the destination overlap each other or an earlier destination.
  void close_output(const stage_type& type, const void* payload, void* data, extents_ref shape, extents_ref strides);

  // Sets `live`. Call it after the last output. Throws if an output needs, say, the greatest of no elements.
  void seal();

  // Pushes the dense result of an opaque node. Returns where to compute it, or null if there is no need.
  void* push_opaque(const void* identity, int bytes, extents_ref shape, buffer (*allocate)(std::size_t));
  int opaque_count() const { return static_cast<int>(opaque_.size()); }
  std::size_t opaque_bytes() const { return opaque_bytes_; }

 private:
  struct alignas(64) payload_chunk {
    std::byte bytes[64];
  };
  struct opaque_result {
    const void* identity;
    buffer storage;
  };

  stage& add_stage(int first, const stage_type& type, const void* payload, extents_ref shape, axis_set reduced);
  int first_twin() const;
  void push_result(bool keep);

  inline_vector<stage, 12> stages_;
  inline_vector<access, 32> operands_;
  inline_vector<access, 16> pending_;
  inline_vector<payload_chunk, 16> payloads_;
  std::vector<opaque_result> opaque_;
  std::size_t opaque_bytes_ = 0;
  bool rehearsal_;
};

// Runs programs in a memory space; cpu/backend.hpp shows the members.
template <class Space>
struct backend;

}  // namespace etl_like::detail
