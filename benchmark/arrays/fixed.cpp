// el::fixed beside Eigen's fixed-size types. A call applies one formula to 64 neighbours, which lie in the first cache.
#include <Eigen/Dense>

#include "engine/answers.hpp"

namespace bench {
namespace {

// Calls `visit(element)` in row-major order, whatever the type's own is.
template <class Item>
void each_element(Item& item, auto visit) {
  if constexpr (std::is_arithmetic_v<Item>) {
    visit(item);
  } else if constexpr (el::expression<Item>) {
    for (index_t i = 0; i < item.size(); ++i) visit(item.data()[i]);
  } else {
    for (index_t i = 0; i < item.size(); ++i) visit(item(i / item.cols(), i % item.cols()));
  }
}

template <class Result, class A, class B>
entrant sweeping(const std::string& name, auto formula) {
  constexpr int items = 64;
  struct alignas(64) arrays {
    A a[items];
    B b[items];
    Result results[items];
  };
  const auto own = std::make_shared<arrays>();
  const auto fill = [count = std::make_shared<int>()](auto& value) { value = std::sin(static_cast<float>(++*count)); };
  for (int i = 0; i < items; ++i) each_element(own->a[i], fill), each_element(own->b[i], fill);
  const auto run = [=] {
    arrays& held = *own;
    for (int i = 0; i < items; ++i) {
      formula(held.results[i], held.a[i], held.b[i]);
      asm volatile("" ::: "memory");  // one formula at a time, as among other work
    }
  };
  return {name, timed(run), [=] {
            run();
            answer all;
            for (Result& result : own->results) each_element(result, [&](double value) { all.push_back(value); });
            return all;
          }};
}

template <class T>
struct in_library {
  using number = T;
  using point = el::fixed<T, 3>;
  using vector = el::fixed<T, 4>;
  using matrix = el::fixed<T, 4, 4>;
};

template <class T>
struct in_eigen {
  using number = T;
  using point = Eigen::Matrix<T, 3, 1>;
  using vector = Eigen::Matrix<T, 4, 1>;
  using matrix = Eigen::Matrix<T, 4, 4>;
};

#define SIDE(name, types, R, A, B, statement)                        \
  sweeping<typename types::R, typename types::A, typename types::B>( \
      name, [](auto& r, const auto& a, const auto& b) { statement; })
#define ROW(R, A, B, own, eigen)                                                                                  \
  row {                                                                                                           \
    "`" #own "`, " #A " and " #B " of " + type, [] {                                                              \
      return compared({SIDE(ours, in_library<T>, R, A, B, r = own), SIDE("Eigen", in_eigen<T>, R, A, B, eigen)}); \
    }                                                                                                             \
  }

template <class T>
std::vector<row> rows_of(const std::string& type) {
  return {ROW(point, point, point, a + T(0.5) * b, r = a + T(0.5) * b),
          ROW(number, point, point, el::dot(a, b), r = a.dot(b)),
          ROW(point, point, point, el::cross(a, b), r = a.cross(b)),
          ROW(point, point, point, (a - b) / el::norm(a - b), r = (a - b) / (a - b).norm()),
          ROW(matrix, matrix, matrix, a + T(0.5) * b, r = a + T(0.5) * b),
          ROW(matrix, matrix, matrix, el::transpose(a) + b, r = a.transpose() + b),
          ROW(vector, matrix, vector, el::matmul(a, b), r.noalias() = a * b),
          ROW(matrix, matrix, matrix, el::matmul(a, b), r.noalias() = a * b)};
}

const rows floats("Fixed sizes", rows_of<float>("`float`")), doubles("Fixed sizes", rows_of<double>("`double`"));

}  // namespace
}  // namespace bench
