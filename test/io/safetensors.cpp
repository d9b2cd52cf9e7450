// safetensors files: what the format allows, and what it forbids.
#include <random>

#include "io/fuzz_headers.hpp"
#include "io/support.hpp"

using namespace io_test;

namespace {

std::string entry(const std::string& name, const std::string& type, const std::string& shape,
                  const std::string& range) {
  return '"' + name + R"(":{"dtype":")" + type + R"(","shape":)" + shape + R"(,"data_offsets":)" + range + "}";
}

std::string one_entry(const std::string& shape, const std::string& range, const std::string& data) {
  return safetensors("{" + entry("x", "F32", shape, range) + "}", data);
}

}  // namespace

TEST_CASE_FIXTURE(scratch_folder, "safetensors: unaligned floats after three bytes") {
  const std::string header = "{" + entry("f", "F32", "[2]", "[3,11]") + "," + entry("b", "U8", "[3]", "[0,3]") + "}";
  const el::safetensors_file file(write(safetensors(header, "abc" + bytes_of<float>({1.5, -2}))));
  CHECK(file.names() == std::vector<std::string>{"b", "f"});
  CHECK(values(file.load<float, 1>("f")) == std::vector<float>{1.5, -2});
  CHECK(values(file.load<double, 1>("f")) == std::vector<double>{1.5, -2});
}

TEST_CASE_FIXTURE(scratch_folder, "safetensors: a mapped view outlives its file, which may be replaced") {
  const fs::path path = write(one_entry("[1,2]", "[0,8]", bytes_of<float>({1.5, -2})));
  el::save_safetensors(path, {{"x", el::safetensors_file(path).map<float, 2>("x") * 2}});
  const auto x = el::safetensors_file(path).map<float, 2>("x");
  std::fstream(path, std::ios::in | std::ios::out | std::ios::binary).seekp(-4, std::ios::end) << bytes_of<float>({7});
  el::save_safetensors(path, {{"x", el::zeros<float>(1)}});
  CHECK(values(el::eval(x)) == std::vector<float>{3, 7});  // a copy would not have seen the 7
}

TEST_CASE_FIXTURE(scratch_folder, "safetensors: what cannot be mapped is copied, or refused with its cause") {
  for (const std::string padding : {"", " ", "  ", "   "}) {
    const std::string header =
        "{" + entry("f", "F32", "[2]", "[3,11]") + "," + entry("b", "BOOL", "[3]", "[0,3]") + "}";
    const el::safetensors_file file(
        write(safetensors(header + padding, std::string{0, 1, 2} + bytes_of<float>({1.5, -2}))));
    const auto f = file.map<float, 1>("f");
    CHECK((reinterpret_cast<std::uintptr_t>(f.data()) % 4 == 0 && f(0) == 1.5 && f(1) == -2));
    CHECK(el::sum(file.map<bool, 1>("b")).item() == 2);
  }
  const fs::path path = *this / "aligned";
  el::save_safetensors(path, {{"x", el::zeros<float>(2)}});
  const el::safetensors_file file(path);
  check_refused(path, "holds float32, so it cannot be mapped as float64", [&] { file.map<double, 1>("x"); });
  check_refused(path, "has rank 1", [&] { file.map<float, 2>("x"); });
  fs::resize_file(path, 10);
  check_refused(path, "changed since it was opened", [&] { file.map<float, 1>("x"); });
}

TEST_CASE_FIXTURE(scratch_folder, "safetensors: unknown types and fields do not hide the other tensors") {
  const std::string header = R"({"__metadata__":null,)" + entry("small", "F8_E4M3", "[2]", "[0,2]") + "," +
                             entry("none", "I64", "[0,3]", "[2,2]") +
                             R"(,"\u00e9":{"x":{"shape":[-1,"a"]},"shape":[],"dtype":"BF16","data_offsets":[2,4]}}   )";
  const auto path = write(safetensors(header, "ab\xc0\x3f"));
  const el::safetensors_file file(path);
  CHECK(file.load<float, 0>("é").item() == 1.5F);
  CHECK(file.load<std::int64_t, 2>("none").shape() == el::shape_t<2>{0, 3});
  CHECK(file.info("small").stored_type == "F8_E4M3");
  check_refused(path, "'F8_E4M3'", [&] { file.load<float, 1>("small", el::convert); });
}

