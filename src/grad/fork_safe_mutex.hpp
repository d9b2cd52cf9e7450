// A mutex that a forked child can take, though another of its parent's threads held it at the fork.
#pragma once

#include <atomic>

namespace etl_like::detail {

class fork_safe_mutex {
 public:
  void lock();
  void unlock();

 private:
  std::atomic<int> held_in_{0};  // the generation of the process whose thread holds it, or 0
};

}  // namespace etl_like::detail
