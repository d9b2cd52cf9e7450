// Attention that stores no scores. A block takes a square of them at a time, and keeps a running softmax for its
// queries.
#include <algorithm>

#include "attention_tile.hpp"
#include "etl_like/gpu/pixels.hpp"

namespace etl_like::detail::device {
namespace {

ETL_LIKE_FN index_t squares_in(index_t extent) { return (extent + square_side - 1) / square_side; }

// An operand's matrices. The batch's axes are those of the result, from the last.
struct matrix_stack {
  any_matrix first;
  index_t head_step, batch_steps[max_rank];
};

matrix_stack stack_of(const erased_array& x, index_t rows, index_t columns) {
  const auto step = [&](std::size_t back) {
    const bool moves = back <= x.shape.size() && x.shape[x.shape.size() - back] != 1;
    return moves ? x.strides[x.shape.size() - back] * static_cast<index_t>(size_of(x.type)) : 0;
  };
  matrix_stack stack{{reinterpret_cast<index_t>(x.data), rows, columns, step(2), step(1), x.type}, step(3), {}};
  for (std::size_t axis = 0; axis < max_rank; ++axis) stack.batch_steps[axis] = step(axis + 4);
  return stack;
}

// What all the kernels know. A `head` counts through the whole batch.
template <class T>
struct attention_problem {
  attention_plan plan;
  matrix_stack q, k, v, mask, dy;
  index_t heads, batch_rank, batch_shape[max_rank];
  bool has_mask, adds_mask;
  T kept_factor;
  std::uint64_t dropout_key;

  attention_problem(const attention_plan& given, const attention_operands& in, const erased_array& result)
      : plan(given),
        q(stack_of(in.q, plan.queries, plan.width)),
        k(stack_of(in.k, plan.keys, plan.width)),
        v(stack_of(in.v, plan.keys, plan.value_width)),
        mask(in.mask ? stack_of(*in.mask, plan.queries, plan.keys) : matrix_stack{}),
        dy(stack_of(result, plan.queries, plan.value_width)),
        heads(plan.heads),
        batch_rank(std::max<index_t>(std::ssize(result.shape) - 3, 0)),
        batch_shape{},
        has_mask(in.mask.has_value()),
        adds_mask(in.mask && in.mask->type != dtype::boolean),
        kept_factor(static_cast<T>(plan.dropout < 1 ? 1 / (1 - plan.dropout) : 0)),
        dropout_key(split_mix<std::uint64_t>(plan.stream.value, 0)) {
    for (index_t axis = 0; axis < batch_rank; ++axis) heads *= batch_shape[axis] = result.shape[batch_rank - 1 - axis];
  }

  ETL_LIKE_DEVICE index_t group() const { return plan.heads / plan.key_heads; }

  // Each of the stack's heads serves `sharing` of the queries'.
  ETL_LIKE_DEVICE any_matrix matrix(const matrix_stack& stack, index_t head, index_t sharing = 1) const {
    any_matrix own = stack.first;
    own.origin += head % plan.heads / sharing * stack.head_step;
    index_t place = head / plan.heads;
    ETL_LIKE_NO_UNROLL
    for (index_t axis = 0; axis < batch_rank; place /= batch_shape[axis++])
      own.origin += place % batch_shape[axis] * stack.batch_steps[axis];
    return own;
  }

  // How many keys a square of queries may see.
  ETL_LIKE_DEVICE index_t keys_seen(index_t top) const {
    return top + square_side + plan.lead < plan.keys ? top + square_side + plan.lead : plan.keys;
  }

  // Turns a product into a score, and returns whether the key is masked.
  ETL_LIKE_DEVICE bool to_score(T& product, const any_matrix& masks, index_t query, index_t key) const {
    const bool in_sight = query < plan.queries && key < plan.keys && key <= query + plan.lead;
    const T added = !in_sight ? simd::lowest<T> : has_mask ? masks.at<T>(query, key) : T{0};
    const T sum = std::fma(product, static_cast<T>(plan.scale), added);
    const bool is_masked = added <= masking_score;
    product = is_masked && !(simd::abs(sum) < simd::highest<T>) ? simd::lowest<T> : sum;
    return is_masked;
  }

  ETL_LIKE_DEVICE T dropped(T x, index_t head, index_t query, index_t key) const {
    if (plan.dropout == 0) return x;
    const auto place = static_cast<std::uint64_t>((head * plan.queries + query) * plan.keys + key);
    return x * (uniform_fn<float>{}(dropout_key, place) < static_cast<float>(plan.dropout) ? T{0} : kept_factor);
  }
};

template <class T>
ETL_LIKE_DEVICE T marked(T weight, bool is_masked) {
  return is_masked && !(weight > 0) ? masked_weight<T> : weight;
}

// A query's weights are exp(score - greatest) / total. `slope` is the sum of each weight times its gradient.
template <class T>
struct softmax_row {
  T greatest = std::numeric_limits<T>::lowest(), total = 0, slope = 0;

