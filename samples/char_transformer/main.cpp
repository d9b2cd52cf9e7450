// Trains a small transformer on a text file, and then lets it write.
#include <etl_like/checkpoint.hpp>

#include "char_transformer/model.hpp"
#include "char_transformer/text.hpp"
#include "support/command_line.hpp"
#include "support/progress.hpp"
#include "support/space.hpp"

namespace characters {
namespace {

using samples::placed;
using samples::space;

constexpr const char* usage = R"(Usage: char_transformer TEXT_FILE [OPTION...]
Trains a character-level transformer on a UTF-8 text file, saves a checkpoint, and prints text that it generates.

  --steps N          train until this many batches of 32 passages have been seen in all (1000)
  --checkpoint FILE  written every 100 steps and at the end; if it exists, the run goes on from it
                     (char_transformer.safetensors)
  --length N         characters to generate (400)
  --seed N           picks the first weights, the passages and the generated text (0)
  --help             show this
)";

constexpr el::index_t batch_size = 32, steps_between_saves = 100;

struct options {
  std::filesystem::path text, checkpoint = "char_transformer.safetensors";
  std::int64_t steps = 1000, length = 400, seed = 0;
  bool help = false;
};

options parse_options(std::span<char*> arguments) {
  options chosen;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string word = arguments[i];
    const auto value = [&]() -> std::string {
      if (++i == arguments.size()) throw samples::usage_error(word + " needs a value");
      return arguments[i];
    };
    if (word == "--help" || word == "-h") {
      chosen.help = true;
    } else if (word == "--steps") {
      chosen.steps = samples::parse_number(word, value(), 0);
    } else if (word == "--length") {
      chosen.length = samples::parse_number(word, value(), 0);
    } else if (word == "--seed") {
      chosen.seed = samples::parse_number(word, value(), 0);
    } else if (word == "--checkpoint") {
      chosen.checkpoint = value();
    } else if (word.starts_with("--")) {
      throw samples::usage_error("there is no option '" + word + "'");
    } else if (!std::exchange(chosen.text, word).empty()) {
      throw samples::usage_error("name just one text file");
    }
  }
  if (chosen.text.empty() && !chosen.help) throw samples::usage_error("name a text file to train on");
  return chosen;
}

// The batches of many steps, since a copy to a GPU waits for it. Each depends only on the seed and its step, so a
// resumed run sees the same ones.
el::tensor<el::index_t, 3, space> batches_from(el::index_t first_step, const text& source, el::index_t context,
                                               std::int64_t seed) {
  el::tensor<el::index_t, 3> passages(steps_between_saves, batch_size, context + 1);
  const std::size_t starts = source.letters.size() - static_cast<std::size_t>(context);
  for (el::index_t batch = 0; batch < steps_between_saves; ++batch) {
    std::seed_seq both{seed, seed >> 32, first_step + batch};
    std::mt19937_64 random(both);
    for (el::index_t row = 0; row < batch_size; ++row)
      std::copy_n(&source.letters[random() % starts], context + 1, &passages(batch, row, 0));
  }
  return placed<space>(passages);
}

std::string generate(const transformer<space>& model, const text& source, el::index_t context, const options& chosen) {
  const el::no_grad scope;
  std::mt19937_64 random(static_cast<std::uint64_t>(chosen.seed));
  std::vector<std::int64_t> letters{source.letters.front()};
  while (std::ssize(letters) <= chosen.length) {
    const el::index_t seen = std::min<el::index_t>(context, std::ssize(letters));
    const auto logits =
        samples::on_host(model.forward(placed<space>(el::borrow(&*(letters.end() - seen), 1, seen))).value());
    letters.push_back(el::multinomial(el::seed{random()}, nn::softmax<0>(logits[0][-1]), 1).item());
  }
  return source.spelled(std::span(letters).subspan(1));
}

// The first format has "letters" and "places" where this one has "letters.weight" and "places.weight". As a lambda,
// this crashes nvcc 13.0.
std::string first_name(std::string name) {
  for (const std::string table : {"letters", "places"}) {
    if (const auto at = name.find(table + ".weight"); at != std::string::npos)
      name.replace(at, (table + ".weight").size(), table);
  }
  return name;
}

void resume(const nn::state_dict<float, space>& state, const std::filesystem::path& path, const std::string& alphabet) {
  const el::safetensors_file file(path);
  if (el::file_metadata about = file.metadata(); about["alphabet"] != alphabet)
    throw std::runtime_error(path.string() +
                             ": this is not a checkpoint for this text's characters; name another with --checkpoint");
  file.contains("letters") ? state.load(path, {.rename = first_name}) : state.load(path);
}

void run(const options& chosen) {
  const text source(chosen.text);
  const sizes size{.alphabet = std::ssize(source.alphabet)};
  if (std::ssize(source.letters) <= size.context)
    throw std::runtime_error(chosen.text.string() + ": the text needs more than " + std::to_string(size.context) +
                             " characters");

  std::mt19937_64 random(static_cast<std::uint64_t>(chosen.seed));
  const transformer<space> model(size, random);
  nn::state_dict<float, space> state;
  state.add(model);
  nn::adamw<float, space> optimizer(state.parameters());
  state.add("optimizer", optimizer);
  el::tensor<el::index_t, 0> steps_done;
  state.add("steps", steps_done);

  const el::file_metadata about{{"alphabet", text::in_utf8(source.alphabet)}};
  if (std::filesystem::exists(chosen.checkpoint)) {
    resume(state, chosen.checkpoint, about.at("alphabet"));
    std::printf("going on from step %lld of %s\n", static_cast<long long>(steps_done.item()),
                chosen.checkpoint.c_str());
  } else {
    state.save(chosen.checkpoint, about);
  }

  samples::progress_bar bar("training", chosen.steps - steps_done.item());
  el::tensor<el::index_t, 3, space> batches;
  for (el::index_t step = steps_done.item() + 1, batch = 0; step <= chosen.steps;
       ++step, ++batch %= steps_between_saves) {
    if (batch == 0) batches = batches_from(step, source, size.context, chosen.seed);
    const auto loss =
        model.loss(el::slice<1>(batches[batch], 0, size.context), el::slice<1>(batches[batch], 1, size.context + 1));
    loss.backward();
    nn::clip_grad_norm(state.parameters(), 1);
    optimizer.options.lr = 3e-3 * std::min(1.0, static_cast<double>(step) / 50);
    optimizer.step();
    optimizer.zero_grad();
    steps_done = step;
    if (step % steps_between_saves == 0 || step == chosen.steps) state.save(chosen.checkpoint, about);
    bar.advance(loss.item());
  }
  std::printf("\n%s\n", generate(model, source, size.context, chosen).c_str());
}

}  // namespace
}  // namespace characters

int main(int argc, char** argv) {
  return samples::exit_status_of("char_transformer", [&] {
    const auto chosen = characters::parse_options({argv, argv + argc});
    chosen.help ? static_cast<void>(std::fputs(characters::usage, stdout)) : characters::run(chosen);
  });
}
