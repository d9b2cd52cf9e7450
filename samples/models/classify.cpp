// The five likeliest classes of each image.
#include "resnet.hpp"

int main(int argc, char** argv) {
  const char* usage =
      "usage: classify MODEL_FOLDER IMAGES.npy [SCORES.npy]\n"
      "IMAGES is [images, 3, height, width], normalised. scripts/run-model classify starts from image files.\n";
  return models::run_program(argc, argv, 2, 3, usage, [&] {
    const models::resnet model(argv[1]);
    const auto scores = model.classify(el::load_npy<float, 4>(argv[2]));
    if (argc > 3) el::save_npy(argv[3], scores);
    el::tensor<float, 2> chances = nn::softmax<1>(scores);
    for (el::index_t image = 0; image < chances.extent(0); ++image) {
      for (el::index_t place = 0; place < std::min<el::index_t>(5, chances.extent(1)); ++place) {
        const el::index_t best = el::argmax(chances[image]);
        std::printf("%5.1f%%  %s\n", 100 * std::exchange(chances(image, best), -1), model.label(best).c_str());
      }
      std::puts("");
    }
  });
}