  // Replaces a score by its weight, and that weight's gradient by the product's.
  ETL_LIKE_DEVICE void finish(T& score, bool is_masked, T& gradient, T scale) const {
    score = marked(total == 0 ? T{0} : simd::exp(score - greatest) / total, is_masked);
    gradient = is_masked && score == 0 ? score : score * (gradient - slope) * scale;
  }
};

// A square of one head's queries.
template <class T>
struct query_square {
  const attention_problem<T>& p;
  index_t head, top;
  any_matrix q = p.matrix(p.q, head), k = p.matrix(p.k, head, p.group()), v = p.matrix(p.v, head, p.group()),
             masks = p.matrix(p.mask, head);
  softmax_row<T> rows[per_thread] = {};

  ETL_LIKE_DEVICE void score(square<T>& scores, square<bool>& masked, index_t left) const {
    add_dot_products(scores, q, top, k, left);
    each_of_square(
        [&](int i, int j) { masked[i][j] = p.to_score(scores[i][j], masks, top + own_row(i), left + own_column(j)); });
  }

  ETL_LIKE_DEVICE T dropped(T x, index_t left, int i, int j) const {
    return p.dropped(x, head, top + own_row(i), left + own_column(j));
  }

  // Calls use(raised, shrink, left) for each square of the keys [begin, end), where `shrink` takes each row's earlier
  // sums to its new greatest score. Whether an additive mask hides a key depends on the greatest of all, so with one a
  // first round finds that.
  template <class Use>
  ETL_LIKE_DEVICE void sweep(index_t begin, index_t end, Use use) {
    ETL_LIKE_NO_UNROLL
    for (int round = p.adds_mask ? 0 : 1; round < 2; ++round) {
      ETL_LIKE_NO_UNROLL
      for (index_t left = begin; left < end; left += square_side) {
        square<T> raised = {};
        square<bool> masked;
        score(raised, masked, left);
        T shrink[per_thread];
        ETL_LIKE_UNROLL
        for (int i = 0; i < per_thread; ++i) {
          T greatest = rows[i].greatest;
          ETL_LIKE_UNROLL
          for (int j = 0; j < per_thread; ++j) greatest = raised[i][j] > greatest ? raised[i][j] : greatest;
          greatest = greatest_of_row(greatest);
          shrink[i] = simd::exp(rows[i].greatest - greatest);
          rows[i].greatest = greatest;
          rows[i].total *= shrink[i];
        }
        if (round == 0) continue;
        each_of_square([&](int i, int j) {
          raised[i][j] = marked(simd::exp(raised[i][j] - rows[i].greatest), masked[i][j]);
          rows[i].total += raised[i][j];
        });
        use(raised, shrink, left);
      }
    }
    ETL_LIKE_UNROLL
    for (int i = 0; i < per_thread; ++i) rows[i].total = total_of_row(rows[i].total);
  }
};

// Writes a square at (top, left) of matrix `number`, in a dense array of matrices of `like`'s extents.
template <class T>
ETL_LIKE_DEVICE void store_square(T* array, index_t number, const any_matrix& like, const square<T>& values,
                                  index_t top, index_t left) {
  each_of_square([&](int i, int j) {
    const index_t row = top + own_row(i), column = left + own_column(j);
    if (row < like.rows && column < like.columns)
      array[(number * like.rows + row) * like.columns + column] = values[i][j];
  });
}

// Calls work.run(stack, top, left) for each square of a stack of matrices. The lowest squares start first, since in
// causal attention the last queries take longest.
template <class Work>
struct squares_body {
  static constexpr int max_threads = lattice * lattice;

  Work work;
  index_t stacked, down, across;

  ETL_LIKE_DEVICE void operator()() const {
    ETL_LIKE_NO_UNROLL
    for (index_t job = block_index(); job < stacked * down * across; job += grid_blocks())
      work.run(job / across % stacked, (down - 1 - job / across / stacked) * square_side, job % across * square_side);
  }
};

template <class T, class Work>
void each_square(const Work& work, index_t stacked, index_t rows, index_t columns) {
  const squares_body<Work> body{work, stacked, squares_in(rows), squares_in(std::max<index_t>(columns, 1))};
  const index_t jobs = body.stacked * body.down * body.across;
  if (jobs > 0)
    launch(body, static_cast<unsigned>(std::min(jobs, tuning::max_blocks)), body.max_threads, square_bytes<T>);
}

// If the keys are split, each split leaves its own sums and rows, for merged_splits.
template <class T>
struct forward_work {
  attention_problem<T> p;
  index_t split_keys;
  T* result;
  softmax_row<T>* split_rows;

