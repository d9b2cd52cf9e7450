// Finds a block's operands, and masks its scores.
#include "attention_scores.hpp"

#include <functional>
#include <numeric>
#include <vector>

namespace etl_like::detail::cpu {

matrix matrix_of(const erased_array& x, extents_ref shape, index_t place, index_t head) {
  const auto size = static_cast<index_t>(size_of(x.type));
  const auto stride = [&](std::size_t back) {
    return back <= x.shape.size() && x.shape[x.shape.size() - back] != 1 ? x.strides[x.shape.size() - back] * size : 0;
  };
  index_t at = as_address(x.data) + head * stride(3);
  for (std::size_t back = 4; back <= shape.size(); place /= shape[shape.size() - back++])
    at += place % shape[shape.size() - back] * stride(back);
  return {at, stride(2), stride(1), x.type};
}

query_blocks::query_blocks(const attention_plan& plan, extents_ref result_shape, const tuning& sizes)
    : batch(std::reduce(result_shape.begin(), result_shape.end() - 2, index_t{1}, std::multiplies<>()) / plan.heads),
      group(plan.heads / plan.key_heads),
      keys(ceil_divide(sizes.product_depth, 3)) {
  const index_t most_rows = ceil_divide(sizes.product_depth, 6);
  // A causal block scores a square on the diagonal, half of it in vain, so short texts have smaller blocks.
  const index_t most_queries =
      plan.lead + 1 < plan.keys ? std::clamp(plan.keys / 4, ceil_divide(most_rows, 4), most_rows) : most_rows;
  queries = ceil_divide(plan.queries, ceil_divide(plan.queries, most_queries));
  heads = std::clamp<index_t>(most_rows / 2 / queries, 1, group);
  per_key_head = ceil_divide(plan.queries, queries) * ceil_divide(group, heads);
  // Reading the keys for a few rows takes as long as multiplying them by a vector.
  multiplies = static_cast<double>(batch * plan.key_heads * per_key_head) *
               static_cast<double>(std::max(rows(), look_ahead::depth)) * static_cast<double>(plan.keys) *
               static_cast<double>(plan.width + plan.value_width);
}

template <class T>
query_block<T>::query_block(const attention_plan& plan, const query_blocks& blocks, const attention_operands& in,
                            extents_ref shape, index_t key_head, index_t number, multiplier& engine)
    : plan_(plan), blocks_(blocks), in_(in), shape_(shape), engine_(engine), place_(key_head / plan.key_heads) {
  const index_t down = ceil_divide(plan.queries, blocks.queries), head_in_group = number / down * blocks.heads;
  first_head_ = key_head % plan.key_heads * blocks.group + head_in_group;
  heads_ = std::min(blocks.heads, blocks.group - head_in_group);
  // The last queries see the most keys, so they go first, and threads end together.
  top_ = (down - 1 - number % down) * blocks.queries;
  queries_ = std::min(blocks.queries, plan.queries - top_);
  rows = heads_ * queries_;
  keys = std::clamp<index_t>(top_ + queries_ + plan.lead, 0, plan.keys);
  k = matrix_of(in.k, shape, place_, key_head % plan.key_heads);
  v = matrix_of(in.v, shape, place_, key_head % plan.key_heads);
}

template <class T>
void query_block<T>::start(index_t more_bytes) {
  next_scratch_ = engine_.scratch(rows * pitch(plan_.width) + pitch(blocks_.keys) + more_bytes);
  q = take_scratch(rows, plan_.width);
  widened_mask_ = take_scratch(1, blocks_.keys);
  read_rows(q, in_.q);
  const auto scale = static_cast<T>(plan_.scale);
  for (index_t row = 0; row < rows; ++row) {
    for (T& x : std::span(row_of(q, row), static_cast<std::size_t>(plan_.width))) x *= scale;
  }
}

template <class T>
void query_block<T>::read_rows(const matrix& to, const erased_array& x) const {
  for (index_t head = 0; head < heads_ && x.shape.back() > 0; ++head) {
    engine_.kernels(to.type).pack(to.from(head * queries_, 0),
                                  matrix_of(x, shape_, place_, first_head_ + head).from(top_, 0), queries_,
                                  x.shape.back());
  }
}

template <class T>
void query_block<T>::write_rows(const erased_array& x, const matrix& from) const {
  for (index_t head = 0; head < heads_; ++head) {
    engine_.kernels(from.type).unpack(matrix_of(x, shape_, place_, first_head_ + head).from(top_, 0),
                                      from.from(head * queries_, 0), queries_, x.shape.back(), false);
  }
}

template <class T>
bool query_block<T>::sees(index_t first, index_t count) const {
  if (!in_.mask) return true;
  for (index_t head = 0; head < heads_; ++head) {
    const matrix mask = mask_of(head).from(0, first);
    for (index_t query = 0; query < (mask.row == 0 ? 1 : queries_); ++query) {
      T* const probe = row_of(widened_mask_, 0);
      const auto is_seen = [](T x) { return x != -std::numeric_limits<T>::infinity(); };
      if (mask.type != dtype::boolean) {
        engine_.kernels(dtype_of<T>).pack(widened_mask_, mask.from(query, 0), 1, count);
      } else {
        std::fill_n(probe, count, T{});
        apply_mask(probe, mask.from(query, 0), count);
      }
      if (std::any_of(probe, probe + count, is_seen)) return true;
    }
  }
  return false;
}

template <class T>
void query_block<T>::apply_mask(T* scores, const matrix& mask, index_t count) const {
  if (mask.type != dtype::boolean) {
    engine_.kernels(dtype_of<T>).pack(widened_mask_, mask, 1, count);
    std::transform(scores, scores + count, row_of(widened_mask_, 0), scores, [](T score, T added) {
      constexpr T nothing = -std::numeric_limits<T>::infinity();
      const T sum = score + added;
      return added <= T{masking_score} && !(sum < -nothing) ? nothing : sum;
    });
    return;
  }
  const auto* attends = reinterpret_cast<const std::uint8_t*>(to_pointer(mask.at));
  const auto hide = [&](auto step) {
    for (index_t key = 0; key < count; ++key) {
      const T score = scores[key];
      scores[key] = attends[key * step] != 0 ? score : -std::numeric_limits<T>::infinity();
    }
  };
  mask.column == 1 ? hide(std::integral_constant<index_t, 1>{}) : hide(mask.column);
}

template <class T>
void query_block<T>::score(const matrix& to, index_t first, index_t count) const {
  engine_.multiply(matrices{rows, count, plan_.width, q, k.from(first, 0).transposed(), to});
  for (index_t head = 0; head < heads_; ++head) {
    const matrix mask = mask_of(head);
    for (index_t query = 0; query < queries_; ++query)
      mask_row(row_of(to, head * queries_ + query), mask, query, first, count);
  }
}

template <class T>
void query_block<T>::mask_row(T* scores, const matrix& mask, index_t query, index_t first, index_t count) const {
  const index_t in_sight = std::clamp<index_t>(top_ + query + plan_.lead + 1 - first, 0, count);
  if (in_.mask && in_sight > 0) apply_mask(scores, mask.from(query, first), in_sight);
  std::fill(scores + in_sight, scores + count, -std::numeric_limits<T>::infinity());
}

template <class T>
void query_block<T>::mark_masked(T* weights, index_t row, index_t first, index_t count) const {
  std::vector<T> added(static_cast<std::size_t>(count));
  mask_row(added.data(), mask_of(row / queries_), row % queries_, first, count);
  for (index_t i = 0; i < count; ++i) {
    if (added[i] <= T{masking_score} && !(weights[i] > 0)) weights[i] = masked_weight<T>;
  }
}

template <class T>
void query_block<T>::drop(T* values, index_t row, index_t first, index_t count) const {
  if (plan_.dropout == 0) return;
  const index_t head = place_ * plan_.heads + first_head_ + row / queries_;
  const index_t start = (head * plan_.queries + top_ + row % queries_) * plan_.keys + first;
  const std::uint64_t key = split_mix<std::uint64_t>(plan_.stream.value, 0);
  const auto chance = static_cast<float>(plan_.dropout);
  const std::array<T, 2> factors{static_cast<T>(plan_.dropout < 1 ? 1 / (1 - plan_.dropout) : 0), 0};
  for (index_t i = 0; i < count; ++i)
    values[i] *= factors[uniform_fn<float>{}(key, static_cast<std::uint64_t>(start + i)) < chance ? 1 : 0];
}

template class query_block<float>;
template class query_block<double>;

}  // namespace etl_like::detail::cpu
