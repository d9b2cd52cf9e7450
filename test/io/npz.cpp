// .npz archives: listing, loading from several threads, and damage.
#include <thread>

#include "io/support.hpp"

using namespace io_test;

namespace {

constexpr el::compression both_methods[] = {el::compression::none, el::compression::deflate};

void overwrite(std::string& bytes, std::size_t offset, const std::string& with) {
  bytes.replace(offset, with.size(), with);
}

}  // namespace

TEST_CASE_FIXTURE(scratch_folder, "npz: names, types, shapes and values") {
  const el::tensor<float, 2> w{{1, 2, 3}, {4, 5, 6}};
  const el::tensor<std::uint8_t, 1> zeros(1 << 20);
  const auto path = *this / "a.npz";
  for (const auto method : both_methods) {
    el::save_npz(path, {{"layer/größe", w}, {"zeros", zeros}}, method);
    CHECK((fs::file_size(path) < 1 << 12) == (method == el::compression::deflate));

    const el::npz_file file(path);
    CHECK(file.names() == std::vector<std::string>{"layer/größe", "zeros"});
    CHECK(file.contains("zeros"));
    CHECK(!file.contains("ones"));
    const el::array_info first = file.list().at(0);
    CHECK(first.name == "layer/größe");
    CHECK(first.type == el::dtype::float32);
    CHECK(first.shape == std::vector<el::index_t>{2, 3});
    CHECK(values(file.load<float, 2>("layer/größe")) == values(w));
    CHECK(file.load<int, 2>("layer/größe", el::convert)(1, 2) == 6);
    CHECK(values(file.load<std::uint8_t, 1>("zeros")) == values(zeros));
    check_refused(path, "no array is named 'ones'; the file holds 'layer/größe', 'zeros'", [&] { file.info("ones"); });
    check_refused(path, "array 'zeros': has rank 1", [&] { file.load<float, 2>("zeros"); });
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npz: an archive may be empty") {
  el::save_npz(*this / "a.npz", {});
  CHECK(el::npz_file(*this / "a.npz").names().empty());
}

TEST_CASE_FIXTURE(scratch_folder, "npz: threads load from one file at once") {
  el::tensor<int, 1> t(100000);
  for (int i = 0; i < t.size(); ++i) t(i) = i * 7919;
  el::save_npz(*this / "a.npz", {{"t", t}}, el::compression::deflate);
  const el::npz_file file(*this / "a.npz");
  std::vector<int> loaded[4];
  std::vector<std::thread> threads;
  for (auto& result : loaded) threads.emplace_back([&] { result = values(file.load<int, 1>("t")); });
  for (auto& thread : threads) thread.join();
  for (const auto& result : loaded) CHECK(result == values(t));
}

TEST_CASE_FIXTURE(scratch_folder, "npz: a changed or missing byte never gives wrong values") {
  const el::tensor<int, 1> t{10, 20, 30};
  for (const auto method : both_methods) {
    el::save_npz(*this / "a.npz", {{"t", t}}, method);
    const std::string whole = contents(*this / "a.npz");
    int refused = 0;
    for (std::size_t at = 0; at < whole.size(); ++at) {
      const auto cut = write(whole.substr(0, at));
      check_refused(cut,
                    at == 0   ? "empty"
                    : at == 1 ? "not a .npz"
                              : "truncated",
                    [&] { const el::npz_file file(cut); });
      std::string changed = whole;
      changed[at] ^= 0x55;
      try {
        const auto loaded = el::npz_file(write(changed)).load<int, 1>("t");
        CHECK(values(loaded) == values(t));
      } catch (const el::io_error&) {
        ++refused;
      }
    }
    CHECK(refused > 64);
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npz: a directory that overstates a member's size causes no allocation") {
  // The .npy header and the archive's directory agree on elements that are not there.
  for (const std::uint64_t claimed : {20, 1'000'000'000}) {
    el::save_npz(*this / "a.npz", {{"t", el::tensor<std::uint8_t, 1>(10)}});
    std::string bytes = contents(*this / "a.npz");
    overwrite(bytes, bytes.find("(10,), }"), "(" + std::to_string(claimed) + ",), }");
    const std::size_t entry = bytes.find("PK\x01\x02"), packed_size = entry + 20, unpacked_size = entry + 24;
    for (const std::size_t field : {unpacked_size, packed_size}) {
      overwrite(bytes, field, little_endian(field == packed_size ? 1'000'000'128 : claimed + 128, 4));
      const auto path = write(bytes);
      check_refused(path, "array 't': truncated", [&] { el::npz_file(path).list(); });
      check_refused(path, "array 't': truncated", [&] {
        el::detail::open_npz(path)->load("t",
                                         {el::dtype::uint8, 1, false, [](auto) -> void* { throw std::bad_alloc(); }});
      });
    }
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npz: a member that compresses very well is checked before memory is set aside") {
  el::save_npz(*this / "a.npz", {{"t", el::tensor<std::uint8_t, 1>(1 << 20)}}, el::compression::deflate);
  std::string bytes = contents(*this / "a.npz");
  const std::size_t checksum = bytes.rfind("PK\x01\x02") + 16;
  bytes[checksum] ^= 0x55;
  const auto path = write(bytes);
  check_refused(path, "array 't': damaged", [&] {
    el::detail::open_npz(path)->load("t", {el::dtype::uint8, 1, false, [](auto) -> void* { throw std::bad_alloc(); }});
  });
}

TEST_CASE_FIXTURE(scratch_folder, "npz: a name is saved whole or refused") {
  const el::tensor<float, 1> t(1);
  const auto path = *this / "a.npz";
  const std::string longest(65531, 'a');
  el::save_npz(path, {{longest, t}});
  check_refused(path, "at most 65531 bytes", [&] { el::save_npz(path, {{longest + "a", t}}); });
  CHECK(el::npz_file(path).contains(longest));
}

TEST_CASE_FIXTURE(scratch_folder, "npz: another format is named") {
  const auto path = write(npy("<f4", "(0,)", ""));
  check_refused(path, "load_npy", [&] { const el::npz_file file(path); });
}
