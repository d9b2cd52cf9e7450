// Writes down speech, 30 seconds at a time.
#include "whisper.hpp"

int main(int argc, char** argv) {
  const char* usage =
      "usage: transcribe MODEL_FOLDER SOUND.npy [LANGUAGE]\n"
      "SOUND is a vector of 16,000 samples a second. Each line has the tokens of 30 seconds.\n"
      "scripts/run-model transcribe starts from a sound file.\n";
  return models::run_program(argc, argv, 2, 3, usage, [&] {
    models::whisper model(argv[1]);
    const auto sound = el::load_npy<float, 1>(argv[2]);
    if (!el::all(el::isfinite(sound)).item()) throw std::invalid_argument("the sound has a sample that is not finite");
    for (el::index_t first = 0; first < sound.size(); first += model.most_samples) {
      for (const el::index_t token :
           model.transcribe(el::slice<0>(sound, first, first + model.most_samples), argc > 3 ? argv[3] : ""))
        std::fputs((std::to_string(token) + ' ').c_str(), stdout);
      std::puts("");
    }
  });
}
