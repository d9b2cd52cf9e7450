// The array functions, as a user would call them.
#include "rows.hpp"

namespace array_bench {

row_table library_rows() {
  using el::range;
  return {
      {"histogram",
       row<el::index_t, 1>([](auto& y, const auto& x, const auto&) { y = el::histogram(x, bins, -reach, reach); })},
      {"scatter_add", row<float, 2>([](auto& y, const auto& x, const auto& labels) {
         y = el::zeros<float>(groups, x.extent(1));
         el::scatter_add(y, labels, x);
       })},
      {"mask", row<float, 1>([](auto& y, const auto& x, const auto&) { y = x[x > 0]; })},
      {"sort", row<float, 2>([](auto& y, const auto& x, const auto&) { y = el::sort(x); })},
      {"topk", row<el::index_t, 2>([](auto& y, const auto& x, const auto&) { y = el::topk(x, best).indices; })},
      {"stencil", row<float, 2>([](auto& y, const auto& x, const auto&) {
         const auto p = el::pad(x, 1, 1, el::wrap);
         y = p(range{0, -2}, range{1, -1}) + p(range{2}, range{1, -1}) + p(range{1, -1}, range{0, -2}) +
             p(range{1, -1}, range{2}) - 4 * x;
       })},
  };
}

}  // namespace array_bench
