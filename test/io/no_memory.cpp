// Wherever memory runs out in a save or a load, it throws. This program makes that happen by replacing `operator new`.
#include "io/support.hpp"

using namespace io_test;

namespace {

// How many more allocations succeed on this thread, or -1 for all.
thread_local long allocations_left = -1;

// Lets `work` run out of memory at each of its allocations in turn, and calls `check` after each failure.
void starve(const std::function<void()>& work, const std::function<void()>& check) {
  for (long allowed = 0;; ++allowed) {
    try {
      allocations_left = allowed;
      work();
      allocations_left = -1;
      CHECK(allowed > 0);
      return;
    } catch (const std::bad_alloc&) {
      allocations_left = -1;
      check();
    }
  }
}

}  // namespace

__attribute__((noinline)) void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  if (allocations_left == 0) return nullptr;
  if (allocations_left > 0) --allocations_left;
  return std::malloc(std::max<std::size_t>(bytes, 1));
}

__attribute__((noinline)) void* operator new(std::size_t bytes) {
  if (void* const memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

__attribute__((noinline)) void operator delete(void* memory) noexcept { std::free(memory); }
__attribute__((noinline)) void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

TEST_CASE_FIXTURE(scratch_folder, "no memory: a save throws and leaves the old file, and a load throws") {
  const el::tensor<float, 1> x{1, 2, 3};
  const std::vector<el::named_array> arrays{{"a name that is too long for a short string", x}, {"x", x}};
  const el::file_metadata metadata{{"format", "a value that is too long for a short string"}};
  const fs::path path = *this / "input";
  el::tensor<float, 1> loaded;
  const std::pair<std::function<void()>, std::function<void()>> formats[] = {
      {[&] { el::save_npy(path, x); }, [&] { loaded = el::load_npy<float, 1>(path); }},
      {[&] { el::save_npz(path, arrays); }, [&] { loaded = el::npz_file(path).load<float, 1>("x"); }},
      {[&] { el::save_safetensors(path, arrays, metadata); },
       [&] { loaded = el::safetensors_file(path).load<float, 1>("x"); }},
  };
  for (const auto& format : formats) {
    write("old");
    starve(format.first, [&] { CHECK((contents(path) == "old" && file_count() == 1)); });
    loaded = el::tensor<float, 1>(3);
    starve(format.second, [&] { CHECK(loaded(0) == 0); });
    CHECK(values(loaded) == values(x));
  }
}

TEST_CASE_FIXTURE(scratch_folder, "no memory: opening shards throws") {
  el::save_safetensors(*this / "one", {{"x", el::tensor<float, 1>{7}}});
  const fs::path index = write(R"({"metadata": {"sizes": [4]}, "weight_map": {"x": "one"}})", "a.index.json");
  float loaded = 0;
  starve([&] { loaded = el::safetensors_file(index).map<float, 1>("x")(0); }, [&] { CHECK(loaded == 0); });
  CHECK(loaded == 7);
}
