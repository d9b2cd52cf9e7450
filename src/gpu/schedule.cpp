// Gives each result a place, writes each launch's table, and runs or explains the launches.
#include "schedule.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "../plan/scratch_space.hpp"
#include "etl_like/gpu/backend.hpp"

namespace etl_like::detail::device {
namespace {

struct launch_plan {
  std::span<step> steps;
  std::vector<loop_nest> nests;  // one for each step
  index_t shared_bytes = 0;

  const step_header& header() const { return nests.front().header; }
  index_t blocks() const {
    return index_t{header().kept_blocks} * (header().part == phase::to_partials ? header().splits : 1);
  }
};

class table_writer {
 public:
  table_writer() { table_.used = 0; }

  std::size_t used() const { return static_cast<std::size_t>(table_.used); }
  const table& get() const { return table_; }

  void write(const void* data, std::size_t bytes) {
    if (used() + bytes > sizeof table_.bytes) {
      throw gpu::error(
          "launch: this formula has too many operands or captures for one kernel; store a part of it with eval");
    }
    std::memcpy(table_.bytes + used(), data, bytes);
    table_.used += static_cast<int>(bytes);
  }
  template <class T>
  void write(const T& value) {
    write(&value, sizeof value);
  }
  template <class T>
  void rewrite(std::size_t offset, const T& value) {
    std::memcpy(table_.bytes + offset, &value, sizeof value);
  }
  void align() { table_.used = static_cast<int>(round_up(table_.used, table::alignment)); }

 private:
  table table_;
};

// A track with a stride for each of its step's axes, the two spare ones included.
struct walk {
  index_t origin = 0, shared_bytes = 0;
  int element_bytes = 0;  // 0 unless it is an address
  std::array<index_t, max_rank + 2> strides{};

  index_t stride(const loop& l) const { return strides[l.axis] * l.step; }

  static walk to_end_of(const loop& l) {
    walk result{.origin = l.extent};
    result.strides[l.axis] = -1;
    return result;
  }

  track in(const loop_nest& nest, int columns) const {
    const index_t pack_bytes = index_t{element_bytes} * columns;
    const auto aligned = [&](const loop& l) { return l.tiles == 1 || stride(l) % pack_bytes == 0; };
    const bool is_wide = element_bytes != 0 && shared_bytes == 0 &&
                         (columns == 1 || stride(nest.columns) == element_bytes) && origin % pack_bytes == 0 &&
                         aligned(nest.packs) && std::ranges::all_of(nest.kept, aligned) &&
                         std::ranges::all_of(nest.reduced, aligned);
    return {origin, stride(nest.columns), stride(nest.packs), static_cast<std::int32_t>(shared_bytes), is_wide};
  }
};

bool reduces_input(const step& s) {
  return s.reduces() && std::ranges::find(s.operands, access::memory, &access::producer) != s.operands.end();
}

class schedule {
 public:
  explicit schedule(const program& p) : steps_(ordered_steps(p)) {
    if (steps_.empty()) return;
    chip_ = current_properties();
    for (const pass& g : choose_passes(steps_, chip_)) {
      g.rows > 0 ? add_rows(g) : add_siblings(g.steps);
      place_results(g.steps);
    }
  }

  void run() const {
    const scratch memory(static_cast<std::size_t>(space_.size()));
    // All tables come first, so that one that is too large throws before the segment writes anything.
    std::vector<table_writer> tables(launches_.size());
    for (std::size_t i = 0; i < launches_.size(); ++i) {
      for (std::size_t k = 0; k < launches_[i].steps.size(); ++k) {
        const step& s = launches_[i].steps[k];
        const int kind = s.copies ? std::countr_zero(static_cast<unsigned>(s.result.bytes)) : s.source->entry;
        write_step(tables[i], s, launches_[i].nests[k], kind, as_address(memory.get()));
      }
    }
    for (std::size_t i = 0; i < launches_.size(); ++i) {
      const launch_plan& l = launches_[i];
      launch_kernel(l.steps.front().kernel(), static_cast<unsigned>(l.blocks()), tuning::threads,
                    static_cast<std::size_t>(l.shared_bytes), &tables[i].get());
    }
  }

