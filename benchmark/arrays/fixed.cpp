// el::fixed beside Eigen's fixed-size types. A run applies one formula to neighbours in arrays that fit in cache.
#include <Eigen/Dense>

#include "rows.hpp"

namespace array_bench {
namespace {

constexpr el::index_t items = 64, sweeps = 4096;

// Calls `visit(element, place)` in row-major order, whatever the type's own is.
template <class Item, class Visit>
void each_element(Item& item, Visit visit) {
  if constexpr (std::is_arithmetic_v<Item>) {
    visit(item, 0);
  } else if constexpr (el::expression<Item>) {
    for (el::index_t i = 0; i < item.size(); ++i) visit(item.data()[i], i);
  } else {
    for (el::index_t i = 0; i < item.size(); ++i) visit(item(i / item.cols(), i % item.cols()), i);
  }
}

template <class Result, class A, class B, class Formula>
auto sweeping(Formula formula) {
  return [formula](const input& given) -> runner {
    struct alignas(64) arrays {
      A a[items];
      B b[items];
      Result results[items];
    };
    const auto own = std::make_shared<arrays>();
    for (el::index_t i = 0; i < items; ++i) {
      each_element(own->a[i], [&](auto& value, el::index_t place) { value = given.x.at(i, place); });
      each_element(own->b[i], [&](auto& value, el::index_t place) { value = given.x.at(items + i, place); });
    }
    return [formula, own](const std::string& path) {
      arrays& held = *own;
      for (el::index_t sweep = 0; sweep < sweeps; ++sweep) {
        for (el::index_t i = 0; i < items; ++i) {
          formula(held.results[i], held.a[i], held.b[i]);
          asm volatile("" ::: "memory");  // one formula at a time, as among other work
        }
      }
      if (path.empty()) return;
      el::tensor<double, 2> saved(items, 16);
      for (el::index_t i = 0; i < items; ++i)
        each_element(held.results[i], [&](auto value, el::index_t place) { saved(i, place) = value; });
      el::save_npy(path, saved);
    };
  };
}

#define FORMULA(name, Result, A, B, statement) \
  rows[type + " " name] = sweeping<Result, A, B>([](Result& r, const A& a, const B& b) { statement; })

template <class T>
void add_fixed(row_table& rows, const std::string& type) {
  using point = el::fixed<T, 3>;
  using vector = el::fixed<T, 4>;
  using matrix = el::fixed<T, 4, 4>;
  FORMULA("step", point, point, point, r = a + T(0.5) * b);
  FORMULA("dot", T, point, point, r = el::dot(a, b));
  FORMULA("cross", point, point, point, r = el::cross(a, b));
  FORMULA("direction", point, point, point, r = (a - b) / el::norm(a - b));
  FORMULA("blend", matrix, matrix, matrix, r = a + T(0.5) * b);
  FORMULA("transpose", matrix, matrix, matrix, r = el::transpose(a) + b);
  FORMULA("apply", vector, matrix, vector, r = el::matmul(a, b));
  FORMULA("product", matrix, matrix, matrix, r = el::matmul(a, b));
}

template <class T>
void add_eigen(row_table& rows, const std::string& type) {
  using point = Eigen::Matrix<T, 3, 1>;
  using vector = Eigen::Matrix<T, 4, 1>;
  using matrix = Eigen::Matrix<T, 4, 4>;
  FORMULA("step", point, point, point, r = a + T(0.5) * b);
  FORMULA("dot", T, point, point, r = a.dot(b));
  FORMULA("cross", point, point, point, r = a.cross(b));
  FORMULA("direction", point, point, point, r = (a - b) / (a - b).norm());
  FORMULA("blend", matrix, matrix, matrix, r = a + T(0.5) * b);
  FORMULA("transpose", matrix, matrix, matrix, r = a.transpose() + b);
  FORMULA("apply", vector, matrix, vector, r.noalias() = a * b);
  FORMULA("product", matrix, matrix, matrix, r.noalias() = a * b);
}

#undef FORMULA

}  // namespace

row_table fixed_rows() {
  row_table rows;
  add_fixed<float>(rows, "float");
  add_fixed<double>(rows, "double");
  return rows;
}

row_table eigen_rows() {
  row_table rows;
  add_eigen<float>(rows, "float");
  add_eigen<double>(rows, "double");
  return rows;
}

}  // namespace array_bench
