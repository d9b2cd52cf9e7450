// A whole program that embeds sentences with BERT, as a user would write it: a file whose compile time is measured.
#include <cmath>
#include <etl_like/io.hpp>
#include <etl_like/nn.hpp>
#include <iostream>

namespace el = etl_like;
namespace nn = etl_like::nn;

template <int Rank>
using floats = el::tensor<float, Rank>;

struct linear {
  floats<2> weight;
  floats<1> bias;

  linear(const el::safetensors_file& file, const std::string& name)
      : weight(file.load<float, 2>(name + ".weight")), bias(file.load<float, 1>(name + ".bias")) {}
  auto operator()(const auto& x) const { return nn::dense(x, weight, bias); }
};

struct layer_norm {
  floats<1> gamma, beta;

  layer_norm(const el::safetensors_file& file, const std::string& name)
      : gamma(file.load<float, 1>(name + ".LayerNorm.weight")), beta(file.load<float, 1>(name + ".LayerNorm.bias")) {}
  auto operator()(const auto& x) const { return nn::layer_norm(x, gamma, beta, 1e-12); }
};

struct block {
  linear query, key, value, mix, up, down;
  layer_norm after_attention, after_mlp;

  block(const el::safetensors_file& file, const std::string& at)
      : query(file, at + "attention.self.query"),
        key(file, at + "attention.self.key"),
        value(file, at + "attention.self.value"),
        mix(file, at + "attention.output.dense"),
        up(file, at + "intermediate.dense"),
        down(file, at + "output.dense"),
        after_attention(file, at + "attention.output"),
        after_mlp(file, at + "output") {}
};

floats<3> attend(const block& b, const floats<3>& h, const floats<2>& mask, el::index_t heads) {
  const auto [batch, length, width] = h.shape();
  const el::index_t depth = width / heads;
  const floats<3> q = b.query(h), k = b.key(h), v = b.value(h);
  const el::shape_t<4> split{batch, length, heads, depth};
  const auto scores =
      el::matmul(el::permute<0, 2, 1, 3>(el::reshape(q, split)), el::permute<0, 2, 3, 1>(el::reshape(k, split)));
  const auto blocked = (1 - el::reshape(mask, batch, 1, 1, length)) * -1e9F;
  const floats<4> weights = nn::softmax<-1>(scores / std::sqrt(static_cast<float>(depth)) + blocked);
  const floats<4> context =
      el::permute<0, 2, 1, 3>(el::matmul(weights, el::permute<0, 2, 1, 3>(el::reshape(v, split))));
  return b.mix(el::reshape(context, batch, length, width));
}

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: encoder MINILM.safetensors TOKENS.npy, where 0 is padding");
  const el::safetensors_file file(argv[1]);
  const auto tokens = el::load_npy<std::int64_t, 2>(argv[2]);
  const floats<2> mask = el::cast<float>(tokens != 0);
  const auto table = [&](const std::string& name) {
    return file.load<float, 2>("embeddings." + name + "_embeddings.weight");
  };
  const auto places = el::slice<0>(table("position"), 0, tokens.extent(1));
  floats<3> h = layer_norm(file, "embeddings")(nn::embedding(tokens, table("word")) + places + table("token_type")[0]);
  for (int layer = 0; layer < 6; ++layer) {
    const block b(file, "encoder.layer." + std::to_string(layer) + ".");
    h = b.after_attention(h + attend(b, h, mask, 12));
    const floats<3> wide = nn::gelu(b.up(h));
    h = b.after_mlp(h + b.down(wide));
  }
  const auto counted = el::expand_dims<2>(mask);
  const floats<2> pooled = el::sum<1>(h * counted) / el::maximum(el::sum<1>(counted), 1e-9F);
  const floats<2> unit = pooled / el::maximum(el::norm<1>(pooled, el::keepdims), 1e-12F);
  std::cout << unit << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
