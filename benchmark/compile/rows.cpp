// How long users' files take to compile, beside one softmax in Eigen's Tensor.
#include <cstdlib>

#include "engine/contest.hpp"

namespace bench {
namespace {

contender compiling(const std::string& name, const std::string& file) {
  const std::string command = "cd '" BENCH_ROOT "' && '" BENCH_CXX
                              "' -std=c++20 -O2 -march=native -I. -Isamples "
                              "-isystem '" BENCH_EIGEN "' -c -o /dev/null " +
                              file;
  const auto compile = [command] {
    // NOLINTNEXTLINE(cert-env33-c)
    if (std::system(command.c_str()) != 0) throw std::runtime_error("this failed: " + command);
  };
  return {name, timed(compile), [] {}};
}

row beside_eigen(const std::string& name, const std::string& file) {
  return {name,
          [=] { return contest{compiling(ours, file), compiling("Eigen's softmax", "benchmark/compile/eigen.cpp")}; }};
}

const rows added("Compiling", {beside_eigen("One softmax", "benchmark/compile/softmax.cpp"),
                               beside_eigen("A BERT encoder that loads its weights", "benchmark/compile/encoder.cpp"),
                               beside_eigen("Fine-tuning GPT-2", "samples/models/finetune.cpp")});

}  // namespace
}  // namespace bench
