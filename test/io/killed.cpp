// What a save leaves behind when its process is killed.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "../../src/io/replacement.hpp"
#include "io/support.hpp"
#include "support/skip.hpp"

using namespace io_test;

namespace {

using el::detail::io::replacement;

// Runs `work` in a child, which is killed when it has written 1000 bytes of a file.
void kill_during(const std::function<void()>& work) {
  const pid_t child = ::fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
    const rlimit limit{1000, 1000};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    try {
      work();
    } catch (...) {
      ::_exit(1);
    }
    ::_exit(0);
  }
  int status = 0;
  REQUIRE(::waitpid(child, &status, 0) == child);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
}

}  // namespace

TEST_CASE_FIXTURE(scratch_folder, "killed: saves leave nothing behind" * doctest::test_suite("unnamed")) {
  if (el::detail::io::open_unnamed(*this / ".", 0600).get() < 0) return suite::skip("this file system lacks O_TMPFILE");
  const el::tensor<float, 1> x(10'000);
  const auto old = write("old");
  for (const fs::path& path : {old, *this / "new"}) {
    kill_during([&] { el::save_npy(path, x); });
    kill_during([&] { el::save_npz(path, {{"x", x}}); });
    kill_during([&] { el::save_safetensors(path, {{"x", x}}); });
    CHECK(file_count() == 1);
  }
  CHECK(contents(old) == "old");
}

TEST_CASE_FIXTURE(scratch_folder, "killed: where a temporary needs a name, the next save removes it") {
  const std::string bytes(2000, 'b');
  for (int i = 0; i < 5; ++i) {
    kill_during([&] { replacement(*this / std::to_string(i), replacement::named).write(bytes.data(), bytes.size()); });
    CHECK(file_count() == 1);
  }
  replacement last(*this / "last", replacement::named);
  last.write("abc", 3);
  last.commit();
  CHECK(file_count() == 1);
  CHECK(contents(*this / "last") == "abc");
}

TEST_CASE_FIXTURE(scratch_folder, "killed: the temporary of a save that is still running is left alone") {
  const auto path = write("old");
  replacement slow(path, replacement::named), quick(path, replacement::named);
  slow.write("slow", 4);
  quick.write("quick", 5);
  el::save_npy(path, el::tensor<int, 1>{7});
  quick.commit();
  CHECK(contents(path) == "quick");
  slow.commit();
  CHECK(contents(path) == "slow");
  CHECK(file_count() == 1);
}
