// The machine's limits: how fast all threads together read and copy memory. The best of several loops counts.
#include <atomic>
#include <numeric>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include "harness/dataset.hpp"

namespace bench {
namespace {

using word = std::uint32_t;
constexpr index piece = 1 << 18;  // Words in one task; the rows are multiples of it.

void define_read(dataset& data, const extents& shape) {
  const word* x = data.input<word>(shape, 0, 1e9);
  *data.output<word>({}, 0) = std::accumulate(x, x + shape[0], word{0});
}

void define_copy(dataset& data, const extents& shape) {
  const word* x = data.input<word>(shape, 0, 1e9);
  std::copy_n(x, shape[0], data.output<word>(shape, 0));
}

// Some processors fetch more at once when a thread follows several streams.
template <index Streams>
void read(const problem& p) {
  std::atomic<word> total = 0;
  for_each_index(p.dims<1>()[0] / piece, [&](index task) {
    constexpr index length = piece / Streams;
    const word* x = p.in<word>(0) + task * piece;
    word sum = 0;
    for (index i = 0; i < length; ++i) {
      for (index stream = 0; stream < Streams; ++stream) sum += x[stream * length + i];
    }
    total += sum;
  });
  *p.out<word>(0) = total;
}

void copy(const problem& p) {
  for_each_index(p.dims<1>()[0] / piece,
                 [&](index task) { std::copy_n(p.in<word>(0) + task * piece, piece, p.out<word>(0) + task * piece); });
}

#if defined(__SSE2__)
void copy_past_the_cache(const problem& p) {
  for_each_index(p.dims<1>()[0] / piece, [&](index task) {
    constexpr index vectors = piece * sizeof(word) / sizeof(__m128i);
    const __m128i* from = reinterpret_cast<const __m128i*>(p.in<word>(0)) + task * vectors;
    __m128i* to = reinterpret_cast<__m128i*>(p.out<word>(0)) + task * vectors;
    for (index i = 0; i < vectors; ++i) _mm_stream_si128(to + i, _mm_load_si128(from + i));
    _mm_sfence();
  });
}

const registration streaming("machine", {{"copy", copy_past_the_cache}});
#endif

const definitions defined_here{{"read", define_read}, {"copy", define_copy}};
const registration registered("machine", {{"read", read<1>}, {"read", read<4>}, {"read", read<8>}, {"copy", copy}});

}  // namespace
}  // namespace bench
