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
  bool has_sums = false;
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
    }
    engine.multiply(matrices{rows, width, count, weights, block.v.from(first, 0), sums, std::exchange(has_sums, true)});
  }
  for (int row = 0; row < rows; ++row) {
    T* const own = block.row_of(sums, row);
    states[row].total == 0 ? static_cast<void>(std::fill_n(own, width, T{}))
                           : scale_row(own, width, 1 / states[row].total);
  }
  block.write_rows(result, sums);
}

// It keeps whole rows of weights, with the blocks that are seen laid end to end, and adds to dk and dv.
template <class T>
void backward(query_block<T> block, const attention_plan& plan, index_t most_keys, const erased_array& dy,
              const erased_array& dq, const matrix& dk, const matrix& dv, multiplier& engine) {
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
    T mean_slope = 0;
    kernels.multiply_dots(
        {1, 1, columns, p.from(row, 0), ds.from(row, 0).transposed(), {as_address(&mean_slope), 0, 0, p.type}});
    for (index_t i = 0; i < columns; ++i) slopes[i] = weights[i] * (slopes[i] - mean_slope);
    std::fill_n(block.row_of(own_dq, row), plan.width, T{});
  }
  for (const auto [first, count, column] : runs) {
    engine.multiply(
        matrices{count, plan.value_width, rows, p.from(0, column).transposed(), own_dy, dv.from(first, 0), true});
    engine.multiply(
        matrices{count, plan.width, rows, ds.from(0, column).transposed(), block.q, dk.from(first, 0), true});
    engine.multiply(matrices{rows, plan.width, count, ds.from(0, column), block.k.from(first, 0), own_dq, true});
  }
  for (index_t row = 0; row < rows; ++row) scale_row(block.row_of(own_dq, row), plan.width, plan.scale);
  block.write_rows(dq, own_dq);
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
  std::exclusive_scan(in.q.shape.rbegin(), in.q.shape.rend(), dense.rbegin(), index_t{1}, std::multiplies<>());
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
    const matrix dk = cleared(0, plan.width), dv = cleared(of_k, plan.value_width);
    for (index_t number = part; number < blocks.per_key_head; number += parts)
      backward(query_block<T>(plan, blocks, in, dy.shape, key_head, number, engine), plan, blocks.keys, dy, dq, dk, dv,
               engine);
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
