// Sums of magnitudes. Strided vectors are a formula on a view; an array of pointers needs a kernel of its own.
#include "etl_like/gpu/asum.hpp"

#include "etl_like/gpu/grouped.hpp"
#include "etl_like/gpu/tensor.hpp"
#include "etl_like/primitives/raw_arguments.hpp"

namespace etl_like::detail::device {

template <class T>
struct magnitude_fold : plus_fold<T> {
  ETL_LIKE_FN T operator()(T sum, T x) const { return sum + simd::abs(x); }
};

template <class T>
struct magnitude_reducer : sum_reducer<T> {
  using fold = magnitude_fold<T>;
  static constexpr bool minds_range = false;  // no term can bring back a sum that has overflowed
};

// Slots are [vector, split]. A run's elements lie a whole slot's threads apart, so neighbours read neighbours.
template <class T>
struct vector_parts {
  using state = running_sum<T>;

  magnitude_reducer<T> reducer;
  const T* const* vectors;
  index_t length, step, parts, splits;
  state* partials;

  ETL_LIKE_DEVICE state gather(index_t slot, int member, int group) const {
    const T* x = vectors[slot / splits];
    if (x == nullptr) return state::of(bit_cast<float>(0x7fc00000U));  // NaN, since only a wait could report it
    state total = reducer.identity();
    const index_t span = index_t{group} * run_length;
    for (index_t i = slot % splits * span + member; i < length; i += splits * span) {
      const int count = length - i >= span ? run_length : (static_cast<int>(length - i) + group - 1) / group;
      for (index_t part = 0; part < parts; ++part)
        total = total + state_of_run(reducer, x + (i * step + part), count > 1 ? group * step : 0, count);
    }
    return total;
  }

  ETL_LIKE_DEVICE void put(index_t slot, const state& total) const { partials[slot] = total; }
};

template <class T>
struct vector_totals {
  using state = running_sum<T>;

  sum_reducer<T> reducer;
  const state* partials;
  index_t splits;
  T* results;

  ETL_LIKE_DEVICE state gather(index_t slot, int member, int group) const {
    return merge_states(reducer, partials + slot * splits, splits, 1, member, group);
  }
  ETL_LIKE_DEVICE void put(index_t slot, const state& total) const { results[slot] = reducer.finish(total, 0); }
};

namespace {

// Calls compute(where) to fill `count` results on the device, and brings them to `result` if that is on the host.
template <class T, class Compute>
void deliver(const char* operation, T* result, index_t count, Compute compute) {
  const auto bytes =
      static_cast<std::size_t>(checked_count(operation, shape_t<1>{count}, sizeof(running_sum<T>))) * sizeof(T);
  if (is_device_pointer(result)) {
    check_device_pointer(operation, "result", result);
    return compute(result);
  }
  const scratch staged(bytes);
  compute(staged.get<T>());
  copy_to_host(result, staged.get(), bytes);
}

template <class T>
void strided_asum(const char* operation, index_t n, const T* x, index_t incx, index_t stride, index_t count,
                  real_t<T>* result) {
  check_pointer(operation, "result", result);
  if (count <= 0) return;
  const auto vectors = blas_vectors<gpu::device>(operation, n, x, incx, stride, count);
  deliver(operation, result, count, [&](real_t<T>* to) { gpu::borrow(to, count) = etl_like::asum<1, 2>(vectors); });
}

template <class T>
void launch_listed(const T* const* vectors, index_t length, index_t step, index_t parts, index_t count, T* results) {
  using state = running_sum<T>;
  const index_t runs = (length + run_length - 1) / run_length, splits = splits_for(count, runs);
  const scratch partials(static_cast<std::size_t>(count * splits) * sizeof(state));
  launch_grouped(vector_parts<T>{{}, vectors, length, step, parts, splits, partials.get<state>()}, count * splits,
                 group_for(runs));
  launch_grouped(vector_totals<T>{{}, partials.get<state>(), splits, results}, count, group_for(splits));
}

template <class T>
void listed_asum(index_t n, const T* const* x, index_t incx, index_t count, real_t<T>* result) {
  using real = real_t<T>;
  constexpr const char* operation = "asum_batched";
  if (n <= 0 || incx <= 0 || count <= 0) return strided_asum<T>(operation, 0, nullptr, 0, 0, count, result);
  check_pointer(operation, "result", result);
  check_device_pointer(operation, "x", x);
  check_reach(operation, shape_t<1>{n}, shape_t<1>{incx}, sizeof(T));

  const auto list_bytes =
      static_cast<std::size_t>(checked_count(operation, shape_t<1>{count}, sizeof(void*))) * sizeof(void*);
  const bool on_host = !is_device_pointer(x);
  const scratch uploaded(on_host ? list_bytes : 0);
  if (on_host) {
    for (index_t k = 0; k < count; ++k) check_device_pointer(operation, "an element of x", x[k]);
    copy_to_device(uploaded.get(), x, list_bytes);
  }
  const auto* vectors = static_cast<const real* const*>(on_host ? uploaded.get() : static_cast<const void*>(x));
  deliver(operation, result, count, [&](real* to) {
    constexpr index_t parts = parts_of<T>;
    incx == 1 || n == 1 ? launch_listed(vectors, n * parts, 1, 1, count, to)
                        : launch_listed(vectors, n, incx * parts, parts, count, to);
  });
}

}  // namespace
}  // namespace etl_like::detail::device

namespace etl_like::gpu {

#define ETL_LIKE_DEFINE_ASUM(T, Real)                                                                                 \
  void asum(index_t n, const T* x, index_t incx, Real* result) {                                                      \
    detail::device::strided_asum("asum", n, x, incx, 0, 1, result);                                                   \
  }                                                                                                                   \
  void asum_batched(index_t n, const T* const* x, index_t incx, index_t batch_count, Real* result) {                  \
    detail::device::listed_asum(n, x, incx, batch_count, result);                                                     \
  }                                                                                                                   \
  void asum_strided_batched(index_t n, const T* x, index_t incx, index_t stride, index_t batch_count, Real* result) { \
    detail::device::strided_asum("asum_strided_batched", n, x, incx, stride, batch_count, result);                    \
  }

ETL_LIKE_DEFINE_ASUM(float, float)
ETL_LIKE_DEFINE_ASUM(double, double)
ETL_LIKE_DEFINE_ASUM(std::complex<float>, float)
ETL_LIKE_DEFINE_ASUM(std::complex<double>, double)

}  // namespace etl_like::gpu
