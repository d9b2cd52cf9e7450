// Functions that lack ETL_LIKE_FN. nvcc must refuse each CASE but 0, in which only the host calls them.
#include <etl_like/gpu.hpp>

namespace el = etl_like;

struct twice {
  template <class T>
  T operator()(T x) const {
    return x + x;
  }
};

struct total {
  ETL_LIKE_FN float identity() const { return 0; }
  ETL_LIKE_FN float step(float s, float v) const { return s + v; }
  float merge(float s, float t) const { return s + t; }
  ETL_LIKE_FN float finish(float s, el::index_t) const { return s; }
};

#if CASE == 0
void run(el::tensor<float, 1>& x) {
  x = el::map(twice{}, el::map(el::vectorized(twice{}), x)) + el::reduce(x, total{});
}
#elif CASE == 1
void run(el::gpu::tensor<float, 1>& x) { x = el::map(twice{}, x); }
#elif CASE == 2
void run(el::gpu::tensor<float, 1>& x) { x = el::map(el::vectorized(twice{}), x); }
#elif CASE == 3
float run(el::gpu::tensor<float, 1>& x) { return el::reduce(x, total{}); }
#elif CASE == 4
float helper(float x);
void run(el::gpu::tensor<float, 1>& x) {
  x = el::map([] ETL_LIKE_FN(float p) { return helper(p); }, x);
}
#endif
