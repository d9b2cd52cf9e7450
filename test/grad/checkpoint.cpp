// Saving a run, and going on from it.
#include "etl_like/checkpoint.hpp"

#include "grad/support.hpp"
#include "io/support.hpp"

namespace nn_test {
namespace {

template <template <class, class> class Optimizer>
struct run {
  variable<2, float> w;
  tensor<float, 1> b{1, 2}, db{0, 0};
  tensor<int, 1> seen{0};
  nn::state_dict<float> state = listed();
  Optimizer<float, el::host> optimizer{state.parameters(), {.lr = 0.1}};

  explicit run(int salt) : w(patterned<float>(salt, 2, 3)) {
    if constexpr (requires { optimizer.options.momentum; }) optimizer.options.momentum = 0.9;
    state.add("optimizer", optimizer);
  }

  nn::state_dict<float> listed() {
    nn::state_dict<float> all;
    all.add("w", w);
    all.add("tied", w);
    all.add("b", b, db);
    all.add("seen", seen);
    return all;
  }

  std::vector<double> steps(int count) {
    for (; count > 0; --count, ++seen(0)) {
      variable<0, float>(el::sum(el::sin(w * seen))).backward();
      db = b;
      optimizer.step();
      optimizer.zero_grad();
    }
    return to_array(el::concatenate(el::reshape(w, -1), b)).values;
  }
};

template <template <class, class> class Optimizer>
void check_resuming() {
  const io_test::scratch_folder folder;
  const auto path = folder / "run.safetensors";
  run<Optimizer> first(0), second(1);
  first.steps(3);
  first.state.save(path, {{"epoch", "3"}});
  CHECK(second.state.load(path) == el::file_metadata{{"epoch", "3"}});
  CHECK(second.steps(4) == first.steps(4));
}

TEST_CASE("a resumed run goes on with the same bits") {
  check_resuming<nn::adamw>();
  check_resuming<nn::sgd>();
}

TEST_CASE("state is listed by name") {
  run<nn::adamw> own(0);
  std::string names;
  for (const auto& array : own.state.list()) names += array.name + " ";
  CHECK(names ==
        "w tied b seen optimizer.step optimizer.w.exp_avg optimizer.w.exp_avg_sq optimizer.b.exp_avg "
        "optimizer.b.exp_avg_sq ");
  CHECK(own.state.list()[5].shape == extents{2, 3});
  CHECK(own.state.parameters().size() == 2);
  CHECK_THROWS_WITH_AS(own.state.add("b", own.w), doctest::Contains("is taken"), std::invalid_argument);
  CHECK_THROWS_WITH_AS(nn::state_dict<float>().add("o", own.optimizer), doctest::Contains("has no name"),
                       std::invalid_argument);
}

TEST_CASE("a file that does not fit changes nothing") {
  const io_test::scratch_folder folder;
  const auto path = folder / "run.safetensors";
  run<nn::sgd> own(0);
  const auto before = own.steps(0);
  const tensor<float, 2> zeros(2, 3);
  el::save_safetensors(path, {{"w", zeros}, {"tied", zeros}, {"b", zeros[0]}});
  CHECK_THROWS_WITH_AS(own.state.load(path), doctest::Contains("has the shape [3], but the model needs [2]"),
                       el::io_error);
  el::save_safetensors(path, {{"w", zeros}});
  CHECK_THROWS_WITH_AS(own.state.load(path), doctest::Contains("tied"), el::io_error);
  CHECK(own.steps(0) == before);

  own.seen = tensor<int, 1>(2);
  CHECK_THROWS_AS(own.state.save(path), std::logic_error);
}

}  // namespace
}  // namespace nn_test
