// The options and sizes of attention, and its compiled kernels.
#pragma once

#include <optional>

#include "etl_like/core/erased_array.hpp"
#include "etl_like/expr/generators.hpp"

namespace etl_like::nn {

/// The settings of `attention`.
struct attention_options {
  /// Whether a query sees only the keys up to its own place. The last query sees the last key, as a key cache needs.
  bool causal = false;
  std::optional<double> scale{};  ///< Multiplies the scores; 1 / sqrt(width) unless given.
  /// The chance that a weight is dropped. The weights are those that `dropout` keeps of an array of them all.
  double dropout = 0;
  std::optional<etl_like::seed> seed{};  ///< `dropout` needs one; give each layer and step its own.
};

}  // namespace etl_like::nn

namespace etl_like::detail {

// A mask that adds this or less masks its key, unless the query has no better one. It is -1e4 as bfloat16 rounds it.
inline constexpr float masking_score = -9984;

// Its sign tells the weight of a masked key, which counts for nothing, from one that has only rounded to 0.
template <class T>
inline constexpr T masked_weight = -T{0};
template <class T>
ETL_LIKE_FN bool is_masked(T weight) {
  return weight == 0 && std::signbit(weight);
}

struct attention_plan {
  index_t heads, key_heads, queries, keys, width, value_width;
  index_t lead;  // query i sees the keys up to i + lead
  double scale, dropout;
  seed stream;
};

// Fills in the shape of the result, whose rank is that of q, k and v. Throws shape_error unless the shapes fit.
attention_plan plan_attention(const char* layer, extents_ref q, extents_ref k, extents_ref v,
                              std::optional<extents_ref> mask, const nn::attention_options& options,
                              std::span<index_t> result);

// q, k and v are real and no wider than the sums, as a mask is unless it is bool.
struct attention_operands {
  erased_array q, k, v;
  std::optional<erased_array> mask;
};

namespace cpu {

// Into a dense result of float or double.
void attend(const attention_plan& plan, const attention_operands& in, const erased_array& result);
// `gradients` takes those of q, k and v, end to end. The three have equal batches.
void attend_backward(const attention_plan& plan, const attention_operands& in, const erased_array& dy, dtype sums,
                     void* gradients);

}  // namespace cpu

namespace device {

// The same in the GPU's library.
void attend(const attention_plan& plan, const attention_operands& in, const erased_array& result);
void attend_backward(const attention_plan& plan, const attention_operands& in, const erased_array& dy, dtype sums,
                     void* gradients);

}  // namespace device
}  // namespace etl_like::detail
