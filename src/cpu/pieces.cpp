// Walks a box twice by the same cuts: once to note what it needs of regions, and once to write its calls.
#include "pieces.hpp"

#include <algorithm>

#include "../machine/copy.hpp"
#include "../plan/unstored.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr double most_spread = 4;           // of a piece, to the box that it needs of a region
constexpr index_t least_aligned_row = 256;  // bytes; shorter rows are better end to end
constexpr index_t least_woven_rows = 32, planes_in_a_tile = 2;

const source& part_at(const source& join, index_t place) {
  return *std::ranges::upper_bound(join.parts, place, {}, &source::end);
}

axis_set reduced_by(const job& work) { return work.own == nullptr ? 0 : work.own->reduced; }

// A part of its box. A reduced axis has no stride, so the part may have any of it.
laid_box part_of(const laid_box& whole, const box& part) {
  laid_box own = whole;
  own.part = part;
  for (int axis = 0; axis < max_rank; ++axis)
    own.corner.offset += whole.part[axis].steps_in(part[axis].first - whole.part[axis].first) * whole.strides[axis];
  return own;
}

box results_in(const job& work, box part) {
  for (const int axis : work.order) {
    if (contains(reduced_by(work), axis)) part[axis] = {};
  }
  return part;
}

// Whether the result has rows so short that their elements are better written apart and then woven together.
bool weaves(const job& work, const box& part) {
  const index_t width = part[work.order[0]].count;
  return reduced_by(work) == 0 && 1 < width && width <= most_woven_columns &&
         part.size() >= static_cast<double>(least_woven_rows * width) &&
         work.result.strides[work.order[0]] == work.result.bytes;
}

// Along the axis on which the counter moves furthest. If it moves on others too, as in a window, the seam is slanted,
// and this cuts off what lies wholly to one side.
std::pair<int, index_t> cut_before(index_t boundary, const access& counter, const box& part,
                                   std::span<const int> order) {
  const auto reach = [&](int axis) { return std::abs(counter.strides[axis]) * (part[axis].last() - part[axis].first); };
  const int axis = std::ranges::max(order, {}, reach);
  const index_range values = values_of(counter, part);
  const index_t step = std::abs(counter.strides[axis]) * part[axis].step, count = part[axis].count;
  const index_t below = ceil_divide(boundary - (values.last() - reach(axis)), step),
                not_above = ceil_divide(boundary - values.first, step);
  const index_t slices = below > 0 ? below : not_above < count ? not_above : count / 2;
  return {axis, counter.strides[axis] > 0 ? slices : count - slices};
}

// What a copy of a direct source becomes.
job job_of(const source& direct, job copy) {
  copy.own = direct.own;
  copy.operands.truncate(0);
  for (const source& operand : direct.parts) copy.operands.push_back(&operand);
  return copy;
}

// The job as it is on the box, if no seam crosses that and it reads only memory.
std::optional<job> as_plain(job work, const box& part) {
  for (const source*& from : work.operands) {
    while (from->kind == source::is::join) {
      const index_range values = values_of(from->at, part);
      if (&part_at(*from, values.first) != &part_at(*from, values.last())) return {};
      from = &part_at(*from, values.first);
    }
    if (from->kind == source::is::direct && !from->own->takes()) return as_plain(job_of(*from, work), part);
    if (from->kind != source::is::plain) return {};
  }
  return work;
}

bool compute_alike(const stage* a, const stage* b) {
  return a == b || (a != nullptr && b != nullptr && a->type == b->type && !a->type->has_constants);
}

// A loop nest to arrange. The last place is the result.
loop_nest loop_over(const job& work, std::span<const laid_box> places) {
  loop_nest nest;
  for (const int axis : work.order) {
    if (contains(reduced_by(work), axis)) nest.reduced |= 1U << nest.rank;
    nest.extents[nest.rank++] = places.back().part[axis].count;
  }
  for (const laid_box& where : places) {
    loop_nest::operand& o = *nest.operands.extend() = {std::max(where.bytes, 1), where.bytes == laid_box::counter};
    std::ranges::transform(work.order, o.strides.begin(), [&](int axis) { return where.strides[axis]; });
  }
  return nest;
}

int outermost(const box& part, std::span<const int> order) {
  return *std::find_if(order.rbegin(), order.rend(), [&](int axis) { return part[axis].count > 1; });
}

}  // namespace

