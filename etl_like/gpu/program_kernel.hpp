// A formula's kernel for any shapes and layouts: each block runs its share of the table's steps, one after another.
#pragma once

#include "etl_like/gpu/accumulate.hpp"
#include "etl_like/gpu/block.hpp"
#include "etl_like/gpu/evaluate.hpp"
#include "etl_like/gpu/stage_facts.hpp"

namespace etl_like::detail::device {

template <class Stage>
struct tile_of {
  static constexpr int columns = facts_of<Stage>.tile.columns, packs = facts_of<Stage>.tile.packs;
  using type = tile<columns, packs>;
};

template <class Stage, int Operands>
ETL_LIKE_DEVICE tracked_tile<typename tile_of<Stage>::type> tile_at(const step_header& step,
                                                                    const position<Operands>& p) {
  const track* tracks = position<Operands>::tracks(step);
  const index_t left[2] = {p.at[Operands + columns_left_track], p.at[Operands + packs_left_track]};
  return {{tracks + Operands + columns_left_track, left}, tracks, p.at};
}

ETL_LIKE_DEVICE index_t span_end(const step_header& step, index_t begin) {
  return begin + step.span < step.kept_tiles ? begin + step.span : step.kept_tiles;
}

template <class Tree>
ETL_LIKE_DEVICE void run_step(const step_header& step, const map_stage<Tree>& stage) {
  constexpr int result = Tree::operands + result_track;
  const index_t begin = step.span * block_index(), end = span_end(step, begin);
  ETL_LIKE_NO_UNROLL
  for (index_t kept = begin + thread_index(); kept < end; kept += tuning::threads) {
    const auto p = position<Tree::operands>::of_kept(step, kept);
    const auto here = tile_at<map_stage<Tree>>(step, p);
    here.tile.template store<typename Tree::value_type>(here.tracks[result], p.at[result], values_at(here, stage.tree));
  }
}

// The row, column and narrow shapes differ only in the header: in how many threads form a group, how far apart they
// are, and whether a tile's columns are reduced. Threads past the end still take part in the merge.
template <class Reducer, class Tree>
ETL_LIKE_DEVICE void run_step(const step_header& step, const reduce_stage<Reducer, Tree>& stage) {
  using stage_kind = reduce_stage<Reducer, Tree>;
  using tile_type = typename tile_of<stage_kind>::type;
  using state = typename Reducer::state;
  using stored = stored_t<typename Reducer::result>;
  constexpr int operands = Tree::operands + (indexed<Reducer> ? 1 : 0);
  constexpr int result = operands + result_track, columns_left = operands + columns_left_track;
  static_assert(alignof(state) <= 16, "etl_like: on the GPU a reducer's state may be aligned to at most 16 bytes");
  require_plain_object<Reducer>();

  const track* tracks = position<operands>::tracks(step);
  const int group = 1 << step.group_log2, stride = 1 << step.stride_log2;
  const int member = (thread_index() >> step.stride_log2) & (group - 1);
  const int slot =
      (thread_index() & (stride - 1)) + (thread_index() >> (step.stride_log2 + step.group_log2) << step.stride_log2);
  const int width = step.along_row ? 1 : tile_type::columns;
  const bool is_split = step.part == phase::to_partials;
  const unsigned split = is_split ? block_index() / step.kept_blocks : 0;
  const index_t begin = step.span * (block_index() - split * step.kept_blocks), end = span_end(step, begin);
  state* const partials = pointer_at<state>(step.partials);

  ETL_LIKE_NO_UNROLL
  for (index_t first = begin; first < end; first += tuning::threads >> step.group_log2) {
    const index_t kept = first + slot;
    const bool exists = kept < end;
    const auto row = position<operands>::of_kept(step, exists ? kept : first);
    accumulator<Reducer, tile_type> totals(stage.reducer);
    if (exists && step.part == phase::from_partials) {
      ETL_LIKE_NO_UNROLL
      for (unsigned part = member; part < step.splits * step.adjacent_parts; part += group) {
        const unsigned from = part / step.adjacent_parts, within = part - from * step.adjacent_parts;
        totals.add_states(partials + ((from * step.kept_tiles + kept) * step.adjacent_parts + within) * width, width);
      }
    } else if (exists) {
      ETL_LIKE_NO_UNROLL
      for (index_t next = index_t{split} * group + member; next < step.reduced_tiles;
           next += index_t{step.splits} * group) {
        const auto p = row.with_reduced(step, next);
        const auto here = tile_at<stage_kind>(step, p);
        totals.add(here.tile, values_at(here, stage.tree), step.along_row, tracks[Tree::operands],
                   p.at[Tree::operands]);
      }
    }

    ETL_LIKE_NO_UNROLL
    for (int column = 0; column < width; ++column) {
      const state total = merge_to_first(step.along_row ? totals.take_row() : totals.take_column(), group, stride,
                                         [&](const state& a, const state& b) { return stage.reducer.merge(a, b); });
      if (!exists || member != 0) continue;
      if (is_split) {
        partials[(split * step.kept_tiles + kept) * width + column] = total;
      } else if (step.along_row || row.at[columns_left] + column * tracks[columns_left].column_step > 0) {
        at_address<stored>(row.at[result] + column * tracks[result].column_step) =
            bit_cast<stored>(stage.reducer.finish(total, step.count));
      }
    }
  }
}

// A step's `kind` is its stage's place in Kinds.
template <class... Kinds>
struct program_body {
  static constexpr int max_threads = tuning::threads;
  static_assert(((alignof(Kinds) <= table::alignment) && ...),
                "etl_like: on the GPU a function's captures may be aligned to at most 16 bytes");

  table steps;

  ETL_LIKE_DEVICE void operator()() const {
    ETL_LIKE_NO_UNROLL
    for (int offset = 0; offset < steps.used;) {
      // A step may read what other threads of the block wrote in the last, or overwrite what they read.
      if (offset > 0) sync_block();
      const auto& step = *reinterpret_cast<const step_header*>(steps.bytes + offset);
      const unsigned char* payload = steps.bytes + offset + step.payload;
      int kind = 0;
      static_cast<void>(
          ((step.kind == kind++ && (run_step(step, *reinterpret_cast<const Kinds*>(payload)), true)) || ...));
      offset += step.bytes;
    }
  }
};

}  // namespace etl_like::detail::device
