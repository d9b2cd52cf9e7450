// A plan that is found again must fit the statement that finds it.
#include <thread>

#include "overfill.hpp"
#include "support/tuning.hpp"

using namespace suite;

namespace {

el::detail::cpu::tuning without_short_cut() {
  el::detail::cpu::tuning sizes;
  sizes.flat_elements = 0;
  sizes.tile_elements = sizes.lone_tile_elements = 32;
  return sizes;
}

bool rolls_rightly(index_t length) {
  const tensor<index_t, 1> x = el::arange<index_t>(length), y = el::roll(x, 1) + x;
  return y(0) == length - 1 && y(length - 1) == 2 * length - 3;
}

}  // namespace

TEST_CASE("one statement on windows of one array, wherever they lie and whatever its constant") {
  const tuning_scope scope(without_short_cut());
  constexpr index_t length = 100;
  for (int seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    dice d(seed);
    oracle::array wanted = counting({400});
    auto all = from_array<double, 1>(wanted);
    const auto place = [&] { return d.pick({0, 0, 1, 50, 99, 100, 101, 300}); };
    const index_t to = place(), a = place(), b = place();
    const auto window = [&](index_t start) { return all[el::range{start, start + length}]; };
    window(to) = window(a) * seed + window(b);
    for (index_t i = 0; i < length; ++i) wanted.values[to + i] = static_cast<double>((a + i) * seed + b + i);
    CHECK_VALUES(all, wanted);
  }
}

TEST_CASE("products that differ only in their factors' types") {
  const tuning_scope scope(without_short_cut());
  const tensor<float, 2> x{{1, 2}, {3, 4}};
  const tensor<el::half, 2> a = el::cast<el::half>(x);
  const tensor<el::bfloat16, 2> b = el::cast<el::bfloat16>(x);
  CHECK_VALUES(el::matmul(x, a), shaped({2, 2}, {7, 10, 15, 22}));
  CHECK_VALUES(el::matmul(x, b), shaped({2, 2}, {7, 10, 15, 22}));
}

TEST_CASE("indices are checked on every run") {
  const tensor<float, 1> table{1, 2, 3};
  tensor<int, 1> indices(1000);
  tensor<float, 1> y = el::take(table, indices) + 1;
  for (const int bad : {3, -4, std::numeric_limits<int>::min(), std::numeric_limits<int>::max()}) {
    indices(300) = bad;
    CHECK_THROWS_AS(y = el::take(table, indices) + 1, el::index_error);
  }
  CHECK(el::all(y == 2).item());
}

TEST_CASE("a user's function may run more statements than the cache holds") {
  const tuning_scope scope(without_short_cut());
  const tensor<int, 1> x{0, 1, 0};
  bool is_busy = false;
  const auto plus_one = [&](int value) { return value + (!is_busy || value == 0 || overfill_plans() ? 1 : 0); };
  for (const bool busy : {false, true}) {
    is_busy = busy;
    CHECK(el::sum(el::map(plus_one, x)).item() == 4);
  }
}

TEST_CASE("statements run after their thread's plans have gone") {
  static bool was_right = false;
  struct last_words {
    ~last_words() { was_right = rolls_rightly(10); }
  };
  std::thread([] {
    thread_local const last_words words;
    CHECK(rolls_rightly(10));
  }).join();
  CHECK(was_right);
}