piece_writer::piece_writer(const program& segment, std::span<const region> regions, const tuning& sizes)
    : segment_(segment), regions_(regions), sizes_(sizes), computed_(regions.size()) {}

void piece_writer::start(script& to, index_t reserved_bytes) {
  script_ = &to;
  to.tile_bytes = reserved_bytes_ = reserved_bytes;
  reader_ = static_cast<int>(regions_.size());
  for (computed& own : computed_) own.needs.clear(), own.buffers.clear();
}

void piece_writer::note_needs(const job& work) {
  only_notes_ = true;
  walk({work}, work.result.part);
}

piece_writer::task piece_writer::task_of(const region& own, const laid_box& result) const {
  task work{{own.own, {}, result, {own.order.begin(), own.order.end()}}};
  work.result.part = loop_box(*own.own, result.part);
  for (const source& operand : own.operands) work.operands.push_back(&operand);
  return work;
}

void piece_writer::write_regions() {
  const auto buffer_for = [&](const region& own, const box& part) {
    return new_buffer(part, own.own->type->result_bytes, {own.order.begin(), own.order.end()}, !own.own->takes());
  };
  const int count = static_cast<int>(regions_.size());
  for (reader_ = count; reader_-- > 0;) {
    for (const need& wanted : computed_[reader_].needs)
      note_needs(task_of(regions_[reader_], buffer_for(regions_[reader_], wanted.part)));
  }
  space_ = scratch_space(cache_line);
  for (int next = 0; next < count; ++next) {
    for (const need& wanted : computed_[next].needs)
      write(task_of(regions_[next], computed_[next].buffers.emplace_back(buffer_for(regions_[next], wanted.part))));
    for (const computed& earlier : std::span(computed_).first(static_cast<std::size_t>(next))) {
      if (earlier.last_reader != next) continue;
      for (const laid_box& buffer : earlier.buffers) give_back(buffer);
    }
  }
}

void piece_writer::write(const job& work) {
  only_notes_ = false;
  const task whole{work, work.split != call::no_split};
  work.result.part.size() == 0 ? walk_with_states(whole, work.result.part) : walk(whole, work.result.part);
}

void piece_writer::walk(const task& work, const box& part) {
  inline_vector<const source*, 8> found = work.operands;
  for (const source*& from : found) {
    while (from->kind == source::is::join) {
      const index_range values = values_of(from->at, part);
      const source *first = &part_at(*from, values.first), *last = &part_at(*from, values.last());
      if (first == last) {
        from = first;
        continue;
      }
      if (from->at.strides[work.order[0]] != 0 && weaves(work, part)) return walk_in_planes(work, part);
      const auto [axis, at] = cut_before(first[(last - first - 1) / 2].end, from->at, part, work.order);
      return walk_both(work, part, {axis, at});
    }
    if (from->kind == source::is::region && box_read(from->indices, part).size() > most_spread * part.size()) {
      const int axis = outermost(part, work.order);
      return walk_both(work, part, {axis, part[axis].count / 2});
    }
  }
  if (found.empty() || found[0]->kind != source::is::direct) return add_leaf(work, {found.begin(), found.end()}, part);
  walk({job_of(*found[0], work)}, part);
}

void piece_writer::walk_both(const task& work, box part, cut where) {
  if (contains(reduced_by(work), where.axis) && !work.has_states) return walk_with_states(work, part);
  index_range& along = part[where.axis];
  const index_t count = std::exchange(along.count, where.at);
  walk(work, part);
  along = {along.first + where.at * along.step, count - where.at, along.step};
  walk(work, part);
}

// Columns that are one function of neighbouring elements, as those of a cross product or a roll are, share a call.
bool piece_writer::try_columns_together(const task& work, const box& part) {
  const int across = work.order[0];
  inline_vector<laid_box, 9> places;
  inline_vector<loop_nest::column_offsets, 9> offsets;
  task first = work;
  for (index_t k = 0; k < part[across].count; ++k) {
    box column = part;
    column[across] = {part[across].first + k * part[across].step};
    const std::optional<job> own = as_plain(work, column);
    if (!own || own->own == nullptr || (k > 0 && !compute_alike(own->own, first.own))) return false;
    first.own = own->own;
    for (int i = 0; i <= own->operands.size(); ++i) {
      laid_box where = i < own->operands.size() ? place_of(*own->operands[i], column) : part_of(work.result, column);
      where.part = part;
      where.strides[across] = 0;
      if (k == 0) places.push_back(where), offsets.push_back({});
      if (where.corner.base != places[i].corner.base || where.strides != places[i].strides ||
          where.bytes != places[i].bytes)
        return false;
      offsets[i][k] = where.corner.offset - places[i].corner.offset;
    }
  }
  run_kernel does{loop_over(first, {places.begin(), places.end()})};
  if (!does.nest.arrange_uneven(kernels_of(*first.own), {offsets.begin(), offsets.end()})) return false;
  add_call(does, first, {places.begin(), places.end()});
  return true;
}

