// The library's side of the benchmark of whole models and products.
#pragma once

#include <filesystem>

#include "serve.hpp"

namespace model_bench {

using turns::runner;

// Each takes a model's folder and the .npy file of its input.
runner embedder(const std::filesystem::path& model, const std::filesystem::path& tokens);
runner classifier(const std::filesystem::path& model, const std::filesystem::path& images);
runner prompt_reader(const std::filesystem::path& model, const std::filesystem::path& tokens);
// Reads all but the last token once, and then the last at each run.
runner token_decoder(const std::filesystem::path& model, const std::filesystem::path& tokens);

// The product of two .npy files: of matrices, or of batches of them.
runner product(const std::filesystem::path& a, const std::filesystem::path& b);
runner batched_product(const std::filesystem::path& a, const std::filesystem::path& b);
// What a user would write for batches of 4×4.
runner tbb_loop(const std::filesystem::path& a, const std::filesystem::path& b);

// The machine's limits, on every thread: this many multiply-adds in registers, or bytes read from memory.
runner multiply_adds(double count);
runner memory_reads(double bytes);

}  // namespace model_bench
