// The tile that each kind of stage works in, and the kernels that can run it, from its types alone.
#pragma once

#include <algorithm>

#include "etl_like/gpu/sites.hpp"
#include "etl_like/gpu/table.hpp"
#include "etl_like/op/fold.hpp"

namespace etl_like::detail::device {

// The size of the widest value in a tree. A tile of those must fit in registers.
template <class Tree>
inline constexpr int widest_value = sizeof(typename Tree::value_type);
template <class T, class Op, class Indices, class... Args>
inline constexpr int widest_value<basic_call<T, Op, Indices, Args...>> =
    std::max({int{sizeof(T)}, widest_value<Args>...});
template <class Tree>
inline constexpr int widest_value<either<Tree>> = widest_value<Tree>;
template <class Tree>
inline constexpr int widest_value<switched<Tree>> = widest_value<Tree>;

// The size of the widest element that a tree loads.
template <class Tree>
inline constexpr int widest_load = 1;
template <class T>
inline constexpr int widest_load<read<T>> = sizeof(T);
template <class T, class Op, class Indices, class... Args>
inline constexpr int widest_load<basic_call<T, Op, Indices, Args...>> = std::max({widest_load<Args>...});
template <class Tree>
inline constexpr int widest_load<either<Tree>> = std::max<int>(widest_load<Tree>, sizeof(typename Tree::value_type));
template <class Tree>
inline constexpr int widest_load<switched<Tree>> = widest_load<Tree>;

// Whether a tree's leaves are all elements in memory, or constants.
template <class Tree>
inline constexpr bool only_loads = false;
template <class T>
inline constexpr bool only_loads<read<T>> = true;
template <class T>
inline constexpr bool only_loads<constant<T>> = true;
template <class T, class Op, class Indices, class... Args>
inline constexpr bool only_loads<basic_call<T, Op, Indices, Args...>> = (only_loads<Args> && ...);
template <class Tree>
inline constexpr bool only_loads<either<Tree>> = only_loads<Tree>;
template <class Tree>
inline constexpr bool only_loads<switched<Tree>> = only_loads<Tree>;

// What the scheduler must know of a kind of stage; stage_type::kernels points to one.
struct stage_facts {
  tile_shape tile;
  int state_bytes = 0;
  bool runs_on_rows = false;
  std::vector<site> (*sites)(const void* payload) = nullptr;  // null if there are none
};

template <class Stage>
consteval stage_facts with_rows(stage_facts facts, bool runs_on_rows) {
  facts.runs_on_rows = runs_on_rows;
  if constexpr (sites_in<decltype(Stage::tree)> != 0) facts.sites = site_lister::sites_of<Stage>;
  return facts;
}

template <class Stage>
inline constexpr stage_facts facts_of{};
template <class Tree>
inline constexpr stage_facts facts_of<map_stage<Tree>> = with_rows<map_stage<Tree>>(
    {tile_for(std::max<int>(widest_load<Tree>, sizeof(typename Tree::value_type)), widest_value<Tree>)},
    only_loads<Tree> && !std::same_as<Tree, read<typename Tree::value_type>>);
template <class Reducer, class Tree>
inline constexpr stage_facts facts_of<reduce_stage<Reducer, Tree>> = with_rows<reduce_stage<Reducer, Tree>>(
    {tile_for(widest_load<Tree>, widest_value<Tree>, sizeof(typename Reducer::state)), sizeof(typename Reducer::state)},
    only_loads<Tree> && !indexed<Reducer>);

// A thread takes the same columns through all of a row's steps, so they share the largest tile that suits each.
constexpr tile_shape common_tile(std::initializer_list<stage_facts> stages) {
  int columns = tuning::pack_bytes, size = 2 * tuning::pack_bytes;
  for (const stage_facts& own : stages) {
    if (!own.runs_on_rows) continue;
    columns = std::min(columns, own.tile.columns);
    size = std::min(size, own.tile.columns * own.tile.packs);
  }
  return {columns, size / columns};
}

template <class... Kinds>
inline constexpr tile_shape row_tile_of = common_tile({facts_of<Kinds>...});

template <class... Kinds>
inline constexpr bool may_fuse = sizeof...(Kinds) > 1 && ((facts_of<Kinds>.state_bytes > 0) || ...);

}  // namespace etl_like::detail::device
