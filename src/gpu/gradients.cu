// Clears, measures and clips a list of gradients.
#include <utility>

#include "etl_like/gpu/block.hpp"
#include "etl_like/gpu/lists.hpp"
#include "etl_like/nn/gpu_gradients.hpp"
#include "etl_like/op/norm.hpp"

namespace etl_like::detail::device {
namespace {

template <class T>
struct clear_body : listed_gradient<T> {
  ETL_LIKE_DEVICE void run(index_t first, index_t step) const {
    for (index_t i = first; i < this->size; i += step) this->data[i] = 0;
  }
};

template <class T>
struct limit_body : listed_gradient<T> {
  T limit;

  ETL_LIKE_DEVICE void run(index_t first, index_t step) const {
    for (index_t i = first; i < this->size; i += step) {
      const T own = this->data[i];
      if (own < -limit || own > limit) this->data[i] = own < 0 ? -limit : limit;
    }
  }
};

// A block's threads agree first, so that only one of them writes. Blocks that write all write the same.
template <class T>
struct used_body : listed_gradient<T> {
  int* flag;

  ETL_LIKE_DEVICE void run(index_t first, index_t step) const {
    int found = 0;
    for (index_t i = first; i < this->size; i += step) found |= this->data[i] != 0 ? 1 : 0;
    found = merge_to_first(found, tuning::threads, 1, [](int a, int b) { return a | b; });
    if (thread_index() == 0 && found != 0) *flag = 1;
  }
};

// It keeps a norm right where the squares of doubles would overflow or vanish.
using norm_of = norm_reducer<double>;
using partial_norm = norm_of::state;

ETL_LIKE_DEVICE partial_norm block_total(partial_norm own) {
  return merge_to_first(own, tuning::threads, 1, [](partial_norm a, partial_norm b) { return norm_of{}.merge(a, b); });
}

template <class T>
struct squares_body : listed_gradient<T> {
  partial_norm* partials;  // one for each of its blocks

  ETL_LIKE_DEVICE void run(index_t first, index_t step) const {
    double squares = 0;
    for (index_t i = first; i < this->size; i += step) squares += double{this->data[i]} * this->data[i];
    partial_norm total = norm_of{}.settle(squares);
    if (std::same_as<T, double> && norm_of::doubts(squares, squares)) {
      total = {};
      for (index_t i = first; i < this->size; i += step) total = norm_of{}.step(total, this->data[i]);
    }
    total = block_total(total);
    if (thread_index() == 0) partials[first / tuning::threads] = total;
  }
};

// One block merges the partial norms.
template <class T>
struct norm_body {
  static constexpr int max_threads = tuning::threads;

  const partial_norm* partials;
  index_t count;
  double max_norm;
  T* norm;
  double* scale;

  ETL_LIKE_DEVICE void operator()() const {
    partial_norm own{};
    for (index_t i = thread_index(); i < count; i += max_threads) own = norm_of{}.merge(own, partials[i]);
    const double total = norm_of{}.finish(block_total(own), count);
    if (thread_index() != 0) return;
    *norm = static_cast<T>(total);
    *scale = max_norm / (total + 1e-6);
  }
};

template <class T>
struct scale_body : listed_gradient<T> {
  const double* scale;

  ETL_LIKE_DEVICE void run(index_t first, index_t step) const {
    const double factor = *scale;
    if (factor >= 1) return;
    for (index_t i = first; i < this->size; i += step) {
      if (!this->may_be_unused || this->data[i] != 0) this->data[i] *= static_cast<T>(factor);
    }
  }
};

template <class T, class Make>
void for_each(const std::vector<listed_gradient<T>>& arrays, Make body_for) {
  std::vector<decltype(body_for(arrays.front()))> bodies;
  bodies.reserve(arrays.size());
  for (const listed_gradient<T>& array : arrays) bodies.push_back(body_for(array));
  each_array(bodies, tuning::merge_bytes(sizeof(partial_norm)));
}

}  // namespace

template <class T>
void gradient_list<T>::clear() const {
  for_each(arrays, [](const listed_gradient<T>& array) { return clear_body<T>{array}; });
}

template <class T>
void gradient_list<T>::clip_values(T limit) const {
  for_each(arrays, [&](const listed_gradient<T>& array) { return limit_body<T>{array, limit}; });
}

template <class T>
void gradient_list<T>::find_used(int* flags) const {
  fill_bytes(flags, 0, arrays.size() * sizeof(int));
  for_each(arrays, [&](const listed_gradient<T>& array) { return used_body<T>{array, flags++}; });
}

template <class T>
void gradient_list<T>::clip_norm(double max_norm, T* norm) const {
  index_t count = 0;
  for (const listed_gradient<T>& array : arrays) count += listed_blocks(array.size);
  const scratch partials(static_cast<std::size_t>(count) * sizeof(partial_norm)), scale(sizeof(double));
  auto* next = partials.get<partial_norm>();
  for_each(arrays, [&](const listed_gradient<T>& array) {
    return squares_body<T>{array, std::exchange(next, next + listed_blocks(array.size))};
  });
  launch(norm_body<T>{partials.get<partial_norm>(), count, max_norm, norm, scale.get<double>()}, 1, tuning::threads,
         tuning::merge_bytes(sizeof(partial_norm)));
  for_each(arrays, [&](const listed_gradient<T>& array) { return scale_body<T>{array, scale.get<double>()}; });
}

template struct gradient_list<float>;
template struct gradient_list<double>;

}  // namespace etl_like::detail::device
