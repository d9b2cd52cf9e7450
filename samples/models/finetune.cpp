// Trains GPT-2's adapters on batches of tokens, and saves them under the names that the peft package gives them.
#include "gpt2.hpp"

int main(int argc, char** argv) {
  const char* usage =
      "usage: finetune MODEL_FOLDER BATCHES.npy ADAPTERS.safetensors\n"
      "BATCHES holds tokens as [steps, texts, length]. Each step's loss is printed on a line. scripts/run-model "
      "finetune starts from text.\n";
  return models::run_program(argc, argv, 3, 3, usage, [&] {
    const auto batches = el::load_npy<el::index_t, 3>(argv[2]);
    const models::gpt2 model(argv[1]);
    nn::state_dict<float> trained;
    for (std::size_t i = 0; i < model.adapters.size(); ++i)
      trained.add("base_model.model.transformer.h." + std::to_string(i) + ".attn.c_attn", model.adapters[i]);
    nn::adamw<float> optimizer(trained.parameters(), {.lr = 1e-3});

    for (el::index_t step = 0; step < batches.extent(0); ++step) {
      const el::tensor<el::index_t, 2> tokens = batches[step](el::range{}, el::range{0, -1});
      const el::tensor<el::index_t, 2> successors = batches[step](el::range{}, el::range{1});
      const el::variable<float, 0> loss = nn::cross_entropy(model.forward(tokens), el::reshape(successors, -1));
      loss.backward();
      optimizer.step();
      optimizer.zero_grad();
      std::printf("step %lld: loss %.5f\n", static_cast<long long>(step) + 1, loss.item());
      std::fflush(stdout);
    }
    trained.save(argv[3]);
  });
}
