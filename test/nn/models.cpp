// Structs of layers, which list their own parameters.
#include "nn/support.hpp"

namespace nn_test {
namespace {

using dense_part = nn::dense_layer<float, suite::space>;
using norm_part = nn::batch_norm_layer<float, suite::space>;

// hipcc 5.2 crashes when it copies the map unless it has been asked this first.
static_assert(!std::is_copy_assignable_v<std::pair<const std::string, dense_part>>);

struct network {
  BOOST_HANA_DEFINE_STRUCT(network, (nn::embedding_layer<float, suite::space>, words),
                           (std::vector<dense_part>, layers), (std::optional<norm_part>, norm),
                           (std::map<std::string, dense_part>, heads), (int, width), (bool, training));
};

network tied_network() {
  network made{{3, 2, el::seed{1}}, {{2, 2, el::seed{2}}}, norm_part(2), {}, 2, true};
  made.heads["next"] = dense_part(2, 3, el::seed{3}, {.bias = false});
  made.heads["next"].weight = made.words.weight;
  return made;
}

TEST_CASE("a model lists each of its variables once, and they all get gradients") {
  network model = tied_network();
  const auto all = nn::parameters(model);
  REQUIRE(all.size() == 5);
  const auto features = model.norm->forward(model.layers[0].forward(model.words.forward(tensor<int, 1>{0, 1, 2})));
  el::sum(el::sin(model.heads["next"].forward(features))).backward();
  for (const std::size_t place : {0, 1, 3, 4}) CHECK(el::norm(all[place].grad).item() > 1e-3);
}

TEST_CASE("a layer's gradients fill from a variable or a tensor") {
  const dense_part layer(2, 1, el::seed{1});
  const tensor<float, 2> x{{1, 2}, {3, 4}};
  el::sum(layer.forward(el::variable(x))).backward();
  el::sum(layer.forward(x)).backward();
  check_values(layer.weight.grad(), {8, 12});
  check_values(layer.bias.grad(), {4});
}

TEST_CASE("a whole model is frozen, set to inference, or cloned") {
  network model = tied_network();
  nn::set_training(model, false);
  CHECK((!model.training && !model.norm->training));
  nn::set_requires_grad(model.layers, false);

  network twin = nn::clone(model);
  CHECK(to_array(twin.words.weight).values == to_array(model.words.weight).values);
  twin.words.weight.value() = 7;
  check_values(twin.heads["next"].weight, {7, 7, 7, 7, 7, 7});
  CHECK(to_array(model.words.weight).values[0] != 7);
  CHECK((twin.words.weight.requires_grad() && !twin.layers[0].bias.requires_grad()));
  nn::set_requires_grad(twin, true);
  CHECK((twin.layers[0].bias.requires_grad() && !model.layers[0].bias.requires_grad()));
  CHECK(!twin.heads["next"].bias.requires_grad());
}

}  // namespace
}  // namespace nn_test
