// Peers in Python. The driver runs them in its own process, and times them there.
#pragma once

#include <etl_like/io.hpp>

#include "engine/answers.hpp"
#include "engine/process.hpp"

namespace bench {

inline std::filesystem::path work_folder() { return ask({"folder"}); }

// Adds to the arguments that the row's Python functions get.
void share(const auto&... arrays) { ((el::save_npy(work_folder() / "shared.npy", arrays), ask({"share"})), ...); }

// `function`, such as "arrays.peers.formula sort", takes any further words and then the shared arrays, and returns the
// call to time.
inline entrant in_python(const std::string& name, const std::string& function) {
  const std::string id = ask({"prepare", function});
  return {name, [id](std::int64_t calls) { return std::stod(ask({"time", id, std::to_string(calls)})); },
          [id] {
            ask({"answer", id});
            const auto all = el::load_npy<double, 1>(work_folder() / "answer.npy");
            return answer_of(all.data(), all.size());
          }};
}

}  // namespace bench
