// A formula's kernel for plain rows. row_table.hpp says how it shares the work out.
#pragma once

#include "etl_like/gpu/block.hpp"
#include "etl_like/gpu/evaluate.hpp"
#include "etl_like/gpu/register_run.hpp"
#include "etl_like/gpu/row_tile.hpp"
#include "etl_like/gpu/stage_facts.hpp"

namespace etl_like::detail::device {

template <class Tile>
class row_runner {
 public:
  ETL_LIKE_DEVICE row_runner(const row_grid& grid, const row_share& share, const row_step& step)
      : grid_(grid), share_(share), step_(step) {}

  template <class Stage>
  ETL_LIKE_DEVICE void run() const {
    if constexpr (facts_of<Stage>.runs_on_rows) {
      using tree = decltype(Stage::tree);
      const auto* start = reinterpret_cast<const unsigned char*>(&step_);
      run(*reinterpret_cast<const Stage*>(start + row_payload_offset(tree::operands, sites_in<tree>)));
    }
  }

 private:
  ETL_LIKE_DEVICE const row_access* operands() const { return reinterpret_cast<const row_access*>(&step_ + 1); }

  // Calls visit(tile, the tree's values there).
  template <class Tree, class Visit>
  ETL_LIKE_DEVICE void each_tile(const Tree& tree, Visit visit) const {
    Tile::each(share_, operands(), reinterpret_cast<const memo*>(operands() + Tree::operands),
               [&](const Tile& tile) { visit(tile, values_at(tile, tree)); });
  }

  template <class Tree>
  ETL_LIKE_DEVICE void run(const map_stage<Tree>& stage) const {
    using result = typename Tree::value_type;
    if constexpr (Tile::remembers) {
      if (step_.is_per_row != 0) {
        if (step_.waits != 0) sync_block();
        const stored_t<result> value = values_at(row_value{share_, operands()}, stage.tree).at[0];
        return share_.write_one(step_.result, value);
      }
    }
    each_tile(stage.tree, [&](const Tile& tile, const auto& out) { tile.template store<result>(step_.result, out); });
  }

  template <class Reducer, class Tree>
  ETL_LIKE_DEVICE void run(const reduce_stage<Reducer, Tree>& stage) const {
    using state = typename Reducer::state;
    const Reducer& reducer = stage.reducer;
    state total = reducer.identity();
    each_tile(stage.tree, [&](const Tile& tile, const auto& in) { total = with_tile(reducer, total, tile, in); });
    const int group = 1 << grid_.group_log2;
    total = merge_to_first(total, group, 1, [&](const state& a, const state& b) { return merged(reducer, a, b); });

    if (grid_.segments > 1) {
      if (share_.writes) pointer_at<state>(step_.partials)[share_.segment * grid_.rows + share_.row] = total;
      return;
    }
    // A user's `finish` must see only whole rows. The library's own do no harm on a part of one, and need no branch.
    stored_t<typename Reducer::result> result{};
    if (folds<Reducer> || share_.writes) result = bit_cast<decltype(result)>(reducer.finish(total, grid_.columns));
    if (Tile::remembers && step_.result.keep_slot != no_slot) result = from_first(result, group);
    share_.write_one(step_.result, result);
  }

  template <class Reducer, class State, class T>
  ETL_LIKE_DEVICE static State with_tile(const Reducer& reducer, State total, const Tile& tile,
                                         values<T, Tile::size> in) {
    if constexpr (folds<Reducer>) {
      const auto value_at = [&](int i) { return in.at[i]; };
      if (tile.is_whole())
        return merged(reducer, total, state_of_registers<Tile::size>(reducer, value_at, [](int) { return true; }));
      if (tile.is_empty()) return total;
      // A run is compared with its first value, which a shifted row may lack.
      ETL_LIKE_UNROLL
      for (int i = 1; i < Tile::columns; ++i) in.at[0] = !tile.has(0) && tile.has(i) ? in.at[i] : in.at[0];
      return reducer.merge(total,
                           state_of_registers<Tile::size>(reducer, value_at, [&](int i) { return tile.has(i); }));
    } else {
      ETL_LIKE_UNROLL
      for (int i = 0; i < Tile::size; ++i) {
        if (tile.has(i)) total = reducer.step(total, in.at[i]);
      }
      return total;
    }
  }

  const row_grid& grid_;
  const row_share& share_;
  const row_step& step_;
};

// A step's `kind` is its stage's place in Kinds.
template <class... Kinds>
struct row_body {
  static constexpr int max_threads = tuning::threads;
  static constexpr int columns = row_tile_of<Kinds...>.columns, packs = row_tile_of<Kinds...>.packs;

  table steps;

  ETL_LIKE_DEVICE void operator()() const {
    const auto& grid = *reinterpret_cast<const row_grid*>(steps.bytes);
    const row_share share = row_share::of<columns, may_fuse<Kinds...>>(grid);
    int offset = sizeof(row_grid);
    ETL_LIKE_NO_UNROLL
    do {
      const auto& step = *reinterpret_cast<const row_step*>(steps.bytes + offset);
      const row_runner<row_tile<columns, packs, may_fuse<Kinds...>>> runner(grid, share, step);
      int kind = 0;
      static_cast<void>(((step.kind == kind++ && (runner.template run<Kinds>(), true)) || ...));
      offset += step.bytes;
    } while (offset < steps.used);
  }
};

}  // namespace etl_like::detail::device
