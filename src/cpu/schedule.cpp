// Places results in tile buffers or in storage, and keeps outputs from overwriting what is still to be read.
#include "schedule.hpp"

#include <algorithm>

#include "../plan/scratch_space.hpp"

namespace etl_like::detail::cpu {
namespace {

enum class write { directly, after_tile, after_all };

class placer {
 public:
  placer(schedule& plan, const locator& locate, const tuning& sizes)
      : plan_(plan),
        g_(plan.stages),
        p_(g_.stages),
        locate_(locate),
        sizes_(sizes),
        tilings_(choose_passes(g_, sizes)),
        stored_at_(p_.size(), nowhere) {}

  void place_all() {
    choose_rescues();
    plan_.passes.reserve(tilings_.size() + 1);
    std::vector<pass> commits;
    for (std::size_t i = 0; i < tilings_.size(); ++i) {
      pass& current = plan_.passes.emplace_back();
      current.shape = tilings_[i];
      tile_at_ = inline_vector<index_t, 32>(p_.size(), nowhere);
      tile_space_ = scratch_space(cache_line);
      tracer_.emplace(p_, locate_);
      inline_vector<int, 8> held_back, written;
      for (const int s : current.shape.members) {
        if (std::ranges::count(written, s) > 0) continue;
        if (!p_[s].is_output) {
          if (const int output = output_to_write(i, s); output >= 0) {
            add_step(current, s, destination_as_seen_by(s, output)).streams =
                p_[s].is_product() && should_stream(output);
            written.push_back(output);
          } else {
            add_inner(current, s, is_read_from_storage(i, s));
          }
          release_inputs(i, s);
          continue;
        }
        const write when = when_to_write(i, s);
        if (when == write::directly) add_step(current, s, destination(s)).streams = should_stream(s);
        if (when == write::after_tile) {
          add_step(current, s, new_tile_buffer(current, s));
          held_back.push_back(s);
        }
        if (when == write::after_all) {
          add_step(current, s, new_storage(s));
          commits.emplace_back().shape = current.shape;
          add_copy(commits.back(), s, storage(s), destination(s));
        }
        release_inputs(i, s);
      }
      for (const int s : held_back) add_copy(current, s, tile_buffer(s), destination(s));
      current.tile_bytes = tile_space_.size();
      current.regions = tracer_->take_regions();
      end_pass(i);
    }
    plan_.storage_bytes = storage_space_.size();
    plan_.passes.insert(plan_.passes.end(), commits.begin(), commits.end());
  }

 private:
  static constexpr index_t nowhere = -1;

  void choose_rescues() {
    for (int reader = 0; reader < p_.size(); ++reader) {
      for (const access& operand : g_.inputs(reader)) {
        if (operand.producer != access::memory || p_[reader].is_product()) continue;
        inline_vector<int, max_rank> moving;
        index_t count = 1;
        for (const int axis : g_.order(reader)) {
          if (operand.strides[axis] != 0) moving.push_back(axis), count *= p_[reader].extents[axis];
        }
        for (int output = 0; output < p_.size(); ++output) {
          if (!p_[output].is_output || !is_worth_rescuing(p_[reader], operand, p_[output]) ||
              risk_to(reader, operand, output) != hazard::elsewhere)
            continue;
          const index_t columns = moving.empty() ? 1 : p_[reader].extents[moving[0]], bytes = operand.bytes;
          rescue own{&operand,
                     {operand.origin, 0, bytes},
                     {storage_space_.take(count * bytes), columns * bytes, bytes},
                     count / columns,
                     columns,
                     {}};
          if (!moving.empty()) own.from.column_step = operand.strides[moving[0]], own.strides[moving[0]] = bytes;
          if (moving.size() == 2)
            own.from.row_step = operand.strides[moving[1]], own.strides[moving[1]] = own.to.row_step;
          plan_.rescues.push_back(own);
        }
      }
    }
  }

  const rescue* rescue_of(const access& operand) const {
    const auto found = std::ranges::find(plan_.rescues, &operand, &rescue::operand);
    return found == plan_.rescues.end() ? nullptr : &*found;
  }

  bool reads(int reader, int s) const { return std::ranges::count(g_.inputs(reader), s, &access::producer) > 0; }

  bool is_read_after(std::size_t pass_index, int last, int from) const {
    return std::ranges::any_of(tilings_[pass_index].members, [&](int s) { return s > last && reads(s, from); });
  }

  // Gives back what `last` was the last to read. Storage must wait for the other tiles, if there are any.
  void release_inputs(std::size_t pass_index, int last) {
    for (const access& operand : g_.inputs(last)) {
      const int from = operand.producer;
      if (from < 0 || is_read_after(pass_index, last, from)) continue;
      if (tile_at_[from] != nowhere) tile_space_.give_back(std::exchange(tile_at_[from], nowhere));
      if (tilings_[pass_index].axes.empty()) release_storage(pass_index, from);
    }
  }

