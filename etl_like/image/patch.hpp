// Reduces a rectangle of pixels on SIMD lanes, with the folds that op/fold.hpp describes. Each column has a total of
// its own until the end, so planes and any number of interleaved channels share one loop with no shuffles.
#pragma once

#include <algorithm>
#include <numeric>

#include "etl_like/cpu/constant_runs.hpp"
#include "etl_like/cpu/extreme_runs.hpp"
#include "etl_like/op/run.hpp"
#include "etl_like/simd/load_as.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Rows of adjacent elements. Column c belongs to channel c % period.
struct patch {
  const std::byte* first;
  index_t row_bytes, rows, columns, period;
};

// Pixels of type T are converted to the type of the reducer's lanes.
template <class Reducer, class T>
class patch_reducer {
  using fold = typename Reducer::fold;
  using lane = typename fold::lane;
  using state = typename Reducer::state;

  // Rows that are combined in registers. They lie far apart, since several long streams keep more reads in flight.
  static constexpr int streams = 8;
  static constexpr int width = ETL_LIKE_DEVICE_PASS ? 1 : static_cast<int>(2 * simd::vector_bytes / sizeof(lane));

 public:
  // What a lane can take: a floating one rounds once for each group of rows, and an integer one must hold them all.
  static constexpr index_t most_rows = std::min(256, (std::is_integral_v<lane> ? 1 : streams) * fold::steps);
  // The totals stay in the first cache.
  static constexpr index_t most_columns = (sweeps_twice<Reducer> ? 4096 : 16384) / sizeof(lane);

  // Merges column c into states[(phase + c) % period].
  static void reduce(const Reducer& reducer, const patch& p, index_t phase, state* states) {
    constexpr index_t size = sizeof(T);
    // Short rows with no gaps between them are cut anew, into whole vectors.
    if (p.row_bytes == p.columns * size && p.columns < 4 * width && p.columns % width != 0) {
      const index_t unit = std::lcm<index_t>(width, p.period), length = (p.columns + unit - 1) / unit * unit;
      const index_t rows = p.rows * p.columns / length, rest = p.rows * p.columns % length;
      if (rows > 1 && length <= most_columns && p.columns % p.period == 0) {
        reduce_columns(reducer, {p.first, length * size, rows, length, p.period}, phase, states);
        if (rest > 0) reduce_columns(reducer, {p.first + rows * length * size, 0, 1, rest, p.period}, phase, states);
        return;
      }
    }
    reduce_columns(reducer, p, phase, states);
  }

 private:
  // The columns of a patch, as a run for op/run.hpp.
  struct columns_run : run_size {
    static constexpr index_t room = most_columns;
    static constexpr int lanes = width;
    template <class>
    using total = lane;

    const Reducer& reducer;
    const patch& p;
    index_t phase;
    state* states;

    index_t lines() const { return p.columns; }

    template <class Fold, class Term, std::size_t Terms>
    ETL_LIKE_INLINE void sweep(Term term, lane (&totals)[Terms][room]) const {
      patch_reducer::sweep<Fold>(p, term, totals);
    }

    bool step_if_extreme() const {
      const auto read = [&](index_t row, index_t c, index_t length, lane* to) {
        std::copy_n(reinterpret_cast<const T*>(p.first + row * p.row_bytes) + c, length, to);
      };
      return detail::step_if_extreme(reducer, run_elements<lane>(count, p.columns, read), states, p.period, phase);
    }

    template <class StateOf>
    ETL_LIKE_INLINE void deliver(StateOf state_of) const {
      if constexpr (spots_constants<Reducer> && width > 1) {
        const auto read = [&](index_t row, index_t c, int valid) {
          return simd::load_as<lane, T, width>(p.first + row * p.row_bytes + c * index_t{sizeof(T)}, valid);
        };
        alignas(cpu::cache_line) lane found[room];
        if (!always_add_exactly(count) && constants_of_columns<lane, width>(count, p.columns, read, found))
          return merge_each([&](index_t c) { return found[c] != 0 ? reducer.repeated(found[c], count) : state_of(c); });
      }
      merge_each(state_of);
    }

    template <class StateOf>
    ETL_LIKE_INLINE void merge_each(StateOf state_of) const {
      for (index_t first = 0; first < std::min(p.period, p.columns); ++first) {
        state sum = states[(phase + first) % p.period];
        for (index_t c = first; c < p.columns; c += p.period) sum = reducer.merge(sum, state_of(c));
        states[(phase + first) % p.period] = sum;
      }
    }
  };

  [[gnu::noinline]] ETL_LIKE_FLATTEN static void reduce_columns(const Reducer& reducer, const patch& p, index_t phase,
                                                                state* states) {
    columns_run run{{p.rows}, reducer, p, phase, states};
    reduce_run(reducer, run);
  }

  static std::byte* bytes(lane* at) { return reinterpret_cast<std::byte*>(at); }

  template <class Fold, std::size_t Terms, class Term>
  static ETL_LIKE_INLINE void sweep(const patch& p, Term term, lane (&totals)[Terms][most_columns]) {
    for (auto& own : totals) {
      for (index_t c = 0; c < p.columns; c += width)
        simd::store<lane>(bytes(own + c), simd::lanes_t<lane, width>(Fold::identity));
    }
    const index_t band = p.rows / streams, columns = p.columns;
    const index_t apart = band * p.row_bytes;
    for (index_t row = 0; row < p.rows; row = row + 1 == band ? streams * band : row + 1) {
      const std::byte* from = p.first + row * p.row_bytes;
      const int count = row < band ? streams : 1;
      index_t c = 0;
      if (count == streams) {
        for (; c + width <= columns; c += width) add<Fold>(from, apart, streams, c, term, totals);
      }
      for (; c < columns; c += width)
        add<Fold>(from, apart, count, c, term, totals, static_cast<int>(std::min<index_t>(width, columns - c)));
    }
  }

  // The padding of a partial vector lands in totals that no column owns.
  template <class Fold, std::size_t Terms, class Term, class... Valid>
  static ETL_LIKE_INLINE void add(const std::byte* row, index_t apart, int count, index_t c, Term term,
                                  lane (&totals)[Terms][most_columns], Valid... valid) {
    const auto term_of = [&](auto k, index_t stream) {
      return term(k, simd::load_as<lane, T, width>(row + stream * apart + c * index_t{sizeof(T)}, valid...), c, 0);
    };
    const auto add_term = [&](auto k) {
      auto group = term_of(k, 0);
      if constexpr (sizeof...(Valid) == 0) {
        [&]<int... Stream>(std::integer_sequence<int, Stream...>) {
          ((group = Fold{}(group, term_of(k, Stream + 1))), ...);
        }(std::make_integer_sequence<int, streams - 1>{});
      } else {
        for (int stream = 1; stream < count; ++stream) group = Fold{}(group, term_of(k, stream));
      }
      simd::store<lane>(bytes(totals[k] + c), Fold{}(simd::load<lane, width>(bytes(totals[k] + c)), group));
    };
    add_term(std::integral_constant<int, 0>{});
    if constexpr (Terms == 2) add_term(std::integral_constant<int, 1>{});
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
