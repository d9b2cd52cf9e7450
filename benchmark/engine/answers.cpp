// Compares the entrants' answers.
#include "engine/answers.hpp"

#include <sstream>

namespace bench {
namespace {

double largest_finite(const answer& values) {
  double largest = 0;
  for (const double value : values) largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  return largest;
}

}  // namespace

// An update in place feeds on its own result, so each sample starts afresh. If it soon decays or blows up, to values
// that compute at another speed, each call does.
void share_memory(std::vector<entrant>& entrants, const std::function<void()>& restore,
                  const std::function<answer()>& read) {
  for (entrant& own : entrants) own.run_once = [=, time = own.time] { return restore(), time(1), read(); };
  const answer first = entrants[0].run_once();
  for (double spent = 0; spent < 4e-3;) spent += entrants[0].time(1);
  const answer later = read();
  if (later == first) return;
  const double growth = largest_finite(later) / largest_finite(first);
  const bool is_stable =
      1e-3 < growth && growth < 1e3 && std::ranges::all_of(later, [](double x) { return std::isfinite(x); });
  for (entrant& own : entrants) {
    own.time = [=, time = own.time](std::int64_t calls) {
      double seconds = 0;
      for (const std::int64_t together = is_stable ? calls : 1; calls > 0; calls -= together)
        restore(), seconds += time(together);
      return seconds;
    };
  }
}

contest compared(const std::vector<entrant>& entrants, double tolerance) {
  const std::string judge = entrants.at(1).name;
  const auto expected = std::make_shared<const answer>(entrants[1].run_once());
  const double largest = largest_finite(*expected);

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
      text.precision(10);
      text << "it and " << judge << " disagree: element " << own_at - got.begin() << " is " << *own_at << " against "
           << *other;
      throw wrong_answer(text.str());
    };
    all.push_back({own.name, own.time, check});
  }
  all[1].check = [] {};
  return all;
}

}  // namespace bench