  ETL_LIKE_DEVICE void run(index_t number, index_t top, index_t column) const {
    query_square<T> own{p, number % p.heads, top};
    const index_t begin = number / p.heads * split_keys, seen = p.keys_seen(top);
    square<T> sums = {};
    own.sweep(begin, begin + split_keys < seen ? begin + split_keys : seen,
              [&](square<T>& raised, const T* shrink, index_t left) {
                each_of_square([&](int i, int j) {
                  sums[i][j] *= shrink[i];
                  raised[i][j] = own.dropped(raised[i][j], left, i, j);
                });
                add_weighed(sums, p.plan.queries - top, raised, own.v, left, column);
              });
    each_of_square([&](int i, int j) {
      if (split_rows == nullptr && own.rows[i].total != 0) sums[i][j] /= own.rows[i].total;
      if (split_rows != nullptr && column + own_column(j) == 0 && top + own_row(i) < p.plan.queries)
        split_rows[number * p.plan.queries + top + own_row(i)] = own.rows[i];
    });
    store_square(result, number, p.dy.first, sums, top, column);
  }
};

template <class T>
struct merged_splits {
  index_t splits, rows, width;
  const T* sums;
  const softmax_row<T>* split_rows;
  T* result;

  template <int>
  ETL_LIKE_FN void at(index_t, index_t row, index_t column) const {
    T greatest = split_rows[row].greatest, total = 0, sum = 0;
    for (index_t i = row; i < splits * rows; i += rows) greatest = simd::maximum(greatest, split_rows[i].greatest);
    for (index_t i = row; i < splits * rows; i += rows) {
      const T shrink = simd::exp(split_rows[i].greatest - greatest);
      total += shrink * split_rows[i].total;
      sum += shrink * sums[i * width + column];
    }
    result[row * width + column] = total == 0 ? sum : sum / total;
  }
};

// The queries' gradient. It leaves each query's row for key_work.
template <class T>
struct query_work {
  attention_problem<T> p;
  T* dq;
  softmax_row<T>* rows;

  ETL_LIKE_DEVICE void run(index_t head, index_t top, index_t column) const {
    query_square<T> own{p, head, top};
    const any_matrix dy = p.matrix(p.dy, head);
    const auto find_slopes = [&](square<T>& slopes, index_t left) {
      add_dot_products(slopes, dy, top, own.v, left);
      each_of_square([&](int i, int j) { slopes[i][j] = own.dropped(slopes[i][j], left, i, j); });
    };
    own.sweep(0, p.keys_seen(top), [&](square<T>& raised, const T* shrink, index_t left) {
      square<T> slopes = {};
      find_slopes(slopes, left);
      each_of_square([&](int i, int j) {
        if (j == 0) own.rows[i].slope *= shrink[i];
        if (!is_masked(raised[i][j])) own.rows[i].slope += raised[i][j] * slopes[i][j];
      });
    });
    ETL_LIKE_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      softmax_row<T>& row = own.rows[i];
      row.slope = total_of_row(row.slope) / (row.total == 0 ? T{1} : row.total);
      if (column + own_column(0) == 0 && top + own_row(i) < p.plan.queries)
        rows[head * p.plan.queries + top + own_row(i)] = row;
    }

    square<T> sums = {};
    ETL_LIKE_NO_UNROLL
    for (index_t left = 0; left < p.keys_seen(top); left += square_side) {
      square<T> scores = {}, slopes = {};
      square<bool> masked;
      own.score(scores, masked, left);
      find_slopes(slopes, left);
      each_of_square([&](int i, int j) {
        own.rows[i].finish(scores[i][j], masked[i][j], slopes[i][j], static_cast<T>(p.plan.scale));
      });
      add_weighed(sums, p.plan.queries - top, slopes, own.k, left, column);
    }
    store_square(dq, head, own.q, sums, top, column);
  }
};

// The gradients of a square of keys and of their values. Here the scores' rows are keys, and their columns queries.
template <class T>
struct key_work {
  attention_problem<T> p;
  T *dk, *dv;
  const softmax_row<T>* rows;

