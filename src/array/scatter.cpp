// Scatters on the host. A large table is shared out among the threads, and each takes its own terms in their order.
#include "etl_like/array/scatter.hpp"
#include "../machine/indices.hpp"

#include "../machine/threads.hpp"
#include "partial_tables.hpp"

namespace etl_like::detail {
namespace {

constexpr index_t block = 512;  // indices whose least and greatest are noted
constexpr int group = 8;        // lanes; rows are too short for the compiler's own loops, which first test for overlap

// The rows [low, high) of the table.
struct row_range {
  index_t low, high;
};

// Checks the indices, and finds the rows that each block of them may name. With a negative one that is any, and one
// more.
template <class Index>
std::vector<row_range> ranges_of_blocks(const scatter_plan& plan) {
  const index_t count = plan.indices.shape[0], extent = plan.extent;
  std::vector<row_range> ranges(static_cast<std::size_t>(cpu::ceil_divide(count, block)));
  cpu::share_if_large(std::ssize(ranges), count, [&](index_t begin, index_t end) {
    for (index_t own = begin; own < end; ++own) {
      const Index* indices = static_cast<const Index*>(plan.indices.data) + own * block;
      const index_t length = std::min(block, count - own * block);
      Index least = load<Index>(indices, 0), greatest = least;
      for (index_t i = 0; i < length; ++i)
        least = std::min(least, load<Index>(indices, i)), greatest = std::max(greatest, load<Index>(indices, i));
      if ((outside_sign(least, extent) | outside_sign(greatest, extent)) < 0)
        check_host_indices(plan.operation, {indices, plan.indices.type, shape_t<1>{length}, shape_t<1>{1}}, plan.axis,
                           extent);
      const auto low = static_cast<index_t>(least);
      ranges[own] = low < 0 ? row_range{-1, extent} : row_range{low, static_cast<index_t>(greatest) + 1};
    }
  });
  return ranges;
}

template <bool Assigns, class Sum, class T>
void put(Sum* table, index_t place, T value) {
  store<Sum>(table, place, Assigns ? Sum(value) : plus<Sum>(load<Sum>(table, place), value));
}

template <bool Assigns, class Sum, class T>
ETL_LIKE_INLINE void put_row(Sum* row, const T* values, index_t step, index_t count) {
  if (step != 1) {
    for (index_t c = 0; c < count; ++c) put<Assigns>(row, c, load<T>(values, c * step));
    return;
  }
  index_t c = 0;
  if constexpr (!Assigns && std::floating_point<T>) {
    for (; c + group <= count; c += group) {
      auto* sums = reinterpret_cast<std::byte*>(row + c);
      const auto terms = simd::load_raw<T, group>(reinterpret_cast<const std::byte*>(values + c));
      simd::store_raw(sums, simd::load_raw<Sum, group>(sums) + simd::convert<Sum>(terms));
    }
  }
  for (; c < count; ++c) put<Assigns>(row, c, load<T>(values, c));
}

// term(i) gives a term's row and its values. Those that follow each other to one short row meet in registers.
template <bool Assigns, int Width, class T, class Term>
void put_short_rows(T* table, index_t count, index_t step, Term term) {
  T totals[Width];
  for (index_t i = 0; i < count;) {
    const index_t row = term(i).first;
    unrolled<Width>([&](int c) { totals[c] = load<T>(table, row * Width + c); });
    do {
      unrolled<Width>([&, values = term(i).second](int c) {
        totals[c] = Assigns ? load<T>(values, c * step) : plus(totals[c], load<T>(values, c * step));
      });
    } while (++i < count && term(i).first == row);
    unrolled<Width>([&](int c) { store<T>(table, row * Width + c, totals[c]); });
  }
}

template <bool Assigns, class T, class Term>
void put_terms(const scatter_plan& plan, T* table, index_t count, Term term) {
  const index_t inner = plan.inner, step = plan.value_strides[2];
  if (inner == 1) return put_short_rows<Assigns, 1>(table, count, step, term);
  if constexpr (std::floating_point<T> && !Assigns) {
    if (inner == 2) return put_short_rows<false, 2>(table, count, step, term);
    if (inner == 3) return put_short_rows<false, 3>(table, count, step, term);
  }
  for (index_t i = 0; i < count; ++i) put_row<Assigns>(table + term(i).first * inner, term(i).second, step, inner);
}

template <class T>
struct listed_terms {
  const index_t *rows, *places;
  const T* values;
  index_t step;