void piece_writer::walk_in_planes(const task& work, const box& part) {
  if (try_columns_together(work, part)) return;
  if (const int axis = outermost(part, work.order);
      axis != work.order[0] && part.size() * planes_in_a_tile > static_cast<double>(sizes_.tile_elements))
    return walk_both(work, part, {axis, part[axis].count / 2});
  axis_order layout;
  layout.append(work.order.data() + 1, static_cast<int>(work.order.size()) - 1);
  layout.push_back(work.order[0]);
  task apart = work;
  apart.result = new_buffer(part, work.result.bytes, {layout.begin(), layout.end()}, false);
  apart.streams = false;
  walk(apart, part);
  add_copy(apart.result, work);
  give_back(apart.result);
}

// For a reduction whose kernel cannot finish its results in one call.
void piece_writer::walk_with_states(const task& work, const box& part) {
  const kernel_table& kernels = kernels_of(*work.own);
  const box kept = results_in(work, part);
  const auto count = static_cast<index_t>(kept.size());
  task adding = work;
  adding.result = new_buffer(kept, kernels.state_bytes, work.order, false);
  adding.has_states = true;
  add_call(start_states{&kernels, count}, work, std::array{adding.result});
  if (part.size() > 0) walk(adding, part);

  const laid_box results = part_of(work.result, kept);
  const bool is_dense = std::ranges::all_of(work.order, [&](int axis) {
    return kept[axis].count == 1 ||
           results.strides[axis] * kernels.state_bytes == adding.result.strides[axis] * results.bytes;
  });
  const laid_box dense = is_dense ? results : new_buffer(kept, results.bytes, work.order, false);
  add_call(finish_states{&kernels, count, work.own->elements / work.own->results}, work,
           std::array{adding.result, dense});
  give_back(adding.result);
  if (is_dense) return;
  add_copy(dense, work);
  give_back(dense);
}

void piece_writer::add_leaf(const task& work, std::span<const source* const> operands, const box& part) {
  if (only_notes_) {
    for (const source* from : operands) {
      if (from->kind != source::is::region) continue;
      computed& own = computed_[from->region];
      if (own.needs.empty()) own.last_reader = reader_;
      add_need(own.needs, {box_read(from->indices, part)});
    }
    return;
  }
  if (std::ranges::count(operands, source::is::taken, &source::kind) > 0) return add_taken_sum(work, operands, part);
  inline_vector<laid_box, 9> places;
  for (const source* from : operands) places.push_back(place_of(*from, part));
  places.push_back(part_of(work.result, part));
  if (work.own != nullptr && work.own->takes()) return add_take(work, {places.begin(), places.end()});
  if (!add_kernel(work, {places.begin(), places.end()})) walk_with_states(work, part);
}

// To the same box of the work's result.
void piece_writer::add_copy(const laid_box& from, const task& work) {
  if (only_notes_) return;
  const task copy{{nullptr, {}, work.result, work.order, work.tiled}};
  add_kernel(copy, std::array{from, part_of(work.result, from.part)});
}

// The last place is the result. False, with nothing added, if a reduction needs states.
bool piece_writer::add_kernel(const task& work, std::span<const laid_box> places) {
  const laid_box& result = places.back();
  const kernel_table& kernels = work.own == nullptr ? copy_kernels(result.bytes) : kernels_of(*work.own);
  const bool finishes = kernels.map == nullptr && !work.has_states;
  run_kernel does{loop_over(work, places), work.streams};
  loop_nest& nest = does.nest;
  if (!nest.arrange(kernels, sizes_, finishes)) return false;
  script_->gather_bytes = std::max(script_->gather_bytes, nest.scratch_bytes());
  add_call(does, work, places);
  return true;
}

