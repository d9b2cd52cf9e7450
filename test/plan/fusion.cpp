// Formulas with reductions inside run like hand-fused kernels: what `explain` says, and what is read and allocated.
#include <atomic>
#include <cstdlib>
#include <sstream>

#include "overfill.hpp"
#include "support/tuning.hpp"

using namespace suite;
using el::keepdims;
using oracle::array;

namespace {

std::atomic<std::size_t> allocated_bytes, allocations;
std::atomic<index_t> calls;

}  // namespace

// The library takes its storage and scratch from this form of `new`.
__attribute__((noinline)) void* operator new(std::size_t bytes) {
  allocated_bytes += bytes;
  ++allocations;
  if (void* data = std::malloc(std::max<std::size_t>(bytes, 1))) return data;
  throw std::bad_alloc();
}
__attribute__((noinline)) void operator delete(void* data) noexcept { std::free(data); }
__attribute__((noinline)) void operator delete(void* data, std::size_t) noexcept { std::free(data); }

namespace {

struct counted_fn {
  float operator()(float value) const {
    calls.fetch_add(1, std::memory_order_relaxed);
    return value;
  }
};

template <class E>
auto counted(const E& e) {
  return el::map(counted_fn{}, e);
}

template <int Rank>
tensor<float, Rank> noise(const oracle::extents& shape, int seed = 0) {
  dice d(seed);
  array values(shape, oracle::numbers(oracle::count(shape)));
  for (double& value : values.values) value = static_cast<double>(d.below(2001) - 1000) / 256;
  return from_array<float, Rank>(values);
}

struct usage {
  std::size_t bytes, allocations;
  index_t calls;
};

// On the calling thread alone, since each thread has tile buffers of its own.
template <class F>
usage measure(const F& work) {
  auto serial = el::detail::cpu::current_tuning();
  serial.most_tasks = 1;
  const tuning_scope scope(serial);
  el::release_cached_memory();  // or a temporary could come from there unseen
  allocated_bytes = allocations = 0;
  calls = 0;
  work();
  return {allocated_bytes, allocations, calls};
}

std::vector<std::string> loops_named(const el::explanation& plan, const std::string& operation) {
  std::vector<std::string> shapes;
  for (const auto& pass : plan.schedule) {
    for (const auto& loop : pass.steps) {
      if (loop.operation == operation) shapes.push_back(loop.shape + (loop.split ? ", split" : ""));
    }
  }
  return shapes;
}

std::string shape_of(const el::explanation& plan, const std::string& operation) {
  const auto shapes = loops_named(plan, operation);
  return shapes.size() == 1 ? shapes[0] : std::to_string(shapes.size()) + " loops";
}

// Room for one thread's tile buffers, and several times less than any input below.
constexpr std::size_t little = 1 << 20;

// Assigns, and checks that the plan is as short as expected and that the run allocates what the plan says.
template <class D, class E>
void check_fused(D& y, const E& e, int passes, const array& wanted) {
  const el::explanation plan = el::explain(y, e);
  INFO(plan);
  CHECK(plan.passes == passes);
  CHECK(plan.scratch_bytes < little);
  const usage used = measure([&] { y = e; });
  CHECK(used.bytes < plan.scratch_bytes + 100'000);
  CHECK_VALUES(y, wanted, 2e-5);
}

template <int Axis, class E>
auto softmax(const E& x) {
  const auto e = el::exp(x - el::max<Axis>(x, keepdims));
  return e / el::sum<Axis>(e, keepdims);
}

array standardised(const array& a, const std::vector<int>& axes, double epsilon = 0) {
  return (a - reduce(oracle::mean, a, axes)) / sqrt(reduce(oracle::var, a, axes) + epsilon);
}

}  // namespace

TEST_CASE("row formulas make one pass and no temporary") {
  const auto x = noise<2>({4096, 512}), dy = noise<2>({4096, 512}, 1);
  const auto gamma = noise<1>({512}, 2);
  const array a = to_array(x), g = to_array(gamma);
  tensor<float, 2> y(x.shape());
  const auto centred = x - el::mean<1>(x, keepdims);
  const auto scale = el::rsqrt(el::mean<1>(el::square(centred), keepdims) + 1e-5F);

  SUBCASE("softmax") { check_fused(y, softmax<1>(x), 1, exp(a) / reduce(oracle::sum, exp(a), {1})); }
  SUBCASE("log-softmax") {
    const auto shifted = x - el::max<1>(x, keepdims);
    check_fused(y, shifted - el::log(el::sum<1>(el::exp(shifted), keepdims)), 1, a - reduce(oracle::logsumexp, a, {1}));
  }
  SUBCASE("layer norm") { check_fused(y, centred * scale * gamma + gamma, 1, standardised(a, {1}, 1e-5) * g + g); }
  SUBCASE("RMS norm") {
    check_fused(y, x * el::rsqrt(el::mean<1>(x * x, keepdims)) * gamma, 1,
                a / sqrt(reduce(oracle::mean, a * a, {1})) * g);
  }
  SUBCASE("layer norm's backward pass") {
    const auto unit = centred * scale;
    const array u = standardised(a, {1}, 1e-5), d = to_array(dy);
    check_fused(y, scale * (dy - el::mean<1>(dy, keepdims) - unit * el::mean<1>(dy * unit, keepdims)), 1,
                (d - reduce(oracle::mean, d, {1}) - u * reduce(oracle::mean, d * u, {1})) /
                    sqrt(reduce(oracle::var, a, {1}) + 1e-5));
  }
}

TEST_CASE("softmax over short rows and over columns makes one pass") {
  const auto x = noise<2>({200'000, 10});
  tensor<float, 2> y(x.shape());
  check_fused(y, softmax<1>(x), 1, exp(to_array(x)) / reduce(oracle::sum, exp(to_array(x)), {1}));
  const auto wide = noise<2>({64, 32768});
  y = wide;
  check_fused(y, softmax<0>(wide), 1, exp(to_array(wide)) / reduce(oracle::sum, exp(to_array(wide)), {0}));
}

TEST_CASE("a row too long for the cache is read once a level, with no temporary") {
  const auto x = noise<2>({1, 1 << 21});
  tensor<float, 2> y(x.shape());
  check_fused(y, softmax<1>(x), 3, exp(to_array(x)) / reduce(oracle::sum, exp(to_array(x)), {1}));
}

TEST_CASE("batch norm makes one pass if a channel fits the cache, else two") {
  const auto batch_norm = [](const auto& x) {
    return (x - el::mean<0, 2, 3>(x, keepdims)) * el::rsqrt(el::var<0, 2, 3>(x, keepdims) + 1e-5F);
  };
  const auto x = noise<4>({32, 64, 32, 32}), two_channels = noise<4>({1024, 2, 32, 32});
  tensor<float, 4> y(x.shape()), z(two_channels.shape());
  check_fused(y, batch_norm(x), 1, standardised(to_array(x), {0, 2, 3}, 1e-5));
  check_fused(z, batch_norm(two_channels), 2, standardised(to_array(two_channels), {0, 2, 3}, 1e-5));
}

TEST_CASE("standardising in place needs no temporary") {
  auto x = noise<2>({30'000, 100});
  check_fused(x, (x - el::mean<0>(x)) / el::stddev<0>(x), 2, standardised(to_array(x), {0}));
  check_fused(x, softmax<1>(x), 1, exp(to_array(x)) / reduce(oracle::sum, exp(to_array(x)), {1}));
}

TEST_CASE("the nearest centre stores neither differences nor distances") {
  const auto points = noise<3>({20'000, 1, 4});
  const auto centres = noise<2>({32, 4}, 1);
  tensor<index_t, 1> nearest(20'000);
  const array gaps = to_array(points) - to_array(centres);
  const auto e = el::argmin<1>(el::sum<2>(el::square(points - centres)));
  check_fused(nearest, e, 1, reduce_away(oracle::argmin, reduce_away(oracle::sum, gaps * gaps, {2}), {1}));
  const tensor<float, 3> more(500'000, 1, 4);
  CHECK(el::explain(el::argmin<1>(el::sum<2>(el::square(more - centres)))).scratch_bytes < little);
}

TEST_CASE("tie shares one pass among statistics") {
  const auto x = noise<2>({8192, 256});
  tensor<float, 1> mean(256), variance(256), most(256);
  const std::tuple sources{el::mean<0>(x), el::var<0>(x), el::max<0>(x)};
  CHECK(el::explain(sources).passes == 1);
  CHECK(measure([&] { el::tie(mean, variance, most) = sources; }).bytes < little);
  CHECK_VALUES(mean, reduce_away(oracle::mean, to_array(x), {0}), 1e-6);
  CHECK_VALUES(variance, reduce_away(oracle::var, to_array(x), {0}), 1e-6);
  CHECK_VALUES(most, reduce_away(oracle::max, to_array(x), {0}));
}

TEST_CASE("an Adam step updates three tensors in place in one pass") {
  constexpr index_t n = 1 << 21;
  auto w = noise<1>({n}), m = noise<1>({n}, 1), v = from_array<float, 1>(2 + to_array(noise<1>({n}, 3)) / 4);
  const auto g = noise<1>({n}, 2);
  const array m1 = 0.9 * to_array(m) + 0.1 * to_array(g), v1 = 0.999 * to_array(v) + 0.001 * to_array(g) * to_array(g);
  const array w1 = to_array(w) - 0.01 * m1 / (sqrt(v1) + 1e-8);

  const auto first = 0.9 * m + 0.1 * g;
  const auto second = 0.999 * v + 0.001 * g * g;
  const std::tuple sources{first, second, w - 0.01 * first / (el::sqrt(second) + 1e-8)};
  CHECK(el::explain(el::tie(m, v, w), sources).passes == 1);
  CHECK(measure([&] { el::tie(m, v, w) = sources; }).bytes < little);
  CHECK_VALUES(m, m1, 1e-6);
  CHECK_VALUES(v, v1, 1e-6);
  CHECK_VALUES(w, w1, 1e-6);
}

TEST_CASE("a reduction is not recomputed for each element, a repeat is computed once, and constants are hoisted") {
  for (const oracle::extents& shape : {oracle::extents{3, 5}, {2000, 256}, {50'000, 10}, {2, 1 << 20}}) {
    INFO(oracle::text(shape));
    const auto x = noise<2>(shape);
    tensor<float, 2> y(x.shape());
    const bool rows_fit = shape[1] < 1000;
    CHECK(measure([&] { y = counted(x) / el::max<1>(counted(x), keepdims); }).calls == (rows_fit ? 1 : 2) * x.size());
    CHECK(measure([&] { y = counted(x) * counted(x) + counted(x); }).calls == x.size());
    CHECK(measure([&] { y = x * counted(el::max<1>(x, keepdims)); }).calls == shape[0]);
    CHECK(measure([&] { el::var(counted(x)).item(); }).calls == x.size());
    CHECK(measure([&] { y = x - el::sum(counted(x)) * el::sum(counted(x)); }).calls == x.size());
  }
}

TEST_CASE("a slice of a formula computes only its own elements") {
  const auto x = noise<2>({300, 300});
  CHECK(measure([&] { el::eval(el::slice<0>(counted(x) + 1, 5, 7)); }).calls == 600);
  const tensor<float, 2> small(16, 64);
  CHECK(measure([&] { el::eval(el::slice<0>(el::sum<1>(counted(small)), 3, 4)); }).calls == 64);
}

TEST_CASE("explain names each loop shape, and runs nothing") {
  const auto columns = [](index_t rows, index_t length) {
    return el::explain(el::sum<0>(tensor<float, 2>(rows, length)));
  };
  const auto rows = [](index_t count, index_t length) {
    return el::explain(el::sum<1>(tensor<float, 2>(count, length)));
  };
  CHECK(shape_of(rows(1000, 1024), "sum") == "row");
  CHECK(shape_of(rows(1, 1 << 20), "sum") == "row, split");
  CHECK(shape_of(rows(100'000, 3), "sum") == "narrow");
  CHECK(shape_of(columns(32, 65536), "sum") == "column");
  CHECK(shape_of(columns(1 << 18, 3), "sum") == "narrow, split");
  for (const auto& plan :
       {rows(1000, 1024), rows(1, 1 << 20), rows(100'000, 3), columns(32, 65536), columns(1 << 18, 3)}) {
    CHECK(plan.passes == 1);
    CHECK(plan.vector_width == ETL_LIKE_VECTOR_BYTES / 4);
    CHECK(plan.schedule.front().tasks > 1);
  }

  const auto x = noise<2>({3, 5});
  std::ostringstream text;
  CHECK(measure([&] { text << el::explain(el::var(counted(x))); }).calls == 0);
  CHECK(text.str().find("passes over memory: 1, scratch bytes: ") == 0);
  CHECK(text.str().find("var [3, 5]") != std::string::npos);
}

TEST_CASE("a temporary is used only when an overlap needs one") {
  auto x = noise<2>({1024, 1024});
  const std::size_t whole = x.size() * sizeof(float);
  CHECK(el::explain(x, x * 2).scratch_bytes < little);
  CHECK(el::explain(el::slice<1>(x, 0, 512), el::slice<1>(x, 512, 1024)).scratch_bytes < little);
  CHECK(el::explain(el::slice<1>(x, 0, 1024, 2), el::slice<1>(x, 1, 1024, 2)).scratch_bytes < little);
  CHECK(el::explain(x, el::transpose(x)).scratch_bytes >= whole);
  CHECK(measure([&] { x = el::transpose(x); }).bytes >= whole);
}

TEST_CASE("a small sum allocates nothing") {
  const auto a = noise<1>({4096}), b = noise<1>({4096}, 1);
  float total = 0;
  CHECK(measure([&] { total = el::sum(a * 0.5F + b * 2.F); }).allocations == 0);
  CHECK(total == oracle::sum((to_array(a) * 0.5 + to_array(b) * 2).values));
}

TEST_CASE("a statement is planned once, and the plans that are kept are bounded") {
  tensor<float, 2> x(20, 30), y(20, 30), other(20, 30);
  const auto allocations_of = [](const auto& work) {
    const std::size_t earlier = allocations;
    work();
    return allocations - earlier;
  };
  const auto run = [&](const tensor<float, 2>& from) { y = el::matmul(from, el::eye<float>(30)) + from; };
  const std::size_t first = allocations_of([&] { run(x); }), again = allocations_of([&] { run(other); });
  CHECK(again + 4 <= first);
  CHECK(overfill_plans());
  CHECK(allocations_of([&] { run(x); }) > again);
}
