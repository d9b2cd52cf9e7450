// Sentence embeddings.
#include "bert.hpp"

int main(int argc, char** argv) {
  const char* usage =
      "usage: embed MODEL_FOLDER TOKENS.npy EMBEDDINGS.npy\n"
      "TOKENS is [sentences, length], with -1 for padding. scripts/run-model embed starts from text.\n";
  return models::run_program(argc, argv, 3, 3, usage, [&] {
    const models::bert model(argv[1]);
    el::save_npy(argv[3], model.embed(el::load_npy<el::index_t, 2>(argv[2])));
  });
}
