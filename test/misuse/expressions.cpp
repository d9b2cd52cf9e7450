// Misuses that must not compile, each with its first message. Case 0 is the nearest code that must.
#include "etl_like/etl_like.hpp"

namespace el = etl_like;

// A user's own functions of the library's names stay callable.
void sum(el::view<const float, 1> a, el::view<const float, 1> b);
float norm(el::view<const float, 1> x, int order, double floor);

template <class T>
concept has_greater_of_two = requires(T a) { max(a, 0.F); };
static_assert(!has_greater_of_two<el::tensor<float, 1>> && !std::is_constructible_v<bool, el::tensor<float, 1>>);

void misuse(el::tensor<float, 2>& x, el::tensor<float, 3>& t, el::tensor<float, 1>& v, el::tensor<int, 2>& n,
            const el::tensor<float, 2>& fixed, el::tensor<std::complex<float>, 2>& z, el::view<float, 2> a,
            el::view<float, 2> b) {
#if CASE == 0
  x = fixed - el::mean<1>(x, el::keepdims) - el::along<0, 2>(v);
  v = el::max<-1, 0>(t);
  n = el::cast<int>(el::abs(z));
  a.assign(b);
  if (el::all(a == b)) return;
  sum(v, v);
  norm(v, 2, 0);
  using std::max;
  const el::tensor<float, 0> low, high;
  static_assert(std::same_as<decltype(max(low, high)), const el::tensor<float, 0>&>);
#elif CASE == 1   // expect: keepdims.*along
  x = x - el::mean<1>(x);
#elif CASE == 2   // expect: keepdims.*along
  x = x / el::sqrt(el::var<1>(x) + 1);
#elif CASE == 3   // expect: keepdims.*along
  x = el::sum<1>(x);
#elif CASE == 4   // expect: axis is repeated
  el::max<1, -2>(t);
#elif CASE == 5   // expect: axis out of range
  el::sum<2>(x);
#elif CASE == 6   // expect: axis out of range
  el::slice<-3>(x, 0, 1);
#elif CASE == 7   // expect: deleted.*braces are values
  el::tensor<float, 2> wrong{2, 3};
#elif CASE == 8   // expect: deleted.*named_view.assign
  a = b;
#elif CASE == 9   // expect: lower kind of number; use etl_like::cast
  n = x;
#elif CASE == 10  // expect: lower kind of number
  n *= 0.5;
#elif CASE == 11  // expect: higher rank than the destination
  v = x;
#elif CASE == 12  // expect: rank differs from the expression's
  el::tensor<float, 2> wrong = el::sum<0>(x);
#elif CASE == 13  // expect: read-only
  el::transpose(fixed) = x;
#elif CASE == 14  // expect: one index for each axis
  x(1) = 0;
#elif CASE == 15  // expect: one extent for each axis
  el::tensor<float, 2> wrong(3);
#elif CASE == 16  // expect: argmin and argmax take one axis
  el::argmax<0, 1>(t);
#elif CASE == 17  // expect: dot without axes takes vectors
  el::dot(x, x);
#elif CASE == 18  // expect: complex numbers have no order
  el::max(z);
#elif CASE == 19  // expect: permute needs every axis
  el::permute<1, 0>(t);
#elif CASE == 20  // expect: indices must be integers
  el::take<0>(x, v);
#elif CASE == 21  // expect: one source for each destination
  el::tie(x, v) = std::tuple{x + 1};
#elif CASE == 22  // expect: a reducer needs const identity
  el::reduce<1>(x, std::plus<>{});
#elif CASE == 23  // expect: one element of each operand
  el::map([](float p, float q) { return p + q; }, x);
#elif CASE == 24  // expect: temporary container would dangle
  el::borrow(std::vector<float>(3));
#elif CASE == 25  // expect: an expression cannot be assigned to
  (x + 1) += 1;
#elif CASE == 26  // expect: Write = .*sum<0>
  el::sum(x, 0);
#elif CASE == 27  // expect: Write = .*max<0>.*maximum
  el::max(x, 0.0);
#elif CASE == 28  // expect: write all.a == b
  if (a == b) return;
#elif CASE == 29  // expect: Write = .*mean<0>
  el::mean(t, 1, el::keepdims);
#elif CASE == 30  // expect: write all.a == b
  while (n) return;
#endif
}
