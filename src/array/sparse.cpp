// Builds and checks the patterns of sparse matrices.
#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "etl_like/core/error.hpp"
#include "etl_like/sparse/pattern.hpp"

namespace etl_like::detail {
namespace {

void require_inside(const char* what, index_t entry, index_t index, index_t extent) {
  if (index < 0 || index >= extent) {
    throw index_error(std::string("csr_matrix: entry ") + std::to_string(entry) + " is in " + what + ' ' +
                      std::to_string(index) + ", which is outside [0, " + std::to_string(extent) + ')');
  }
}

template <class Index>
void store_as(sparse_pattern& p, const std::vector<index_t>& starts, const std::vector<index_t>& places) {
  p.owner = host::allocate((starts.size() + places.size()) * sizeof(Index));
  auto* const first = static_cast<Index*>(p.owner.data());
  const auto narrowed = [](index_t index) { return static_cast<Index>(index); };
  std::ranges::transform(places, std::ranges::transform(starts, first, narrowed).out, narrowed);
  p.starts = first, p.places = first + starts.size();
}

void store_indices(sparse_pattern& p, const std::vector<index_t>& starts, const std::vector<index_t>& places) {
  p.entries = std::ssize(places);
  p.is_wide = std::max(p.entries, p.columns) > std::numeric_limits<std::int32_t>::max();
  (p.is_wide ? store_as<std::int64_t> : store_as<std::int32_t>)(p, starts, places);
}

}  // namespace

sorted_triplets sort_triplets(index_t rows, index_t columns, extents_ref row_of, extents_ref column_of) {
  checked_count("csr_matrix", shape_t<1>{rows}, 2 * sizeof(index_t));
  checked_count("csr_matrix", shape_t<1>{columns});
  const index_t count = std::ssize(row_of);
  std::vector<index_t> ends(static_cast<std::size_t>(rows + 1)), order(row_of.size());
  for (index_t i = 0; i < count; ++i) {
    require_inside("row", i, row_of[i], rows);
    require_inside("column", i, column_of[i], columns);
    ++ends[row_of[i] + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (index_t i = 0; i < count; ++i) order[ends[row_of[i]]++] = i;

  sorted_triplets sorted{{rows, columns}, host::allocate(row_of.size() * sizeof(index_t))};
  std::vector<index_t> starts{0}, places;
  starts.reserve(ends.size());
  places.reserve(row_of.size());
  auto next = order.begin();
  for (index_t row = 0; row < rows; ++row) {
    const auto end = order.begin() + ends[row];
    std::sort(next, end, [&](index_t a, index_t b) { return column_of[a] < column_of[b]; });
    for (; next != end; ++next) {
      if (std::ssize(places) == starts.back() || places.back() != column_of[*next]) places.push_back(column_of[*next]);
      static_cast<index_t*>(sorted.entry_of.data())[*next] = std::ssize(places) - 1;
    }
    starts.push_back(std::ssize(places));
  }
  store_indices(sorted.pattern, starts, places);
  return sorted;
}

void check_pattern(const sparse_pattern& p) {
  p.with_indices([&](const auto* starts, const auto* places) {
    if (starts[0] != 0 || starts[p.rows] != p.entries || !std::is_sorted(starts, starts + p.rows + 1)) {
      throw index_error("csr_matrix: the rows' starts must rise from 0 to the number of values, which is " +
                        std::to_string(p.entries));
    }
    for (index_t entry = 0; entry < p.entries; ++entry) require_inside("column", entry, places[entry], p.columns);
  });
}

sparse_pattern transposed_pattern(const sparse_pattern& p) {
  checked_count("transpose", shape_t<1>{p.columns}, 2 * sizeof(index_t));
  std::vector<index_t> turned_starts(static_cast<std::size_t>(p.columns + 1)),
      rows(static_cast<std::size_t>(p.entries));
  sparse_pattern turned{p.columns, p.rows};
  turned.sources = host::allocate(rows.size() * sizeof(index_t));
  const auto* const old_sources = static_cast<const index_t*>(p.sources.data());
  p.with_indices([&](const auto* starts, const auto* places) {
    for (index_t entry = 0; entry < p.entries; ++entry) ++turned_starts[places[entry] + 1];
    std::partial_sum(turned_starts.begin(), turned_starts.end(), turned_starts.begin());
    std::vector<index_t> next = turned_starts;
    for (index_t row = 0; row < p.rows; ++row) {
      for (index_t entry = starts[row]; entry < starts[row + 1]; ++entry) {
        const index_t to = next[places[entry]]++;
        rows[to] = row;
        static_cast<index_t*>(turned.sources.data())[to] = old_sources != nullptr ? old_sources[entry] : entry;
      }
    }
  });
  store_indices(turned, turned_starts, rows);
  return turned;
}

}  // namespace etl_like::detail
