// A row's buffers, with the double-precision answer that every implementation is held to.
#pragma once

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "core/implementation.hpp"

namespace bench {

// The library is held to the tight tolerance. The others add in plain float, whose error grows with length.
enum class tolerance { tight, loose };

template <class T>
constexpr double allowed_error(tolerance kind) {
  if (std::is_integral_v<T>) return 0;
  if (std::is_same_v<T, bf16>) return 0x1p-8;
  if (std::is_same_v<T, double>) return kind == tolerance::tight ? 1e-14 : 1e-10;
  return kind == tolerance::tight ? 5e-6 : 1e-3;
}

template <class Body>
void for_each_index(index count, const Body& body) {
  tbb::parallel_for(tbb::blocked_range<index>(0, count), [&](const tbb::blocked_range<index>& part) {
    for (index i = part.begin(); i != part.end(); ++i) body(i);
  });
}

// Pairwise, so that the answer is better than the tolerance for doubles.
template <class Term>
double exact_sum(index begin, index end, const Term& term) {
  if (end - begin > 256) {
    const index middle = begin + (end - begin) / 2;
    return exact_sum(begin, middle, term) + exact_sum(middle, end, term);
  }
  double total = 0;
  for (index i = begin; i < end; ++i) total += term(i);
  return total;
}

// A number in [0, 1) that depends on its arguments alone (SplitMix64).
inline double uniform(std::uint64_t stream, index position) {
  std::uint64_t bits = ((stream << 40) + static_cast<std::uint64_t>(position) + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return static_cast<double>(static_cast<index>(bits >> 11)) * 0x1p-53;
}

// All take their memory from one stack of huge pages, which are faulted in once, so only the newest may grow.
class dataset {
 public:
  dataset() = default;
  dataset(const dataset&) = delete;
  dataset& operator=(const dataset&) = delete;
  ~dataset();

  problem operands;
  index bytes = 0;  // The least traffic: each input read and each output written once.

  // Uniform values. The default range is off centre, so that a sum that misses some of them is noticed.
  template <class T = float>
  T* input(const extents& shape, double low = -0.75, double high = 1.25) {
    T* values = add<T>(operands.inputs, shape);
    const std::uint64_t stream = operands.inputs.size();
    for_each_index(operands.inputs.back().size(),
                   [=](index i) { values[i] = static_cast<T>(low + (high - low) * uniform(stream, i)); });
    return values;
  }

  // Returns the answers, to be filled in. An error is measured relative to |answer| + `scale`.
  template <class T = float>
  double* output(const extents& shape, double scale) {
    T* values = add<T>(operands.outputs, shape);
    const index size = operands.outputs.back().size();
    auto* answers = static_cast<double*>(allocate(size * index{sizeof(double)}));
    resets_.emplace_back([=] { std::memset(static_cast<void*>(values), 0x7f, size * sizeof(T)); });
    checks_.emplace_back([=](tolerance kind, const double* given) {
      for_each_index(size, [=, allowed = allowed_error<T>(kind)](index i) {
        const double value = given != nullptr ? given[i] : static_cast<double>(values[i]);
        if (!(std::abs(value - answers[i]) <= allowed * (std::abs(answers[i]) + scale))) reject(i, value, answers[i]);
      });
    });
    return answers;
  }

  // Makes the last output an operand that is updated in place, and returns the values that it starts from.
  const float* starting_from(double low, double high);

  void reset_outputs() const;

  // Throws wrong_answer at a wrong element: of the outputs, or of `given`, which has them all end to end.
  void check_outputs(tolerance kind, const double* given = nullptr) const;

 private:
  template <class T>
  T* add(std::vector<buffer>& list, const extents& shape) {
    buffer& added = list.emplace_back(buffer{nullptr, shape});
    added.bytes = added.size() * index{sizeof(T)};
    added.data = allocate(added.bytes);
    bytes += added.bytes;
    return static_cast<T*>(added.data);
  }

  void* allocate(index size);
  [[noreturn]] static void reject(index position, double value, double answer);

  index used_ = 0;
  std::vector<std::function<void()>> resets_;
  std::vector<std::function<void(tolerance, const double*)>> checks_;
};

using definition = void (*)(dataset&, const extents& shape);

// A namespace-scope object of this type says what workloads' operands and answers are.
struct definitions {
  definitions(std::initializer_list<std::pair<const char*, definition>> workloads);
};

}  // namespace bench
