// Products with a quantised weight. A few vectors read it as it is stored, and more share one widened copy.
#include "etl_like/gpu/gemm.hpp"
#include "etl_like/gpu/pixels.hpp"
#include "etl_like/narrow/on_gpu.hpp"

namespace etl_like::detail::device {
namespace {

// A pack is a lane of 4 bytes for each of 4 outputs; see narrow/layout.hpp, and matvec.hpp for the members.
template <narrow_format Format>
struct narrow_weights {
  static constexpr int bits = static_cast<int>(Format);
  static constexpr int outputs = tuning::pack_bytes / lane_bytes, terms = 8 * lane_bytes / bits;
  static constexpr int packs_of_a_block = block_terms / terms;

  narrow_matrix matrix;

  ETL_LIKE_DEVICE index_t start(const product&, index_t, index_t slot) const {
    return reinterpret_cast<index_t>(matrix.data + matrix.byte_at(slot * outputs, 0, 0));
  }
  ETL_LIKE_DEVICE index_t step(const product&) const { return group_bytes; }

  template <class N>
  ETL_LIKE_DEVICE values<float, outputs * terms> widened(const weight_pack& pack, index_t slot, index_t number) const {
    values<float, outputs * terms> wide;
    if constexpr (Format == narrow_format::brain_floats) {
      wide = along_terms<bfloat16>{}.widened<float>(pack, 0, 0);
    } else {
      const auto scales = bit_cast<values<half, outputs>>(load_global<words_t<outputs * sizeof(half)>>(
          reinterpret_cast<index_t>(matrix.data + matrix.scale_at(slot * outputs, number / packs_of_a_block))));
      ETL_LIKE_UNROLL
      for (int i = 0; i < outputs * terms; ++i) {
        const auto stored = static_cast<int>(pack[i / terms] >> (i % terms * bits) & ((1U << bits) - 1));
        wide.at[i] = static_cast<float>(scales.at[i / terms]) * static_cast<float>(stored - zero_point(Format));
      }
    }
    return wide;
  }

  template <class N>
  ETL_LIKE_DEVICE values<float, terms> factors(const product& p, const float* x, index_t number) const {
    values<float, terms> own;
    ETL_LIKE_UNROLL
    for (int i = 0; i < terms; ++i) {
      const index_t term = Format == narrow_format::nibbles
                               ? number / packs_of_a_block * block_terms + number % packs_of_a_block * lane_bytes +
                                     i / 2 + i % 2 * (block_terms / 2)
                               : number * terms + i;
      own.at[i] = term < p.k ? x[term] : 0;
    }
    return own;
  }
};

template <narrow_format Format>
bool multiply_stored(const product& p, const narrow_matrix& matrix) {
  using weights = narrow_weights<Format>;
  const matvec_grid grid = spread_matvec(1, (p.n + weights::outputs - 1) / weights::outputs,
                                         matrix.blocks() * weights::packs_of_a_block, panel_outputs / weights::outputs);
  if (grid.blocks > 0) launch_matvec<float, float>(p, weights{matrix}, grid);
  return grid.blocks > 0;
}

struct widen_body {
  narrow_matrix matrix;
  float* wide;

  template <int>
  ETL_LIKE_FN void at(index_t, index_t output, index_t term) const {
    wide[output * matrix.terms + term] = matrix.value(output, term);
  }
};

}  // namespace

void multiply_narrow(const narrow_matrix& weight, bool to_outputs, const float* x, index_t rows, float* result) {
  const index_t n = to_outputs ? weight.outputs : weight.terms, k = to_outputs ? weight.terms : weight.outputs;
  if (k == 0) return fill_bytes(result, 0, static_cast<std::size_t>(rows * n) * sizeof(float));
  if (std::max({rows, n, k}) > largest_blas_extent) {
    throw_shape_error("matmul", "{} by {} has an extent of 2^31 or more, which BLAS cannot count", shape_t<2>{rows, k},
                      shape_t<2>{k, n});
  }
  product p{dtype::float32, rows, n, k, {x, k, 1, {}}, {}, {result, n, 1, {}}};
  if (to_outputs && rows <= tuning::thin_rows) {
    const auto in_format = weight.format == narrow_format::bytes     ? multiply_stored<narrow_format::bytes>
                           : weight.format == narrow_format::nibbles ? multiply_stored<narrow_format::nibbles>
                                                                     : multiply_stored<narrow_format::brain_floats>;
    if (in_format(p, weight)) return;
  }
  const scratch wide(static_cast<std::size_t>(n * k) * sizeof(float));
  each_pixel({1, weight.outputs, weight.terms}, widen_body{weight, wide.get<float>()});
  p.b = {wide.get(), to_outputs ? 1 : n, to_outputs ? k : 1, {}};
  multiply<float>(p);
}

}  // namespace etl_like::detail::device
