// Saving a run, and going on from it.
#include "etl_like/checkpoint.hpp"

#include <ctime>
#include <fstream>
#include <sstream>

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
    state.add("o", optimizer);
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
        "w tied b seen o.step o.param_groups.0.lr o.param_groups.0.beta1 o.param_groups.0.beta2 o.param_groups.0.eps "
        "o.param_groups.0.weight_decay o.w.exp_avg o.w.exp_avg_sq o.w.step o.b.exp_avg o.b.exp_avg_sq o.b.step ");
  CHECK(own.state.list()[10].shape == extents{2, 3});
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
  CHECK_THROWS_WITH_AS(own.state.load(path), doctest::Contains("there is no array 'b'"), el::io_error);
  el::save_safetensors(path, {{"w", zeros}, {"tied", zeros + 1}});
  CHECK_THROWS_WITH_AS(own.state.load(path), doctest::Contains("the model ties them"), el::io_error);
  CHECK(own.steps(0) == before);

  own.seen = tensor<int, 1>(2);
  CHECK_THROWS_AS(own.state.save(path), std::logic_error);
}

// Version 0.1.0 saved the file after three steps of run<nn::adamw>(0).
TEST_CASE("a checkpoint of the first format loads whole") {
  run<nn::adamw> straight(0), resumed(1);
  straight.steps(3);
  CHECK(resumed.state.load(GRAD_TEST_FOLDER "/first_format.safetensors") == el::file_metadata{{"epoch", "3"}});
  check_close({{8}, resumed.steps(4)}, {{8}, straight.steps(4)}, 1e-6);
}

TEST_CASE("a checkpoint has the settings and groups of the optimiser that is there when it is saved") {
  const io_test::scratch_folder folder;
  const auto path = folder / "run.safetensors";
  run<nn::adamw> first(0), second(1);
  first.steps(1);
  const auto old = std::move(first.optimizer);
  for (run<nn::adamw>* own : {&first, &second}) {
    own->optimizer = nn::adamw<float>({own->w}, {.lr = own == &first ? 1e-5 : 1});
    own->optimizer.add_group({{own->b, own->db}}, {.eps = own == &first ? 0.5 : 1});
  }
  first.steps(2);
  first.state.save(path);
  second.state.load(path);
  CHECK((second.optimizer.options.lr == 1e-5 && second.optimizer.group(1).options.eps == 0.5));
  CHECK(second.steps(2) == first.steps(2));
  CHECK_THROWS_WITH_AS(run<nn::adamw>(0).state.load(path), doctest::Contains("param_groups.1"), el::io_error);
}

TEST_CASE("a frozen parameter's history is saved only once it has one") {
  const io_test::scratch_folder folder;
  const auto fresh = folder / "fresh.safetensors", later = folder / "later.safetensors";
  run<nn::adamw> first(0), second(1);
  const variable<1, float> late{1, 2}, twin{3, 4};
  for (const auto& [own, w] : {std::pair{&first, late}, {&second, twin}}) {
    w.set_requires_grad(false);
    own->state.add("late", w);
    own->optimizer.add_group({w});
  }
  first.state.save(fresh);
  CHECK(el::safetensors_file(fresh).info("o.late.exp_avg").shape == extents{0});
  late.set_requires_grad(true);
  late.grad() = 10;
  first.optimizer.step();
  first.state.save(later);

  const auto history_after = [&](const auto& path) {
    second.state.load(path);
    second.state.save(folder / "again.safetensors");
    return el::safetensors_file(folder / "again.safetensors").load<float, 1>("o.late.exp_avg");
  };
  check_values(history_after(fresh), {});
  check_values(history_after(later), {1, 1}, 1e-6);
  check_values(history_after(fresh), {0, 0});
}

struct stack_of_layers {
  BOOST_HANA_DEFINE_STRUCT(stack_of_layers, (std::vector<nn::dense_layer<float>>, layers),
                           (nn::batch_norm_layer<float>, norm), (nn::gru_layer<float>, cell));

  explicit stack_of_layers(int depth) : norm(2), cell(1, 1, el::seed{depth}) {
    while (std::ssize(layers) < depth) layers.emplace_back(2, 2, el::seed{depth});
  }
};

nn::state_dict<float> state_of(auto& model) {
  nn::state_dict<float> state;
  state.add("net", model);
  return state;
}

