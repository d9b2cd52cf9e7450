// docs/coming-from.md accounts for every function of the Array API standard, and each spelling there compiles.
#include <doctest/doctest.h>

#include <etl_like/etl_like.hpp>
#include <fstream>
#include <set>
#include <sstream>

#if __has_include(<dlpack/dlpack.h>)
#include <etl_like/dlpack.hpp>
#endif

using namespace etl_like;

namespace {

class listing {
 public:
  listing() {
    std::ostringstream file;
    file << std::ifstream(ETL_LIKE_DOCS "/coming-from.md").rdbuf();
    const std::string page = file.str();
    const auto start = page.find("## The Array API");
    text_ = page.substr(start, page.find("\n## ", start) - start);
    std::erase(text_, '\\');
  }

  void expect(const std::string& name, const std::string& entry) {
    names_.insert(name);
    CHECK_MESSAGE(text_.find(entry) != std::string::npos, entry);
  }

  std::size_t count() const { return names_.size(); }

 private:
  std::string text_;
  std::set<std::string> names_;
};

}  // namespace

#define SAME(name, ...)                                                  \
  static_assert(!std::is_void_v<decltype(etl_like::name(__VA_ARGS__))>); \
  page.expect(#name, "`" #name "`")
#define SPELT(name, ...)                                 \
  static_assert(!std::is_void_v<decltype(__VA_ARGS__)>); \
  page.expect(#name, "| `" #name "` | `" #__VA_ARGS__ "` |")

TEST_CASE("the manual lists the Array API standard's functions") {
  listing page;
  tensor<float, 2> x, y;
  tensor<float, 1> v;
  tensor<int, 2> i, j;
  SAME(abs, x);
  SAME(acos, x);
  SAME(acosh, x);
  SAME(all, x);
  SAME(any, x);
  SAME(arange, 3);
  SAME(argmax, x);
  SAME(argmin, x);
  SAME(argsort, x);
  SAME(asin, x);
  SAME(asinh, x);
  SAME(atan, x);
  SAME(atan2, x, y);
  SAME(atanh, x);
  SAME(broadcast_arrays, x, y);
  SAME(broadcast_to, x, 2, 2);
  SAME(ceil, x);
  SAME(clip, x, 0, 1);
  SAME(conj, x);
  SAME(copysign, x, y);
  SAME(cos, x);
  SAME(cosh, x);
  SAME(count_nonzero, x);
  SAME(diff, x);
  SAME(empty_like, x);
  SAME(exp, x);
  SAME(expm1, x);
  SAME(flip, x);
  SAME(floor, x);
  SAME(floor_divide, x, y);
  SAME(full_like, x, 2);
  SAME(hypot, x, y);
  SAME(imag, x);
  SAME(isfinite, x);
  SAME(isin, x, y);
  SAME(isinf, x);
  SAME(isnan, x);
  SAME(linspace, 0.0, 1.0, 3);
  SAME(log, x);
  SAME(log10, x);
  SAME(log1p, x);
  SAME(log2, x);
  SAME(logaddexp, x, y);
  SAME(logical_xor, x, y);
  SAME(matmul, x, y);
  SAME(matrix_transpose, x);
  SAME(max, x);
  SAME(maximum, x, y);
  SAME(mean, x);
  SAME(meshgrid, v, v);
  SAME(min, x);
  SAME(minimum, x, y);
  SAME(nextafter, x, y);
  SAME(nonzero, x);
  SAME(ones_like, x);
  SAME(pow, x, y);
  SAME(prod, x);
  SAME(real, x);
  SAME(reciprocal, x);
  SAME(remainder, x, y);
  SAME(repeat, x, 2);
  SAME(reshape, x, -1);
  SAME(roll, x, 1);
  SAME(round, x);
  SAME(searchsorted, v, x);
  SAME(sign, x);
  SAME(signbit, x);
  SAME(sin, x);
  SAME(sinh, x);
  SAME(sort, x);
  SAME(sqrt, x);
  SAME(square, x);
  SAME(stack, x, y);
  SAME(sum, x);
  SAME(take, x, i);
  SAME(tan, x);
  SAME(tanh, x);
  SAME(tile, x, 2, 2);
  SAME(tril, x);
  SAME(triu, x);
  SAME(trunc, x);
  SAME(unique_all, x);
  SAME(unique_counts, x);
  SAME(unique_inverse, x);
  SAME(unique_values, x);
  SAME(unstack, x);
  SAME(var, x);
  SAME(vecdot, x, y);
  SAME(where, x > 0, x, y);
  SAME(zeros_like, x);
  SPELT(add, x + y);
  SPELT(asarray, eval(x));
  SPELT(astype, cast<int>(x));
  SPELT(bitwise_and, i & j);
  SPELT(bitwise_invert, ~i);
  SPELT(bitwise_left_shift, i << j);
  SPELT(bitwise_or, i | j);
  SPELT(bitwise_right_shift, i >> j);
  SPELT(bitwise_xor, i ^ j);
  SPELT(broadcast_shapes, (x + y).shape());
  SPELT(concat, concatenate<0>(x, y));
  SPELT(cumulative_prod, cumprod<0>(x));
  SPELT(cumulative_sum, cumsum<0>(x));
  SPELT(divide, x / y);
  SPELT(empty, tensor<float, 2>(uninitialized, {2, 3}));
  SPELT(equal, x == y);
  SPELT(expand_dims, expand_dims<0>(x));
  SPELT(eye, eye<float>(3));
  SPELT(finfo, std::numeric_limits<float>());
  SPELT(full, full(1.5F, 2, 3));
  SPELT(greater, x > y);
  SPELT(greater_equal, x >= y);
  SPELT(iinfo, std::numeric_limits<int>());
  SPELT(isdtype, std::integral<value_t<decltype(x)>>);
  SPELT(less, x < y);
  SPELT(less_equal, x <= y);
  SPELT(logical_and, x && y);
  SPELT(logical_not, !x);
  SPELT(logical_or, x || y);
  SPELT(moveaxis, moveaxis<0, 1>(x));
  SPELT(multiply, x * y);
  SPELT(negative, -x);
  SPELT(not_equal, x != y);
  SPELT(ones, ones<float>(2, 3));
  SPELT(permute_dims, permute<1, 0>(x));
  SPELT(positive, +x);
  SPELT(result_type, value_t<decltype(x + i)>());
  SPELT(squeeze, squeeze<0>(x));
  SPELT(std, stddev(x));
  SPELT(subtract, x - y);
  SPELT(take_along_axis, take_along_axis<1>(x, i));
  SPELT(tensordot, tensordot<1>(x, y));
  SPELT(zeros, zeros<float>(2, 3));
#if __has_include(<dlpack/dlpack.h>)
  DLManagedTensor* managed = nullptr;
  SPELT(from_dlpack, from_dlpack<float, 2>(managed));
#else
  page.expect("from_dlpack", "| `from_dlpack` | `");
#endif
  page.expect("can_cast", "| `can_cast` | None: ");
  CHECK(page.count() == 135);
}
