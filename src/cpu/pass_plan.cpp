// Writes a script for each kind of tile.
#include "pass_plan.hpp"

#include <algorithm>

namespace etl_like::detail::cpu {
namespace {

constexpr index_t most_calls = 512;  // in the scripts of tiles that all differ

split_reduction split_of(const graph& g, const pass& work, const step& s) {
  const stage& own = g.stages[s.stage];
  split_reduction split{&kernels_of(own),
                        own.payload,
                        own.type->result_bytes,
                        work.result_of(s).origin.offset,
                        s.finished,
                        own.results,
                        own.elements / own.results,
                        1,
                        {}};
  for (int i = 0; i < work.shape.axes.size(); ++i) {
    if (!contains(own.reduced, g.axis_of(s.stage, work.shape.axes[i].name))) continue;
    split.part_strides[i] = split.partials * own.results * split.kernels->state_bytes;
    split.partials *= work.shape.axes[i].parts;
  }
  return split;
}

}  // namespace

pass_plan::pass_plan(const graph& g, const pass& work, const tuning& sizes)
    : axes(work.shape.axes), tasks(work.shape.tasks()), products(0) {
  for (const step& s : work.steps) {
    if (s.splits) splits.push_back(split_of(g, work, s));
    products += s.multiplies(g.stages) ? 1 : 0;
  }
  script_writer lines(g, work, sizes);
  scripts_move_ = lines.serves_many_tiles();
  const index_t count = scripts_move_ ? index_t{1} << axes.size() : work.shape.tiles();
  for (index_t number = 0; number < count; ++number) {
    axis_array start{};
    for (index_t rest = number; const tiled_axis& axis : axes) {
      const index_t kinds = scripts_move_ ? 2 : axis.tiles();
      start[&axis - axes.data()] = rest % kinds * (scripts_move_ ? axis.tiles() - 1 : 1) * axis.tile;
      rest /= kinds;
    }
    script& next = scripts_.emplace_back();
    if (number_of(start) + 1 < scripts_.size()) continue;
    next.calls.reserve(number == 0 ? static_cast<std::size_t>(work.steps.size()) : scripts_[0].calls.size());
    lines.write(next, start, lengths_at(start));
    if (!scripts_move_ && count > 1 && number == 0 && std::ssize(next.calls) > most_calls / count) {
      scripts_.clear();
      blank_writer_ = std::make_shared<const script_writer>(g, work, sizes);
      return;
    }
  }
}

std::size_t pass_plan::number_of(const axis_array& start) const {
  index_t number = 0;
  for (int i = axes.size(); i-- > 0;) {
    number = scripts_move_ ? 2 * number + (start[i] + axes[i].tile > axes[i].extent ? 1 : 0)
                           : number * axes[i].tiles() + start[i] / axes[i].tile;
  }
  return static_cast<std::size_t>(number);
}

axis_array pass_plan::lengths_at(const axis_array& start) const {
  axis_array lengths{};
  for (int i = 0; i < axes.size(); ++i) lengths[i] = std::min(axes[i].tile, axes[i].extent - start[i]);
  return lengths;
}

index_t pass_plan::bytes() const {
  index_t total = sizeof *this;
  for (const script& own : scripts_) total += index_t{sizeof own} + own.bytes();
  return total;
}

}  // namespace etl_like::detail::cpu
