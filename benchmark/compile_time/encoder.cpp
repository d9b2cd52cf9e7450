// A whole BERT encoder with mean pooling, as a user would write it: the file whose compile time is measured.
#include <cmath>
#include <etl_like/nn.hpp>
#include <vector>

namespace el = etl_like;
namespace nn = etl_like::nn;

template <int Rank>
using floats = el::tensor<float, Rank>;

struct linear {
  floats<2> weight;
  floats<1> bias;

  auto operator()(const auto& x) const { return nn::dense(x, weight, bias); }
};

struct norm {
  floats<1> gamma, beta;

  auto operator()(const auto& x) const { return nn::layer_norm(x, gamma, beta, 1e-12); }
};

struct block {
  linear query, key, value, mix, up, down;
  norm after_attention, after_mlp;
};

struct encoder {
  floats<2> words, positions, token_types;
  norm after_embedding;
  std::vector<block> blocks;
  el::index_t heads;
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

floats<2> embed(const encoder& model, const el::tensor<std::int64_t, 2>& tokens, const floats<2>& mask) {
  const auto places = el::slice<0>(model.positions, 0, tokens.extent(1));
  floats<3> h = model.after_embedding(nn::embedding(tokens, model.words) + places + model.token_types[0]);
  for (const block& b : model.blocks) {
    h = b.after_attention(h + attend(b, h, mask, model.heads));
    const floats<3> wide = nn::gelu(b.up(h));
    h = b.after_mlp(h + b.down(wide));
  }
  const auto counted = el::expand_dims<2>(mask);
  const floats<2> pooled = el::sum<1>(h * counted) / el::maximum(el::sum<1>(counted), 1e-9F);
  return pooled / el::maximum(el::norm<1>(pooled, el::keepdims), 1e-12F);
}
