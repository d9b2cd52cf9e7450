// The five likeliest classes of each image.
#include "resnet.hpp"

int main(int argc, char** argv) {
  const char* usage =
      "usage: classify MODEL_FOLDER IMAGES.npy [SCORES.npy] [--weights q8|q4|bf16]\n"
      "IMAGES is [images, 3, height, width], normalised. scripts/run-model classify starts from image files.\n";
  const std::string format = models::take_format(argc, argv);
  const auto run = [&]<class Format>(std::type_identity<Format>) {
    const models::resnet<Format> model(argv[1]);
    const auto scores = model.classify(el::load_npy<float, 4>(argv[2]));
    if (argc > 3) el::save_npy(argv[3], scores);
    const auto [chances, best] = el::topk(nn::softmax<1>(scores), std::min<el::index_t>(5, scores.extent(1)));
    for (el::index_t image = 0; image < best.extent(0); ++image) {
      for (el::index_t place = 0; place < best.extent(1); ++place)
        std::printf("%5.1f%%  %s\n", 100 * chances(image, place), model.label(best(image, place)).c_str());
      std::puts("");
    }
  };
  return models::run_program(argc, argv, 2, 3, usage, [&] { models::with_format(format, run); });
}
