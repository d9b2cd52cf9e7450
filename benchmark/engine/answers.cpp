// Compares the entrants' answers.
#include "engine/answers.hpp"

#include <sstream>

namespace bench {

contest compared(const std::vector<entrant>& entrants, double tolerance) {
  const std::string judge = entrants.at(1).name;
  const auto expected = std::make_shared<const answer>(entrants[1].run_once());
  double largest = 0;
  for (const double value : *expected) largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;

  contest all;
  for (const entrant& own : entrants) {
    const auto check = [=, run_once = own.run_once] {
      const answer got = run_once();
      if (got.size() != expected->size()) throw wrong_answer("its result and that of " + judge + " differ in size");
      const auto [own_at, other] = std::ranges::mismatch(got, *expected, [&](double a, double b) {
        return a == b || std::abs(a - b) <= tolerance * largest || (std::isnan(a) && std::isnan(b));
      });
      if (own_at == got.end()) return;
      std::ostringstream text;
      text << "element " << own_at - got.begin() << " is " << *own_at << ", but " << judge << " gives " << *other;
      throw wrong_answer(text.str());
    };
    all.push_back({own.name, own.time, check});
  }
  all[1].check = [] {};
  return all;
}

}  // namespace bench
