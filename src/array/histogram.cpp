// Counts in bins on the host. The bins of a block are found on lanes, and counted while they are in cache.
#include "etl_like/array/histogram.hpp"

#include <sstream>

#include "partial_tables.hpp"

namespace etl_like::detail {

bin_edges bin_edges::between(double low, double high, index_t bins, bool in_float, bool steps_in_float) {
  if (bins < 1 || bins >= simd::highest<std::int32_t>)
    throw_shape_error("histogram", "cannot count in {} bins", shape_t<1>{bins});
  if (!std::isfinite(low) || !std::isfinite(high) || low > high) {
    std::ostringstream text;
    text << "histogram: the range from " << low << " to " << high << " must be finite and in order";
    throw shape_error(text.str());
  }
  const auto count = static_cast<double>(bins);
  const double scale = std::isfinite(high - low) ? 1 : 0.5, lead = low == high ? 0.5 : 0;
  const bin_edges exact_edges{low - lead, high + lead, 0,   0, count, high * scale - low * scale + 2 * lead,
                              scale,      low * scale, lead};
  const auto rounded = [&](double value) { return steps_in_float ? static_cast<float>(value) : value; };
  if (low == high) low = rounded(low - 0.5), high = rounded(high + 0.5);
  const bin_edges edges{low, high, rounded(rounded(high - low) / count), count / (high - low), count};
  const auto edge = [&](index_t i) {
    const double exact = i == bins ? high : rounded(simd::rounded_product(static_cast<double>(i), edges.step)) + low;
    return in_float ? static_cast<float>(exact) : exact;
  };
  for (index_t i = 0; i < bins; ++i) {
    if (!(edge(i) < edge(i + 1)) || !std::isfinite(edge(i) + edge(i + 1) + edges.per_unit)) return exact_edges;
  }
  return edges;
}

void count_on_host(void* totals, index_t size, dtype type, const void* weights, index_t elements, bin_finder find,
                   const void* context) {
  const index_t parts = std::max<index_t>(1, count_partial_tables(elements, size));
  visit_summed(type, [&]<class T>(std::type_identity<T>) {
    using sum = exact_t<T>;
    add_in_parts(static_cast<sum*>(totals), size, size + 1, parts, elements,
                 [&](sum* table, index_t begin, index_t end) {
                   constexpr index_t block = 1024;
                   alignas(cpu::cache_line) std::int32_t bins[block];
                   for (index_t first = begin; first < end; first += block) {
                     const index_t count = std::min(block, end - first);
                     find(context, first, first + count, bins);
                     if (weights == nullptr) {
#pragma GCC unroll 4
                       for (index_t i = 0; i < count; ++i) table[bins[i]] = plus(table[bins[i]], sum(1));
                     } else {
                       for (index_t i = 0; i < count; ++i)
                         table[bins[i]] = plus<sum>(table[bins[i]], load<T>(weights, first + i));
                     }
                   }
                 });
  });
}

}  // namespace etl_like::detail
