// Cuts a step's axes into tiles, and spreads the tiles over threads and blocks.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

#include "schedule.hpp"

namespace etl_like::detail::device {
namespace {

index_t floor_power(index_t value) {
  return static_cast<index_t>(std::bit_floor(static_cast<std::uint64_t>(std::max<index_t>(value, 1))));
}

bool is_memory(const access& a) { return a.producer >= access::memory; }

// Appends an axis, or merges it into the last loop if every access walks the two as one.
void append_axis(std::vector<loop>& loops, int axis, std::span<const step> steps) {
  const step& first = steps.front();
  const index_t extent = first.source->extents[axis];
  if (!loops.empty()) {
    loop& last = loops.back();
    const auto continues = [&](const access& a) { return a.strides[axis] == a.strides[last.axis] * last.extent; };
    const auto all_continue = [&](const step& s) {
      return continues(s.result) && std::ranges::all_of(s.operands, continues);
    };
    if ((first.row_weights[axis] == 0) == (first.row_weights[last.axis] == 0) &&
        std::ranges::all_of(steps, all_continue)) {
      last.tiles = last.extent *= extent;
      return;
    }
  }
  loops.push_back({axis, extent, extent, 1});
}

bool has_aligned_packs(const access& a, const loop_nest& nest, int column_axis, int columns) {
  const index_t pack_bytes = index_t{a.bytes} * columns;
  const auto aligned = [&](const loop& l) { return l.axis == column_axis || a.strides[l.axis] % pack_bytes == 0; };
  return a.strides[column_axis] == a.bytes && a.origin % pack_bytes == 0 && std::ranges::all_of(nest.kept, aligned) &&
         std::ranges::all_of(nest.reduced, aligned);
}

// The loop along which a transposed operand is contiguous. Adjacent packs along it use more of each line fetched.
loop* transposed_loop(std::vector<loop>& loops, const step& s, int packs) {
  for (loop& l : loops) {
    const auto is_transposed = [&](const access& a) {
      return is_memory(a) && a.strides[l.axis] == a.bytes && std::abs(a.strides[loops.front().axis]) > a.bytes;
    };
    if (s.row_weights[l.axis] == 0 && l.tiles >= packs && std::ranges::any_of(s.operands, is_transposed)) return &l;
  }
  return nullptr;
}

// The fastest loop that divides into packs with little padding, and leaves neighbouring threads whole lines to share.
loop* roomiest_loop(std::vector<loop>& loops, const step& s, int column_axis, int packs) {
  loop* best = nullptr;
  double best_use = 0;
  for (loop& l : loops) {
    if (s.row_weights[l.axis] != 0) continue;
    double use = std::min(0.9, static_cast<double>(l.tiles) / static_cast<double>(round_up(l.tiles, packs)));
    if (l.axis == column_axis && l.tiles < 8 * packs) use *= 0.8;
    if (use > best_use) best = &l, best_use = use;
  }
  return best;
}

index_t tile_count(const std::vector<loop>& loops) {
  index_t count = 1;
  for (const loop& l : loops) count *= l.tiles;
  return count;
}

// Down columns, neighbouring threads take neighbouring kept tiles, and so a group's members lie this far apart.
index_t member_stride(const loop_nest& nest, properties chip) {
  return nest.header.along_row || nest.kept.empty()
             ? 1
             : std::min<index_t>(ceil_power(nest.kept.front().tiles), chip.lanes);
}

void set_group(loop_nest& nest, index_t threads, properties chip) {
  const index_t stride = member_stride(nest, chip);
  nest.header.stride_log2 = log2_of(stride);
  nest.header.group_log2 = log2_of(std::clamp<index_t>(threads, 1, tuning::threads / stride));
}

void set_span(step_header& header) {
  const index_t slots = tuning::threads >> header.group_log2;
  header.span = slots * ceil_div(ceil_div(header.kept_tiles, slots), tuning::max_blocks);
  header.kept_blocks = static_cast<std::uint32_t>(ceil_div(header.kept_tiles, header.span));
}

}  // namespace

const access& leading_access(const step& s) {
  const auto footprint = [&](const access& a) {
    double bytes = is_memory(a) ? a.bytes : 0;
    for (int axis = 0; axis < s.source->rank; ++axis)
      bytes *= a.strides[axis] == 0 ? 1 : static_cast<double>(s.source->extents[axis]);
    return bytes;
  };
  // A scattered store costs more than a scattered load.
  return !s.reduces() || s.operands.empty() ? s.result : *std::ranges::max_element(s.operands, {}, footprint);
}

std::vector<int> axes_by_speed(const step& s) {
  const access& lead = leading_access(s);
  std::vector<int> axes;
  for (int axis = 0; axis < s.source->rank; ++axis) {
    if (s.source->extents[axis] > 1) axes.push_back(axis);
  }
  // Subtracting 1 sends a stride of 0 last.
  std::ranges::sort(axes, {}, [&](int axis) {
    return std::pair(static_cast<std::uint64_t>(std::abs(lead.strides[axis])) - 1, axis);
  });
  return axes;
}

loop_nest tile_loops(std::span<const step> steps) {
  const step& first = steps.front();
  const auto [columns, packs] = first.facts.tile;
  loop_nest nest{{}, {}, {spare_column_axis, 1, 1, 1}, {spare_pack_axis, 1, 1, 1}, {}};

  // Rows go outermost, in their own order, so that a block's rows are one range of kept tiles.
  std::vector<int> axes = axes_by_speed(first);
  std::ranges::stable_sort(axes, {}, [&](int axis) { return first.row_weights[axis]; });
  if (first.source->elements == 0) std::erase_if(axes, [&](int axis) { return first.is_reduced(axis); });
  for (const int axis : axes) append_axis(first.is_reduced(axis) ? nest.reduced : nest.kept, axis, steps);

  loop* across = nullptr;
  if (!axes.empty() && first.row_weights[axes.front()] == 0) {
    nest.header.along_row = first.is_reduced(axes.front());
    across = &(nest.header.along_row ? nest.reduced : nest.kept).front();
    nest.columns = {across->axis, across->extent, columns, 1};
    across->tiles = ceil_div(across->extent, columns);
  }
  // Where packs cannot be loaded whole, a tile's columns lie far apart, so that neighbouring threads' loads coalesce.
  const bool is_packed = across != nullptr && has_aligned_packs(leading_access(first), nest, across->axis, columns);
  if (is_packed) across->step = columns;

  if (loop* adjacent = first.reduces() ? nullptr : transposed_loop(nest.kept, first, packs)) {
    nest.packs = {adjacent->axis, adjacent->extent, packs, 1};
    adjacent->tiles = ceil_div(adjacent->tiles, packs);
    adjacent->step = packs;
  } else if (loop* spread =
                 roomiest_loop(first.reduces() ? nest.reduced : nest.kept, first, nest.columns.axis, packs)) {
    spread->tiles = ceil_div(spread->tiles, packs);
    // Whole cache lines apart.
    if (spread == across && spread->tiles > 32) spread->tiles = round_up(spread->tiles, 8);
    nest.packs = {spread->axis, spread->extent, packs, spread->tiles * spread->step};
  }
  if (across != nullptr && !is_packed)
    nest.columns.step = across->tiles * (nest.packs.axis == across->axis ? packs : 1);

  step_header& header = nest.header;
  header.kept_rank = static_cast<int>(nest.kept.size());
  header.reduced_rank = static_cast<int>(nest.reduced.size());
  header.kept_tiles = tile_count(nest.kept);
  header.reduced_tiles = first.source->elements == 0 ? 0 : tile_count(nest.reduced);
  header.count = first.source->elements / first.source->results;
  header.splits = header.adjacent_parts = 1;
  return nest;
}

index_t threads_for_row(index_t tiles, properties chip) {
  const index_t one_each = ceil_power(tiles);
  return std::min<index_t>(one_each, std::clamp<index_t>(one_each / tuning::row_tiles, chip.lanes, tuning::threads));
}

index_t split_count(index_t blocks, index_t tiles, index_t group, std::size_t steps, properties chip) {
  const index_t busy = tuning::busy_blocks * chip.processors;
  if (tiles / group < 2 * tuning::split_tiles) return 1;
  // Later steps find a block's elements in cache only if it takes few.
  const index_t wanted = steps > 1       ? std::min(tuning::max_splits, tuning::max_blocks / blocks)
                         : blocks < busy ? tuning::split_blocks * chip.processors / blocks
                                         : 1;
  // Rounded up, or the first few blocks would take one more turn while the rest of the chip waits.
  const index_t turns = ceil_div(tiles, group);
  const index_t most = std::max(ceil_div(turns, tuning::split_tiles), std::min(turns, chip.processors / blocks));
  return std::max<index_t>(1, std::min(wanted, most));
}

void spread_over_chip(loop_nest& nest, std::size_t steps, properties chip) {
  step_header& header = nest.header;
  const index_t busy = tuning::busy_blocks * chip.processors;
  const index_t usual = header.along_row ? threads_for_row(header.reduced_tiles, chip)
                                         : floor_power(header.reduced_tiles / tuning::split_tiles);
  const index_t idle = floor_power(busy * tuning::threads / header.kept_tiles);
  set_group(nest, std::max(usual, std::min(idle, ceil_power(header.reduced_tiles))), chip);
  set_span(header);
  header.splits = static_cast<std::uint32_t>(
      split_count(header.kept_blocks, header.reduced_tiles, index_t{1} << header.group_log2, steps, chip));
  header.part = header.splits > 1 ? phase::to_partials : phase::whole;
}

std::optional<std::pair<loop_nest, loop_nest>> chain_rows(const loop_nest& nest, std::span<const step> steps,
                                                          properties chip) {
  const step& first = steps.front();
  const auto [columns, packs] = first.facts.tile;
  if (!first.reduces() || first.source->elements < tuning::chained_elements || nest.kept.size() != 1 ||
      nest.reduced.size() != (nest.header.along_row ? 2 : 1))
    return {};

  // The elements must be one dense run of [rows][kept][inner], with the rows and the inner axis reduced.
  const loop &kept = nest.kept.front(), &rows = nest.reduced.back();
  const int axis = nest.columns.axis;
  const index_t inner = nest.header.along_row ? nest.columns.extent : 1, row = inner * kept.extent;
  const auto is_dense = [&](const access& a) {
    return a.strides[kept.axis] == a.strides[axis] * inner && a.strides[rows.axis] == a.strides[axis] * row;
  };
  const access& lead = leading_access(first);
  const index_t chain = columns / std::gcd<index_t>(row, columns), width = chain * row;
  if (nest.columns.extent % columns == 0 || rows.extent < chain * tuning::chained_rows ||
      lead.strides[axis] != lead.bytes || lead.origin % (index_t{lead.bytes} * columns) != 0 ||
      !std::ranges::all_of(steps, [&](const step& s) { return std::ranges::all_of(s.operands, is_dense); }))
    return {};

  // Every loop moves along the one run, so the distance to its end tells which elements exist.
  const index_t total = first.source->elements, tiles = ceil_div(ceil_div(total, width), packs);
  loop_nest wide{{{axis, width, width / columns, columns}},
                 {{axis, total, tiles, width}},
                 {axis, total, columns, 1},
                 {axis, total, packs, tiles * width},
                 nest.header};
  wide.header.along_row = 0;
  wide.header.reduced_rank = 1;
  wide.header.kept_tiles = width / columns;
  wide.header.reduced_tiles = tiles;
  spread_over_chip(wide, steps.size(), chip);
  // Few threads merge each result's parts, so a chain takes the place of as many splits.
  const index_t enough = ceil_div(tuning::busy_blocks * chip.processors, wide.header.kept_blocks);
  wide.header.splits =
      static_cast<std::uint32_t>(std::min<index_t>(wide.header.splits, std::max(enough, wide.header.splits / chain)));
  wide.header.part = phase::to_partials;

  loop_nest merging{{{kept.axis, kept.extent, kept.extent, 1}},
                    {},
                    {spare_column_axis, 1, 1, 1},
                    {spare_pack_axis, 1, 1, 1},
                    nest.header};
  merging.header.along_row = 1;
  merging.header.reduced_rank = 0;
  merging.header.kept_tiles = kept.extent;
  merging.header.splits = static_cast<std::uint32_t>(wide.header.splits * chain);
  merging.header.adjacent_parts = static_cast<std::uint32_t>(inner);
  if (index_t{merging.header.splits} * inner > tuning::max_blocks) return {};
  return std::pair(std::move(wide), std::move(merging));
}

void spread_over_block(loop_nest& nest, index_t kept_tiles, properties chip) {
  set_group(nest, std::min(ceil_power(nest.header.reduced_tiles), tuning::threads / ceil_power(kept_tiles)), chip);
  nest.header.span = kept_tiles;
  nest.header.kept_blocks = static_cast<std::uint32_t>(ceil_div(nest.header.kept_tiles, kept_tiles));
}

void spread_partials(loop_nest& nest, properties chip) {
  step_header& header = nest.header;
  header.part = phase::from_partials;
  // There is little to read, so many threads for each result matter more than their reading side by side.
  const index_t idle = floor_power(tuning::busy_blocks * chip.processors * tuning::threads / header.kept_tiles);
  const index_t threads =
      std::min<index_t>({idle, ceil_power(index_t{header.splits} * header.adjacent_parts), tuning::threads});
  header.group_log2 = log2_of(threads);
  header.stride_log2 = log2_of(tuning::threads / threads);
  set_span(header);
}

}  // namespace etl_like::detail::device