TEST_CASE_FIXTURE(scratch_folder, "safetensors: saved arrays are aligned, and metadata comes back") {
  const el::tensor<std::uint8_t, 1> bytes{1, 2, 3};
  const el::tensor<double, 1> reals{0.5};
  const auto path = *this / "a.safetensors";
  el::save_safetensors(path, {{"a\"\n", bytes}, {"z", reals}}, {{"format", "pt"}});
  CHECK(contents(path).find(bytes_of<double>({0.5})) % 8 == 0);
  const el::safetensors_file file(path);
  CHECK(file.metadata() == el::file_metadata{{"format", "pt"}});
  CHECK(values(file.load<std::uint8_t, 1>("a\"\n")) == values(bytes));

  el::save_safetensors(path, {});
  CHECK(el::safetensors_file(path).list().empty());
  CHECK(file.load<double, 1>("z")(0) == 0.5);  // An open file outlives its replacement.
}

TEST_CASE_FIXTURE(scratch_folder, "safetensors: a bad file is refused with its cause") {
  const std::string x = entry("x", "F32", "[1]", "[0,4]");
  const std::pair<std::string, const char*> cases[] = {
      {"abc", "truncated"},
      {"version https://git-lfs", "Git LFS pointer"},
      {npy("<f4", "(0,)", ""), "load_npy"},
      {little_endian(UINT64_MAX, 8) + "{}", "over the limit of 100000000"},
      {little_endian(99'000'000, 8) + "{}", "needs 99000000 bytes, but only 2"},
      {safetensors(""), "invalid JSON"},
      {safetensors("{\"\xff\":1}"), "invalid JSON"},
      {safetensors("[]"), "not a JSON object"},
      {safetensors(R"({"x":[]})"), "'x' is not a JSON object"},
      {safetensors(R"({"x":{"y":)" + std::string(100000, '[')), "nests deeper"},
      {safetensors(R"({"x":{"dtype":"F32"}})"), "needs 'dtype', 'shape' and 'data_offsets'"},
      {safetensors(R"({"__metadata__":{"epoch":3}})"), "invalid 'epoch'"},
      {safetensors("{" + x + "," + x + "}", "abcd"), "names 'x' twice"},
      {safetensors("{" + x + "," + entry("y", "F32", "[1]", "[2,6]") + "}", "abcdef"), "'y' overlaps"},
      {one_entry("[1]", "[4,8]", "abcdefgh"), "gap"},
      {one_entry("[1]", "[0,4]", "abcde"), "1 bytes follow"},
      {one_entry("[1]", "[4,0]", "abcd"), "not a range"},
      {one_entry("[1]", "[0]", "abcd"), "not a range"},
      {one_entry("[2]", "[0,4]", "abcd"), "does not take 4 bytes"},
      {one_entry("[-1]", "[0,4]", "abcd"), "invalid 'shape'"},
      {one_entry("[1.0]", "[0,4]", "abcd"), "invalid 'shape'"},
      {one_entry("[[1]]", "[0,4]", "abcd"), "invalid 'shape'"},
      {one_entry("[18446744073709551615]", "[0,4]", "abcd"), "invalid 'shape'"},
      {one_entry("[4611686018427387905]", "[0,4]", "abcd"), "too large"},
      {one_entry("[1000000000000]", "[0,4000000000000]", "abcd"), "needs 4000000000000 bytes, but only 4"},
  };
  for (const auto& bad : cases) {
    const auto path = write(bad.first);
    check_refused(path, bad.second, [&] { const el::safetensors_file file(path); });
  }
}

TEST_CASE("headers with random changes load or are refused, and nothing else") {
  std::mt19937 random(7);
  const std::string alphabet = "0123456789-.,:'\"\\()[]{} LTeifu<>";
  for (const std::string& valid :
       {npy(">f4", "(2, 3)", std::string(24, 'a'), true), one_entry("[1,2]", "[0,8]", "abcdefgh")}) {
    int loaded = 0;
    constexpr int trials = 3000;
    for (int trial = 0; trial < trials; ++trial) {
      std::string changed = valid;
      for (int edit = 0; edit <= trial % 3; ++edit) {
        const char replacement = alphabet[random() % alphabet.size()];
        changed[random() % changed.size()] = replacement;
      }
      loaded += fuzzing::load_all(changed);
    }
    CHECK(loaded > 0);
    CHECK(loaded < trials / 2);
  }
}
