// Runs a script on each tile of a task.
#include "worker.hpp"

#include <algorithm>

namespace etl_like::detail::cpu {

worker::worker(const pass_plan& work, const bindings& bound, std::byte* storage, const tuning& sizes)
    : pass_(work), bound_(bound), storage_(as_address(storage)) {
  for (int i = 0; i < work.products; ++i) multipliers_.emplace_back(sizes);
  if (!work.has_scripts()) writer_ = std::make_unique<script_writer>(work.writer());
}

index_t worker::offset_of_states(const split_reduction& split) const {
  index_t offset = 0;
  for (int i = 0; i < pass_.axes.size(); ++i) offset += part_[i] * split.part_strides[i];
  return offset;
}

void worker::run_task(index_t task) {
  const auto& axes = pass_.axes;
  axis_array begin{}, end{};
  for (int i = 0; i < axes.size(); ++i) {
    part_[i] = task % axes[i].parts;
    task /= axes[i].parts;
    start_[i] = begin[i] = axes[i].tiles() * part_[i] / axes[i].parts * axes[i].tile;
    end[i] = std::min(axes[i].extent, axes[i].tiles() * (part_[i] + 1) / axes[i].parts * axes[i].tile);
  }
  // A task that has states to itself starts them in its own cache.
  for (const split_reduction& split : pass_.splits) {
    if (split.partials == pass_.tasks)
      split.kernels->start(bound_.payload(split.payload), to_pointer(storage_ + split.states + offset_of_states(split)),
                           split.results);
  }
  for (;;) {
    run_tile();
    int i = 0;
    for (; i < axes.size() && (start_[i] += axes[i].tile) >= end[i]; ++i) start_[i] = begin[i];
    if (i == axes.size()) return;
  }
}

const script& worker::script_of_tile() {
  if (writer_ == nullptr) return pass_.script_at(start_);
  written_.calls.clear();
  written_.places.clear();
  writer_->write(written_, start_, pass_.lengths_at(start_));
  return written_;
}

index_t worker::address_of(int place) const {
  const location where = lines_->places[place];
  index_t at =
      where.base >= 0 ? bound_.address_of(where) : where.offset + (where.base == tile_buffers ? buffers_ : storage_);
  const int axes = lines_->moves.empty() ? 0 : pass_.axes.size();
  for (int i = 0; i < axes; ++i) at += start_[i] * lines_->moves[place * axes + i];
  return at;
}

void worker::run_tile() {
  lines_ = &script_of_tile();
  buffers_ = as_address(tile_memory_.at_least(lines_->tile_bytes));
  gather_buffers_ = gather_memory_.at_least(lines_->gather_bytes);
  inline_vector<index_t, 32> at;
  for (const call& next : lines_->calls) {
    at.truncate(0);
    for (int i = 0; i < next.places; ++i) at.push_back(address_of(next.first_place + i));
    if (next.split != call::no_split) at.back() += offset_of_states(pass_.splits[next.split]);
    const turn given{bound_.payload(next.payload), at.data()};
    std::visit([&, this](const auto& does) { this->perform(does, given); }, next.work);
  }
}

void worker::perform(const run_kernel& does, const turn& given) {
  const bool prefetches = does.prefetched >= 0 && start_[0] + pass_.axes[0].tile < pass_.axes[0].extent;
  does.nest.run({given.payload, given.at, gather_buffers_, does.streams, prefetches ? address_of(does.prefetched) : 0});
}

void worker::perform(const start_states& does, const turn& given) {
  does.kernels->start(given.payload, to_pointer(given.at[0]), does.count);
}

void worker::perform(const finish_states& does, const turn& given) {
  does.kernels->finish(given.payload, to_pointer(given.at[0]), does.count, does.terms, to_pointer(given.at[1]));
}

void worker::perform(const gather_loop& does, const turn& given) { does.run({given.at[0], given.at[1], given.at[2]}); }

void worker::perform(const gathered_sum& does, const turn& given) {
  does.run({given.at[0], given.at[1], given.at[2], given.at[3]});
}

void worker::perform(const run_contraction& does, const turn& given) {
  does.loop.run(multipliers_[does.engine], {given.at[0], given.at[1], given.at[2]}, does.times, does.adds,
                does.streams);
}

void worker::perform(const run_tiled_operation& does, const turn& given) {
  product_tile tile = does.tile;
  tile.operands[0].origin = given.at[0];
  tile.operands[1].origin = given.at[1];
  tile.result.origin = given.at[2];
  for (int i = 0; i < pass_.axes.size(); ++i) tile.start[does.axis_of[i]] = start_[i];
  does.operation->run(given.payload, tile, multipliers_[does.engine]);
}

}  // namespace etl_like::detail::cpu
