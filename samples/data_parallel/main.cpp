// Trains the mlp with each batch shared among MPI ranks, beside the one-process model, and compares the two.
//   mpiexec -n 4 data_parallel [BATCHES]
#include <charconv>
#include <cstdio>
#include <cstring>
#include <etl_like/mpi.hpp>
#include <map>

#include "fashion_mnist/models.hpp"

namespace {

namespace el = etl_like;
namespace nn = el::nn;
using fashion::batch_size;
using fashion::tensor;

// Rounding now and then flips a ReLU, and training amplifies that until any two runs part. So the models are compared
// after this many batches, and go on from the same values.
constexpr el::index_t batches_apart = 10;
constexpr float allowed_gap = 1e-3F;

template <class Reduction>
auto across_ranks(const Reduction& reduction) {
  return el::mpi::all_reduce(MPI_COMM_WORLD, reduction);
}

// fashion::mlp on a shard of each batch. Its batch norm sums over every rank in both passes, so the backward one is
// written out.
class shared_mlp {
 public:
  explicit shared_mlp(std::mt19937_64& random)
      : hidden_(fashion::side * fashion::side, 256, el::seed{random()}),
        norm_(256),
        output_(256, fashion::classes, el::seed{random()}) {}

  void each_layer(const auto& visit) {
    visit("hidden", hidden_);
    visit("norm", norm_);
    visit("output", output_);
  }

  // Sets the gradients of the whole batch's mean loss, and returns that loss.
  float backpropagate(const fashion::batch& shard) {
    const auto x = el::reshape(shard.images, shard.labels.size(), fashion::side * fashion::side);
    const tensor<2> sums = hidden_.forward(x);
    const tensor<1> mean = across_ranks(el::bias_batch_mean(sums)), var = across_ranks(el::bias_batch_var(sums));
    norm_.running_mean += norm_.momentum * (mean - norm_.running_mean);
    norm_.running_var += norm_.momentum * (var * batch_size / (batch_size - 1) - norm_.running_var);
    const tensor<1> scale = el::rsqrt(var + norm_.eps);
    const tensor<2> unit = (sums - mean) * scale;
    const tensor<2> features = nn::relu(unit * norm_.weight + norm_.bias);
    const tensor<2> log_p = nn::log_softmax<1>(output_.forward(features));
    const tensor<2> target = el::expand_dims<1>(shard.labels) == el::arange(fashion::classes);

    const tensor<2> d_logits = (el::exp(log_p) - target) / batch_size;
    const tensor<2> d = nn::relu_backward(output_.backward(d_logits, features), features);
    assign(norm_.bias_grad, across_ranks(el::sum<0>(d)));
    assign(norm_.weight_grad, across_ranks(el::sum<0>(d * unit)));
    const tensor<2> d_sums = (d - (norm_.bias_grad + unit * norm_.weight_grad) / batch_size) * (norm_.weight * scale);
    hidden_.backward(d_sums, x);
    for (auto* layer : {&hidden_, &output_}) {
      assign(layer->weight_grad, across_ranks(el::sum<0>(el::expand_dims<0>(layer->weight_grad))));
      assign(layer->bias_grad, across_ranks(el::sum<0>(el::expand_dims<0>(layer->bias_grad))));
    }
    return -across_ranks(el::sum(log_p * target)).item() / batch_size;
  }

 private:
  // A copy and not a move, which would part the tensor from the optimiser's view of it.
  static void assign(auto& gradient, const auto& total) { gradient = total; }

  nn::dense_layer<float> hidden_;
  nn::batch_norm_layer<float> norm_;
  nn::dense_layer<float> output_;
};

// Gives `alone` the weights and running statistics of `shared`, and returns the largest change.
float rejoin(fashion::mlp& alone, shared_mlp& shared) {
  std::map<std::string, std::span<const float>> values;
  fashion::each_array(shared, [&](const std::string& name, const auto& t) { values[name] = t; });
  float gap = 0;
  fashion::each_array(alone, [&](const std::string& name, auto& t) {
    const auto wanted = el::borrow(values[name].data(), t.shape());
    gap = el::maximum(el::max(el::abs(t - wanted)), gap);
    t = wanted;
  });
  return gap;
}

// Returns whether the two models stayed together.
bool train(el::index_t batches, int rank, int ranks) {
  const fashion::dataset data(samples::fashion_mnist_folder, "train");
  std::mt19937_64 random(1), same_random(1);
  shared_mlp shared(random);
  fashion::mlp alone(same_random);
  // Adam would scale up the rounding noise in gradients that are really 0, and the runs could not be compared.
  const nn::sgd_options settings{.lr = 0.02, .momentum = 0.9};
  nn::sgd<float> shared_steps(fashion::parameters(shared), settings), alone_steps(fashion::parameters(alone), settings);

  const auto order = data.shuffled(random);
  fashion::batch examples;
  bool matched = true;
  for (el::index_t number = 0; number < batches; ++number) {
    const auto chosen = fashion::piece(order, batch_size, number % (data.size() / batch_size));
    const el::index_t begin = batch_size * rank / ranks, end = batch_size * (rank + 1) / ranks;
    data.load(chosen.subspan(static_cast<std::size_t>(begin), static_cast<std::size_t>(end - begin)), examples);
    const float shared_loss = shared.backpropagate(examples);
    shared_steps.step();
    if (rank != 0) continue;
    data.load(chosen, examples);
    const float alone_loss = fashion::backpropagate(alone, examples);
    alone_steps.step();
    alone_steps.zero_grad();
    if ((number + 1) % batches_apart != 0 && number + 1 != batches) continue;
    const float gap = rejoin(alone, shared);
    matched = matched && gap < allowed_gap;
    std::printf("batch %4lld: loss %.5f on %d ranks, %.5f in one process; weights and statistics within %.1e\n",
                static_cast<long long>(number) + 1, shared_loss, ranks, alone_loss, gap);
  }
  if (!matched) std::fputs("data_parallel: the two models differ by more than rounding explains\n", stderr);
  return matched;
}

}  // namespace

int main(int argc, char** argv) {
  el::index_t batches = 50;
  const char* end = argc > 1 ? argv[1] + std::strlen(argv[1]) : nullptr;
  if (argc > 2 || (argc == 2 && std::from_chars(argv[1], end, batches).ptr != end) || batches < 1) {
    std::fputs("usage: mpiexec -n RANKS data_parallel [BATCHES]\n", stderr);
    return 2;
  }
  if (!std::filesystem::exists(samples::fashion_mnist_folder)) {
    std::fputs("Skipped: Fashion-MNIST is not installed (scripts/install-packages data)\n", stderr);
    return 77;
  }
  int provided = 0, rank = 0, ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    const bool matched = train(batches, rank, ranks);
    MPI_Finalize();
    return matched ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "data_parallel: %s\n", error.what());
    return MPI_Abort(MPI_COMM_WORLD, 1);
  }
}
