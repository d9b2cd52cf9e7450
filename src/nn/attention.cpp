// Attention on the CPU, a block of queries at a time. Blocks of keys that none of them sees are skipped.
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "attention_scores.hpp"

namespace etl_like::detail::cpu {
namespace {

// If key heads are fewer than this, the backward pass shares each among jobs that have partial sums of their own.
constexpr index_t enough_jobs = 8;

template <class T>
void scale_row(T* row, index_t count, double factor) {
  const auto by = static_cast<T>(factor);
  for (index_t i = 0; i < count; ++i) row[i] *= by;
}

template <class T>
bool is_finite(const T* values, index_t count) {
  int found = 0;
  for (index_t i = 0; i < count; ++i) found |= !(std::abs(values[i]) <= std::numeric_limits<T>::max());
  return found == 0;
}

template <class T>
bool is_finite(const matrix& x, index_t rows, index_t columns) {
  for (index_t row = 0; row < rows; ++row) {
    if (!is_finite(query_block<T>::row_of(x, row), columns)) return false;
  }
  return true;
}

// Both passes weigh a masked key by 0, which a product turns into NaN if the other factor is not finite. So work whose
// result is not finite is done again `with_care`: a term then counts unless its weight, in p.a, is the mark.
template <class T>
void weigh(matrices p, bool with_care, multiplier& engine) {
  if (!with_care || p.n == 0) return engine.multiply(p);
  using block = query_block<T>;
  const buffer room = host::allocate(static_cast<std::size_t>(p.k * block::pitch(p.n)));
  const matrix factors{as_address(room.data()), block::pitch(p.n), sizeof(T), dtype_of<T>};
  engine.kernels(dtype_of<T>).pack(factors, std::exchange(p.b, factors), p.k, p.n);
  if (!std::exchange(p.add, true)) {
    for (index_t i = 0; i < p.m; ++i) std::fill_n(block::row_of(p.c, i), p.n, T{});
  }
  for (index_t k = 0; k < p.k; ++k) {
    T* const row = block::row_of(factors, k);
    if (is_finite(row, p.n)) continue;
    for (index_t i = 0; i < p.m; ++i) {
      const T weight = *block::row_of(p.a.from(i, k), 0);
      for (index_t j = 0; j < p.n && !is_masked(weight); ++j) block::row_of(p.c, i)[j] += weight * row[j];
    }
    std::fill_n(row, p.n, T{});
  }
  engine.multiply(p);
  engine.forget();
}

// The softmax is online: when a later block holds a greater score, what has been summed is scaled down to suit it.
template <class T>
void forward(query_block<T> block, const attention_plan& plan, index_t most_keys, const erased_array& result,
             multiplier& engine) {
  const index_t rows = block.rows, width = plan.value_width;
  block.start(rows * (block.pitch(most_keys) + block.pitch(width)));
  const matrix weights = block.take_scratch(rows, most_keys), sums = block.take_scratch(rows, width);
  struct softmax_state {
    double top, total;
  };
  inline_vector<softmax_state, 128> states(static_cast<int>(rows), {-std::numeric_limits<double>::infinity(), 0});
  const product_kernels& kernels = engine.kernels(dtype_of<T>);
  // The second turn starts from the greatest scores, so a weight that ends as 0 is 0 from the start.
  for (const bool with_care : {false, true}) {
    bool has_sums = false;
    for (softmax_state& state : states) state.total = 0;
    for (index_t first = 0; first < block.keys; first += most_keys) {
      const index_t count = std::min(most_keys, block.keys - first);
      if (!block.sees(first, count)) continue;
      block.score(weights, first, count);
      for (int row = 0; row < rows; ++row) {
        auto& [top, total] = states[row];
        const double before = top, added = kernels.exponentiate(block.row_of(weights, row), count, top);
        if (has_sums && top != before) {
          const double factor = std::exp(before - top);
          scale_row(block.row_of(sums, row), width, factor);
          total *= factor;
        }
        total += added;
        if (with_care) block.mark_masked(block.row_of(weights, row), row, first, count);
        block.drop(block.row_of(weights, row), row, first, count);
      }
      weigh<T>({rows, width, count, weights, block.v.from(first, 0), sums, std::exchange(has_sums, true)}, with_care,
               engine);
    }
    if (!has_sums || is_finite<T>(sums, rows, width)) break;
  }
  for (int row = 0; row < rows; ++row) {
    T* const own = block.row_of(sums, row);
    states[row].total == 0 ? static_cast<void>(std::fill_n(own, width, T{}))
                           : scale_row(own, width, 1 / states[row].total);
  }
  block.write_rows(result, sums);
}

// It keeps whole rows of weights, with the blocks that are seen laid end to end, and adds to dk and dv. Returns
// whether its part of dq is finite.
template <class T>
bool backward(query_block<T> block, const attention_plan& plan, index_t most_keys, const erased_array& dy,
              const erased_array& dq, const matrix& dk, const matrix& dv, bool with_care, multiplier& engine) {
  const index_t rows = block.rows;
  block.start(rows * (2 * block.pitch(block.keys) + block.pitch(plan.width) + block.pitch(plan.value_width)));
  const matrix p = block.take_scratch(rows, block.keys), ds = block.take_scratch(rows, block.keys);
  const matrix own_dq = block.take_scratch(rows, plan.width), own_dy = block.take_scratch(rows, plan.value_width);
  block.read_rows(own_dy, dy);

  struct key_run {
    index_t first, count, column;
  };
  std::vector<key_run> runs;
  index_t columns = 0;
  for (index_t first = 0; first < block.keys; first += most_keys) {
    const index_t count = std::min(most_keys, block.keys - first);
    if (!block.sees(first, count)) continue;
    block.score(p.from(0, columns), first, count);
    engine.multiply(
        matrices{rows, count, plan.value_width, own_dy, block.v.from(first, 0).transposed(), ds.from(0, columns)});
    runs.push_back({first, count, std::exchange(columns, columns + count)});
  }
  const product_kernels& kernels = engine.kernels(dtype_of<T>);
  for (index_t row = 0; row < rows; ++row) {
    T *const weights = block.row_of(p, row), *const slopes = block.row_of(ds, row);
    double top = -std::numeric_limits<double>::infinity();
    const double total = kernels.exponentiate(weights, columns, top);
    if (total != 0) scale_row(weights, columns, 1 / total);
    for (const key_run& run : runs) {
      if (with_care) block.mark_masked(weights + run.column, row, run.first, run.count);
    }
    const auto drop_masked = [&] {
      for (index_t i = 0; i < columns && with_care; ++i) slopes[i] = is_masked(weights[i]) ? weights[i] : slopes[i];
    };
    const auto drop_out = [&](T* values) {
      for (const key_run& run : runs) block.drop(values + run.column, row, run.first, run.count);
    };
    drop_masked();
    drop_out(slopes);
    T mean_slope = 0;
    kernels.multiply_dots(
        {1, 1, columns, p.from(row, 0), ds.from(row, 0).transposed(), {as_address(&mean_slope), 0, 0, p.type}});
    for (index_t i = 0; i < columns; ++i) slopes[i] = weights[i] * (slopes[i] - mean_slope);
    drop_masked();
    drop_out(weights);
    std::fill_n(block.row_of(own_dq, row), plan.width, T{});
  }
  for (const auto [first, count, column] : runs) {
    weigh<T>({count, plan.value_width, rows, p.from(0, column).transposed(), own_dy, dv.from(first, 0), true},
             with_care, engine);
    weigh<T>({count, plan.width, rows, ds.from(0, column).transposed(), block.q, dk.from(first, 0), true}, with_care,
             engine);
    weigh<T>({rows, plan.width, count, ds.from(0, column), block.k.from(first, 0), own_dq, true}, with_care, engine);
  }
  for (index_t row = 0; row < rows; ++row) scale_row(block.row_of(own_dq, row), plan.width, plan.scale);
  block.write_rows(dq, own_dq);
  return is_finite<T>(own_dq, rows, plan.width);
}

index_t count_of(const erased_array& x) {
  return std::reduce(x.shape.begin(), x.shape.end(), index_t{1}, std::multiplies<>());
}

// The shape alone decides which blocks go into which partial sum, so the bits do not depend on the threads.
template <class T>
void all_backward(const attention_plan& plan, const attention_operands& in, const erased_array& dy, T* gradients) {
  const index_t of_q = count_of(in.q), of_k = count_of(in.k), of_both = of_k + count_of(in.v);
  if (count_of(dy) == 0) return host::clear(gradients, static_cast<std::size_t>(of_q + of_both) * sizeof(T));
  axis_array strides{};
  const std::span<index_t> dense = std::span(strides).first(in.q.shape.size());
  set_dense_strides(in.q.shape, dense);
  const erased_array dq{gradients, dtype_of<T>, in.q.shape, dense};

  const query_blocks blocks(plan, dy.shape, current_tuning());
  const index_t key_heads = blocks.batch * plan.key_heads;
  const index_t parts = std::min(ceil_divide(enough_jobs, key_heads), blocks.per_key_head);
  const auto partials = allocate_view<T, host>("attention_backward", make_shape(parts - 1, of_both));
  share_products(key_heads * parts, 2 * blocks.multiplies, [&](index_t job, multiplier& engine) {
    const index_t key_head = job / parts, part = job % parts;
    const auto cleared = [&](index_t offset, index_t width) {
      T* const own = (part == 0 ? gradients + of_q : partials.data() + (part - 1) * of_both) + offset +
                     key_head * plan.keys * width;
      std::fill_n(own, plan.keys * width, T{});
      return matrix{as_address(own), width * index_t{sizeof(T)}, sizeof(T), dtype_of<T>};
    };
    for (const bool with_care : {false, true}) {
      const matrix dk = cleared(0, plan.width), dv = cleared(of_k, plan.value_width);
      bool dq_is_finite = true;
      for (index_t number = part; number < blocks.per_key_head; number += parts) {
        dq_is_finite &= backward(query_block<T>(plan, blocks, in, dy.shape, key_head, number, engine), plan,
                                 blocks.keys, dy, dq, dk, dv, with_care, engine);
      }
      if (dq_is_finite && is_finite<T>(dk, plan.keys, plan.width) && is_finite<T>(dv, plan.keys, plan.value_width))
        break;
    }
  });
  add_partial_sums(gradients + of_q, partials.data(), parts - 1, of_both);
}

}  // namespace

void attend(const attention_plan& plan, const attention_operands& in, const erased_array& result) {
  const query_blocks blocks(plan, result.shape, current_tuning());
  share_products(blocks.batch * plan.key_heads * blocks.per_key_head, blocks.multiplies,
                 [&](index_t job, multiplier& engine) {
                   const auto run = [&]<class T>(T) {
                     forward(query_block<T>(plan, blocks, in, result.shape, job / blocks.per_key_head,
                                            job % blocks.per_key_head, engine),
                             plan, blocks.keys, result, engine);
                   };
                   result.type == dtype::float32 ? run(float{}) : run(double{});
                 });
}

void attend_backward(const attention_plan& plan, const attention_operands& in, const erased_array& dy, dtype sums,
                     void* gradients) {
  sums == dtype::float32 ? all_backward(plan, in, dy, static_cast<float*>(gradients))
                         : all_backward(plan, in, dy, static_cast<double*>(gradients));
}

}  // namespace etl_like::detail::cpu
