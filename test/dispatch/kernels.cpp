// Uses what could leak between instruction sets: initialisers, globals, virtual calls, templates and exceptions.
#include "kernels.hpp"

#include "etl_like/etl_like.hpp"

namespace el = etl_like;

const std::string greeting(40, 'x');

namespace {
const el::tensor<float, 1> weights = (++starts, el::arange(100) * 0.5F);

int early_count = 0;
struct early {
  early() noexcept { ++early_count, ++starts; }
};
__attribute__((init_priority(200))) const early first;

long weight_count() { return weights.size(); }
}  // namespace

long (*const count_weights)() = weight_count;
const int* const early_starts = &early_count;

struct planner : speaker {
  int lanes() const override { return el::explain(weights * 2).vector_width; }
};

std::unique_ptr<speaker> make_speaker() { return std::make_unique<planner>(); }

std::vector<double> results(int rows) {
  const el::tensor<float, 2> x = el::uniform<float>(el::seed{1}, rows, 100);
  const el::tensor<float, 2> gram = el::matmul(el::transpose(x), x);
  const el::tensor<float, 1> waves = el::sin(weights);
  return {el::sum(el::exp(x) * weights).item(), el::sum(gram).item(), el::eval(el::cumsum<0>(waves))(99)};
}
