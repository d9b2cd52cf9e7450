// Fits a pass to the row kernel, if all of its steps walk the same rows of adjacent columns.
#include <algorithm>
#include <limits>

#include "schedule.hpp"

namespace etl_like::detail::device {
namespace {

// Of a column or a stride, with room to spare in 32 bits for the padding of the last tiles.
constexpr index_t largest_offset = std::numeric_limits<std::int32_t>::max() / 2;

// The loops of one step, which may lack either.
struct row_loops {
  const loop *rows = nullptr, *columns = nullptr;

  static index_t extent(const loop* l) { return l == nullptr ? 1 : l->extent; }
  static index_t stride(const access& a, const loop* l) { return l == nullptr ? 0 : a.strides[l->axis]; }
};

std::optional<row_loops> loops_of(const step& s, const loop_nest& nest, index_t fused_rows) {
  std::span<const loop> kept = nest.kept;
  row_loops found;
  if (s.reduces()) {
    if (nest.reduced.size() != 1 || !nest.header.along_row) return {};
    found.columns = &nest.reduced.front();
  } else if (!kept.empty() && s.row_weights[kept.front().axis] == 0) {
    found.columns = &kept.front();
    kept = kept.subspan(1);
  }
  if (!kept.empty()) found.rows = &kept.front();
  if (kept.size() > 1 || (fused_rows > 0 && row_loops::extent(found.rows) != fused_rows)) return {};
  return found;
}

class row_planner {
 public:
  row_planner(const pass& g, std::span<const step> steps, properties chip)
      : pass_(g), steps_(steps), chip_(chip), kernels_(*g.steps.front().kernel()) {}

  std::optional<row_plan> plan(std::span<const loop_nest> nests) {
    if (kernels_.rows == nullptr || (pass_.rows > 0 && !kernels_.may_fuse) || !find_loops(nests)) return {};
    if (!find_shifts() || !spread()) return {};
    for (std::size_t k = 0; k < loops_.size(); ++k) {
      if (!add_work(pass_.steps[k], loops_[k])) return {};
    }
    if (!assign_slots(plan_, pass_, steps_, chip_)) return {};
    std::size_t bytes = sizeof(row_grid);
    for (std::size_t k = 0; k < loops_.size(); ++k) {
      bytes += row_payload_offset(plan_.work[k].operands.size(), plan_.work[k].memos.size()) +
               static_cast<std::size_t>(round_up(pass_.steps[k].payload_bytes, table::alignment));
    }
    return bytes <= sizeof(table::bytes) ? std::optional(std::move(plan_)) : std::nullopt;
  }

 private:
  index_t pack() const { return kernels_.row_tile.columns; }
  index_t tile() const { return pack() * kernels_.row_tile.packs; }

  bool find_loops(std::span<const loop_nest> nests) {
    for (std::size_t k = 0; k < nests.size(); ++k) {
      const step& s = pass_.steps[k];
      const auto found = loops_of(s, nests[k], pass_.rows);
      if (!found || !s.facts.runs_on_rows || s.source->elements == 0) return false;
      loops_.push_back(*found);
    }
    rows_ = row_loops::extent(loops_.front().rows);
    const index_t columns = row_loops::extent(loops_.front().columns);
    if (columns > largest_offset || rows_ > largest_offset) return false;
    plan_.grid.columns = static_cast<int>(columns);
    // A row of under half a tile would leave most of a thread's work undone.
    return 2 * columns >= tile() && columns > 1 && std::ranges::all_of(loops_, [&](const row_loops& own) {
             return own.columns == nullptr || own.columns->extent == columns;
           });
  }

  // Scratch memory is aligned to a pack, so there an offset tells as much as an address.
  index_t start_of(const access& a) const {
    const step* producer = producer_of(a, steps_);
    return a.origin + (producer != nullptr && producer->where == home::destination ? producer->result.origin : 0);
  }

  int shift_of(index_t bytes, const access& a) const { return static_cast<int>(bytes / a.bytes & (pack() - 1)); }

  // The rows are shifted so that the packs of the access that moves most are aligned.
  bool find_shifts() {
    const access& lead = leading_access(pass_.steps.front());
    plan_.grid.first_shift = shift_of(start_of(lead), lead);
    plan_.grid.shift_step = shift_of(row_loops::stride(lead, loops_.front().rows), lead);
    return row_loops::stride(lead, loops_.front().columns) == lead.bytes;
  }

  bool spread() {
    row_grid& grid = plan_.grid;
    const index_t tiles = ceil_div(grid.columns + (grid.shift_step == 0 ? grid.first_shift : pack() - 1), tile());
    const bool reduces = pass_.steps.front().reduces();
    const index_t group =
        reduces ? threads_for_row(tiles, chip_) : std::min<index_t>(ceil_power(tiles), tuning::threads);

    index_t segments = 1;
    if (pass_.rows == 0 && group == tuning::threads)
      segments = reduces ? split_count(rows_, tiles, group, pass_.steps.size(), chip_) : ceil_div(tiles, group);
    const index_t turns = ceil_div(tiles, segments * group);
    segments = ceil_div(tiles, turns * group);
    plan_.blocks = ceil_div(rows_, tuning::threads / group) * segments;
    if (plan_.blocks > tuning::max_blocks) return false;

    grid.rows = static_cast<int>(rows_);
    grid.segments = static_cast<int>(segments);
    grid.length = static_cast<int>(turns * group * tile());
    grid.packs = static_cast<int>(turns) * kernels_.row_tile.packs;
    grid.group_log2 = log2_of(group);
    return true;
  }

  std::optional<row_access> locate(const access& a, const row_loops& loops) const {
    const index_t row = row_loops::stride(a, loops.rows), column = row_loops::stride(a, loops.columns);
    if (std::min(row, column) < 0 || std::max(row, column) > largest_offset) return {};
    // The general kernel has tiles that suit a transposed operand.
    if (row != 0 && row < column) return {};
    const index_t start = start_of(a);
    const bool is_packed = column == a.bytes && start % a.bytes == 0 && shift_of(start, a) == plan_.grid.first_shift &&
                           shift_of(row, a) == plan_.grid.shift_step;
    return row_access{0,
                      static_cast<std::uint32_t>(row),
                      static_cast<std::uint32_t>(column),
                      column == 0 ? source::one
                      : is_packed ? source::packs
                                  : source::elements,
                      no_slot,
                      no_slot};
  }

  bool add_work(const step& s, const row_loops& loops) {
    row_work& work = plan_.work.emplace_back();
    work.header.is_per_row = loops.columns == nullptr;
    work.header.waits = loops.columns == nullptr && s.where == home::destination;
    for (const access& a : s.operands) {
      const auto found = locate(a, loops);
      if (!found) return false;
      work.operands.push_back(*found);
    }
    const auto result = locate(s.result, loops);
    if (result) work.header.result = *result;
    return result.has_value();
  }

  const pass& pass_;
  std::span<const step> steps_;
  properties chip_;
  const formula_kernels& kernels_;
  std::vector<row_loops> loops_;
  index_t rows_ = 0;
  row_plan plan_{};
};

}  // namespace

std::optional<row_plan> plan_rows(const pass& g, std::span<const loop_nest> nests, std::span<const step> steps,
                                  properties chip) {
  return row_planner(g, steps, chip).plan(nests);
}

}  // namespace etl_like::detail::device
