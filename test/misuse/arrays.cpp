// Misuses of the array functions that must not compile, each with its first message.
#include "etl_like/etl_like.hpp"

namespace el = etl_like;

void misuse(el::tensor<float, 2>& x, el::tensor<float, 1>& v, el::tensor<int, 1>& n,
            el::tensor<std::complex<float>, 1>& z, el::fixed<float, 3>& p, el::fixed<float, 4, 4>& m) {
#if CASE == 0
  using namespace etl_like;
  using std::sort;
  sort(v.begin(), v.end());
  v[n] += 1;
  v[v < 0 && n > 1] = 0;
  m = el::matmul(m, m) + p(0);
#elif CASE == 1   // expect: Write = .*sort<0>
  el::sort(x, 0);
#elif CASE == 2   // expect: Write = .*roll<0>
  el::roll(x, 1, 0);
#elif CASE == 3   // expect: no order; sort or search real
  el::sort(z);
#elif CASE == 4   // expect: take integers or bool; use etl_like::cast
  v & 1;
#elif CASE == 5   // expect: mask has more axes than x; reduce it
  v[x > 0];
#elif CASE == 6   // expect: at most one range or index for each axis
  v(el::range{}, 0);
#elif CASE == 7   // expect: indices of the rank of x; use expand_dims
  el::take_along_axis<1>(x, n);
#elif CASE == 8   // expect: bincount takes integers; use etl_like::cast, or histogram
  el::bincount(v);
#elif CASE == 9   // expect: lower kind of number; use etl_like::cast
  el::scatter_add(n, n, v);
#elif CASE == 10  // expect: deleted.*write tensor picked
  auto picked = v[v > 0];
  picked = picked;
#elif CASE == 11  // expect: extents of these fixed arrays do not broadcast
  m + p;
#elif CASE == 12  // expect: as many columns on the left as rows on the right
  el::matmul(m, p);
#elif CASE == 13  // expect: one value for each element
  el::fixed<float, 3> wrong{1, 2};
#elif CASE == 14  // expect: takes matrices; use expand_dims
  el::tril(v);
#elif CASE == 15  // expect: deleted.*write tensor t = x.indices
  auto taken = v[n];
  taken += 1;
#elif CASE == 16  // expect: correlate needs taps with an axis for each
  el::correlate(x, v);
#elif CASE == 17  // expect: one shift, or one for each axis
  el::roll<0, 1>(x, 1, 2, 3);
#endif
}
