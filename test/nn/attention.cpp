// Attention and rotary embedding.
#include "nn/support.hpp"
#include "support/tuning.hpp"

namespace nn_test {
namespace {

// The result, and the gradients of q, k and v, from plain loops. `added` is [queries, keys].
arrays plain_attention(const array& dy, const array& q, const array& k, const array& v,
                       const std::vector<double>& added) {
  const auto zeros = [](const array& like) { return array{like.shape, std::vector<double>(like.values.size())}; };
  array y = zeros(dy), dq = zeros(q), dk = zeros(k), dv = zeros(v);
  const index_t queries = q.shape[2], keys = k.shape[2], width = q.shape[3], wide = v.shape[3];
  const double scale = 1 / std::sqrt(width);
  for (index_t row = 0; row < q.shape[0] * q.shape[1] * queries; ++row) {
    const index_t first = row / queries / (q.shape[1] / k.shape[1]) * keys;
    std::vector<double> p(keys), dp(keys);
    double total = 0, mean = 0;
    for (index_t j = 0; j < keys; ++j) {
      double score = 0;
      for (index_t i = 0; i < width; ++i) score += q.values[row * width + i] * k.values[(first + j) * width + i];
      for (index_t i = 0; i < wide; ++i) dp[j] += dy.values[row * wide + i] * v.values[(first + j) * wide + i];
      total += p[j] = std::exp(score * scale + added[row % queries * keys + j]);
      mean += p[j] * dp[j];
    }
    for (index_t j = 0; j < keys && total > 0; ++j) {
      const double weight = p[j] / total, slope = weight * (dp[j] - mean / total) * scale;
      for (index_t i = 0; i < wide; ++i) {
        y.values[row * wide + i] += weight * v.values[(first + j) * wide + i];
        dv.values[(first + j) * wide + i] += weight * dy.values[row * wide + i];
      }
      for (index_t i = 0; i < width; ++i) {
        dq.values[row * width + i] += slope * k.values[(first + j) * width + i];
        dk.values[(first + j) * width + i] += slope * q.values[row * width + i];
      }
    }
  }
  return {y, dq, dk, dv};
}

template <class T>
auto additive_mask(const T&) {
  return to_tensor<el::value_t<T>, 2>(pattern({3, 5}, 4));
}

TEST_CASE("attention") {
  const std::vector<extents> shapes{{2, 4, 3, 2}, {2, 2, 5, 2}, {2, 2, 5, 3}};
  check_layer<4, 4, 4>(
      "attention", shapes,
      [](const auto& q, const auto& k, const auto& v) {
        return nn::attention(q, k, v, additive_mask(q), {.scale = 0.3});
      },
      [](const auto& dy, const auto& q, const auto& k, const auto& v) {
        return nn::attention_backward(dy, q, k, v, additive_mask(q), {.scale = 0.3});
      });
  check_layer<4, 4, 4>(
      "causal_attention", shapes, [](const auto&... operands) { return nn::attention(operands..., {.causal = true}); },
      [](const auto&... operands) { return nn::attention_backward(operands..., {.causal = true}); });
}

TEST_CASE("attention agrees with plain loops, and a query that sees nothing gives zeros") {
  for (int seed = 0; seed < suite::seed_count(suite::space::is_host ? 120 : 8); ++seed) {
    INFO("seed " << seed);
    suite::dice d(seed);
    const suite::tuning_scope sizes(suite::random_tuning(d));
    const bool is_long = seed % 40 == 0, causal = d.one_in(2);
    const index_t batch = is_long ? 1 : d.pick({1, 2}), key_heads = is_long ? 1 : d.pick({1, 2}),
                  heads = key_heads * (is_long ? 1 : d.pick({1, 3}));
    const index_t queries = is_long ? 260 : d.pick({1, 2, 7, 33}), keys = is_long ? 270 : d.pick({0, 1, 5, 18, 70});
    const index_t width = d.pick({1, 4, 17}), wide = d.pick({1, 3, 16});
    const array q = pattern({batch, heads, queries, width}, 0), k = pattern({batch, key_heads, keys, width}, 1);
    const array v = pattern({batch, key_heads, keys, wide}, 2), dy = pattern({batch, heads, queries, wide}, 3);
    // Runs of hidden keys, so that whole blocks are skipped.
    array seen = pattern({queries, keys}, 0);
    std::vector<double> added;
    const index_t run = d.pick({1, 9, 40});
    for (index_t at = 0; at < queries * keys; ++at) {
      seen.values[at] = seen.values[at] > -1.5 && at % keys / run % 3 != 1 && at / keys != 1 ? 1 : 0;
      added.push_back(seen.values[at] != 0 && (!causal || at % keys <= at / keys + keys - queries) ? 0 : -infinity);
    }
    const auto mask = to_tensor<bool, 2>(seen);
    const auto of = to_tensor<double, 4>;
    arrays got = to_arrays(nn::attention_backward(of(dy), of(q), of(k), of(v), mask, {.causal = causal}));
    got.insert(got.begin(), to_array(nn::attention(of(q), of(k), of(v), mask, {.causal = causal})));
    const arrays wanted = plain_attention(dy, q, k, v, added);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      // Gradients that cancel to 0 have no scale of their own.
      for (double& x : got[i].values) x += 1;
      array shifted = wanted[i];
      for (double& x : shifted.values) x += 1;
      check_close(got[i], shifted, tolerance<double>);
    }
  }
}

TEST_CASE("masked keys and values count for nothing, even if they are not finite") {
  for (int seed = 0; seed < suite::seed_count(suite::space::is_host ? 60 : 6); ++seed) {
    INFO("seed " << seed);
    suite::dice d(seed);
    const suite::tuning_scope sizes(suite::random_tuning(d));
    const index_t queries = d.pick({2, 7, 33}), keys = d.pick({34, 70}), width = d.pick({1, 4, 17});
    const auto operand = [&](int salt, index_t heads, index_t length) {
      return patterned<double>(salt, index_t{2}, heads, length, width);
    };
    const auto q = operand(0, 2, queries), k = operand(1, 1, keys), v = operand(2, 1, keys),
               dy = operand(3, 2, queries);
    const tensor<bool, 1> seen = el::arange(keys) / d.pick({1, 9}) % 3 != d.pick({0, 1});
    const double junk = d.one_in(2) ? not_a_number : infinity;
    const auto spoilt = [&](const tensor<double, 4>& x) { return el::eval(el::where(el::along<2, 4>(seen), x, junk)); };
    const auto check_with = [&](const auto& mask, const tensor<double, 4>& spoilt_keys) {
      const auto results = [&](const tensor<double, 4>& own_k, const tensor<double, 4>& own_v) {
        arrays all = to_arrays(nn::attention_backward(dy, q, own_k, own_v, mask));
        all.push_back(to_array(nn::attention(q, own_k, own_v, mask)));
        return all;
      };
      const arrays got = results(spoilt_keys, spoilt(v)), wanted = results(k, v);
      for (std::size_t i = 0; i < wanted.size(); ++i) check_close(got[i], wanted[i], tolerance<double>);
    };
    check_with(seen, spoilt(k));
    check_with(el::eval(el::where(seen, 0.0, -infinity)), spoilt(k));
    check_with(el::eval(el::where(seen, 0.0, -1e9)), spoilt(k));
  }
}

TEST_CASE("a NaN reaches the queries that see it, and no others") {
  const tensor<double, 2> q(3, 1), v{{2, 1}, {4, 1}, {not_a_number, infinity}}, k{{0}, {0}, {not_a_number}};
  check_values(nn::attention(q, q, v, {.causal = true}), {2, 1, 3, 1, not_a_number, infinity});
  const tensor<double, 2> plain{{2}, {4}, {6}}, dy = el::ones<double>(3, 1);
  check_values(std::get<0>(nn::attention_backward(dy, q, k, plain, {.causal = true})), {0, 0, not_a_number});
  // The first query is NaN, and sees only the first key.
  check_values(std::get<2>(nn::attention_backward(dy, el::eval(el::flip<0>(k)), q, plain, {.causal = true})),
               {not_a_number, 0.5 + 1. / 3, 1. / 3}, 1e-12);
  const tensor<double, 1> mask{0, 0, -infinity};
  check_values(std::get<0>(el::vjp([&](auto m) { return nn::attention(q, k, v, m); }, 1, mask)), {-1.5, 1.5, 0});
}

TEST_CASE("a mask of -1e4 masks in bfloat16 too") {
  const tensor<float, 2> q{{1}}, k{{1}, {not_a_number}}, v{{2}, {not_a_number}};
  const tensor<el::bfloat16, 1> mask = el::cast<el::bfloat16>(tensor<float, 1>{0, -1e4});
  check_values(nn::attention(q, k, v, mask), {2});
}

TEST_CASE("a NaN value is not hidden by a weight that has only rounded to 0") {
  const tensor<double, 2> q{{1}}, k{{0}, {-2000}}, v{{2, 3}, {not_a_number, 4}}, dy{{1, 1}};
  check_values(nn::attention(q, k, v), {not_a_number, 3});
  check_values(std::get<0>(nn::attention_backward(dy, q, k, v)), {not_a_number});
}

TEST_CASE("attention takes other ranks, types and batches, and names what does not fit") {
  const tensor<el::bfloat16, 2> keys = el::cast<el::bfloat16>(tensor<float, 2>{{0, 0}, {0, 0}}),
                                values = el::cast<el::bfloat16>(tensor<float, 2>{{2}, {4}});
  check_values(nn::attention(tensor<float, 2>{{1, 2}, {3, 4}}, keys, values, {.causal = true}), {2, 3});
  const tensor<double, 4> q(2, 1, 1, 2), k(1, 1, 2, 2), v{{{{2}, {4}}}};
  check_values(nn::attention(q, k, v), {3, 3});
  CHECK_THROWS_WITH_AS(
      nn::attention(q, v, v),
      "attention: q [2, 1, 1, 2], k [1, 1, 2, 1] and v [1, 1, 2, 1] do not fit: q and k differ in width",
      el::shape_error);
  CHECK_THROWS_WITH_AS(nn::attention(q, k, v, tensor<bool, 1>(3)),
                       "attention: the mask [3] does not broadcast to the scores [2, 1, 1, 2]", el::shape_error);
  CHECK_THROWS_WITH_AS(nn::attention_backward(tensor<double, 4>(2, 1, 1, 1), q, k, v),
                       "attention_backward: k has the shape [1, 1, 2, 2], but needs [2, 1, 2, 2]", el::shape_error);
}

TEST_CASE("rope") {
  const auto table = []<class X>(const X&, int salt) { return to_tensor<el::value_t<X>, 2>(pattern({3, 4}, salt)); };
  check_layer<3>(
      "rope", {{2, 3, 4}}, [&](const auto& x) { return nn::rope(x, table(x, 5), table(x, 6)); },
      [&](const auto& dy, const auto& x) { return nn::rope_backward(dy, table(x, 5), table(x, 6)); });
  const tensor<float, 2> x{{1, 2, 3, 4}}, cos{{0, 1}}, sin{{1, 0}};
  check_values(nn::rope(x, cos, sin), {-3, 2, 1, 4});
  CHECK_THROWS_WITH_AS(nn::rope(tensor<float, 2>(1, 6), cos, sin),
                       "rope: cos [1, 2] does not broadcast to x [1, 6], or to half its width", el::shape_error);
}

TEST_CASE("attention's dropout is that of its weights") {
  // The longer one takes several blocks of queries and of keys.
  for (const index_t length : {index_t{3}, index_t{suite::space::is_host ? 300 : 9}}) {
    CAPTURE(length);
    const auto q = patterned<double>(0, 2, 2, length, 2), dy = patterned<double>(3, 2, 2, length, 2);
    const auto k = patterned<double>(1, 2, 1, length + 2, 2), v = patterned<double>(2, 2, 1, length + 2, 2);
    const auto mask = patterned<double>(4, length, length + 2);
    const auto fused = [](const auto&... operands) {
      return nn::attention(operands..., {.causal = true, .scale = 1, .dropout = 0.3, .seed = el::seed{7}});
    };
    const auto plain = [](const auto& a, const auto& b, const auto& c, const auto& added) {
      const auto scores = el::matmul(a, el::matrix_transpose(b)) + added;
      const auto seen = el::tril(el::ones<bool>(added.shape()), 2);
      return el::matmul(nn::dropout(nn::softmax<-1>(el::where(seen, scores, -infinity)), 0.3, el::seed{7}), c);
    };
    check_close(to_array(fused(q, k, v, mask)), to_array(plain(q, k, v, mask)), tolerance<double>);
    const arrays actual = recorded(fused)(dy, q, k, v, mask), expected = recorded(plain)(dy, q, k, v, mask);
    for (std::size_t i = 0; i < actual.size(); ++i) check_close(actual[i], expected[i], tolerance<double>);
    CHECK_THROWS_WITH_AS(nn::attention(q, k, v, {.dropout = 0.1}), doctest::Contains("needs a seed"),
                         std::invalid_argument);
  }
}

}  // namespace
}  // namespace nn_test
