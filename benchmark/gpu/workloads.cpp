// The workloads as a user writes them.
#include "workloads.hpp"

#include <memory>

#include "char_transformer/model.hpp"
#include "gpu/support/random_bert.hpp"
#include "support/space.hpp"

namespace bench {
namespace {

namespace nn = el::nn;
using el::index_t;
using samples::space;

template <int Rank, class T = float>
using array = el::tensor<T, Rank, space>;

// With variance 1 over the last axis's length, as a weight has.
template <class T = float, class... Extents>
array<sizeof...(Extents), T> drawn(std::uint64_t seed, Extents... extents) {
  const auto values = el::uniform<float>(el::seed{seed}, extents...) - 0.5F;
  return el::cast<T>(values * std::sqrt(12 / static_cast<float>(values.extent(-1))));
}

array<2, index_t> tokens(index_t rows, index_t length, index_t words) {
  return el::reshape(el::arange(rows * length) * 7919 % words, rows, length);
}

// `work` gives a tensor or a formula.
template <class Work>
prepared_work keeping_result(Work work) {
  using result = decltype(work());
  const auto held = std::make_shared<Work>(std::move(work));
  const auto out = std::make_shared<array<result::rank, typename result::value_type>>();
  return {[=] { *out = (*held)(); },
          [=] { return el::eval(el::cast<float>(samples::on_host(el::reshape(*out, -1)))); }};
}

prepared_work minilm() {
  return keeping_result([model = models::bert<space>(test::random_bert(384, 12, 6).path),
                         text = tokens(32, 128, test::random_bert::words)] { return model.embed(text); });
}

prepared_work training_step() {
  std::mt19937_64 random(1);
  const characters::transformer<space> model({.alphabet = 65}, random);
  const auto parameters = nn::parameters(model);
  return keeping_result(
      [model, parameters, optimizer = nn::adamw<float, space>(parameters), text = tokens(32, 65, 65)]() mutable {
        const auto loss = model.loss(el::slice<1>(text, 0, 64), el::slice<1>(text, 1, 65));
        loss.backward();
        nn::clip_grad_norm(parameters, 1);
        optimizer.step();
        optimizer.zero_grad();
        return array<0>(loss.value());
      });
}

// A matrix of plain floats, or in a quantised format.
template <class Format>
auto weight(std::uint64_t seed, index_t outputs, index_t inputs) {
  if constexpr (std::is_same_v<Format, el::q8> || std::is_same_v<Format, el::q4>) {
    return el::quantize<Format>(drawn(seed, outputs, inputs));
  } else {
    return drawn<Format>(seed, outputs, inputs);
  }
}

// The Llama sample's step, in SmolLM2-135M's sizes, for the last place of a cache of 256.
template <class Format>
class decoder {
  static constexpr index_t width = 576, head = 64, key_heads = 3, inner = 1536, places = 256;
  using matrix = decltype(weight<Format>(0, 0, 0));

  struct layer {
    matrix query, key, value, mix, gate, up, down;
    array<3> keys, values;
  };

 public:
  decoder() {
    for (std::uint64_t seed = 0; layers_.size() < 30;) {
      const auto next = [&](index_t outputs, index_t inputs) { return weight<Format>(++seed, outputs, inputs); };
      layers_.push_back({next(width, width), next(key_heads * head, width), next(key_heads * head, width),
                         next(width, width), next(inner, width), next(inner, width), next(width, inner),
                         drawn(++seed, key_heads, places, head), drawn(++seed, key_heads, places, head)});
    }
  }

  array<2> operator()() {
    const auto by_head = [](array<2>& x) { return el::permute<1, 0, 2>(el::reshape(x, 1, -1, head)); };
    array<2> h = start_, x, q, k, v;
    for (layer& l : layers_) {
      x = nn::rms_norm(h, gains_, 1e-5);
      el::tie(q, k, v) = std::tuple{nn::dense(x, l.query), nn::dense(x, l.key), nn::dense(x, l.value)};
      el::slice<1>(l.keys, places - 1, places) = nn::rope(by_head(k), cos_, sin_);
      el::slice<1>(l.values, places - 1, places) = by_head(v);
      by_head(q) = nn::attention(nn::rope(by_head(q), cos_, sin_), l.keys, l.values, {.causal = true});
      h += nn::dense(q, l.mix);
      x = nn::rms_norm(h, gains_, 1e-5);
      h += nn::dense(nn::silu(nn::dense(x, l.gate)) * nn::dense(x, l.up), l.down);
    }
    return nn::dense(nn::rms_norm(h, gains_, 1e-5), words_);
  }

