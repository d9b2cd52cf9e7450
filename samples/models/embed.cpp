// Sentence embeddings.
#include "bert.hpp"

int main(int argc, char** argv) {
  const char* usage =
      "usage: embed MODEL_FOLDER TOKENS.npy EMBEDDINGS.npy [--weights q8|q4|bf16]\n"
      "TOKENS is [sentences, length], with -1 for padding. scripts/run-model embed starts from text.\n";
  const std::string format = models::take_format(argc, argv);
  return models::run_program(argc, argv, 3, 3, usage, [&] {
    const auto tokens = samples::placed<samples::space>(el::load_npy<el::index_t, 2>(argv[2]));
    models::with_format(format, [&]<class Format>(std::type_identity<Format>) {
      el::save_npy(argv[3], samples::on_host(models::bert<samples::space, Format>(argv[1]).embed(tokens)));
    });
  });
}
