// Adds many terms into a small table. Each part of the terms has a table of its own, in a wider type, and those are
// added up in order. The parts follow from the sizes alone, so the bits do not depend on the threads.
#pragma once

#include <algorithm>
#include <vector>

#include "../machine/elements.hpp"
#include "../machine/threads.hpp"
#include "etl_like/op/sums.hpp"

namespace etl_like::detail {

// Integers wrap, so those of one size add alike.
template <class F>
void visit_summed(dtype type, F f) {
  visit_dtype(type, [&]<class T>(std::type_identity<T> named) {
    if constexpr (integer<T>) {
      f(std::type_identity<std::make_unsigned_t<T>>{});
    } else if constexpr (!float16<T>) {
      f(named);
    }
  });
}

template <class T>
T plus(T a, T b) {
  return static_cast<T>(a + b);
}

// So that clearing and merging the tables is a small share of the work. 0 if even one is too much.
inline index_t count_partial_tables(index_t terms, index_t table_size) {
  constexpr index_t terms_an_entry = 16, few = 8, most = 32;
  const index_t worth = std::max<index_t>(1, terms / cpu::current_tuning().task_elements / 2);
  const index_t affordable = terms / terms_an_entry / table_size;
  // Only a large machine gains from more than a few, so those must cost less.
  const index_t wanted = std::clamp(affordable / few, few, most);
  return static_cast<index_t>(std::bit_floor(static_cast<std::uint64_t>(std::min({wanted, worth, affordable}))));
}

// Calls add(table, begin, end) for `parts` stretches of [0, count), each with a table of `size` zeros, and then adds
// the first `kept` entries to `totals`.
template <class T, class Add>
void add_in_parts(T* totals, index_t kept, index_t size, index_t parts, index_t count, const Add& add) {
  using sum = exact_t<T>;
  const index_t stride = cpu::round_up(size, cpu::cache_line);
  const buffer room =
      host::allocate(static_cast<std::size_t>(checked_count("scatter_add", shape_t<3>{parts, stride, sizeof(sum)})));
  auto* tables = static_cast<sum*>(room.data());
  cpu::parallel_for(parts, [&](index_t begin, index_t end) {
    for (index_t part = begin; part < end; ++part) {
      std::fill_n(tables + part * stride, size, sum{});
      add(tables + part * stride, count * part / parts, count * (part + 1) / parts);
    }
  });
  cpu::share_if_large(kept, kept * parts, [&](index_t begin, index_t end) {
    for (index_t part = 1; part < parts; ++part) {
      for (index_t i = begin; i < end; ++i) tables[i] = plus(tables[i], tables[part * stride + i]);
    }
    for (index_t i = begin; i < end; ++i) store(totals, i, static_cast<T>(plus<sum>(load<T>(totals, i), tables[i])));
  });
}

}  // namespace etl_like::detail