  ETL_LIKE_DEVICE void run(index_t key_head, index_t top, index_t column) const {
    const index_t first_head = key_head * p.group(), keys_left = p.plan.keys - top;
    const any_matrix k = p.matrix(p.k, first_head, p.group()), v = p.matrix(p.v, first_head, p.group());
    square<T> of_keys = {}, of_values = {};
    ETL_LIKE_NO_UNROLL
    for (index_t head = first_head; head < first_head + p.group(); ++head) {
      const any_matrix q = p.matrix(p.q, head), dy = p.matrix(p.dy, head), masks = p.matrix(p.mask, head);
      ETL_LIKE_NO_UNROLL
      for (index_t left = top > p.plan.lead ? top - p.plan.lead : 0; left < p.plan.queries; left += square_side) {
        square<T> weights = {}, slopes = {};
        add_dot_products(weights, k, top, q, left);
        add_dot_products(slopes, v, top, dy, left);
        each_of_square([&](int i, int j) {
          const index_t key = top + own_row(i), query = left + own_column(j);
          const softmax_row<T> row = query < p.plan.queries ? rows[head * p.plan.queries + query] : softmax_row<T>{};
          const bool is_masked = p.to_score(weights[i][j], masks, query, key);
          const T kept = p.dropped(1, head, query, key);
          slopes[i][j] *= kept;
          row.finish(weights[i][j], is_masked, slopes[i][j], static_cast<T>(p.plan.scale));
          weights[i][j] *= kept;
        });
        if (column < k.columns) add_weighed(of_keys, keys_left, slopes, q, left, column);
        if (column < v.columns) add_weighed(of_values, keys_left, weights, dy, left, column);
      }
    }
    store_square(dk, key_head, k, of_keys, top, column);
    store_square(dv, key_head, v, of_values, top, column);
  }
};

// Few queries would leave the chip idle, so then blocks share out the keys too.
template <class T>
void forward(const attention_plan& plan, const attention_operands& in, const erased_array& result) {
  const attention_problem<T> p(plan, in, result);
  T* const out = static_cast<T*>(result.writable());
  const index_t blocks = p.heads * squares_in(plan.queries) * squares_in(plan.value_width);
  const index_t wanted = p.adds_mask ? 1 : tuning::attention_blocks * current_properties().processors / blocks;
  const index_t split_keys = std::max<index_t>(squares_in(plan.keys / std::max<index_t>(wanted, 1)), 1) * square_side;
  const index_t splits = (plan.keys + split_keys - 1) / split_keys, rows = p.heads * plan.queries;
  if (splits <= 1)
    return each_square<T>(forward_work<T>{p, split_keys, out, nullptr}, p.heads, plan.queries, plan.value_width);

  const scratch sums(static_cast<std::size_t>(splits * rows * plan.value_width) * sizeof(T));
  const scratch split_rows(static_cast<std::size_t>(splits * rows) * sizeof(softmax_row<T>));
  each_square<T>(forward_work<T>{p, split_keys, sums.get<T>(), split_rows.get<softmax_row<T>>()}, splits * p.heads,
                 plan.queries, plan.value_width);
  each_pixel({1, rows, plan.value_width},
             merged_splits<T>{splits, rows, plan.value_width, sums.get<T>(), split_rows.get<softmax_row<T>>(), out});
}

template <class T>
void backward(const attention_plan& plan, const attention_operands& in, const erased_array& dy, T* dq) {
  const attention_problem<T> p(plan, in, dy);
  const auto size = [](const erased_array& x) { return checked_count("attention", x.shape); };
  T* const dk = dq + size(in.q);
  if (size(dy) == 0)
    return fill_bytes(dq, 0, static_cast<std::size_t>(size(in.q) + size(in.k) + size(in.v)) * sizeof(T));
  const scratch rows(static_cast<std::size_t>(p.heads * plan.queries) * sizeof(softmax_row<T>));
  each_square<T>(query_work<T>{p, dq, rows.get<softmax_row<T>>()}, p.heads, plan.queries, plan.width);
  each_square<T>(key_work<T>{p, dk, dk + size(in.k), rows.get<softmax_row<T>>()}, p.heads / plan.heads * plan.key_heads,
                 plan.keys, std::max(plan.width, plan.value_width));
}

}  // namespace

void attend(const attention_plan& plan, const attention_operands& in, const erased_array& result) {
  result.type == dtype::float32 ? forward<float>(plan, in, result) : forward<double>(plan, in, result);
}

void attend_backward(const attention_plan& plan, const attention_operands& in, const erased_array& dy, dtype sums,
                     void* gradients) {
  sums == dtype::float32 ? backward(plan, in, dy, static_cast<float*>(gradients))
                         : backward(plan, in, dy, static_cast<double*>(gradients));
}

}  // namespace etl_like::detail::device
