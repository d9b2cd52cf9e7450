// Kernels that read steps, reversals and short rows where they lie touch nothing else.
#include <sys/mman.h>
#include <unistd.h>

#include "support/tuning.hpp"

using namespace suite;

namespace {

// Whole pages of whole numbers, between two that cannot be touched.
template <class T>
class fenced {
 public:
  explicit fenced(int pages) : bytes_(pages * page_) {
    start_ = static_cast<std::byte*>(mmap(nullptr, bytes_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    REQUIRE(mprotect(start_ + page_, bytes_, PROT_READ | PROT_WRITE) == 0);
    for (index_t i = 0; i < size(); ++i) data()[i] = static_cast<T>(i * 7 % 101);
  }
  fenced(const fenced&) = delete;
  ~fenced() { munmap(start_, bytes_ + 2 * page_); }

  T* data() const { return reinterpret_cast<T*>(start_ + page_); }
  index_t size() const { return static_cast<index_t>(bytes_ / sizeof(T)); }

  // Rows of `width`, which touch one fence or the other.
  el::view<T, 2> rows(dice& d, index_t count, index_t width, bool may_repeat) const {
    const index_t across = d.pick({1, 1, 1, -1, 2, may_repeat ? 0 : 3});
    const index_t along = (std::abs(across) * (width - 1) + d.pick({1, 1, 2, 3, 4})) * d.pick({1, 1, -1});
    const index_t below = -std::min<index_t>(across * (width - 1), 0) - std::min<index_t>(along * (count - 1), 0);
    const index_t span = std::abs(across) * (width - 1) + std::abs(along) * (count - 1) + 1;
    return {data() + below + (d.one_in(2) ? 0 : size() - span), {count, width}, {along, across}};
  }

 private:
  std::size_t page_ = static_cast<std::size_t>(sysconf(_SC_PAGESIZE)), bytes_;
  std::byte* start_;
};

el::detail::cpu::tuning always_planned(dice& d) {
  el::detail::cpu::tuning sizes = random_tuning(d);
  sizes.flat_elements = 0;
  return sizes;
}

template <class T>
bool has_values(const el::view<T, 2>& found, const auto& wanted) {
  for (index_t i = 0; i < found.size(); ++i) {
    if (found(i / found.extent(1), i % found.extent(1)) != wanted(i / found.extent(1), i % found.extent(1)))
      return false;
  }
  return true;
}

}  // namespace

TEST_CASE_TEMPLATE("a map of strided rows stays inside its operands, and leaves its result's gaps alone", T, float,
                   double, int) {
  const fenced<T> in(8);
  for (int seed = 0; seed < seed_count(600); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const tuning_scope scope(always_planned(d));
    const fenced<T> out(8);
    const index_t width = d.pick({1, 1, 1, 2, 3, 4, 5, 7, 12}), count = 1 + d.below(100);
    const auto a = in.rows(d, count, width, true), b = in.rows(d, count, width, true),
               y = out.rows(d, count, width, false);
    std::vector<T> wanted(out.data(), out.data() + out.size());
    for (index_t i = 0; i < count; ++i) {
      for (index_t j = 0; j < width; ++j) wanted[&y(i, j) - out.data()] = a(i, j) - 2 * b(i, j) + y(i, j);
    }
    y.assign(a - 2 * b + y);
    CHECK(std::equal(wanted.begin(), wanted.end(), out.data()));
  }
}

TEST_CASE_TEMPLATE("columns that share a call keep their own operands and constants", T, float, double) {
  const fenced<T> in(16);
  for (int seed = 0; seed < seed_count(150); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const tuning_scope scope(always_planned(d));
    const index_t count = 30 + d.below(200);
    const auto a = in.rows(d, count, 3, true), b = in.rows(d, count, 3, true);
    const auto column = [&](index_t j) { return a(el::range{}, j); };
    tensor<T, 2> y = el::cross(a, b);
    CHECK(has_values(el::view<T, 2>(y), [&](index_t i, index_t j) {
      return a(i, (j + 1) % 3) * b(i, (j + 2) % 3) - a(i, (j + 2) % 3) * b(i, (j + 1) % 3);
    }));
    y = el::roll<1>(a, 1) - b;
    CHECK(has_values(el::view<T, 2>(y), [&](index_t i, index_t j) { return a(i, (j + 2) % 3) - b(i, j); }));
    y = el::stack<1>(column(2) * 1, column(1) * 2, column(0) * 3);
    CHECK(has_values(el::view<T, 2>(y), [&](index_t i, index_t j) { return a(i, 2 - j) * static_cast<T>(j + 1); }));
  }
}

TEST_CASE("long rows that start anywhere are streamed whole") {
  el::detail::cpu::tuning sizes;
  sizes.flat_elements = sizes.stream_bytes = 0;
  const tuning_scope scope(sizes);
  for (index_t left = 0; left < 18; ++left) {
    CAPTURE(left);
    const index_t width = 2100 + left;
    const tensor<float, 2> x = el::reshape(el::arange<float>(5 * width), 5, width);
    tensor<float, 2> y(5, 2151);
    y(el::range{}, el::range{left, left + width}) = x + 1;
    CHECK(has_values(el::view<float, 2>(y),
                     [&](index_t i, index_t j) { return left <= j && j < left + width ? x(i, j - left) + 1 : 0; }));
  }
}

TEST_CASE_TEMPLATE("short means and extremes down columns", T, float, double) {
  constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN(), large = std::numeric_limits<T>::max();
  for (index_t terms = 2; terms < 12; ++terms) {
    CAPTURE(terms);
    tensor<T, 2> x = el::reshape(el::arange<T>(terms * 20'000), terms, 20'000);
    for (index_t j = 0; j < 64; ++j) x(el::range{}, j) = T(0.1) * static_cast<T>(j);
    x(1, 9000) = not_a_number;
    x(el::range{}, 19'999) = large;
    const tensor<T, 1> mean = el::mean<0>(x), greatest = el::max<0>(x);
    CHECK(el::all(mean[el::range{0, 64}] == x(0, el::range{0, 64})).item());
    CHECK(mean(100) == (x(0, 100) + x(terms - 1, 100)) / 2);
    CHECK(greatest(100) == x(terms - 1, 100));
    CHECK((std::isnan(mean(9000)) && std::isnan(greatest(9000))));
    CHECK(mean(19'999) == large);
  }
}

TEST_CASE("strided complex numbers are as wide as doubles, but are not read as they are") {
  const tensor<std::complex<float>, 1> z = el::arange<float>(40'000) * std::complex<float>(1, 2);
  const tensor<double, 1> y = el::imag(z[el::range{0, {}, 2}]);
  CHECK(el::all(y == 4 * el::arange<double>(20'000)).item());
}
