// Sentence embeddings.
#include "bert.hpp"

int main(int argc, char** argv) {
  const char* usage =
      "usage: embed MODEL_FOLDER TOKENS.npy EMBEDDINGS.npy\n"
      "TOKENS is [sentences, length], with -1 for padding. scripts/run-model embed starts from text.\n";
  return models::run_program(argc, argv, 3, 3, usage, [&] {
    const models::bert<samples::space> model(argv[1]);
    const auto tokens = samples::placed<samples::space>(el::load_npy<el::index_t, 2>(argv[2]));
    el::save_npy(argv[3], samples::on_host(model.embed(tokens)));
  });
}
