// Scatters on the host. A large table is shared out among the threads, and each takes its own terms in their order.
#include "etl_like/array/scatter.hpp"
#include "../machine/indices.hpp"

#include "../machine/threads.hpp"
#include "partial_tables.hpp"

namespace etl_like::detail {
namespace {

constexpr index_t block = 256;  // indices that are read at a time
constexpr int group = 8;        // lanes; rows are too short for the compiler's own loops, which first test for overlap

// The terms of a block that go to some rows of the table.
struct term_list {
  index_t rows[block], places[block];
};

// Lists the terms whose rows are in [low, high), and returns how many there are.
index_t list_terms(const scatter_plan& plan, index_t first, index_t count, index_t low, index_t high,
                   term_list& terms) {
  index_t found = 0;
  visit_integer(plan.indices.type, [&]<class Index>(std::type_identity<Index>) {
    const void* indices = plan.indices.data;
    const index_t extent = plan.extent;
    index_t next = 0;
    for (index_t i = first; i < first + count; ++i) {
      const index_t row = from_the_start(load<Index>(indices, i), extent);
      terms.rows[next] = row;
      terms.places[next] = i;
      next += static_cast<std::uint64_t>(row - low) < static_cast<std::uint64_t>(high - low) ? 1 : 0;
    }
    found = next;
  });
  return found;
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

template <bool Assigns, class T>
void scatter_in_order(const scatter_plan& plan) {
  check_host_indices(plan.operation, plan.indices, plan.axis, plan.extent);
  const index_t count = plan.indices.shape[0], terms = plan.outer * count * plan.inner, inner = plan.inner;
  const index_t owners = cpu::is_worth_sharing(terms) && plan.outer < cpu::thread_count()
                             ? std::min<index_t>(cpu::thread_count(), plan.extent)
                             : 1;
  cpu::share_if_large(plan.outer * owners, terms, [&](index_t begin, index_t end) {
    const auto [plane_step, index_step, column_step] = plan.value_strides;
    term_list own;
    for (index_t job = begin; job < end; ++job) {
      const index_t plane = job / owners, owner = job % owners;
      T* table = static_cast<T*>(plan.table) + plane * plan.extent * inner;
      const T* values = static_cast<const T*>(plan.values) + plane * plane_step;
      for (index_t first = 0; first < count; first += block) {
        const index_t found = list_terms(plan, first, std::min(block, count - first), plan.extent * owner / owners,
                                         plan.extent * (owner + 1) / owners, own);
        if (inner == 1) {
          for (index_t i = 0; i < found; ++i)
            put<Assigns>(table, own.rows[i], load<T>(values, own.places[i] * index_step));
        } else {
          for (index_t i = 0; i < found; ++i)
            put_row<Assigns>(table + own.rows[i] * inner, values + own.places[i] * index_step, column_step, inner);
        }
      }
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
