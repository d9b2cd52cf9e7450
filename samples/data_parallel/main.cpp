// Trains the mlp with each batch shared among MPI ranks, beside the one-process model, and compares the two.
//   mpiexec -n 4 data_parallel [BATCHES]
#include <charconv>
#include <cstdio>
#include <cstring>
#include <etl_like/mpi.hpp>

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

// Sets the gradients of the whole batch's mean loss from this rank's shard, and returns that loss. The batch norm sums
// over every rank in both passes, so the backward one is written out.
float backpropagate_shard(fashion::mlp& model, const fashion::batch& shard) {
  auto& [hidden, norm, output] = model;
  const auto x = el::reshape(shard.images, shard.labels.size(), fashion::side * fashion::side);
  const tensor<2> sums = el::stop_gradient(hidden.forward(x));
  const tensor<1> mean = across_ranks(el::bias_batch_mean(sums)), var = across_ranks(el::bias_batch_var(sums));
  norm.running_mean += norm.momentum * (mean - norm.running_mean);
  norm.running_var += norm.momentum * (var * batch_size / (batch_size - 1) - norm.running_var);
  const tensor<1> scale = el::rsqrt(var + norm.eps);
  const tensor<2> unit = (sums - mean) * scale;
  const tensor<2> features = nn::relu(unit * norm.weight.value() + norm.bias.value());
  const tensor<2> log_p = nn::log_softmax<1>(el::stop_gradient(output.forward(features)));
  const tensor<2> target = el::expand_dims<1>(shard.labels) == el::arange(fashion::classes);

  const tensor<2> d_logits = (el::exp(log_p) - target) / batch_size;
  const tensor<2> d = nn::relu_backward(output.backward(d_logits, features), features);
  norm.bias.grad() = across_ranks(el::sum<0>(d));
  norm.weight.grad() = across_ranks(el::sum<0>(d * unit));
  const tensor<2> d_sums =
      (d - (norm.bias.grad() + unit * norm.weight.grad()) / batch_size) * (norm.weight.value() * scale);
  hidden.backward(d_sums, x);
  for (const auto& p : nn::parameters(std::array{hidden, output}))
    p.grad = across_ranks(el::sum<0>(el::expand_dims<0>(p.grad)));
  return -across_ranks(el::sum(log_p * target)).item() / batch_size;
}

// Gives `alone` the weights and running statistics of `shared`, and returns the largest change.
float rejoin(fashion::mlp& alone, const fashion::mlp& shared) {
  float gap = 0;
  const auto take = [&](const el::view<float, 1>& own, const el::view<const float, 1>& wanted) {
    gap = el::maximum(el::max(el::abs(own - wanted)), gap);
    own.assign(wanted);
  };
  const auto own = nn::parameters(alone), wanted = nn::parameters(shared);
  for (std::size_t i = 0; i < own.size(); ++i) take(own[i].value, wanted[i].value);
  take(alone.norm.running_mean, shared.norm.running_mean);
  take(alone.norm.running_var, shared.norm.running_var);
  return gap;
}

// Returns whether the two models stayed together.
bool train(el::index_t batches, int rank, int ranks) {
  const fashion::dataset data(samples::fashion_mnist_folder, "train");
  std::mt19937_64 random(1), same_random(1);
  fashion::mlp shared(random), alone(same_random);
  // Adam would scale up the rounding noise in gradients that are really 0, and the runs could not be compared.
  const nn::sgd_options settings{.lr = 0.02, .momentum = 0.9};
  nn::sgd<float> shared_steps(nn::parameters(shared), settings), alone_steps(nn::parameters(alone), settings);

  const auto order = data.shuffled(random);
  fashion::batch examples;
  bool matched = true;
  for (el::index_t number = 0; number < batches; ++number) {
    const auto chosen = fashion::piece(order, batch_size, number % (data.size() / batch_size));
    const el::index_t begin = batch_size * rank / ranks, end = batch_size * (rank + 1) / ranks;
    data.load(chosen.subspan(static_cast<std::size_t>(begin), static_cast<std::size_t>(end - begin)), examples);
    const float shared_loss = backpropagate_shard(shared, examples);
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
