// The tables of src/product/narrow_kernels.hpp, for registers of ETL_LIKE_COMPILED_BYTES. A lane is an output, and the
// other operand's terms are broadcast.
#include "rounding.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::cpu {
namespace {

constexpr bool has_many_registers = register_count == 32;
// With so few rows the time is that of reading the weight, which is then one stream, fetched this far ahead.
constexpr index_t streamed_rows = 2, stream_distance = 8192;
constexpr std::int32_t low_nibbles = 0x0f0f0f0f;

// One block of a register tile's operands.
struct block_place {
  index_t x, x_row, numbers, scales, panel_bytes;

  index_t in_row(int i, index_t offset) const { return x + i * x_row + offset; }
  // Of vector j, whose lanes have `size` bytes.
  index_t lanes_at(index_t first, int j, index_t size) const {
    return first + j * word_lanes / panel_outputs * panel_bytes + j * word_lanes % panel_outputs * size;
  }
  words group(int j, int number) const { return load_words(lanes_at(numbers, j, lane_bytes) + number * group_bytes); }
  floats scale(int j) const { return load_at<float, half>(lanes_at(scales, j, sizeof(half))); }
};

// Each kind of tile has its format, its way of `rounding`, its most `rows` and `vectors`, and add_block.

// A block's sum is an exact integer, so every processor finds the same one.
template <narrow_format Format, bool HasDots>
struct integer_tile {
  static constexpr narrow_format format = Format;
  static constexpr bool has_bytes = Format == narrow_format::bytes, is_signed = HasDots && has_signed_byte_dots;
  using rounding = to_bytes<has_bytes && is_signed ? 0 : zero_point(Format)>;
  static constexpr int rows = has_many_registers && (HasDots || !has_bytes) ? 6
                              : has_many_registers || !HasDots              ? 4
                                                                            : 3;
  static constexpr int vectors = has_many_registers || HasDots ? 2 : 1;

  template <int Rows, int Vectors>
  static ETL_LIKE_INLINE void add_block(floats (&total)[Rows][Vectors], const block_place& at) {
    words sums[Rows][Vectors];
    HasDots ? sum_by_dots(sums, at) : sum_by_nibbles(sums, at);
    floats scales[Vectors];
    unrolled<Vectors>([&](int j) { scales[j] = at.scale(j); });
    unrolled<Rows>([&](int i) {
      const floats own = element_at<float>(at.in_row(i, rounding::scale_at));
      unrolled<Vectors>([&](int j) { add_product(total[i][j], simd::convert<float>(sums[i][j]), own * scales[j]); });
    });
  }

 private:
  static constexpr int groups = block_terms / lane_bytes;

  static ETL_LIKE_INLINE words nibbles(words both, int which) { return shifted_down(both, 4 * which) & low_nibbles; }

  // Calls add(row, vector, weights, terms) for each group of four terms.
  template <int Rows, int Vectors, class Add>
  static ETL_LIKE_INLINE void each_group(const block_place& at, const Add& add) {
    unrolled<groups>([&](int turn) {
      const int group = has_bytes ? turn : turn / 2 + turn % 2 * (groups / 2);
      words weights[Vectors];
      unrolled<Vectors>([&](int j) {
        weights[j] = !has_bytes  ? nibbles(at.group(j, turn / 2), turn % 2)
                     : is_signed ? at.group(j, turn) ^ ~0x7f7f7f7f
                                 : at.group(j, turn);
      });
      unrolled<Rows>([&](int i) {
        const words terms = word_at(at.in_row(i, group * lane_bytes));
        unrolled<Vectors>([&](int j) { add(i, j, weights[j], terms); });
      });
    });
  }

  template <int Rows, int Vectors>
  static ETL_LIKE_INLINE void sum_by_dots(words (&sums)[Rows][Vectors], const block_place& at) {
    unrolled<Rows * Vectors>(
        [&](int i) { sums[i / Vectors][i % Vectors] = word_at(at.in_row(i / Vectors, rounding::offset_at)); });
    each_group<Rows, Vectors>(at, [&](int i, int j, words w, words x) { add_byte_dots(sums[i][j], w, x); });
  }

