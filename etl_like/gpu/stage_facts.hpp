// The tile that each kind of stage works in, from its types alone.
#pragma once

#include <algorithm>

#include "etl_like/gpu/table.hpp"
#include "etl_like/plan/evaluator.hpp"

namespace etl_like::detail::device {

// The size of the widest value in a tree. A tile of those must fit in registers.
template <class Tree>
inline constexpr int widest_value = sizeof(typename Tree::value_type);
template <class T, class Op, class Indices, class... Args>
inline constexpr int widest_value<basic_call<T, Op, Indices, Args...>> = std::max({int{sizeof(T)},
                                                                                   widest_value<Args>...});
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

template <class Stage>
inline constexpr stage_facts facts_of{};
template <class Tree>
inline constexpr stage_facts facts_of<map_stage<Tree>>{
    tile_for(std::max<int>(widest_load<Tree>, sizeof(typename Tree::value_type)), widest_value<Tree>), 0};
template <class Reducer, class Tree>
inline constexpr stage_facts facts_of<reduce_stage<Reducer, Tree>>{
    tile_for(widest_load<Tree>, widest_value<Tree>, sizeof(typename Reducer::state)), sizeof(typename Reducer::state)};

}  // namespace etl_like::detail::device
