// Writes the calls that run a stage on a box. It cuts the box into pieces, in each of which a join is one of its parts
// and is read in place. What the pieces need of regions is computed first, each box once, into the tile's buffers.
#pragma once

#include "../plan/scratch_space.hpp"
#include "script.hpp"
#include "source.hpp"

namespace etl_like::detail::cpu {

// The elements of a box, in memory.
struct laid_box {
  static constexpr int counter = 0;  // in place of `bytes`

  box part;
  location corner;
  axis_array strides;  // from each index of the box to its next
  int bytes;
};

// A stage's turn on a box.
struct job {
  const stage* own;  // null for a plain copy
  inline_vector<const source*, 8> operands;
  laid_box result;  // over the box to run on; for a split reduction, its states
  std::span<const int> order;
  std::span<const int> tiled{};  // if the script serves many tiles: the stage's axis for each of the pass's, or -1
  bool streams = false;
  int split = call::no_split;
};

class piece_writer {
 public:
  piece_writer(const program& segment, std::span<const region> regions, const tuning& sizes);

  // Starts a script whose tile buffers begin with this many bytes of the caller's.
  void start(script& to, index_t reserved_bytes);
  // First tell it every job that reads a region. Then have it write the regions, and then the jobs.
  void note_needs(const job& work);
  void write_regions();
  void write(const job& work);

 private:
  struct cut {
    int axis;
    index_t at;  // how many of the box's indices come before it
  };
  // A job, or what a part of it has become.
  struct task : job {
    bool has_states = false;  // so the result is those, and any piece may add to them
  };
  struct computed {
    std::vector<need> needs;
    std::vector<laid_box> buffers;
    int last_reader;
  };

  task task_of(const region& own, const laid_box& result) const;
  void walk(const task& work, const box& part);
  void walk_both(const task& work, box part, cut where);
  bool try_columns_together(const task& work, const box& part);
  void walk_in_planes(const task& work, const box& part);
  void walk_with_states(const task& work, const box& part);
  void add_leaf(const task& work, std::span<const source* const> operands, const box& part);
  void add_copy(const laid_box& from, const task& work);
  bool add_kernel(const task& work, std::span<const laid_box> places);
  void add_take(const task& work, std::span<const laid_box> places);
  void add_taken_sum(const task& work, std::span<const source* const> operands, const box& part);
  std::pair<index_t, index_t> indexed_axis(const stage& take) const;
  void add_call(const auto& does, const task& work, std::span<const laid_box> places);

  laid_box place_of(const source& from, const box& part) const;
  laid_box new_buffer(const box& part, int bytes, std::span<const int> order, bool aligns_rows);
  void give_back(const laid_box& buffer) { space_.give_back(buffer.corner.offset - reserved_bytes_); }

  const program& segment_;
  std::span<const region> regions_;
  const tuning& sizes_;
  std::vector<computed> computed_;
  script* script_ = nullptr;
  scratch_space space_{cache_line};
  index_t reserved_bytes_ = 0;
  bool only_notes_ = false;
  int reader_ = 0;  // the region whose needs are being noted; past the last for the caller's jobs
};

}  // namespace etl_like::detail::cpu