  explanation explain() const {
    const auto elements = [](const step& s) { return s.source->elements; };
    explanation plan;
    if (steps_.empty()) return plan;
    const step& largest = *std::ranges::max_element(steps_, {}, elements);
    plan.scratch_bytes = static_cast<std::size_t>(space_.size());
    plan.vector_width = largest.facts.tile.columns;
    for (const launch_plan& l : launches_) {
      explanation::sweep& sweep = plan.sweeps.emplace_back();
      const index_t most = elements(*std::ranges::max_element(l.steps, {}, elements));
      sweep.tiles = sweep.tasks = l.blocks();
      const bool is_major = most == elements(largest) || std::ranges::any_of(l.steps, reduces_input);
      sweep.minor = l.header().part == phase::from_partials || !is_major;
      sweep.tile_elements =
          ceil_div(l.header().part == phase::from_partials ? l.steps.front().source->results * l.header().splits : most,
                   l.blocks());
      for (std::size_t k = 0; k < l.steps.size(); ++k) sweep.loops.push_back(describe(l.steps[k], l.nests[k]));
      plan.passes += sweep.minor ? 0 : 1;
    }
    return plan;
  }

 private:
  // Gives a pass's results their scratch memory, then gives back what no later pass reads.
  void place_results(std::span<step> pass) {
    for (step& s : pass) {
      if (s.where == home::scratch) s.result.origin = space_.take(s.source->results * s.result.bytes);
    }
    for (const index_t offset : std::exchange(partials_, {})) space_.give_back(offset);
    const std::span<const step> later(pass.data() + pass.size(), steps_.data() + steps_.size());
    for (const step& s : std::span<const step>(steps_.data(), later.data())) {
      const auto reads_it = [&](const step& reader) { return reader.reads(s); };
      if (s.where == home::scratch && std::ranges::any_of(pass, reads_it) && std::ranges::none_of(later, reads_it))
        space_.give_back(s.result.origin);
    }
  }

  launch_plan& add_launch(std::span<step> steps, std::vector<loop_nest> nests) {
    launch_plan& l = launches_.emplace_back(launch_plan{steps, std::move(nests)});
    for (std::size_t k = 0; k < steps.size(); ++k) {
      const step_header& header = l.nests[k].header;
      const bool crosses_warps = header.group_log2 > 0 && 1 << (header.group_log2 + header.stride_log2) > chip_.lanes;
      if (crosses_warps)
        l.shared_bytes = std::max<index_t>(l.shared_bytes, tuning::merge_bytes(steps[k].facts.state_bytes));
    }
    return l;
  }

  void add_siblings(std::span<step> steps) {
    loop_nest nest = tile_loops(steps);
    spread_over_chip(nest, steps, chip_);
    std::vector<loop_nest> nests(steps.size(), nest);
    if (nest.header.splits > 1) {
      const index_t states =
          nest.header.splits * nest.header.kept_tiles * (nest.header.along_row ? 1 : steps.front().facts.tile.columns);
      for (std::size_t k = 0; k < steps.size(); ++k)
        nests[k].header.partials = partials_.emplace_back(space_.take(states * steps[k].facts.state_bytes));
      add_launch(steps, nests);
      for (loop_nest& merging : nests) spread_partials(merging, chip_);
    }
    add_launch(steps, std::move(nests));
  }

  // A result that only its own pass reads stays in shared memory, if there is room.
  void add_rows(const pass& g) {
    std::vector<loop_nest> nests;
    std::vector<step*> held;
    index_t row_tiles = 1, row_bytes = 0;
    for (step& s : g.steps) {
      const step_header& header = nests.emplace_back(tile_loops({&s, 1})).header;
      row_tiles = std::max(row_tiles, header.kept_tiles / g.rows * header.reduced_tiles);
      const index_t bytes = s.source->results / g.rows * s.result.bytes;
      const auto reads_it = [&](const step& other) { return other.reads(s); };
      const bool is_private = std::ranges::any_of(g.steps, reads_it) &&
                              std::ranges::count_if(g.steps, reads_it) == std::ranges::count_if(steps_, reads_it);
      if (s.where == home::scratch && is_private && row_bytes + bytes <= tuning::fused_shared_bytes) {
        held.push_back(&s);
        row_bytes += bytes;
      }
    }
    const index_t room = tuning::fused_shared_bytes / std::max<index_t>(row_bytes, 1);
    index_t rows = std::min({tuning::threads / threads_for_row(row_tiles, chip_), room, g.rows});
    if (ceil_div(g.rows, rows) > tuning::max_blocks) {
      rows = ceil_div(g.rows, tuning::max_blocks);
      if (rows > room) held.clear();
    }
    for (loop_nest& nest : nests) spread_over_block(nest, nest.header.kept_tiles / g.rows * rows, chip_);

    launch_plan& l = add_launch(g.steps, std::move(nests));
    for (step* s : held) {
      s->where = home::shared;
      s->result.origin = round_up(l.shared_bytes, 16);
      s->shared_bytes = s->source->results / g.rows * rows * s->result.bytes;
      l.shared_bytes = s->result.origin + s->shared_bytes;
    }
  }

