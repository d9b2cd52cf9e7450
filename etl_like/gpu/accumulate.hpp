// Takes a thread's tiles into a reducer's states. op/fold.hpp describes what reducers ask for.
#pragma once

#include "etl_like/gpu/marked.hpp"
#include "etl_like/gpu/register_run.hpp"
#include "etl_like/gpu/tile.hpp"

namespace etl_like::detail::device {

// A state for each column of a tile. Along a row they all belong to one result.
template <class Reducer, class Tile>
class accumulator {
 public:
  using state = typename Reducer::state;

  ETL_LIKE_DEVICE explicit accumulator(const Reducer& reducer)
      : accumulator(reducer, std::make_integer_sequence<int, Tile::columns>{}) {
    require_etl_like_fn(reducer);
  }

  // `index` and `first_index` are read only for an indexed reducer.
  template <class T>
  ETL_LIKE_DEVICE void add(const Tile& tile, const values<T, Tile::size>& in, [[maybe_unused]] bool along_row,
                           [[maybe_unused]] const track& index, [[maybe_unused]] index_t first_index) {
    if constexpr (folds_tiles) {
      ETL_LIKE_UNROLL
      for (int column = 0; column < Tile::columns; ++column) {
        if (!tile.has(column) || (along_row && column > 0)) continue;
        const state run = along_row && column == 0 ? state_of_run<Tile::size, 1>(tile, in, 0)
                                                   : state_of_run<Tile::packs, Tile::columns>(tile, in, column);
        states_[column] = reducer_.merge(states_[column], run);
      }
    } else {
      Tile::walk(index, first_index, [&](int i, [[maybe_unused]] index_t place) {
        if (!tile.has(i)) return;
        state& s = states_[i % Tile::columns];
        if constexpr (indexed<Reducer>) {
          s = reducer_.step(s, in.at[i], place);
        } else {
          s = reducer_.step(s, in.at[i]);
        }
      });
    }
  }

  ETL_LIKE_DEVICE void add_states(const state* partial, int width) {
    ETL_LIKE_UNROLL
    for (int column = 0; column < Tile::columns; ++column) {
      if (column < width) states_[column] = reducer_.merge(states_[column], partial[column]);
    }
  }

  // The next column's state. Shifting the others down lets the caller's loop stay rolled, with all of them in
  // registers.
  ETL_LIKE_DEVICE state take_column() {
    const state first = states_[0];
    ETL_LIKE_UNROLL
    for (int column = 1; column < Tile::columns; ++column) states_[column - 1] = states_[column];
    return first;
  }

  ETL_LIKE_DEVICE state take_row() {
    state total = take_column();
    if constexpr (!folds_tiles) {
      ETL_LIKE_NO_UNROLL
      for (int column = 1; column < Tile::columns; ++column) total = reducer_.merge(total, take_column());
    }
    return total;
  }

 private:
  // A tile's indices are not evenly spaced, as an indexed reducer's fold needs.
  static constexpr bool folds_tiles = folds<Reducer> && !indexed<Reducer>;

  template <int... Column>
  ETL_LIKE_DEVICE accumulator(const Reducer& reducer, std::integer_sequence<int, Column...>)
      : reducer_(reducer), states_{(static_cast<void>(Column), reducer.identity())...} {}

  template <int Count, int Stride, class T>
  ETL_LIKE_DEVICE state state_of_run(const Tile& tile, const values<T, Tile::size>& in, int first) const {
    return state_of_registers<Count>(
        reducer_, [&](int i) { return in.at[first + i * Stride]; },
        [&](int i) { return tile.has(first + i * Stride); });
  }

  const Reducer& reducer_;
  state states_[Tile::columns];
};

}  // namespace etl_like::detail::device
