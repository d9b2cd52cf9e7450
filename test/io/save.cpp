// Saving expressions, and what a failed save leaves behind.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "io/support.hpp"
#include "support/skip.hpp"

using namespace io_test;

namespace {

void save_as(const fs::path& path, const el::named_array& array) {
  if (path.extension() == ".npz") return el::save_npz(path, {array});
  el::save_safetensors(path, {array});
}

// Makes writes fail part of the way through, as on a full disk.
class file_size_limit {
 public:
  explicit file_size_limit(rlim_t bytes) : old_handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &old_);
    const rlimit lowered{bytes, old_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &lowered);
  }
  ~file_size_limit() {
    ::setrlimit(RLIMIT_FSIZE, &old_);
    std::signal(SIGXFSZ, old_handler_);
  }

 private:
  void (*old_handler_)(int);
  rlimit old_{};
};

}  // namespace

TEST_CASE_FIXTURE(scratch_folder, "save: the bytes of a .npy file") {
  el::save_npy(*this / "a", el::tensor<std::int16_t, 1>{1, 2});
  std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  header.resize(117, ' ');
  CHECK(contents(*this / "a") == npy_with_header(header + "\n", bytes_of<std::int16_t>({1, 2})));
}

TEST_CASE_FIXTURE(scratch_folder, "save: views, expressions and reductions") {
  const el::tensor<float, 2> m{{1, 2, 3}, {4, 5, 6}};
  const auto path = *this / "a";
  el::save_npy(path, el::transpose(m));
  CHECK(values(el::load_npy<float, 2>(path)) == std::vector<float>{1, 4, 2, 5, 3, 6});

  el::save_npz(path, {{"row", m[1]}, {"twice", m * 2}, {"sum", el::sum(m)}});
  const el::npz_file file(path);
  CHECK(values(file.load<float, 1>("row")) == std::vector<float>{4, 5, 6});
  CHECK(values(file.load<float, 2>("twice")) == std::vector<float>{2, 4, 6, 8, 10, 12});
  CHECK(file.load<float, 0>("sum").item() == 21);
}

TEST_CASE_FIXTURE(scratch_folder, "save: a list keeps its tensors alive") {
  std::vector<el::named_array> arrays;
  arrays.reserve(3);
  for (int i = 0; i < 3; ++i) arrays.emplace_back(std::to_string(i), el::tensor<int, 1>{i, -i});
  el::save_safetensors(*this / "a", arrays);
  CHECK(values(el::safetensors_file(*this / "a").load<int, 1>("2")) == std::vector<int>{2, -2});
}

TEST_CASE_FIXTURE(scratch_folder, "save: a failure leaves the old file whole, and nothing else") {
  const el::tensor<float, 1> large(1 << 22);
  const auto throwing = el::map([](float) -> float { throw std::domain_error("mine"); }, large);
  for (const char* name : {"a.npy", "a.npz", "a.safetensors"}) {
    const auto path = write("old", name);
    const auto save = [&](const auto& value) {
      path.extension() == ".npy" ? el::save_npy(path, value) : save_as(path, {"x", value});
    };
    CHECK_THROWS_AS(save(throwing), std::domain_error);
    check_refused(path, "too large", [&] {
      const file_size_limit limit(1 << 20);
      save(large);
    });
    CHECK(contents(path) == "old");
    CHECK(file_count() == 1);
    fs::remove(path);
  }
}

TEST_CASE_FIXTURE(scratch_folder, "save: what a format cannot hold is refused") {
  const el::tensor<el::bfloat16, 1> brain(1);
  const el::tensor<std::complex<double>, 1> wide(1);
  const auto path = *this / "a";
  check_refused(path, "NumPy has no bfloat16", [&] { el::save_npy(path, brain); });
  check_refused(path, "array 'b': NumPy has no bfloat16", [&] { el::save_npz(path, {{"w", wide}, {"b", brain}}); });
  check_refused(path, "safetensors has no complex128", [&] { el::save_safetensors(path, {{"w", wide}}); });
  check_refused(path, "two arrays are named 'w'", [&] { el::save_npz(path, {{"w", wide}, {"w", wide}}); });
  check_refused(path, "two arrays are named 'b'", [&] { el::save_safetensors(path, {{"b", brain}, {"b", brain}}); });
  check_refused(path, "reserves", [&] { el::save_safetensors(path, {{"__metadata__", brain}}); });
  check_refused(path, "UTF-8", [&] { el::save_safetensors(path, {{"\xff", brain}}); });
  check_refused(path, "cannot be added", [&] { el::save_npz(path, {{"\xff", wide}}); });
  CHECK(file_count() == 0);
}

TEST_CASE_FIXTURE(scratch_folder, "save: links and permissions are kept, and only regular files are replaced") {
  const el::tensor<int, 1> t{7};
  const auto file = write("old"), link = *this / "link";
  fs::permissions(file, fs::perms(0640));
  fs::create_symlink(file.filename(), link);
  el::save_npz(link, {{"t", t}});
  CHECK(fs::is_symlink(link));
  CHECK(fs::status(file).permissions() == fs::perms(0640));
  CHECK(el::npz_file(file).load<int, 1>("t")(0) == 7);

  REQUIRE(::mkfifo((*this / "pipe").c_str(), 0600) == 0);
  for (const auto& bad : {std::pair{"no/folder", "No such file"}, {".", "directory"}, {"pipe", "not a regular file"}}) {
    const auto path = *this / bad.first;
    check_refused(path, bad.second, [&] { el::save_npy(path, t); });
  }
}

TEST_CASE_FIXTURE(scratch_folder, "save: a file keeps its owner and group" * doctest::test_suite("owner")) {
  const auto file = write("old");
  if (::chown(file.c_str(), 1234, 5678) != 0) return suite::skip("only root can give a file away");
  el::save_npy(file, el::tensor<int, 1>{7});
  struct stat status{};
  REQUIRE(::stat(file.c_str(), &status) == 0);
  CHECK(status.st_uid == 1234);
  CHECK(status.st_gid == 5678);
}