  // Unless a later pass reads it.
  void release_storage(std::size_t pass_index, int from) {
    if (stored_at_[from] == nowhere || p_[from].is_output) return;
    for (std::size_t later = pass_index + 1; later < tilings_.size(); ++later) {
      if (is_read_after(later, from, from)) return;
    }
    storage_space_.give_back(std::exchange(stored_at_[from], nowhere));
  }

  void end_pass(std::size_t pass_index) {
    for (const index_t states : partial_states_) storage_space_.give_back(states);
    partial_states_.truncate(0);
    for (int s = 0; s < p_.size(); ++s) release_storage(pass_index, s);
  }

  place result_place(int s, location origin, int bytes) const {
    place result{origin.base == tile_buffers ? place::in::tile : place::in::memory, bytes, s, origin, g_.layout(s)};
    for (index_t& stride : result.strides) stride *= bytes;
    return result;
  }

  place destination(int s) const {
    return {place::in::memory, p_[s].destination.bytes, s, locate_(p_[s].destination.origin),
            p_[s].destination.strides};
  }
  place destination_as_seen_by(int writer, int output) const {
    place seen{place::in::memory, p_[output].destination.bytes, writer, locate_(p_[output].destination.origin), {}};
    for (const int axis : g_.order(output))
      seen.strides[g_.axis_of(writer, g_.label_of(output, axis))] = p_[output].destination.strides[axis];
    return seen;
  }
  place storage(int s) const { return result_place(s, {segment_storage, stored_at_[s]}, p_[s].type->result_bytes); }
  place tile_buffer(int s) const { return result_place(s, {tile_buffers, tile_at_[s]}, p_[s].type->result_bytes); }

  place new_storage(int s) {
    stored_at_[s] = storage_space_.take(checked_count("evaluate", shape_t<2>{p_[s].results, p_[s].type->result_bytes}));
    return storage(s);
  }

  place new_tile_buffer(pass& current, int s) {
    tile_at_[s] = tile_space_.take(current.shape.tile_results(g_, s) * p_[s].type->result_bytes);
    return tile_buffer(s);
  }

  place operand_place(int s, const access& operand) const {
    const int from = operand.producer;
    if (const rescue* own = rescue_of(operand))
      return {place::in::memory, operand.bytes, s, {segment_storage, own->to.at}, own->strides};
    if (from == access::memory) return {place::in::memory, operand.bytes, s, locate_(operand.origin), operand.strides};
    if (from < 0) return {place::in::counter, operand.bytes, s, {0, operand.origin}, operand.strides};
    if (tile_at_[from] != nowhere && g_.is_aligned(s, operand))
      return {place::in::tile, operand.bytes, from, {tile_buffers, tile_at_[from]}, operand.strides};
    return {place::in::memory,
            operand.bytes,
            from,
            {segment_storage, stored_at_[from] + operand.origin},
            g_.stored_strides(s, operand)};
  }

  place unstored_place(pass& current, int s, const access& operand) {
    current.sources.push_back(tracer_->trace(p_, p_[s], g_.order(s), operand));
    return {place::in::unstored, operand.bytes, static_cast<int>(current.sources.size()) - 1, {}, operand.strides};
  }

  step& add_step(pass& current, int s, const place& result) {
    const auto inputs = g_.inputs(s);
    current.steps.push_back({s, false, false, false, current.places.size(), static_cast<int>(inputs.size()), nowhere});
    for (const access& operand : inputs)
      current.places.push_back(operand.is_unstored() ? unstored_place(current, s, operand) : operand_place(s, operand));
    current.places.push_back(result);
    return current.steps.back();
  }

  static void add_copy(pass& current, int s, const place& from, const place& to) {
    current.steps.push_back({s, true, false, false, current.places.size(), 1, nowhere});
    current.places.push_back(from);
    current.places.push_back(to);
  }

  void add_inner(pass& current, int s, bool stored) {
    if (!current.shape.splits(g_, s)) {
      add_step(current, s, stored ? new_storage(s) : new_tile_buffer(current, s));
      return;
    }
    const int state_bytes = kernels_of(p_[s]).state_bytes;
    const index_t states = storage_space_.take(current.shape.partials(g_, s) * p_[s].results * state_bytes);
    partial_states_.push_back(states);
    step& added = add_step(current, s, result_place(s, {segment_storage, states}, state_bytes));
    added.splits = true;
    added.finished = new_storage(s).origin.offset;
  }

  // The output that only copies this product or window's sum, if that can write it instead; else -1.
  int output_to_write(std::size_t pass_index, int writer) const {
    const tiling& t = tilings_[pass_index];
    const bool is_short = p_[writer].reduces() && p_[writer].results > sizes_.block_elements &&
                          p_[writer].elements <= most_finished_rows * p_[writer].results;
    if (!(p_[writer].is_product() || is_short) || t.splits(g_, writer)) return -1;
    int output = -1;
    for (int s = writer + 1; s < p_.size(); ++s) {
      if (!reads(s, writer)) continue;
      if (output >= 0 || !p_[s].is_output || !p_[s].type->copies || !t.has(s) || p_[s].elements != p_[writer].results ||
          !g_.is_aligned(s, g_.inputs(s)[0]))
        return -1;
      output = s;
    }
    return output >= 0 && !is_destination_read(output) ? output : -1;
  }

