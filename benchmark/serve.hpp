// A program's side of turns.py.
#pragma once

#include <chrono>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

namespace turns {

// One run of a row. With a path, it also saves its result there.
using runner = std::function<void(const std::string& result_path)>;

// The body of `main`. Each line of input asks for one run, and may name a file for its result. Each line of output is
// that run's seconds.
inline int serve(const std::vector<std::string>& words, runner (*make_runner)(const std::vector<std::string>& words)) {
  try {
    const runner run = make_runner(words);
    for (std::string path; std::getline(std::cin, path);) {
      const auto start = std::chrono::steady_clock::now();
      run(path);
      std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << std::endl;
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << words[0] << ": " << error.what() << '\n';
    return 1;
  }
}

}  // namespace turns
