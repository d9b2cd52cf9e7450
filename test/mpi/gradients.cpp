// Gradients that are averaged over unequal shards, against those of the whole batch.
#include <doctest/doctest.h>

#include <etl_like/grad.hpp>
#include <etl_like/mpi.hpp>

namespace el = etl_like;

TEST_CASE("averaged gradients are the whole batch's") {
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  // With three ranks or more, the first has no rows, and so a loss of NaN.
  const auto start_of = [&](int own) { return 8 * own * own / (ranks * ranks); };
  const el::tensor<double, 1> batch = el::arange<double>(8);
  const auto shard = el::slice<0>(batch, start_of(rank), start_of(rank + 1));
  const auto shard_size = static_cast<double>(shard.size());

  const el::variable<double, 0> w(1.0), b(0.0);
  const std::vector<el::nn::parameter<double>> parameters{w, b};
  el::variable<double, 0>(el::mean(w * shard) + 2 * b).backward();
  el::mpi::average_gradients(MPI_COMM_WORLD, parameters, shard_size);
  CHECK(w.grad().item() == doctest::Approx(3.5));
  CHECK(b.grad().item() == doctest::Approx(2));

  b.grad().assign(rank);
  CHECK_THROWS_AS(el::mpi::average_gradients(MPI_COMM_WORLD, parameters, rank == 0 ? -1 : 5), el::shape_error);
  el::mpi::average_gradients(MPI_COMM_WORLD, parameters);
  CHECK(b.grad().item() == doctest::Approx((ranks - 1) / 2.0));
}

TEST_CASE("a parameter has a gradient if any rank has one for it") {
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const el::variable<double, 0> on_first(1.0), unused(1.0);
  el::nn::sgd<double> optimizer({on_first, unused}, {.lr = 1, .weight_decay = 0.5});
  if (rank == 0) (on_first * ranks).backward();
  el::mpi::average_gradients(MPI_COMM_WORLD, optimizer.parameters());
  optimizer.step();
  CHECK(on_first.item() == doctest::Approx(-0.5));
  CHECK(unused.item() == 1);
}