 private:
  std::vector<layer> layers_;
  matrix words_ = weight<Format>(0, 49152, width);
  array<1> gains_ = el::ones<float>(width);
  array<2> start_ = drawn(0, 1, width) * 24, cos_ = el::cos(drawn(0, 1, head / 2)),
           sin_ = el::sin(drawn(0, 1, head / 2));
};

template <class Format>
prepared_work decoded_token() {
  return keeping_result(decoder<Format>());
}

// Even in 4 bits, the weight is over twice as large as an H100's cache.
template <class Format>
prepared_work one_row() {
  return keeping_result([x = drawn(1, 8192), w = weight<Format>(2, 28672, 8192)] { return nn::dense(x, w); });
}

template <class T>
prepared_work square_product() {
  return keeping_result([a = drawn<T>(1, 4096, 4096), b = drawn<T>(2, 4096, 4096)] { return el::matmul(a, b); });
}

prepared_work heads_product(index_t batch, index_t length, index_t width) {
  return keeping_result([q = drawn(1, batch, length, 12, width), k = drawn(2, batch, length, 12, width)] {
    return el::matmul(el::permute<0, 2, 1, 3>(q), el::permute<0, 2, 3, 1>(k));
  });
}

prepared_work attention() {
  return keeping_result([q = drawn(1, 2, 16, 2048, 64), k = drawn(2, 2, 16, 2048, 64), v = drawn(3, 2, 16, 2048, 64)] {
    return nn::attention(q, k, v, {.causal = true});
  });
}

prepared_work convolution(index_t inputs, index_t outputs, index_t side, index_t kernel, index_t groups) {
  return keeping_result(
      [=, x = drawn(1, 32, inputs, side, side), w = drawn(2, outputs, inputs / groups, kernel, kernel)] {
        return nn::conv2d(x, w, {.padding = kernel / 2, .groups = groups});
      });
}

prepared_work stencil() {
  return keeping_result([u = drawn(1, 8192, 8192)] {
    return el::roll<0>(u, 1) + el::roll<0>(u, -1) + el::roll<1>(u, 1) + el::roll<1>(u, -1) - 4 * u;
  });
}

}  // namespace

// The host rounds the activations beside a quantised weight, and a GPU does not.
template <>
std::vector<workload> workloads<space>() {
  return {{"MiniLM, 32 x 128", minilm},
          {"char_transformer's training step", training_step, 1e-3, 3},
          {"SmolLM2's decoded token, bfloat16", decoded_token<el::bfloat16>},
          {"SmolLM2's decoded token, q8", decoded_token<el::q8>, 0.1},
          {"causal attention, 2 x 16 x 2048 x 64", attention},
          {"one row by 28672 x 8192, float", one_row<float>},
          {"one row by 28672 x 8192, bfloat16", one_row<el::bfloat16>},
          {"one row by 28672 x 8192, q8", one_row<el::q8>, 0.02},
          {"one row by 28672 x 8192, q4", one_row<el::q4>, 0.02},
          {"product of 4096 x 4096, float", square_product<float>},
          {"product of 4096 x 4096, bfloat16", square_product<el::bfloat16>, 0.01},
          {"product of 12 permuted heads, 32 x 128 x 32", [] { return heads_product(32, 128, 32); }},
          {"product of 12 permuted heads, 8 x 512 x 64", [] { return heads_product(8, 512, 64); }},
          {"product of 12 permuted heads, 8 x 197 x 64", [] { return heads_product(8, 197, 64); }},
          {"3 x 3 convolution, 32 x 64 x 56 x 56", [] { return convolution(64, 64, 56, 3, 1); }},
          {"1 x 1 convolution, 32 x 256 x 56 x 56", [] { return convolution(256, 64, 56, 1, 1); }},
          {"3 x 3 depthwise, 32 x 512 x 14 x 14", [] { return convolution(512, 512, 14, 3, 512); }},
          {"7 x 7 depthwise, 32 x 96 x 56 x 56", [] { return convolution(96, 96, 56, 7, 96); }},
          {"five-point stencil of rolls, 8192 x 8192", stencil}};
}

}  // namespace bench
