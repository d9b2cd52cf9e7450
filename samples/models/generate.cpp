// Continues a prompt with the likeliest token, again and again.
#include <charconv>
#include <chrono>

#include "llama.hpp"

int main(int argc, char** argv) {
  const char* usage =
      "usage: generate MODEL PROMPT.npy MOST_TOKENS [--weights q8|q4|bf16]\n"
      "MODEL is a folder or a GGUF file, and PROMPT a vector of tokens. Each new token is printed on a line.\n"
      "scripts/run-model generate starts from text.\n";
  const std::string format = models::take_format(argc, argv);
  return models::run_program(argc, argv, 3, 3, usage, [&] {
    const std::string_view text = argv[3];
    int most = 0;
    if (std::from_chars(text.begin(), text.end(), most).ptr != text.end() || most < 1)
      throw std::invalid_argument("MOST_TOKENS must be a whole number from 1");
    const auto prompt = el::load_npy<el::index_t, 1>(argv[2]);
    models::llama model(argv[1], prompt.size() + most, format);
    if (model.prefers_sampling())
      std::fputs("[the model sets do_sample, but this program takes the likeliest token]\n", stderr);

    std::set<el::index_t> seen(prompt.begin(), prompt.end());
    el::index_t token = model.choose(model.read(prompt, 0), seen);
    const auto start = std::chrono::steady_clock::now();
    int count = 0;
    for (; count < most && !model.is_end(token); ++count) {
      std::puts(std::to_string(token).c_str());
      std::fflush(stdout);
      seen.insert(token);
      token = model.choose(model.read({token}, prompt.size() + count), seen);
    }
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    std::fprintf(stderr, "[%d tokens, %.0f a second]\n", count, count / seconds.count());
  });
}
