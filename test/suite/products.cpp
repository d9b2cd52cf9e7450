// einsum, tensordot and the other spellings of products.
#include <map>

#include "support/layouts.hpp"

using namespace suite;

namespace {

// A loop over every value of every letter. An extent of 1 broadcasts.
oracle::array plain_einsum(const std::vector<std::string>& terms, const std::string& kept,
                           const std::vector<oracle::array>& operands) {
  std::map<char, index_t> extent, index;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    for (std::size_t axis = 0; axis < terms[i].size(); ++axis) {
      index_t& known = extent.try_emplace(terms[i][axis], 1).first->second;
      if (operands[i].shape[axis] != 1) known = operands[i].shape[axis];
    }
  }
  oracle::extents shape;
  for (const char letter : kept) shape.push_back(extent[letter]);
  oracle::array result(shape, oracle::numbers(oracle::count(shape)));
  const auto place = [&](const std::string& letters, const oracle::extents& own) {
    index_t at = 0;
    for (std::size_t axis = 0; axis < own.size(); ++axis) at = at * own[axis] + index[letters[axis]] % own[axis];
    return at;
  };
  index_t count = 1;
  for (const auto& letter : extent) count *= letter.second;
  for (index_t turn = 0; turn < count; ++turn) {
    index_t rest = turn;
    for (const auto& letter : extent) index[letter.first] = std::exchange(rest, rest / letter.second) % letter.second;
    double term = 1;
    for (std::size_t i = 0; i < terms.size(); ++i) term *= operands[i].values[place(terms[i], operands[i].shape)];
    result.values[place(kept, shape)] += term;
  }
  return result;
}

// `terms` and `kept` spell out what `compute` should do.
template <class T, int... Ranks, class Compute>
void check_contraction(const std::vector<std::string>& terms, const std::string& kept, bool broadcasts,
                       Compute compute) {
  for (int seed = 0; seed < 6; ++seed) {
    INFO(terms[0] << " to " << kept << ", seed " << seed);
    dice d(seed);
    std::map<char, index_t> extent;
    auto term = terms.begin();
    const auto next_shape = [&] {
      std::map<char, index_t> own;
      oracle::extents shape;
      for (const char letter : *term++) {
        const index_t shared = extent.try_emplace(letter, d.one_in(20) ? 0 : d.pick({1, 2, 3, 5})).first->second;
        shape.push_back(own.try_emplace(letter, broadcasts && d.one_in(6) ? 1 : shared).first->second);
      }
      return shape;
    };
    std::tuple operands{random_input<T, Ranks>(d, next_shape())...};
    std::apply(
        [&](auto&... x) { CHECK_VALUES((compute(x.view()...)), plain_einsum(terms, kept, {x.values()...}), 1e-6); },
        operands);
  }
}

#define EINSUM(text) true, [](const auto&... x) { return el::einsum<text>(x...); }

}  // namespace

TEST_CASE("einsum of one operand") {
  check_contraction<float, 2>({"ii"}, "i", EINSUM("ii->i"));
  check_contraction<float, 2>({"ii"}, "", EINSUM("ii"));
  check_contraction<float, 2>({"ba"}, "ab", EINSUM("ba"));
  check_contraction<float, 4>({"ijik"}, "ki", EINSUM("ijik -> ki"));
  check_contraction<float, 3>({"xij"}, "xji", EINSUM("...ij->...ji"));
}

TEST_CASE("einsum of several operands") {
  check_contraction<float, 4, 4>({"bhqd", "bhkd"}, "bhqk", EINSUM("bhqd,bhkd->bhqk"));
  check_contraction<float, 2, 2>({"ij", "jk"}, "ik", EINSUM("ij,jk"));
  check_contraction<float, 1, 1>({"i", "i"}, "", EINSUM("i,i"));
  check_contraction<float, 1, 2>({"i", "ji"}, "ij", EINSUM("i,ji->ij"));
  check_contraction<float, 4, 4>({"aibj", "jcid"}, "dbac", EINSUM("aibj,jcid->dbac"));
  check_contraction<float, 4, 3>({"xyij", "yjk"}, "xyk", EINSUM("...ij,...jk->...k"));
  check_contraction<double, 2, 3, 2>({"bi", "oij", "bj"}, "bo", EINSUM("bi,oij,bj->bo"));
  check_contraction<int, 3, 2>({"iij", "jk"}, "k", EINSUM("iij,jk->k"));
}