  // Two products of bytes could overflow 16 bits, but all sixteen of a lane's products with nibbles cannot.
  template <int Rows, int Vectors>
  static ETL_LIKE_INLINE void sum_by_nibbles(words (&sums)[Rows][Vectors], const block_place& at) {
    shorts low[Rows][Vectors]{}, high[Rows][Vectors]{};
    // GCC would otherwise reorder the sums into a tree, which needs more registers than there are.
    const auto add = [](shorts& sum, shorts term) {
      sum += term;
      asm("" : ETL_LIKE_FLOAT_REGISTER(sum.v));
    };
    each_group<Rows, Vectors>(at, [&](int i, int j, words w, words x) {
      add(low[i][j], nibble_products(has_bytes ? nibbles(w, 0) : w, x));
      if (has_bytes) add(high[i][j], nibble_products(nibbles(w, 1), x));
    });
    unrolled<Rows * Vectors>([&](int place) {
      const int i = place / Vectors, j = place % Vectors;
      sums[i][j] = sum_pairs<1>(low[i][j]) + word_at(at.in_row(i, rounding::offset_at));
      if (has_bytes) sums[i][j] += sum_pairs<16>(high[i][j]);
    });
  }
};

floats of_pair(words pairs, int which) { return bits_as<floats>(which == 0 ? shifted_up(pairs, 16) : pairs & ~0xffff); }

template <bool HasDots>
struct brain_float_tile {
  static constexpr narrow_format format = narrow_format::brain_floats;
  using rounding = std::conditional_t<HasDots, to_brain_floats, unrounded>;
  static constexpr int rows = 6, vectors = has_many_registers ? 4 : 2;

  template <int Rows, int Vectors>
  static ETL_LIKE_INLINE void add_block(floats (&total)[Rows][Vectors], const block_place& at) {
    constexpr int steps = HasDots ? 1 : 2;  // for a pair of terms
#pragma GCC unroll 2
    for (int pair = 0; pair < block_terms / 2; ++pair) {
      unrolled<steps>([&](int step) {
        words weights[Vectors];
        unrolled<Vectors>([&](int j) {
          weights[j] = HasDots ? at.group(j, pair) : bits_as<words>(of_pair(at.group(j, pair), step));
        });
        unrolled<Rows>([&](int i) {
          const words x = word_at(at.in_row(i, (pair * steps + step) * lane_bytes));
          unrolled<Vectors>([&](int j) {
            HasDots ? add_bfloat16_dots(total[i][j], weights[j], x)
                    : add_product(total[i][j], bits_as<floats>(weights[j]), bits_as<floats>(x));
          });
        });
      });
    }
  }
};

// Weights come from memory, so those of the next tiles are fetched, some with each block.
struct weight_fetcher {
  index_t next, bytes;

