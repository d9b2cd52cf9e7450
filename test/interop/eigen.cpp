// Borrowing Eigen's objects, checked against Eigen's own element access.
#include <doctest/doctest.h>

#include <Eigen/Core>
#include <etl_like/etl_like.hpp>
#include <numeric>
#include <unsupported/Eigen/CXX11/Tensor>

namespace el = etl_like;

namespace {

template <class Matrix>
void check_same_elements(Matrix&& m) {
  const auto v = el::borrow(m);
  if constexpr (decltype(v)::rank == 1) {
    REQUIRE(v.size() == m.size());
    for (el::index_t i = 0; i < m.size(); ++i) CHECK(&v(i) == &m(i));
  } else {
    REQUIRE(v.shape() == el::shape_t<2>{m.rows(), m.cols()});
    for (el::index_t i = 0; i < m.rows(); ++i) {
      for (el::index_t j = 0; j < m.cols(); ++j) CHECK(&v(i, j) == &m(i, j));
    }
  }
}

}  // namespace

TEST_CASE_TEMPLATE("eigen: matrices, blocks and maps", Matrix, Eigen::MatrixXf,
                   Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>) {
  Matrix m(4, 5);
  check_same_elements(m);
  check_same_elements(std::as_const(m));
  check_same_elements(m.transpose());
  check_same_elements(m.block(1, 2, 3, 2));
  check_same_elements(m.row(1));
  check_same_elements(m.col(2));
  check_same_elements(Eigen::Map<Matrix, 0, Eigen::Stride<7, 2>>(m.data(), 2, 3));
}

TEST_CASE("eigen: an expression reads and writes Eigen's memory") {
  Eigen::MatrixXf m(2, 3);
  m << 1, 2, 3, 4, 5, 6;
  Eigen::Vector3f sums;
  el::borrow(sums) = el::sum<0>(el::borrow(m));
  CHECK(sums == Eigen::Vector3f(5, 7, 9));
  CHECK(el::borrow(m.rightCols(2))(1, 0) == 5);
}

TEST_CASE_TEMPLATE("eigen: tensors", Tensor, Eigen::Tensor<int, 3>, Eigen::Tensor<int, 3, Eigen::RowMajor>) {
  Tensor t(2, 3, 4);
  const auto v = el::borrow(t);
  CHECK(v.shape() == el::shape_t<3>{2, 3, 4});
  CHECK(&v(1, 0, 2) == &t(1, 0, 2));
  CHECK(&el::borrow(Eigen::TensorMap<Tensor>(t.data(), 2, 3, 4))(0, 2, 1) == &t(0, 2, 1));
}
