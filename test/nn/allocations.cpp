// Calls on tiny tensors allocate nothing but a new result. This program counts by replacing `operator new`.
#include <cstdlib>
#include <new>

#include "nn/support.hpp"

namespace {

thread_local int allocations = 0, failing = 0;

template <class F>
int allocations_in(F work) {
  const int before = allocations;
  work();
  return allocations - before;
}

}  // namespace

__attribute__((noinline)) void* operator new(std::size_t bytes) {
  if (++allocations >= failing && failing > 0) throw std::bad_alloc();
  void* block = std::malloc(bytes);
  return block != nullptr ? block : throw std::bad_alloc();
}
__attribute__((noinline)) void operator delete(void* block) noexcept { std::free(block); }
__attribute__((noinline)) void operator delete(void* block, std::size_t) noexcept { std::free(block); }

TEST_CASE("tiny calls") {
  const el::tensor<float, 1> a{1, 2, 3}, b{2, 4, 8};
  const el::tensor<float, 2> m = el::reshape(el::arange<float>(16), 4, 4);
  el::tensor<float, 1> c(3);
  el::tensor<float, 2> product(4, 4), centred(4, 4);
  float dot = 0;
  CHECK(allocations_in([&] {
          c = a + 0.5 * b;
          dot = el::dot(a, b);
          product = el::matmul(m, m);
          centred = m - el::mean<1>(m, el::keepdims);
        }) == 0);
  CHECK((c(2) == 7 && dot == 34 && product(3, 1) == 12 * 1 + 13 * 5 + 14 * 9 + 15 * 13 && centred(2, 0) == -1.5));
  CHECK(allocations_in([&] { product = el::eval(el::matmul(m, m)); }) == 1);
}

TEST_CASE("a step that runs out of memory changes nothing") {
  int failures = 0;
  for (bool done = false; !done; ++failures) {
    const el::variable<float, 1> first = el::ones<float>(70'000), second{1, 1};
    const el::variable<float, 0> keeps_their_values = el::sum(first * first) + el::sum(second * second);
    nn::adam<float> optimizer({first, second}, {.lr = 1});
    first.grad() = 1;
    second.grad() = 1;
    failing = allocations + failures + 1;
    try {
      optimizer.step();
      done = true;
    } catch (const std::bad_alloc&) {
    }
    failing = 0;
    CHECK(el::allclose(el::concatenate(first, second), el::full(done ? 0.F : 1.F, 70'002), 0, 1e-5));
  }
  CHECK(failures > 2);
}
