// The upkeep of a reduction's states.
#pragma once

#include <new>

#include "etl_like/cpu/kernel_table.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Results may go straight to borrowed memory, which has any alignment.
template <class T>
ETL_LIKE_INLINE void put_result(std::byte* results, index_t place, T value) {
  __builtin_memcpy(results + place * index_t{sizeof(T)}, &value, sizeof(T));
}

// What does not depend on the formula. Each payload starts with its reducer.
template <class Reducer>
struct state_kernels {
  using state = typename Reducer::state;
  using result = typename Reducer::result;
  static_assert(alignof(state) <= 64, "etl_like: a reducer's state may be aligned to at most 64 bytes");

  static const Reducer& reducer_of(const void* payload) { return *static_cast<const Reducer*>(payload); }
  static state& state_at(index_t address) { return *reinterpret_cast<state*>(to_pointer(address)); }

  static void start(const void* payload, void* states, index_t count) {
    const state identity = reducer_of(payload).identity();
    for (index_t i = 0; i < count; ++i) new (static_cast<state*>(states) + i) state(identity);
  }

  static void merge(const cpu::block& b) {
    const Reducer reducer = reducer_of(b.payload);
    const cpu::block_operand from = b.operands[0], to = b.result;
    for (index_t row = 0, rows = b.rows; row < rows; ++row) {
      if (from.column_step == sizeof(state) && to.column_step == sizeof(state)) {
        state* into = &state_at(to.from(row, 0).at);
        const state* other = &state_at(from.from(row, 0).at);
        for (index_t i = 0, columns = b.columns; i < columns; ++i) into[i] = reducer.merge(into[i], other[i]);
        continue;
      }
      for (index_t column = 0, columns = b.columns; column < columns; ++column) {
        state& s = state_at(to.at + row * to.row_step + column * to.column_step);
        s = reducer.merge(s, state_at(from.at + row * from.row_step + column * from.column_step));
      }
    }
  }

  static void finish(const void* payload, const void* states, index_t count, index_t reduced, void* results) {
    const Reducer reducer = reducer_of(payload);
    for (index_t i = 0; i < count; ++i)
      put_result(static_cast<std::byte*>(results), i, reducer.finish(static_cast<const state*>(states)[i], reduced));
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
