// Ways to lose a gradient that must not compile, each with its first message. Case 0 is the nearest code that must.
#include "etl_like/gpu.hpp"
#include "etl_like/grad.hpp"
#include "etl_like/image.hpp"
#include "etl_like/linalg.hpp"

namespace el = etl_like;

el::tensor<float, 1> twice(const el::tensor<float, 1>& x);

struct unnamed {
  el::nn::dense_layer<float> layer;
};

struct extended_layer : el::nn::dense_layer<float> {
  el::variable<float, 1> more;
};

struct named {
  BOOST_HANA_DEFINE_STRUCT(named, (el::nn::dense_layer<float>, layer));
};

struct extended_struct : named {
  el::variable<float, 1> more;
};

struct twice_named : named {
  twice_named();
  BOOST_HANA_DEFINE_STRUCT(twice_named, (el::variable<float, 1>, more));
};

struct pointing {
  BOOST_HANA_DEFINE_STRUCT(pointing, (std::unique_ptr<named>, body));
};

struct beyond_a_pointer : pointing {
  BOOST_HANA_DEFINE_STRUCT(beyond_a_pointer, (named, head));
};

struct shared : std::enable_shared_from_this<shared> {
  virtual ~shared();
  BOOST_HANA_DEFINE_STRUCT(shared, (named, head));
};
inline const auto of_shared = el::nn::parameters(shared{});

struct with_spans {
  using two_lists = std::array<std::span<el::variable<float, 1>>, 2>;
  BOOST_HANA_DEFINE_STRUCT(with_spans, (named, own), (two_lists, borrowed));
};

extern float number;
extern el::tensor<int, 1> labels;
extern el::tensor<float, 1> t;
extern el::variable<float, 0> s;
extern el::variable<float, 1> v;
extern el::variable<float, 2> m;
extern el::variable<float, 1, el::gpu::device> there;

void misuse() {
#if CASE == 0
  t = twice(v.value()) + el::stop_gradient(v * 2) + (v > 0);
  number += float(s) + el::sum(v).item();
#elif CASE == 1   // expect: write el::stop_gradient
  t = v * 2;
#elif CASE == 2   // expect: write el::stop_gradient
  v = twice(v) + v;
#elif CASE == 3   // expect: write el::stop_gradient
  el::formula<float, 1> f = v * v;
#elif CASE == 4   // expect: write el::stop_gradient
  el::packed(m);
#elif CASE == 5   // expect: write el::stop_gradient
  el::unique_values(v);
#elif CASE == 6   // expect: write el::stop_gradient
  el::unique_counts(v);
#elif CASE == 7   // expect: write el::stop_gradient
  el::unique_all(v), el::unique_inverse(v);
#elif CASE == 8   // expect: write el::stop_gradient
  el::bincount(labels, v);
#elif CASE == 9   // expect: write el::stop_gradient
  el::histogram(t, 2, 0, 1, v);
#elif CASE == 10  // expect: write el::stop_gradient
  el::scatter_add(t, labels, v);
#elif CASE == 11  // expect: write el::stop_gradient
  t[t > 0] = v;
#elif CASE == 12  // expect: write el::stop_gradient
  el::linalg::qr(m);
#elif CASE == 13  // expect: write el::stop_gradient
  el::linalg::svd(m);
#elif CASE == 14  // expect: write el::stop_gradient
  el::linalg::pinv(m);
#elif CASE == 15  // expect: write el::stop_gradient
  el::linalg::lstsq(m.value(), v);
#elif CASE == 16  // expect: write el::stop_gradient
  el::image::mean(el::reshape(m, 1, 1, 1, -1), el::image::nchw);
#elif CASE == 17  // expect: write el::stop_gradient
  el::fixed<float, 2> pair = v;
#elif CASE == 18  // expect: write el::stop_gradient
  t = el::nn::dense_layer<float>().forward(t);
#elif CASE == 19  // expect: x.item
  v = s * std::exp(-s);
#elif CASE == 20  // expect: x.item
  number += s;
#elif CASE == 21  // expect: x.item
  v = {s, s};
#elif CASE == 22  // expect: x.item
  el::nn::leaky_relu(v, s);
#elif CASE == 23  // expect: item|no matching function
  el::nn::attention(m, m, m, {.scale = s});
#elif CASE == 24  // expect: x.item
  number = el::sum(v);
#elif CASE == 25  // expect: needs a formula of variables
  el::sum(t).backward();
#elif CASE == 26  // expect: write std::get<0>
  el::tensor g = el::grad([](auto x) { return el::sum(x); }, t);
#elif CASE == 27  // expect: write h.i. =
  auto row = m[0];
  row = t;
#elif CASE == 28  // expect: for a part of a variable write h
  el::slice<0>(v, 0, 1) = el::slice<0>(v, 1, 2);
#elif CASE == 29  // expect: declare them with BOOST_HANA_DEFINE_STRUCT
  el::nn::parameters(unnamed{});
#elif CASE == 30  // expect: write el::stop_gradient
  el::gpu::to_device(v);
#elif CASE == 31  // expect: write el::stop_gradient
  el::gpu::to_host(there);
#elif CASE == 32  // expect: write h.i. =
  auto row = m[0];
  row = m[1];
#elif CASE == 33  // expect: adds members to a base class
  el::nn::parameters(extended_layer{});
#elif CASE == 34  // expect: adds members to a base class
  el::nn::parameters(extended_struct{});
#elif CASE == 35  // expect: declare them with BOOST_HANA_DEFINE_STRUCT
  el::nn::parameters(std::vector<std::span<el::variable<float, 1>>>{});
#elif CASE == 36  // expect: adds members to a base class
  el::nn::parameters(twice_named{});
#elif CASE == 37  // expect: declare them with BOOST_HANA_DEFINE_STRUCT
  el::nn::parameters(with_spans{});
#elif CASE == 38  // expect: adds members to a base class
  el::nn::parameters(beyond_a_pointer{});
#elif CASE == 39  // expect: write el::stop_gradient
  el::quantize<el::q8>(m);
#endif
}
