// Sparse products and conjugate gradients, on the five-point Laplacian of a square grid, in double.
#include "engine/race.hpp"

ETL_LIKE_BEGIN_INTRINSICS
#include <Eigen/IterativeLinearSolvers>
#include <Eigen/Sparse>
ETL_LIKE_END_INTRINSICS

namespace bench {
namespace {

using vector = el::tensor<double, 1>;
using eigen_matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;
constexpr int iterations = 20;

// All contenders read the same arrays.
struct laplacian {
  eigen_matrix eigen;
  el::csr_matrix<double> own;
  vector b, x, r, p, q;

  explicit laplacian(int side)
      : eigen(index_t{side} * side, index_t{side} * side),
        b(between<double>(-1, 1, eigen.rows())),
        x(b),
        r(b),
        p(b),
        q(b) {
    std::vector<Eigen::Triplet<double>> entries;
    for (int i = 0; i < eigen.rows(); ++i) {
      entries.emplace_back(i, i, 4);
      for (const int step : {1, side}) {
        if (step == 1 ? i % side > 0 : i >= side)
          entries.emplace_back(i, i - step, -1), entries.emplace_back(i - step, i, -1);
      }
    }
    eigen.setFromTriplets(entries.begin(), entries.end());
    own = el::csr_matrix<double>::borrow(eigen.rows(), eigen.cols(), eigen.outerIndexPtr(), eigen.innerIndexPtr(),
                                         eigen.valuePtr());
  }

  static auto mapped(vector& v) { return Eigen::Map<Eigen::VectorXd>(v.data(), v.size()); }

  auto row_times(const double* v) const {
    return [=, starts = eigen.outerIndexPtr(), columns = eigen.innerIndexPtr(), values = eigen.valuePtr()](index_t i) {
      double total = 0;
      for (int k = starts[i]; k < starts[i + 1]; ++k) total += values[k] * v[columns[k]];
      return total;
    };
  }
};

contest four_ways(int side, auto formula, auto loop, auto in_eigen) {
  const auto s = std::make_shared<laplacian>(side);
  const auto entry = [&](const std::string& name, auto run) {
    return giving(name, [=]() -> const vector& { return run(*s), s->x; });
  };
  return compared({entry(ours, formula), entry("serial loop", [=](laplacian& own) { loop(serial{}, own); }),
                   entry("TBB loop", [=](laplacian& own) { loop(threaded{}, own); }), entry("Eigen", in_eigen)},
                  1e-9);
}

contest sparse_product(int side) {
  return four_ways(
      side, [](laplacian& s) { s.x = el::matmul(s.own, s.b); },
      [](auto on, laplacian& s) {
        on.each(0, s.x.size(), [x = s.x.data(), row = s.row_times(s.b.data())](index_t i) { x[i] = row(i); });
      },
      [](laplacian& s) { s.mapped(s.x).noalias() = s.eigen * s.mapped(s.b); });
}

void solve_by_formulas(laplacian& s) {
  s.x = 0, s.r = s.b, s.p = s.b;
  double left = el::dot(s.r, s.r), curve = 0, next = 0;
  for (int turn = 0; turn < iterations; ++turn, left = next) {
    const auto product = el::matmul(s.own, s.p);
    el::tie(s.q, curve) = std::tuple{product, el::dot(s.p, product)};
    const auto residual = s.r - left / curve * s.q;
    el::tie(s.x, s.r, next) = std::tuple{s.x + left / curve * s.p, residual, el::dot(residual, residual)};
    s.p = s.r + next / left * s.p;
  }
}

void solve_by_loops(auto on, laplacian& s) {
  const index_t n = s.b.size();
  double *const x = s.x.data(), *const r = s.r.data(), *const p = s.p.data(), *const q = s.q.data();
  double left = on.fold(
      n, 0., [=, b = s.b.data()](double& sum, index_t i) { x[i] = 0, r[i] = p[i] = b[i], sum += b[i] * b[i]; }, add_to);
  for (int turn = 0; turn < iterations; ++turn) {
    const double step =
        left /
        on.fold(n, 0., [=, row = s.row_times(p)](double& sum, index_t i) { sum += p[i] * (q[i] = row(i)); }, add_to);
    const double next = on.fold(
        n, 0., [=](double& sum, index_t i) { x[i] += step * p[i], r[i] -= step * q[i], sum += r[i] * r[i]; }, add_to);
    on.each(0, n, [=, share = next / left](index_t i) { p[i] = r[i] + share * p[i]; });
    left = next;
  }
}

contest conjugate_gradients(int side) {
  return four_ways(
      side, solve_by_formulas, [](auto on, laplacian& s) { solve_by_loops(on, s); },
      [](laplacian& s) {
        Eigen::ConjugateGradient<eigen_matrix, Eigen::Lower | Eigen::Upper, Eigen::IdentityPreconditioner> solver(
            s.eigen);
        s.mapped(s.x) = solver.setMaxIterations(iterations).setTolerance(0).solve(s.mapped(s.b));
      });
}

const rows added("Sparse matrices",
                 {{"A product, 10^4 rows", [] { return sparse_product(100); }},
                  {"A product, 10^6 rows", [] { return sparse_product(1000); }},
                  {"20 steps of conjugate gradients, 10^4 rows", [] { return conjugate_gradients(100); }},
                  {"20 steps of conjugate gradients, 10^6 rows", [] { return conjugate_gradients(1000); }}});

}  // namespace
}  // namespace bench
