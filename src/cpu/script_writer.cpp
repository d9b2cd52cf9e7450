// Gives each step its box of the tile, and lays out the tile's buffers for its extents.
#include "script_writer.hpp"

#include <algorithm>

namespace etl_like::detail::cpu {
namespace {

bool has_seam(const source& from, int axis) {
  return (from.kind == source::is::join && from.parts.size() > 1 && from.at.strides[axis] != 0) ||
         std::ranges::any_of(from.parts, [&](const source& part) { return has_seam(part, axis); });
}

}  // namespace

int split_number(const pass& work, const step& s) {
  return s.splits ? static_cast<int>(std::count_if(work.steps.begin(), &s, std::mem_fn(&step::splits)))
                  : call::no_split;
}

script_writer::script_writer(const graph& g, const pass& work, const tuning& sizes)
    : g_(g), pass_(work), pieces_(g.stages, work.regions, sizes), serves_many_tiles_(work.regions.empty()) {
  for (const step& s : work.steps) {
    for (const place& where : std::span(work.places.data() + s.first_place, s.operand_count)) {
      for (const tiled_axis& axis : work.shape.axes) {
        const int own = g.axis_of(s.stage, axis.name);
        if (where.kind == place::in::unstored && own >= 0 && has_seam(work.sources[where.owner], own))
          serves_many_tiles_ = false;
      }
    }
  }
}

box script_writer::tile_of(int s) const {
  box tile = box::whole(extents_of(g_.stages[s]));
  for (int i = 0; i < pass_.shape.axes.size(); ++i) {
    if (const int own = g_.axis_of(s, pass_.shape.axes[i].name); own >= 0) tile[own] = {start_[i], lengths_[i], 1};
  }
  return tile;
}

axis_order script_writer::tiled_axes_of(int s) const {
  axis_order own;
  for (int i = 0; i < pass_.shape.axes.size() && serves_many_tiles(); ++i)
    own.push_back(g_.axis_of(s, pass_.shape.axes[i].name));
  return own;
}

// Kernels take tiny rows that are reduced with a lane for each row. A buffer laid out so is not gathered again and
// again.
bool script_writer::is_read_across_rows(int owner) const {
  const auto axes = g_.order(owner);
  if (axes.size() < 2 || g_.stages[owner].reduces() || g_.stages[owner].extents[axes[0]] > tiny_row) return false;
  return std::ranges::any_of(pass_.shape.members, [&](int s) {
    const auto reduces = [&](int own) {
      const int axis = g_.axis_of(s, g_.label_of(owner, own));
      return axis >= 0 && contains(g_.stages[s].reduced, axis) && !g_.stages[s].contracts();
    };
    return reduces(axes[0]) && !reduces(axes[1]);
  });
}

// The step's tile of one of its places.
laid_box script_writer::laid(const step& s, const place& where) const {
  laid_box own{tile_of(s.stage), where.origin, where.strides, where.bytes};
  if (where.kind != place::in::tile) {
    for (const int axis : g_.order(s.stage)) own.corner.offset += own.part[axis].first * own.strides[axis];
    return own;
  }
  const box tile = tile_of(where.owner);
  own.strides = {};
  index_t stride = where.bytes;
  const auto place_axis = [&](int axis) {
    if (contains(g_.stages[where.owner].reduced, axis)) return;
    const int shared = g_.axis_of(s.stage, g_.label_of(where.owner, axis));
    own.strides[shared >= 0 ? shared : g_.line_axis(s.stage)] = stride;
    stride *= tile[axis].count;
  };
  const auto axes = g_.order(where.owner);
  const std::size_t moved = is_read_across_rows(where.owner) ? 1 : 0;
  std::ranges::for_each(axes.subspan(moved), place_axis);
  std::ranges::for_each(axes.first(moved), place_axis);
  return own;
}

template <class Use>
void script_writer::with_job(const step& s, Use use) {
  const stage& own = g_.stages[s.stage];
  const axis_order tiled = tiled_axes_of(s.stage);
  job work{s.copies ? nullptr : &own,    {},        laid(s, pass_.result_of(s)), g_.order(s.stage),
           {tiled.begin(), tiled.end()}, s.streams, split_number(pass_, s)};
  stored_.resize(static_cast<std::size_t>(s.operand_count));
  for (int i = 0; i < s.operand_count; ++i) {
    const place& where = pass_.places[s.first_place + i];
    work.operands.push_back(where.kind == place::in::unstored ? &pass_.sources[where.owner] : &stored_[i]);
    if (where.kind == place::in::unstored) continue;
    const laid_box tile = laid(s, where);
    stored_[i].base = tile.corner.base;
    access& at =
        stored_[i].at = {tile.corner.offset, where.kind == place::in::counter ? access::counter : access::memory,
                         where.bytes, tile.strides};
    for (const int axis : work.order) at.origin -= tile.part[axis].first * at.strides[axis];
  }
  use(work);
}

// How many tiles in a row differ only along these axes of the step's stage.
index_t script_writer::tiles_sharing(const step& s, axis_set still) const {
  constexpr index_t most = 8;  // other threads take the rest
  index_t count = 1;
  for (const tiled_axis& axis : pass_.shape.axes) {
    if (!contains(still, g_.axis_of(s.stage, axis.name))) break;
    count *= axis.tiles();
  }
  return std::min(count, most);
}

void script_writer::add_product(script& to, const step& s, int engine) const {
  const stage& own = g_.stages[s.stage];
  const axis_order tiled = tiled_axes_of(s.stage);
  const int first = static_cast<int>(to.places.size());
  const auto add_place = [&](const place& where, bool is_whole) {
    const laid_box tile = is_whole ? laid_box{{}, where.origin, {}, where.bytes} : laid(s, where);
    to.add_place(tile.corner, tile.strides, {tiled.begin(), tiled.end()});
    return access{0, access::memory, where.bytes, is_whole ? where.strides : tile.strides};
  };
  product_tile tile{};
  for (int i = 0; i < 2; ++i)
    tile.operands[i] = add_place(i < s.operand_count ? pass_.places[s.first_place + i] : place{},
                                 own.is_external() && (i > 0 || g_.line_axis(s.stage) < 0));
  tile.result = add_place(pass_.result_of(s), false);
  std::ranges::transform(tile_of(s.stage).axes, tile.extents.begin(), &index_range::count);
  const auto add = [&](const auto& does) {
    to.calls.emplace_back(does, own.payload, first, 3, split_number(pass_, s));
  };
  if (own.is_external()) {
    tile.times = tiles_sharing(s, g_.form(s.stage).rows);
    run_tiled_operation does{&tiles_of(own), tile, {}, engine};
    std::ranges::transform(pass_.shape.axes, does.axis_of.begin(),
                           [&](const tiled_axis& axis) { return g_.axis_of(s.stage, axis.name); });
    return add(does);
  }
  const auto times_read = [&](const access& operand) {
    axis_set still = 0;
    for (int axis = 0; axis < own.rank; ++axis) still |= operand.strides[axis] == 0 ? 1U << axis : 0;
    return tiles_sharing(s, still);
  };
  add(run_contraction{contraction_loop(g_.stages, own, tile.extents, tile.operands[0], tile.operands[1], tile.result),
                      {times_read(tile.operands[0]), times_read(tile.operands[1])},
                      s.splits,
                      s.streams,
                      engine});
}

// While steps work on a tile in cache, memory stands idle. So the first full-sized map after the tile's first read
// fetches the next tile, if that is one stretch of memory.
void script_writer::add_prefetch(script& to) const {
  const tiling& t = pass_.shape;
  const step& first = pass_.steps[0];
  const int along = g_.axis_of(first.stage, t.axes[0].name);
  const place* fetched = nullptr;
  for (const place& where : std::span(pass_.places.data() + first.first_place, first.operand_count)) {
    if (where.kind == place::in::memory && where.origin.base != segment_storage && along >= 0 &&
        where.strides[along] * t.axes[0].tile == t.tile_elements(g_, first.stage) * where.bytes)
      fetched = &where;
  }
  for (int i = 1; i < pass_.steps.size() && fetched != nullptr; ++i) {
    const step& s = pass_.steps[i];
    if (g_.stages[s.stage].reduces() || s.copies || g_.stages[s.stage].elements != g_.stages[t.leader].elements)
      continue;
    auto* const kernel = std::get_if<run_kernel>(&to.calls[first_calls_[i]].work);
    if (kernel == nullptr || pass_.result_of(s).bytes != fetched->bytes) return;
    const axis_order tiled = tiled_axes_of(first.stage);
    kernel->prefetched = static_cast<int>(to.places.size());
    return to.add_place(laid(first, *fetched).corner + fetched->strides[along] * t.axes[0].tile, fetched->strides,
                        {tiled.begin(), tiled.end()});
  }
}

void script_writer::write(script& to, const axis_array& start, const axis_array& lengths) {
  start_ = serves_many_tiles() ? axis_array{} : start;
  lengths_ = lengths;
  pieces_.start(to, pass_.tile_bytes);
  for (const step& s : pass_.steps) {
    if (!pass_.regions.empty() && !s.multiplies(g_.stages))
      with_job(s, [&](const job& work) { pieces_.note_needs(work); });
  }
  pieces_.write_regions();
  first_calls_.truncate(0);
  int products = 0;
  for (const step& s : pass_.steps) {
    first_calls_.push_back(static_cast<int>(to.calls.size()));
    s.multiplies(g_.stages) ? add_product(to, s, products++)
                            : with_job(s, [&](const job& work) { pieces_.write(work); });
  }
  first_calls_.push_back(static_cast<int>(to.calls.size()));
  if (products == 0 && !pass_.shape.axes.empty()) add_prefetch(to);
}

}  // namespace etl_like::detail::cpu