  bool is_read_from_storage(std::size_t pass_index, int s) const {
    if (g_.is_recomputed(s)) return false;
    for (std::size_t i = pass_index; i < tilings_.size(); ++i) {
      for (const int reader : tilings_[i].members) {
        for (const access& operand : g_.inputs(reader)) {
          if (operand.producer == s && (i > pass_index || !g_.is_aligned(reader, operand))) return true;
        }
      }
    }
    return false;
  }

  // Whether each index of the tiled axes has a stretch of memory to itself, which holds all that is read and written
  // there. So it is for a stencil along rows, if the tiles are whole rows.
  bool share_stretches(const tiling& t, int reader, const access& operand, int output) const {
    const access& to = p_[output].destination;
    memory_span both{to.origin, to.origin};
    for (const auto& [s, own] : {std::pair{reader, &operand}, {output, &to}}) {
      memory_span span{own->origin, own->origin + own->bytes};
      for (const int axis : g_.order(s)) {
        if (std::ranges::count(t.axes, g_.label_of(s, axis), &tiled_axis::name) == 0)
          (own->strides[axis] < 0 ? span.low : span.high) += own->strides[axis] * (p_[s].extents[axis] - 1);
      }
      both = {std::min(both.low, span.low), std::max(both.high, span.high)};
    }
    index_t length = both.high - both.low;
    return std::ranges::all_of(t.axes, [&](const tiled_axis& axis) {
      const int read = g_.axis_of(reader, axis.name);
      const index_t step = to.strides[g_.axis_of(output, axis.name)];
      return read >= 0 && operand.strides[read] == step &&
             std::abs(step) >= std::exchange(length, length + std::abs(step) * (axis.extent - 1));
    });
  }

  // Whether, on every tile, the operand reads only elements of the destination that the same tile writes.
  bool stays_in_tile(const tiling& t, int reader, const access& operand, int output) const {
    if (t.axes.empty()) return true;
    if (p_[reader].is_external() || operand.is_unstored()) return false;
    if (share_stretches(t, reader, operand, output)) return true;
    const access& to = p_[output].destination;
    const auto follows = [&](int axis) {
      const int own = g_.axis_of(output, g_.label_of(reader, axis));
      return operand.strides[axis] == 0 || (own >= 0 && operand.strides[axis] == to.strides[own]);
    };
    const auto moves = [&](const tiled_axis& axis) {
      const int own = g_.axis_of(reader, axis.name);
      return own >= 0 && operand.strides[own] != 0;
    };
    return operand.origin == to.origin && operand.bytes == to.bytes && std::ranges::all_of(g_.order(reader), follows) &&
           std::ranges::all_of(t.axes, moves);
  }

  hazard risk_to(int reader, const access& operand, int output) const {
    if (rescue_of(operand) != nullptr) return hazard::none;
    const auto number = static_cast<int>(&operand - g_.inputs(reader).data());
    return hazard_of(p_, p_[output].destination, extents_of(p_[output]), operand, p_.extents_read(p_[reader], number));
  }

  write when_to_write(std::size_t pass_index, int output) const {
    write when = write::directly;
    for (std::size_t i = pass_index; i < tilings_.size(); ++i) {
      for (const int reader : tilings_[i].members) {
        for (const access& operand : g_.inputs(reader)) {
          const hazard risk = risk_to(reader, operand, output);
          if (risk == hazard::none || (risk == hazard::in_step && reader == output)) continue;
          if (i > pass_index || !stays_in_tile(tilings_[i], reader, operand, output)) return write::after_all;
          if (reader >= output) when = write::after_tile;
        }
      }
    }
    return when;
  }

  bool is_destination_read(int output) const {
    for (int reader = 0; reader < p_.size(); ++reader) {
      if (std::ranges::any_of(g_.inputs(reader),
                              [&](const access& a) { return risk_to(reader, a, output) != hazard::none; }))
        return true;
    }
    return false;
  }

  // Lines that were just read are in cache already, so streaming them saves nothing.
  bool should_stream(int output) const {
    return p_[output].elements >= sizes_.stream_bytes / p_[output].destination.bytes && !is_destination_read(output);
  }

  schedule& plan_;
  const graph& g_;
  const program& p_;
  const locator& locate_;
  const tuning& sizes_;
  std::optional<tracer> tracer_;
  std::vector<tiling> tilings_;
  inline_vector<index_t, 32> stored_at_, tile_at_, partial_states_;
  scratch_space storage_space_{cache_line}, tile_space_{cache_line};
};

}  // namespace

schedule::schedule(const program& p, const locator& locate, const tuning& sizes) : stages(p, sizes) {
  placer(*this, locate, sizes).place_all();
}

}  // namespace etl_like::detail::cpu