  // `holder` is the step whose result `a` lies in, if there is one.
  static walk walk_of(const access& a, index_t offset, const step* holder, index_t scratch_address) {
    walk result{.origin = offset, .element_bytes = a.producer >= access::memory ? a.bytes : 0};
    std::ranges::copy(a.strides, result.strides.begin());
    if (holder != nullptr) {
      result.origin += holder->result.origin + (holder->where == home::scratch ? scratch_address : 0);
      result.shared_bytes = holder->shared_bytes;
    }
    return result;
  }

  void write_step(table_writer& out, const step& s, const loop_nest& nest, int kind, index_t scratch_address) const {
    std::vector<walk> walks;
    walks.reserve(s.operands.size() + extra_tracks);
    for (const access& a : s.operands) {
      walks.push_back(walk_of(
          a, a.origin, a.producer < 0 ? nullptr : &*std::ranges::find(steps_, a.producer, &step::id), scratch_address));
    }
    walks.insert(walks.end(), {walk_of(s.result, 0, &s, scratch_address), walk::to_end_of(nest.columns),
                               walk::to_end_of(nest.packs)});

    const std::size_t start = out.used();
    step_header header = nest.header;
    out.write(header);
    for (const walk& w : walks) out.write(w.in(nest, s.facts.tile.columns));
    for (const auto* loops : {&nest.kept, &nest.reduced}) {
      for (const loop& l : *loops) {
        out.write(divider::by(l.tiles));
        for (const walk& w : walks) out.write(w.stride(l));
      }
    }
    out.align();
    header.payload = static_cast<int>(out.used() - start);
    if (s.payload_bytes > 0) out.write(s.payload, static_cast<std::size_t>(s.payload_bytes));
    out.align();
    header.bytes = static_cast<int>(out.used() - start);
    header.kind = kind;
    header.partials += scratch_address;
    out.rewrite(start, header);
  }

  explanation::loop describe(const step& s, const loop_nest& nest) const {
    explanation::loop result;
    const bool is_narrow = nest.columns.extent < chip_.lanes;
    result.operation = s.payload_bytes == 0 ? "copy" : s.source->is_output ? "output" : s.source->name;
    result.shape = !s.reduces() ? "element-wise" : is_narrow ? "narrow" : nest.header.along_row ? "row" : "column";
    result.split = nest.header.splits > 1;
    result.extents.assign(s.source->extents.rend() - s.source->rank, s.source->extents.rend());
    return result;
  }

  std::vector<step> steps_;
  std::vector<launch_plan> launches_;
  properties chip_{};
  scratch_space space_{tuning::pack_bytes};
  std::vector<index_t> partials_;  // of the pass being placed
};

template <int Bytes>
constexpr stage_facts copy_facts{tile_for(Bytes, Bytes), 0};
template <int Bytes>
constexpr stage_type copy_stage{stage_kind::map, &copy_facts<Bytes>, nullptr, "copy", 0, Bytes, 0, true};

const stage_type& copy_type(int bytes) {
  static constexpr std::array types{copy_stage<1>, copy_stage<2>, copy_stage<4>, copy_stage<8>, copy_stage<16>};
  return types.at(static_cast<std::size_t>(std::countr_zero(static_cast<unsigned>(bytes))));
}

}  // namespace

std::size_t step::table_bytes() const {
  const std::size_t tracks = operands.size() + extra_tracks;
  const std::size_t loops = axes_by_speed(*this).size();
  return sizeof(step_header) + tracks * sizeof(track) + loops * (sizeof(divider) + tracks * sizeof(index_t)) +
         table::alignment / 2 + static_cast<std::size_t>(round_up(payload_bytes, table::alignment));
}

constinit const tiler the_tiler{[](const program& p) { schedule(p).run(); },
                                [](const program& p) { return schedule(p).explain(); }, copy_type,
                                gpu::device::allocate, false};

}  // namespace etl_like::detail::device
