// Gives each pass its launches and each result a place, and runs or explains the launches.
#include "schedule.hpp"

#include <algorithm>
#include <bit>
#include <list>
#include <string>

#include "../plan/scratch_space.hpp"
#include "../plan/seams.hpp"
#include "etl_like/gpu/backend.hpp"

namespace etl_like::detail::device {
namespace {

bool reduces_input(const step& s) {
  return s.reduces() && std::ranges::find(s.operands, access::memory, &access::producer) != s.operands.end();
}

class schedule {
 public:
  explicit schedule(const program& p) : steps_(ordered_steps(p)) {
    if (steps_.empty()) return;
    chip_ = current_properties();
    for (const pass& g : choose_passes(steps_, chip_)) {
      const bool is_cut = g.steps.front().has_seams();
      if (!is_cut) add_pass(g);
      place_results(g.steps);
      if (is_cut) add_pieces(g.steps.front());
    }
  }

  void run() const {
    const scratch memory(static_cast<std::size_t>(space_.size()));
    // All tables come first, so that one that is too large throws before the segment writes anything.
    std::vector<table> tables(launches_.size());
    for (std::size_t i = 0; i < launches_.size(); ++i)
      write_table(tables[i], launches_[i], steps_, as_address(memory.get()));
    for (std::size_t i = 0; i < launches_.size(); ++i) {
      const launch_plan& l = launches_[i];
      launch_kernel(l.kernel(), static_cast<unsigned>(l.blocks()), tuning::threads,
                    static_cast<std::size_t>(l.shared_bytes), &tables[i]);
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
      explanation::pass& described = plan.schedule.emplace_back();
      const index_t most = elements(*std::ranges::max_element(l.steps, {}, elements));
      described.tiles = described.tasks = l.blocks();
      const bool is_major =
          std::max(most, l.stands_for) == elements(largest) || std::ranges::any_of(l.steps, reduces_input);
      described.minor = l.header().part == phase::from_partials || !is_major;
      described.tile_elements =
          ceil_div(l.header().part == phase::from_partials ? l.steps.front().source->results * l.header().splits : most,
                   l.blocks());
      for (std::size_t k = 0; k < l.steps.size(); ++k) described.steps.push_back(describe(l.steps[k], l.header()));
      plan.passes += described.minor ? 0 : 1;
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

  void add_launch(std::span<step> steps, std::vector<loop_nest> nests, row_plan rows) {
    for (std::size_t k = 0; k < steps.size(); ++k) {
      if (rows.work[k].header.result.kind == source::held_one) steps[k].where = home::shared;
    }
    launches_.push_back({steps, std::move(nests), rows.shared_bytes, std::move(rows)});
  }

  void add_pass(const pass& g) {
    if (!g.apart) return g.rows > 0 ? add_rows(g) : add_siblings(g);
    std::vector<loop_nest> nests;
    for (const step& s : g.steps) spread_over_chip(nests.emplace_back(tile_loops({&s, 1})), 1, chip_);
    add_launch(g.steps, std::move(nests));
  }

  // The step's result has its place already. The largest piece goes first, so that the small ones share launches.
  void add_pieces(const step& whole) {
    const program& joins = whole.segment->unstored();
    const auto join_of = [&](const access& a) {
      return a.is_unstored() ? &whole.segment->unstored(a.producer) : nullptr;
    };
    std::vector<map_piece> boxes =
        cut_at_seams(extents_of(*whole.source), whole.operands, joins, join_of, SIZE_MAX).value();
    const int rank = whole.source->rank;
    std::ranges::stable_sort(boxes, std::greater(), [&](const map_piece& own) { return own.elements(rank); });
    std::vector<step>& pieces = pieces_.emplace_back(boxes.size(), whole);
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      stage& source = piece_stages_.emplace_back(*whole.source);
      source.extents = boxes[i].extents;
      source.elements = source.results = boxes[i].elements(rank);
      pieces[i].source = &source;
      pieces[i].result = boxes[i].within(whole.result);
      pieces[i].operands = std::move(boxes[i].operands);
    }
    const std::size_t first = launches_.size();
    for (const pass& g : choose_passes(pieces, chip_)) add_pass(g);
    launches_[first].stands_for = whole.source->elements;
  }

  void add_siblings(const pass& g) {
    loop_nest first = tile_loops(g.steps), merging = first;
    std::optional<row_plan> rows = plan_rows(g, std::vector(g.steps.size(), first), steps_, chip_);
    if (rows) {
      const bool is_split = g.steps.front().reduces() && rows->grid.segments > 1;
      first.header.splits = merging.header.splits = is_split ? static_cast<std::uint32_t>(rows->grid.segments) : 1;
      first.header.part = is_split ? phase::to_partials : phase::whole;
    } else if (auto chained = chain_rows(first, g.steps, chip_)) {
      std::tie(first, merging) = std::move(*chained);
    } else {
      spread_over_chip(first, g.steps.size(), chip_);
      merging = first;
    }

    std::vector<loop_nest> nests(g.steps.size(), first), mergings;
    if (first.header.part == phase::to_partials) {
      spread_partials(merging, chip_);
      const index_t states = first.header.splits * first.header.kept_tiles *
                             (first.header.along_row ? 1 : g.steps.front().facts.tile.columns);
      for (std::size_t k = 0; k < g.steps.size(); ++k) {
        merging.header.partials = nests[k].header.partials =
            partials_.emplace_back(space_.take(states * g.steps[k].facts.state_bytes));
        mergings.push_back(merging);
      }
    }
    rows ? add_launch(g.steps, std::move(nests), std::move(*rows)) : void(add_launch(g.steps, std::move(nests)));
    if (!mergings.empty()) add_launch(g.steps, std::move(mergings));
  }

  void add_rows(const pass& g) {
    std::vector<loop_nest> nests;
    for (const step& s : g.steps) nests.push_back(tile_loops({&s, 1}));
    if (auto rows = plan_rows(g, nests, steps_, chip_)) {
      add_launch(g.steps, std::move(nests), std::move(*rows));
    } else {
      add_general_rows(g, std::move(nests));
    }
  }

  // A result that only its own pass reads stays in shared memory, if there is room.
  void add_general_rows(const pass& g, std::vector<loop_nest> nests) {
    std::vector<step*> held;
    index_t row_tiles = 1, row_bytes = 0;
    for (std::size_t k = 0; k < g.steps.size(); ++k) {
      step& s = g.steps[k];
      const step_header& header = nests[k].header;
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

  explanation::step describe(const step& s, const step_header& launch) const {
    const loop_nest nest = tile_loops({&s, 1});
    explanation::step result;
    const bool is_narrow = nest.columns.extent < chip_.lanes;
    result.operation = s.payload_bytes == 0 ? "copy" : s.source->is_output ? "output" : s.source->name;
    result.shape = !s.reduces() ? "element-wise" : is_narrow ? "narrow" : nest.header.along_row ? "row" : "column";
    result.split = launch.part != phase::whole;
    result.extents.assign(s.source->extents.rend() - s.source->rank, s.source->extents.rend());
    return result;
  }

  std::vector<step> steps_;
  std::list<std::vector<step>> pieces_;
  std::list<stage> piece_stages_;
  std::vector<launch_plan> launches_;
  properties chip_{};
  scratch_space space_{tuning::pack_bytes};
  std::vector<index_t> partials_;  // of the pass being placed
};

template <int Bytes>
constexpr stage_facts copy_facts{tile_for(Bytes, Bytes)};
template <int Bytes>
constexpr stage_type copy_stage{stage_kind::map, &copy_facts<Bytes>, nullptr, "copy", 0, Bytes, 0, true};

const stage_type& copy_type(int bytes) {
  static constexpr std::array types{copy_stage<1>, copy_stage<2>, copy_stage<4>, copy_stage<8>, copy_stage<16>};
  return types.at(static_cast<std::size_t>(std::countr_zero(static_cast<unsigned>(bytes))));
}

}  // namespace

constinit const tiler the_tiler{[](const program& p, first_run&) { schedule(p).run(); },
                                nullptr,
                                nullptr,
                                [](const program& p) { return schedule(p).explain(); },
                                copy_type,
                                gpu::device::allocate,
                                false};

}  // namespace etl_like::detail::device