TEST_CASE("a model names its arrays as PyTorch does") {
  stack_of_layers model(1);
  auto state = state_of(model);
  std::string names;
  for (const auto& array : state.list()) names += array.name.substr(3);
  CHECK(names ==
        ".layers.0.weight.layers.0.bias.norm.weight.norm.bias.norm.running_mean.norm.running_var.cell.weight_ih_l0"
        ".cell.weight_hh_l0.cell.bias_ih_l0.cell.bias_hh_l0");
  CHECK(state.parameters().size() == 8);

  stack_of_layers other(1);
  state.add("other.norm.bias", model.norm.bias);
  CHECK_THROWS_AS(state.add("other", other), std::invalid_argument);
  CHECK((state.list().size() == 11 && state.parameters().size() == 8));
}

TEST_CASE("extra, missing and wider arrays are refused unless they are asked for") {
  const io_test::scratch_folder folder;
  const auto path = folder / "run.safetensors";
  stack_of_layers shallow(1), deep(2), deeper(3);
  state_of(deep).save(path);
  CHECK_THROWS_WITH_AS(state_of(shallow).load(path), doctest::Contains(".skip_extra"), el::io_error);
  CHECK_THROWS_WITH_AS(state_of(deeper).load(path), doctest::Contains(".skip_missing"), el::io_error);
  CHECK(!el::allclose(shallow.layers[0].weight, deep.layers[0].weight));
  state_of(shallow).load(path, {.skip_extra = true});
  state_of(deeper).load(path, {.skip_missing = true});
  CHECK(el::all(shallow.layers[0].weight == deep.layers[0].weight && deeper.layers[1].bias == deep.layers[1].bias)
            .item());

  // A tied weight that is stored once, under its second name.
  const variable<1, float> w{0};
  const std::array tied{w, w};
  el::save_safetensors(path, {{"net.1", tensor<double, 1>{0.1}}});
  CHECK_THROWS_WITH_AS(state_of(tied).load(path), doctest::Contains("convert"), el::io_error);
  state_of(tied).load(path, el::convert);
  check_values(w, {0.1F});
}

TEST_CASE("a flipped bit is refused, or changes nothing that is loaded") {
  const io_test::scratch_folder folder;
  const auto path = folder / "run.safetensors";
  const variable<1, float> w{1, 2};
  const auto state = state_of(w);
  state.save(path, {{"epoch", "3"}});
  std::stringstream saved;
  saved << std::ifstream(path, std::ios::binary).rdbuf();
  for (std::size_t bit = 0; bit < 8 * saved.str().size(); bit += 3) {
    std::string bytes = saved.str();
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << bit % 8));
    std::ofstream(path, std::ios::binary) << bytes;
    try {
      CHECK(state.load(path).at("epoch") == "3");
    } catch (const el::io_error&) {
    }
    check_values(w, {1, 2});
  }
}

TEST_CASE("what has gone or was swapped is not saved") {
  const io_test::scratch_folder folder;
  const auto path = folder / "run.safetensors";
  const auto check = [&](auto owner) {
    const auto state = state_of(*owner);
    owner.reset();
    CHECK_THROWS_WITH_AS(state.save(path), doctest::Contains("destroyed"), std::logic_error);
  };
  check(std::make_unique<stack_of_layers>(1));
  check(std::make_unique<tensor<float, 1>>(2));

  variable<1, float> w{1}, average{2};
  auto state = state_of(w);
  std::swap(w, average);
  CHECK_THROWS_AS(state.save(path), std::logic_error);
  std::swap(w, average);
  state.save(path);
  {
    nn::sgd<float> optimizer({w});
    state.add("o", optimizer);
  }
  CHECK_THROWS_WITH_AS(state.save(path), doctest::Contains("has gone"), std::logic_error);
}

TEST_CASE("many names take linear time") {
  const io_test::scratch_folder folder;
  const auto ticks_for = [&](std::size_t count) {
    const std::clock_t start = std::clock();
    const std::vector<variable<1, float>> weights(count);
    auto state = state_of(weights);
    nn::adam<float> optimizer(state.parameters());
    state.add("o", optimizer);
    state.save(folder / "run.safetensors");
    state.load(folder / "run.safetensors");
    return std::clock() - start;
  };
  const auto few = ticks_for(500);
  CHECK(ticks_for(5000) < 35 * few);
}

}  // namespace
}  // namespace nn_test