  // Into the first cache if they are read only once.
  template <int Level>
  ETL_LIKE_INLINE void step() {
    for (index_t passed = 0; passed < bytes; passed += cache_line) fetch<Level>(next + passed);
    next += bytes;
  }
};

// `left` counts outputs from the job's first.
template <class Tile, int Rows, int Vectors>
__attribute__((noinline)) ETL_LIKE_FLATTEN void multiply_tile(const narrow_job& job, index_t top, index_t left,
                                                              weight_fetcher& fetcher) {
  const narrow_matrix w{job.weight.data, Tile::format, job.weight.outputs, job.weight.terms};
  const index_t output = job.first_panel * panel_outputs + left, c_row = job.c_row;
  const index_t c = job.c + top * c_row + left * index_t{sizeof(float)};
  const auto result = [&](int i) { return c + i / Vectors * c_row + i % Vectors * simd::vector_bytes; };
  block_place at{job.x.at + top * job.x.row, job.x.row, as_address(w.data) + w.byte_at(output, 0, 0),
                 as_address(w.data) + w.scale_at(output, 0), w.panel_bytes()};
  weight_fetcher ahead = fetcher;
  floats total[Rows][Vectors];
  unrolled<Rows * Vectors>([&](int i) { total[i / Vectors][i % Vectors] = 0, fetch(result(i)); });
  for (index_t blocks = w.blocks(); blocks > 0; --blocks) {
    ahead.step<Rows <= streamed_rows ? 1 : 2>();
    Tile::add_block(total, at);
    at.x += Tile::rounding::bytes, at.numbers += w.block_bytes(), at.scales += scales_bytes;
  }
  fetcher = ahead;
  unrolled<Rows * Vectors>([&](int i) { store_at(result(i), total[i / Vectors][i % Vectors]); });
}

template <class Tile, int Vectors, int Rows = Tile::rows>
void multiply_rows(const narrow_job& job, index_t top, index_t left, weight_fetcher& ahead) {
  for (; top + Rows <= job.rows; top += Rows) multiply_tile<Tile, Rows, Vectors>(job, top, left, ahead);
  if constexpr (Rows > 1) multiply_rows<Tile, Vectors, std::bit_floor(Rows - 1U)>(job, top, left, ahead);
}

template <class Tile, int Vectors = Tile::vectors>
void multiply_from(const narrow_job& job, index_t left) {
  constexpr index_t width = Vectors * word_lanes;
  const narrow_matrix& w = job.weight;
  const bool streams = job.rows <= streamed_rows;
  const index_t output_bytes = w.panel_bytes() / panel_outputs;
  const index_t steps = std::max<index_t>(w.blocks(), 1) * ceil_divide(job.rows, Tile::rows);
  const index_t bytes = ceil_divide(width * output_bytes, steps);
  const index_t distance = streams ? stream_distance : std::max(width, panel_outputs) * output_bytes;
  for (; left + width <= job.panels * panel_outputs && !(streams && width > panel_outputs); left += width) {
    const index_t next = (job.first_panel * panel_outputs + left) * output_bytes + distance;
    weight_fetcher ahead{as_address(w.data) + next, next < w.bytes() ? bytes : 0};
    multiply_rows<Tile, Vectors>(job, 0, left, ahead);
  }
  if constexpr (width > panel_outputs) multiply_from<Tile, Vectors / 2>(job, left);
}

template <narrow_format Format>
ETL_LIKE_FLATTEN void widen(float* to, const narrow_matrix& w, index_t panel, index_t block) {
  const block_place at{0, 0, as_address(w.data) + w.byte_at(panel * panel_outputs, block, 0),
                       as_address(w.data) + w.scale_at(panel * panel_outputs, block), 0};
  for (int j = 0; j < panel_outputs / word_lanes; ++j) {
    const floats scale = Format == narrow_format::brain_floats ? floats(1) : at.scale(j);
    unrolled<block_terms>([&](int k) {
      floats value;
      if constexpr (Format == narrow_format::brain_floats) {
        value = of_pair(at.group(j, k / 2), k % 2);
      } else {
        constexpr int width = bytes_of_numbers(Format), mask = (1 << static_cast<int>(Format)) - 1;
        const words number = shifted_down(at.group(j, k % width / 4), k % 4 * 8 + k / width * 4) & mask;
        value = simd::convert<float>(number - zero_point(Format)) * scale;
      }
      store_at(as_address(to + k * panel_outputs + j * word_lanes), value);
    });
  }
}

template <class Tile>
constexpr narrow_kernels kernels_of_tile{Tile::rounding::bytes, round<typename Tile::rounding>,
                                         [](const narrow_job& job) { multiply_from<Tile>(job, 0); },
                                         widen<Tile::format>};

template <narrow_format Format>
const narrow_kernels& for_integers(bool has_dots) {
  return has_dots ? kernels_of_tile<integer_tile<Format, may_have_byte_dots>>
                  : kernels_of_tile<integer_tile<Format, false>>;
}

}  // namespace

template <int Bytes>
const narrow_kernels& compiled_narrow<Bytes>::table(narrow_format format, bool has_dots) {
  if (format == narrow_format::bytes) return for_integers<narrow_format::bytes>(has_dots);
  if (format == narrow_format::nibbles) return for_integers<narrow_format::nibbles>(has_dots);
  return has_dots ? kernels_of_tile<brain_float_tile<may_have_bfloat16_dots>>
                  : kernels_of_tile<brain_float_tile<false>>;
}

template struct compiled_narrow<ETL_LIKE_COMPILED_BYTES>;

}  // namespace etl_like::detail::cpu

ETL_LIKE_END_INTRINSICS
