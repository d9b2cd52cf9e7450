// Runs a pass's steps on each tile of a task.
#include "worker.hpp"

#include <algorithm>

#include "contraction.hpp"

namespace etl_like::detail::cpu {

worker::worker(const graph& g, const pass& work, const tuning& sizes, std::byte* storage)
    : g_(g), pass_(work), sizes_(sizes), storage_(storage), loops_(static_cast<std::size_t>(work.steps.size())) {
  const auto& axes = pass_.shape.axes;
  for (int i = 0; i < axes.size(); ++i) lengths_[i] = axes[i].tile;
  for (const step& s : pass_.steps) {
    for (int i = s.first_place; i <= s.first_place + s.operand_count; ++i) {
      const place& where = pass_.places[i];
      const bool is_read_whole = !s.copies && g_.stages[s.stage].is_external() && &where != &pass_.result_of(s);
      for (const tiled_axis& axis : axes) {
        const int own = g_.axis_of(s.stage, axis.name);
        tile_strides_.push_back(where.kind == place::in::tile || is_read_whole || own < 0 ? 0 : where.strides[own]);
      }
    }
    if (is_product(s)) multipliers_.emplace_back(sizes);
  }
  if (!pass_.sources.empty()) pieces_ = std::make_unique<piecewise_loop>(sizes);
  arrange();
  choose_prefetch();
}

axis_array worker::tile_extents(int s) const {
  axis_array extents = pass_.shape.tile_extents(g_, s);
  for (int i = 0; i < pass_.shape.axes.size(); ++i) {
    if (const int own = g_.axis_of(s, pass_.shape.axes[i].name); own >= 0) extents[own] = lengths_[i];
  }
  return extents;
}

// Kernels take tiny rows that are reduced with a lane for each row. A buffer laid out so is not gathered again and
// again.
bool worker::is_read_across_rows(int owner) const {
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

axis_array worker::strides_of(const step& s, const place& where) const {
  if (where.kind != place::in::tile) return where.strides;
  const axis_array extents = tile_extents(where.owner);
  axis_array strides{};
  index_t stride = where.bytes;
  const auto place_axis = [&](int own) {
    if (contains(g_.stages[where.owner].reduced, own)) return;
    strides[g_.axis_of(s.stage, g_.label_of(where.owner, own))] = stride;
    stride *= extents[own];
  };
  const auto axes = g_.order(where.owner);
  const std::size_t moved = is_read_across_rows(where.owner) ? 1 : 0;
  std::ranges::for_each(axes.subspan(moved), place_axis);
  std::ranges::for_each(axes.first(moved), place_axis);
  return strides;
}

void worker::arrange() {
  auto loop = loops_.begin();
  for (const step& s : pass_.steps) {
    if (is_product(s)) {
      (loop++)->nest.operands = inline_vector<loop_nest::operand, 8>(s.operand_count + 1, {});
      continue;
    }
    const axis_set reduced = g_.stages[s.stage].reduced;
    const axis_array extents = tile_extents(s.stage);
    loop_nest& nest = loop->nest;
    std::array<int, max_rank> axes{};
    nest.rank = 0;
    nest.reduced = 0;
    loop->results = 1;
    loop->is_empty = !s.copies && g_.stages[s.stage].elements == 0;
    for (const int axis : g_.order(s.stage)) {
      if (!contains(reduced, axis)) loop->results *= extents[axis];
      if (contains(reduced, axis) && (s.copies || loop->is_empty)) continue;
      if (contains(reduced, axis)) nest.reduced |= 1U << nest.rank;
      nest.extents[nest.rank] = extents[axis];
      axes[nest.rank++] = axis;
    }
    nest.operands.truncate(0);
    for (int i = s.first_place; i <= s.first_place + s.operand_count; ++i) {
      const place& where = pass_.places[i];
      const axis_array strides = strides_of(s, where);
      loop_nest::operand& o = *nest.operands.extend();
      o.bytes = where.bytes;
      o.is_counter = where.kind == place::in::counter;
      for (int axis = 0; axis < nest.rank; ++axis) o.strides[axis] = strides[axes[axis]];
    }
    nest.arrange(*s.kernels, s.payload, sizes_);
    loop->finishes_itself = !s.splits && !s.reads_unstored && !loop->is_empty &&
                            nest.try_finishing(g_.stages[s.stage].type->result_bytes, sizes_);
    gather_bytes_ = std::max(gather_bytes_, nest.scratch_bytes());
    ++loop;
  }
}

// While steps work on a tile in cache, memory stands idle. So the first full-sized map after the tile's first read
// fetches the next tile, if that is one stretch of memory.
void worker::choose_prefetch() {
  if (pass_.shape.axes.empty() || !multipliers_.empty()) return;
  const index_t elements = g_.stages[pass_.shape.leader].elements;
  const step& first = pass_.steps[0];
  for (int i = first.first_place; i < first.first_place + first.operand_count; ++i) {
    const place& where = pass_.places[i];
    const index_t tile_step = tile_strides_[i * pass_.shape.axes.size()] * pass_.shape.axes[0].tile;
    if (where.kind == place::in::memory && tile_step == pass_.shape.tile_elements(g_, first.stage) * where.bytes)
      prefetched_place_ = i;
  }
  for (int i = 1; i < pass_.steps.size() && prefetched_place_ >= 0; ++i) {
    const step& s = pass_.steps[i];
    if (s.kernels->map == nullptr || s.copies || g_.stages[s.stage].elements != elements) continue;
    if (pass_.result_of(s).bytes == pass_.places[prefetched_place_].bytes) prefetching_step_ = i;
    return;
  }
}

// Tasks that differ on a reduced axis have states of their own.
index_t worker::partial_offset(const step& s, const axis_array& part) const {
  const stage& own = g_.stages[s.stage];
  index_t offset = 0, stride = own.results * s.kernels->state_bytes;
  for (int i = 0; i < pass_.shape.axes.size(); ++i) {
    if (!contains(own.reduced, g_.axis_of(s.stage, pass_.shape.axes[i].name))) continue;
    offset += part[i] * stride;
    stride *= pass_.shape.axes[i].parts;
  }
  return offset;
}

void worker::run_task(index_t task) {
  const auto& axes = pass_.shape.axes;
  axis_array part{}, begin{}, end{};
  for (int i = 0; i < axes.size(); ++i) {
    part[i] = task % axes[i].parts;
    task /= axes[i].parts;
    begin[i] = axes[i].tiles() * part[i] / axes[i].parts * axes[i].tile;
    end[i] = std::min(axes[i].extent, axes[i].tiles() * (part[i] + 1) / axes[i].parts * axes[i].tile);
  }
  for (const step& s : pass_.steps) {
    if (!s.splits || !pass_.shape.has_own_partials(g_, s.stage)) continue;
    s.kernels->start(s.payload, storage_ + pass_.result_of(s).origin + partial_offset(s, part),
                     g_.stages[s.stage].results);
  }
  std::byte* tile_buffers = tile_memory_.at_least(pass_.tile_bytes);
  for (axis_array start = begin;;) {
    bool resized = false;
    for (int i = 0; i < axes.size(); ++i) {
      const index_t length = std::min(axes[i].tile, end[i] - start[i]);
      resized |= std::exchange(lengths_[i], length) != length;
    }
    if (resized) arrange();
    run_tile(start, part, tile_buffers, !axes.empty() && start[0] + axes[0].tile < axes[0].extent);

    int i = 0;
    for (; i < axes.size() && (start[i] += axes[i].tile) >= end[i]; ++i) start[i] = begin[i];
    if (i == axes.size()) return;
  }
}

// How many tiles in a row differ only along these axes of the step's stage.
index_t worker::tiles_sharing(const step& s, axis_set still) const {
  constexpr index_t most = 8;  // other threads take the rest
  index_t count = 1;
  for (const tiled_axis& axis : pass_.shape.axes) {
    if (!contains(still, g_.axis_of(s.stage, axis.name))) break;
    count *= axis.tiles();
  }
  return std::min(count, most);
}

void worker::run_product(const step& s, const axis_array& start, const loop_nest& addresses, multiplier& engine) const {
  const stage& own = g_.stages[s.stage];
  const auto access_to = [&](int i) {
    const place& where = pass_.places[s.first_place + i];
    return access{addresses.operands[i].at, access::memory, where.bytes, strides_of(s, where)};
  };
  // With no terms, it has no operands.
  product_tile tile{{}, tile_extents(s.stage), access_to(s.operand_count), {}, 1};
  for (int i = 0; i < s.operand_count; ++i) tile.operands[i] = access_to(i);
  if (own.is_external()) {
    for (int i = 0; i < pass_.shape.axes.size(); ++i)
      tile.start[g_.axis_of(s.stage, pass_.shape.axes[i].name)] = start[i];
    tile.times = tiles_sharing(s, g_.form(s.stage).rows);
    return tiles_of(own).run(s.payload, tile, engine);
  }
  const auto times_read = [&](const access& operand) {
    axis_set still = 0;
    for (int axis = 0; axis < own.rank; ++axis) still |= operand.strides[axis] == 0 ? 1U << axis : 0;
    return tiles_sharing(s, still);
  };
  contraction_loop(g_.stages, own, tile.extents, tile.operands[0], tile.operands[1], tile.result)
      .run(engine, {times_read(tile.operands[0]), times_read(tile.operands[1])}, s.splits, s.streams);
}

void worker::run_pieces(const step& s, const axis_array& start, const loop_nest& addresses) {
  const stage& own = g_.stages[s.stage];
  box tile{{}, tile_extents(s.stage)};
  for (int i = 0; i < pass_.shape.axes.size(); ++i) {
    if (const int axis = g_.axis_of(s.stage, pass_.shape.axes[i].name); axis >= 0) tile.first[axis] = start[i];
  }
  const auto from_index_zero = [&](int i) {
    const place& where = pass_.places[s.first_place + i];
    access whole{addresses.operands[i].at, where.kind == place::in::counter ? access::counter : access::memory,
                 where.bytes, strides_of(s, where)};
    for (const int axis : g_.order(s.stage)) whole.origin -= tile.first[axis] * whole.strides[axis];
    return whole;
  };
  piecewise_loop::job work{own.type, s.payload, {}, from_index_zero(s.operand_count), own.reduced, s.streams};
  std::vector<source> stored(static_cast<std::size_t>(s.operand_count));
  for (int i = 0; i < s.operand_count; ++i) {
    const place& where = pass_.places[s.first_place + i];
    stored[i].at = from_index_zero(i);
    work.operands.push_back(where.kind == place::in::unstored ? &pass_.sources[where.owner] : &stored[i]);
  }
  pieces_->run(work, tile, g_.order(s.stage));
}

void worker::run_tile(const axis_array& start, const axis_array& part, std::byte* tile_buffers, bool has_next) {
  const auto& axes = pass_.shape.axes;
  std::byte* gather_buffers = gather_memory_.at_least(gather_bytes_);
  const auto address_of = [&](int i) {
    const place& where = pass_.places[i];
    index_t at = where.origin + (where.kind == place::in::tile      ? as_address(tile_buffers)
                                 : where.kind == place::in::storage ? as_address(storage_)
                                                                    : 0);
    for (int axis = 0; axis < axes.size(); ++axis) at += start[axis] * tile_strides_[i * axes.size() + axis];
    return at;
  };

  auto engine = multipliers_.begin();
  for (int index = 0; index < pass_.steps.size(); ++index) {
    const step& s = pass_.steps[index];
    const stage& own = g_.stages[s.stage];
    arranged& loop = loops_[static_cast<std::size_t>(index)];
    for (int i = 0; i <= s.operand_count; ++i) loop.nest.operands[i].at = address_of(s.first_place + i);
    index_t& result = loop.nest.operands.back().at;

    if (s.splits) result += partial_offset(s, part);
    if (is_product(s)) {
      run_product(s, start, loop.nest, *engine++);
      continue;
    }
    if (loop.finishes_itself) result = as_address(tile_buffers) + s.finished;
    const bool finishes = s.kernels->map == nullptr && !s.splits && !loop.finishes_itself;
    if (finishes) s.kernels->start(s.payload, to_pointer(result), loop.results);
    const index_t prefetch =
        has_next && index == prefetching_step_
            ? address_of(prefetched_place_) + axes[0].tile * tile_strides_[prefetched_place_ * axes.size()]
            : 0;
    if (s.reads_unstored) {
      run_pieces(s, start, loop.nest);
    } else if (!loop.is_empty) {
      loop.nest.run(gather_buffers, s.streams, prefetch);
    }
    if (finishes)
      s.kernels->finish(s.payload, to_pointer(result), loop.results, own.elements / own.results,
                        tile_buffers + s.finished);
  }
}

}  // namespace etl_like::detail::cpu
