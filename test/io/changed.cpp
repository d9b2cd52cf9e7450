// An open file that someone writes in place is refused, and one that only loses its name is not.
#include "io/support.hpp"

using namespace io_test;

namespace {

constexpr const char* has_changed = "changed since it was opened";

void save_filled(const fs::path& path, float value) {
  const el::tensor<float, 1> x{value, value};
  if (path.extension() == ".npy") return el::save_npy(path, x);
  path.extension() == ".npz" ? el::save_npz(path, {{"x", x}}) : el::save_safetensors(path, {{"x", x}});
}

el::archive_file open_archive(const fs::path& path) {
  if (path.extension() == ".npz") return el::npz_file(path);
  return el::safetensors_file(path);
}

}  // namespace

TEST_CASE_FIXTURE(scratch_folder, "changed: a file that is copied over at once, with the same size, is refused") {
  for (const std::string name : {"a.safetensors", "a.npz"}) {
    const fs::path path = *this / name, other = *this / ("other-" + name);
    save_filled(other, 2);
    for (int trial = 0; trial < 10; ++trial) {
      fs::remove(path);
      save_filled(path, 1);
      const auto file = open_archive(path);
      const auto time = fs::last_write_time(path);
      write(contents(other), name);
      if (trial % 2 == 1) fs::last_write_time(path, time);  // as `cp -p` does, between files of one age
      if (trial % 4 == 3) fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
      check_refused(path, has_changed, [&] { file.load<float, 1>("x"); });
      CHECK(open_archive(path).load<float, 1>("x")(0) == 2);
    }
  }
}

TEST_CASE_FIXTURE(scratch_folder, "changed: mapping and listing are refused too") {
  const fs::path tensors = *this / "a.safetensors", zipped = *this / "a.npz";
  save_filled(tensors, 1);
  save_filled(zipped, 1);
  const el::safetensors_file mapped(tensors);
  const el::npz_file listed(zipped);
  CHECK(mapped.map<float, 1>("x")(0) == 1);
  for (const fs::path& path : {tensors, zipped}) write(std::string(1000, 'p'), path.filename());
  check_refused(tensors, has_changed, [&] { mapped.map<float, 1>("x"); });
  check_refused(zipped, has_changed, [&] { listed.list(); });
}

TEST_CASE_FIXTURE(scratch_folder, "changed: a write in the middle of a load is noticed") {
  for (const std::string name : {"a.safetensors", "a.npz", "a.npy"}) {
    const fs::path path = *this / name, other = *this / ("other-" + name);
    save_filled(other, 2);
    save_filled(path, 1);
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
    std::array<float, 2> loaded{};
    const el::detail::load_target target{el::dtype::float32, 1, false, [&](auto) {
                                           write(contents(other), name);
                                           return loaded.data();
                                         }};
    check_refused(path, has_changed, [&] {
      if (name == "a.npy") return el::detail::read_npy(path, target);
      (name == "a.npz" ? el::detail::open_npz(path) : el::detail::open_safetensors(path))->load("x", target);
    });
  }
}

TEST_CASE_FIXTURE(scratch_folder, "changed: a file that is replaced, deleted, moved or linked still loads") {
  for (const std::string name : {"a.safetensors", "a.npz"}) {
    const fs::path path = *this / name;
    const std::function<void()> actions[] = {
        [&] { save_filled(path, 2); },
        [&] { fs::remove(path); },
        [&] { fs::rename(path, *this / "moved"); },
        [&] { fs::create_hard_link(path, *this / ("link-" + name)); },
    };
    for (const auto& action : actions) {
      save_filled(path, 1);
      const auto file = open_archive(path);
      action();
      CHECK(file.load<float, 1>("x")(1) == 1);
    }
  }
}
