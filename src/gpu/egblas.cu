// EGBLAS's bias-batch functions: the lazy forms, evaluated on views of the caller's pointers.
#include "etl_like/egblas.hpp"

#include "etl_like/gpu/tensor.hpp"
#include "etl_like/primitives/raw_arguments.hpp"

namespace etl_like::egblas {
namespace {

using std::size_t;

// An array whose elements, in row-major order, lie `increment` apart.
template <class T, class... Sizes>
gpu::view<T, sizeof...(Sizes)> spaced(const char* operation, const char* name, T* data, size_t increment,
                                      Sizes... sizes) {
  const auto shape = detail::make_shape(sizes...);
  const index_t count = detail::checked_count(operation, shape, sizeof(T));
  if (count > 0) detail::check_device_pointer(operation, name, data);
  const index_t step = count > 1 ? static_cast<index_t>(increment) : 1;
  // As an extent, so that one past the signed range is refused too.
  detail::checked_count(operation, shape_t<2>{count, step}, sizeof(T));
  auto strides = detail::dense_strides(shape);
  for (index_t& stride : strides) stride *= step;
  return {data, shape, strides};
}

// Every call is one of rank 4, so the twelve share six kernels.
template <class T>
struct call {
  const char* operation;
  gpu::view<const T, 4> x;

  call(const char* name, size_t b, size_t n, size_t w, size_t h, const T* A, size_t lda)
      : operation(name), x(spaced(name, "A", A, lda, b, n, w, h)) {}

  void sum(T* B, size_t ldb) const { spaced(operation, "B", B, ldb, x.extent(1)) = etl_like::bias_batch_sum(x); }
  void mean(T* B, size_t ldb) const { spaced(operation, "B", B, ldb, x.extent(1)) = etl_like::bias_batch_mean(x); }
  void var(const T* B, size_t ldb, T* Y, size_t ldy) const {
    spaced(operation, "Y", Y, ldy, x.extent(1)) =
        etl_like::bias_batch_var(x, spaced(operation, "B", B, ldb, x.extent(1)));
  }
};

}  // namespace

#define ETL_LIKE_DEFINE_EGBLAS(T)                                                                             \
  void bias_batch_sum(size_t b, size_t n, const T* A, size_t lda, T* B, size_t ldb) {                         \
    call<T>("egblas::bias_batch_sum", b, n, 1, 1, A, lda).sum(B, ldb);                                        \
  }                                                                                                           \
  void bias_batch_mean(size_t b, size_t n, const T* A, size_t lda, T* B, size_t ldb) {                        \
    call<T>("egblas::bias_batch_mean", b, n, 1, 1, A, lda).mean(B, ldb);                                      \
  }                                                                                                           \
  void bias_batch_var(size_t b, size_t n, const T* A, size_t lda, const T* B, size_t ldb, T* Y, size_t ldy) { \
    call<T>("egblas::bias_batch_var", b, n, 1, 1, A, lda).var(B, ldb, Y, ldy);                                \
  }                                                                                                           \
  void bias_batch_sum4(size_t b, size_t n, size_t w, size_t h, const T* A, T* B) {                            \
    call<T>("egblas::bias_batch_sum4", b, n, w, h, A, 1).sum(B, 1);                                           \
  }                                                                                                           \
  void bias_batch_mean4(size_t b, size_t n, size_t w, size_t h, const T* A, T* B) {                           \
    call<T>("egblas::bias_batch_mean4", b, n, w, h, A, 1).mean(B, 1);                                         \
  }                                                                                                           \
  void bias_batch_var4(size_t b, size_t n, size_t w, size_t h, const T* A, const T* B, T* Y) {                \
    call<T>("egblas::bias_batch_var4", b, n, w, h, A, 1).var(B, 1, Y, 1);                                     \
  }

ETL_LIKE_DEFINE_EGBLAS(float)
ETL_LIKE_DEFINE_EGBLAS(double)

}  // namespace etl_like::egblas