void piece_writer::add_take(const task& work, std::span<const laid_box> places) {
  inline_vector<gather_loop::axis, max_rank> axes;
  for (const int axis : work.order)
    axes.push_back(
        {places[2].part[axis].count, {places[0].strides[axis], places[1].strides[axis], places[2].strides[axis]}});
  const auto [step, extent] = indexed_axis(*work.own);
  add_call(gather_loop(*work.own, {axes.begin(), axes.end()}, step, extent), work, places);
}

// The step and the extent of its table.
std::pair<index_t, index_t> piece_writer::indexed_axis(const stage& take) const {
  const int along = take.external().axis;
  return {segment_.unstored().operands(take)[0].strides[along], segment_.unstored().extents_read(take, 0)[along]};
}

// A piece that has only some of the terms adds to states, which only the sum's own kernel can do.
void piece_writer::add_taken_sum(const task& work, std::span<const source* const> operands, const box& part) {
  const int which = operands[0]->kind == source::is::taken ? 0 : 1;
  const source& taken = *operands[which];
  const std::array places{place_of(taken.parts[0], part), place_of(taken.parts[1], part),
                          place_of(*operands[1 - which], part), part_of(work.result, part)};
  if (work.has_states) {
    const laid_box copy = new_buffer(part, taken.own->type->result_bytes, work.order, false);
    add_take({{taken.own, {}, copy, work.order, work.tiled}}, std::array{places[0], places[1], copy});
    add_kernel(work, std::array{copy, places[2], places[3]});
    return give_back(copy);
  }
  gathered_sum::axis summed{};
  inline_vector<gathered_sum::axis, max_rank> kept;
  for (const int axis : work.order) {
    gathered_sum::axis& own = contains(work.own->reduced, axis) ? summed : *kept.extend();
    own.count = part[axis].count;
    std::ranges::transform(places, own.step.begin(), [&](const laid_box& where) { return where.strides[axis]; });
  }
  const auto [step, extent] = indexed_axis(*taken.own);
  add_call(gathered_sum(*taken.own, summed, {kept.begin(), kept.end()}, step, extent), work, places);
}

void piece_writer::add_call(const auto& does, const task& work, std::span<const laid_box> places) {
  if (only_notes_) return;
  script_->calls.emplace_back(does, work.own == nullptr ? 0 : work.own->payload,
                              static_cast<int>(script_->places.size()), static_cast<int>(places.size()), work.split);
  for (const laid_box& where : places) script_->add_place(where.corner, where.strides, work.tiled);
  script_->tile_bytes = reserved_bytes_ + space_.size();
}

laid_box piece_writer::place_of(const source& from, const box& part) const {
  if (from.kind == source::is::plain) {
    laid_box own{part,
                 {from.base, from.at.origin},
                 from.at.strides,
                 from.at.producer == access::memory ? from.at.bytes : laid_box::counter};
    for (int axis = 0; axis < max_rank; ++axis) {
      own.corner.offset += part[axis].first * own.strides[axis];
      own.strides[axis] *= part[axis].step;
    }
    return own;
  }
  const box wanted = box_read(from.indices, part);
  const laid_box& buffer = *std::ranges::find_if(computed_[from.region].buffers,
                                                 [&](const laid_box& held) { return held.part.contains(wanted); });
  laid_box own{part, buffer.corner, {}, buffer.bytes};
  for (int inner = 0; const access& index : from.indices) {
    const index_range& held = buffer.part[inner];
    index_t first = index.origin - held.first;
    for (int axis = 0; axis < max_rank; ++axis) {
      first += index.strides[axis] * part[axis].first;
      if (part[axis].count > 1)
        own.strides[axis] += held.steps_in(index.strides[axis] * part[axis].step) * buffer.strides[inner];
    }
    own.corner.offset += held.steps_in(first) * buffer.strides[inner++];
  }
  return own;
}

laid_box piece_writer::new_buffer(const box& part, int bytes, std::span<const int> order, bool aligns_rows) {
  laid_box buffer{part, {}, {}, bytes};
  index_t size = bytes;
  for (const int axis : order) {
    if (part[axis].count == 1) continue;
    buffer.strides[axis] = size;
    size *= part[axis].count;
    if (aligns_rows && size >= least_aligned_row) size = round_up(size, cache_line);
  }
  buffer.corner = {tile_buffers, reserved_bytes_ + space_.take(size)};
  return buffer;
}

}  // namespace etl_like::detail::cpu
