// Says where each of a plan's bases lies in the caller's spans.
#include "replay.hpp"

#include "cache.hpp"

namespace etl_like::detail {

std::optional<replay> replay::run_first(program& p, std::span<const memory_span> memory) {
  const kept_run done = run_and_keep(p);
  if (done.kept == nullptr) return {};
  replay own;
  own.plan_ = done.kept;
  own.backend_ = &p.get_tiler();
  own.settings_ = p.get_tiler().settings();
  own.payloads_.assign(p.payloads().begin(), p.payloads().end());
  own.base_count_ = done.bases;
  for (const stretch& touched : done.memory) {
    int home = -1;
    for (int i = 0; i < std::ssize(memory); ++i) {
      if (std::max(memory[i].low, touched.low) >= std::min(memory[i].high, touched.high)) continue;
      if (home >= 0 && memory[i].low != memory[home].low) return {};
      if (home >= 0) own.twins_.emplace_back(home, i);
      if (home < 0 || memory[i].high > memory[home].high) home = i;
    }
    if (home < 0 || touched.low < memory[home].low || touched.high > memory[home].high) return {};
    own.bases_.push_back({touched.base, {home, touched.low - memory[home].low}});
  }
  return own;
}

bool replay::run(std::span<const memory_span> memory) const {
  const std::shared_ptr<const plan> known = plan_.lock();
  if (known == nullptr || backend_->settings() != settings_) return false;
  for (const auto& [first, second] : twins_) {
    if (memory[first].low != memory[second].low) return false;
  }
  bindings bound{payloads_, {base_count_, 0}};
  for (const auto& [number, at] : bases_) bound.bases[number] = memory[at.base].low + at.offset;
  known->run(bound);
  return true;
}

}  // namespace etl_like::detail