TEST_CASE("einsum multiplies every pair in the type of all its operands") {
  const tensor<std::uint8_t, 2> a{{200, 200}}, b{{2}, {2}};
  CHECK_VALUES((el::einsum<"ij,jk,kl->il">(a, b, tensor<float, 2>{{1}})), shaped({1, 1}, {800}));
  const tensor<el::half, 1> large = el::ones<el::half>(1) * 300;
  CHECK_VALUES((el::einsum<"i,i,i->i">(large, large, tensor<float, 1>{1})), vec({90000}));
}

TEST_CASE("tensordot, outer and matrix_transpose") {
  check_contraction<float, 3, 3>({"aij", "ijb"}, "ab", false, [](auto a, auto b) { return el::tensordot<2>(a, b); });
  check_contraction<float, 2, 1>({"ab", "c"}, "abc", false, [](auto a, auto b) { return el::tensordot<0>(a, b); });
  check_contraction<float, 1, 1>({"a", "b"}, "ab", false, [](auto u, auto v) { return el::outer(u, v); });
  check_contraction<float, 3>({"bij"}, "bji", false, [](auto x) { return el::matrix_transpose(x); });
  CHECK_VALUES((el::outer(tensor<float, 2>{{1}, {2}}, tensor<float, 1>{3})), shaped({2, 1}, {3, 6}));
}

TEST_CASE("products name the shapes that do not fit") {
  const tensor<float, 2> m(2, 3);
  CHECK_THROWS_WITH_AS(el::einsum<"ij,jk">(m, m), "einsum: the axes named j differ in extent in [2, 3] and [2, 3]",
                       el::shape_error);
  CHECK_THROWS_WITH_AS(el::einsum<"ii">(m), "einsum: the axes named i differ in extent in [2, 3]", el::shape_error);
  CHECK_THROWS_WITH_AS(el::tensordot<1>(m, m), "tensordot: the last extents of [2, 3] differ from the first of [2, 3]",
                       el::shape_error);
}

TEST_CASE("16-bit operands are summed in float, and mix with wider ones") {
  const tensor<el::bfloat16, 2> w = el::ones<el::bfloat16>(300, 2);
  const tensor<el::bfloat16, 1> ones = el::ones<el::bfloat16>(300);
  const tensor<float, 1> fine = el::ones<float>(300) + 0x1p-10F;
  static_assert(std::same_as<el::value_t<decltype(el::matmul(ones, w))>, el::bfloat16>);
  CHECK_VALUES((el::matmul(ones, w)), vec({300, 300}));  // sums in bfloat16 stop at 256
  CHECK_VALUES((el::matmul(fine, w)), vec({300 * (1 + 0x1p-10), 300 * (1 + 0x1p-10)}));
  // The result is rounded before anything else reads it.
  CHECK_VALUES((el::cast<float>(el::matmul(el::slice<0>(ones, 0, 257), el::slice<0>(w, 0, 257))) - 256), vec({0, 0}));
}

TEST_CASE("a packed weight is a copy that stands wherever the weight did") {
  dice d(1);
  for (const oracle::extents& shape : {oracle::extents{3, 300}, {300, 3}, {0, 2}}) {
    auto weight = random_input<float, 2>(d, shape);
    auto x = random_input<float, 2>(d, {2, shape[0]});
    const auto w = el::packed(weight.view());
    weight.storage = 0;
    CHECK_VALUES((w + 0), weight.values());
    CHECK_VALUES((el::matmul(x.view(), w)), plain_einsum({"ij", "jk"}, "ik", {x.values(), weight.values()}));
  }
}

TEST_CASE("einsum rounds 16-bit floats once, at the end") {
  const auto halves = [](float p, float q) { return tensor<el::half, 1>{el::half(p), el::half(q)}; };
  const auto a = halves(400, 400), b = halves(400, 200), c = halves(0.001F, 0.001F);
  static_assert(std::same_as<el::value_t<decltype(el::einsum<"i,i,i->">(a, b, c))>, el::half>);
  CHECK_VALUES(el::einsum<"i,i,i->">(a, b, c), 240.1, 1e-3);
  CHECK_VALUES(el::einsum<"i,i,j->j">(a, b, c), vec({240.1, 240.1}), 1e-3);
  CHECK_VALUES(el::einsum<"i,j->j">(halves(6e4, 6e4), c), vec({120.05, 120.05}), 1e-3);
}
