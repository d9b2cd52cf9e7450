// Another library's answers, held to exact arithmetic as ours are. Its faults are not ours, so they fail no test.
#pragma once

#include <doctest/doctest.h>

#include <string>
#include <utility>

namespace suite {

class peer {
 public:
  explicit peer(std::string name) : name_(std::move(name)) {}

  // `where()` names the case, and is called only for the first disagreement.
  template <class Where>
  void record(bool agrees, double theirs, double exact, const Where& where) {
    ++compared_;
    if (agrees || wrong_++ > 0) return;
    first_ = where() + ": " + std::to_string(theirs) + " for " + std::to_string(exact);
  }

  void report() const {
    if (wrong_ == 0) return;
    MESSAGE(name_ << " disagrees with exact arithmetic in " << wrong_ << " of " << compared_ << " values, first at "
                  << first_);
  }

 private:
  std::string name_, first_;
  long compared_ = 0, wrong_ = 0;
};

}  // namespace suite
