// The progress bar of a run of training steps.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>

namespace samples {

// A terminal sees the bar grow. A file gets only the finished line.
class progress_bar {
 public:
  progress_bar(std::string title, std::int64_t steps) : title_(std::move(title)), steps_(steps) {}

  void advance(float loss) {
    loss_ += loss;
    const bool finished = ++done_ == steps_;
    const double seconds = std::chrono::duration<double>(clock::now() - start_).count();
    if (!finished && (!terminal_ || seconds < drawn_at_ + 0.1)) return;
    drawn_at_ = seconds;

    const std::string bar(static_cast<std::size_t>(width * done_ / steps_), '#');
    std::printf("%s [%-*s] %3d%%  loss %.4f  %.2f s%c", title_.c_str(), width, bar.c_str(),
                static_cast<int>(100 * done_ / steps_), loss_ / static_cast<double>(done_), seconds,
                finished ? '\n' : '\r');
    std::fflush(stdout);
  }

 private:
  using clock = std::chrono::steady_clock;
  static constexpr int width = 30;

  std::string title_;
  std::int64_t steps_, done_ = 0;
  double loss_ = 0, drawn_at_ = 0;
  bool terminal_ = isatty(STDOUT_FILENO) != 0;
  clock::time_point start_ = clock::now();
};

}  // namespace samples