  std::pair<index_t, const T*> operator()(index_t i) const { return {rows[i], values + places[i] * step}; }
};

// Lists the terms of a block whose rows are the owner's, and returns how many there are.
template <class Index>
index_t list_terms(const Index* indices, index_t count, index_t extent, row_range own, index_t* rows, index_t* places) {
  index_t next = 0;
  for (index_t i = 0; i < count; ++i) {
    const index_t row = rows[next] = from_the_start(load<Index>(indices, i), extent);
    places[next] = i;
    next += static_cast<std::uint64_t>(row - own.low) < static_cast<std::uint64_t>(own.high - own.low) ? 1 : 0;
  }
  return next;
}

// Indices often run nearly in order, and then most blocks are wholly one owner's.
template <bool Assigns, class T>
void put_own_terms(const scatter_plan& plan, std::span<const row_range> ranges, index_t plane, row_range own) {
  T* const table = static_cast<T*>(plan.table) + plane * plan.extent * plan.inner;
  const index_t step = plan.value_strides[1];
  for (index_t first = 0; const row_range& named : ranges) {
    const index_t start = std::exchange(first, first + block), count = std::min(block, plan.indices.shape[0] - start);
    if (named.high <= own.low || own.high <= named.low) continue;
    const T* values = static_cast<const T*>(plan.values) + plane * plan.value_strides[0] + start * step;
    visit_integer(plan.indices.type, [&]<class Index>(std::type_identity<Index>) {
      const Index* indices = static_cast<const Index*>(plan.indices.data) + start;
      if constexpr (std::signed_integral<Index> && sizeof(Index) >= 4 && std::floating_point<T>) {
        if (own.low <= named.low && named.high <= own.high)
          return put_terms<Assigns>(plan, table, count, [=](index_t i) {
            return std::pair{index_t{load<Index>(indices, i)}, values + i * step};
          });
      }
      index_t rows[block], places[block];
      put_terms<Assigns>(plan, table, list_terms(indices, count, plan.extent, own, rows, places),
                         listed_terms<T>{rows, places, values, step});
    });
  }
}

template <bool Assigns, class T>
void scatter_in_order(const scatter_plan& plan) {
  constexpr index_t cycles_a_term = 3;
  std::vector<row_range> ranges;
  visit_integer(plan.indices.type,
                [&]<class Index>(std::type_identity<Index>) { ranges = ranges_of_blocks<Index>(plan); });
  const index_t work = cycles_a_term * plan.outer * plan.indices.shape[0] * plan.inner;
  const index_t owners = cpu::is_worth_sharing(work) && plan.outer < cpu::thread_count()
                             ? std::min<index_t>(cpu::thread_count(), plan.extent)
                             : 1;
  cpu::share_if_large(plan.outer * owners, work, [&](index_t begin, index_t end) {
    for (index_t job = begin; job < end; ++job) {
      const index_t owner = job % owners;
      put_own_terms<Assigns, T>(plan, ranges, job / owners,
                                {plan.extent * owner / owners, plan.extent * (owner + 1) / owners});
    }
  });
}

// Converting wide rows of floats would take longer than reading them, so each row of the table first adds a run of its
// terms in their own type.
template <class Sum, class T, class RowOf>
void add_in_runs(const scatter_plan& plan, Sum* table, const T* values, index_t begin, index_t end, RowOf row_of) {
  constexpr std::uint8_t run = 64;
  constexpr index_t ahead = 2048;  // bytes; the processor's own prefetching stops at the end of each page
  const index_t inner = plan.inner, index_step = plan.value_strides[1], step = plan.value_strides[2];
  const buffer room = host::allocate(static_cast<std::size_t>(plan.extent * inner) * sizeof(T));
  T* runs = static_cast<T*>(room.data());
  std::fill_n(runs, plan.extent * inner, T{});
  std::vector<std::uint8_t> counts(static_cast<std::size_t>(plan.extent));
  for (index_t i = begin; i < end; ++i) {
    const index_t row = row_of(i);
    __builtin_prefetch(to_pointer(as_address(values + i * index_step) + ahead));
    put_row<false>(runs + row * inner, values + i * index_step, step, inner);
    if (++counts[row] % run == 0) [[unlikely]] {
      put_row<false>(table + row * inner, runs + row * inner, 1, inner);
      std::fill_n(runs + row * inner, inner, T{});
    }
  }
  put_row<false>(table, runs, 1, plan.extent * inner);
}

// Checks each index as it comes, since the table is not written until all have been.
template <class Index, class Sum, class T>
void add_terms(const scatter_plan& plan, Sum* table, const T* values, index_t begin, index_t end) {
  const void* indices = plan.indices.data;
  const index_t extent = plan.extent, inner = plan.inner, index_step = plan.value_strides[1];
  const auto row_of = [&](index_t i) {
    const auto index = load<Index>(indices, i);
    if (static_cast<std::uint64_t>(static_cast<index_t>(index)) < static_cast<std::uint64_t>(extent)) [[likely]]
      return static_cast<index_t>(index);
    if (outside_sign(index, extent) < 0)
      throw_index_error(plan.operation, static_cast<index_t>(index), plan.axis, extent);
    return static_cast<index_t>(index) + extent;
  };
  if constexpr (std::same_as<T, float>) {
    if (inner >= group) return add_in_runs(plan, table, values, begin, end, row_of);
  }
  if (inner == 1) {
    for (index_t i = begin; i < end; ++i) put<false>(table, row_of(i), load<T>(values, i * index_step));
  } else {
    for (index_t i = begin; i < end; ++i)
      put_row<false>(table + row_of(i) * inner, values + i * index_step, plan.value_strides[2], inner);
  }
}

template <class T>
void add_through_parts(const scatter_plan& plan, index_t parts) {
  const index_t plane_size = plan.extent * plan.inner, size = plan.outer * plane_size;
  add_in_parts(static_cast<T*>(plan.table), size, size, parts, plan.indices.shape[0],
               [&](exact_t<T>* table, index_t begin, index_t end) {
                 visit_integer(plan.indices.type, [&]<class Index>(std::type_identity<Index>) {
                   for (index_t plane = 0; plane < plan.outer; ++plane)
                     add_terms<Index>(plan, table + plane * plane_size,
                                      static_cast<const T*>(plan.values) + plane * plan.value_strides[0], begin, end);
                 });
               });
}

}  // namespace

void scatter_on_host(const scatter_plan& plan) {
  const index_t slices = plan.outer * plan.inner, count = plan.indices.shape[0];
  if (slices == 0 || plan.extent == 0 || count == 0)
    return check_host_indices(plan.operation, plan.indices, plan.axis, plan.extent);
  const index_t parts =
      plan.rule == scatter_plan::by::adding ? count_partial_tables(slices * count, slices * plan.extent) : 0;
  visit_summed(plan.type, [&]<class T>(std::type_identity<T>) {
    if (parts > 0) return add_through_parts<T>(plan, parts);
    plan.rule == scatter_plan::by::assigning ? scatter_in_order<true, T>(plan) : scatter_in_order<false, T>(plan);
  });
}

}  // namespace etl_like::detail
