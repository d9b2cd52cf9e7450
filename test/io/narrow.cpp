// Saving and loading quantised weights. against_gguf.py checks their values against the gguf package.
#include "io/fuzz_headers.hpp"
#include "io/support.hpp"

namespace io_test {
namespace {

bool same_values(const auto& a, const auto& b) { return a.shape() == b.shape() && el::all(a == b).item(); }

// One output of two terms, as it is stored.
std::string one_block(const std::string& note = "Q8_0 1 2", const std::string& shape = "[1,34]") {
  return safetensors(R"({"__metadata__":{"etl_like.quantized.w":")" + note + R"("},"w":{"dtype":"U8","shape":)" +
                         shape + R"(,"data_offsets":[0,34]}})",
                     little_endian(0x3800, 2) + "\x80\x05" + std::string(30, '\0'));
}

}  // namespace

TEST_CASE_TEMPLATE("a quantised weight is saved in its format", Format, el::q8, el::q4) {
  const scratch_folder folder;
  const auto path = folder / "w.safetensors";
  for (const el::shape_t<3> shape : {el::shape_t<3>{70, 50, 33}, {3, 2, 32}, {0, 4, 1}, {4, 0, 1}}) {
    const el::tensor<float, 3> values = el::normal<float>(el::seed{1}, shape);
    const auto w = el::quantize<Format>(values);
    el::save_safetensors(path, {{"w", w}, {"brain", el::quantize<el::bfloat16>(values)}, {"plain", values}},
                         {{"by", "us"}});
    CHECK(fs::file_size(path) < 400 + static_cast<std::size_t>(values.size()) * 72 / 10);
    const el::safetensors_file file(path);
    CHECK(file.metadata() == el::file_metadata{{"by", "us"}});
    CHECK(file.info("w").stored_type == (std::same_as<Format, el::q8> ? "Q8_0" : "Q4_0"));
    CHECK(same_values(file.load<Format, 3>("w"), w));
    CHECK(same_values(file.load<el::q8, 3>("w"), w));
    CHECK(same_values(file.load<float, 3>("w"), w));
    CHECK(same_values(file.map<float, 3>("w"), w));
    CHECK(same_values(file.load<Format, 3>("plain"), w));
    CHECK(same_values(file.load<el::bfloat16, 3>("brain"), el::cast<el::bfloat16>(values)));
    el::save_npz(folder / "w.npz", {{"w", w}});
    CHECK(same_values(el::npz_file(folder / "w.npz").load<float, 3>("w"), w));
  }
}

TEST_CASE("the manual's example of saving a quantised weight") {
  const scratch_folder folder;
  const auto path = folder / "w.safetensors";
  const auto w = el::quantize<el::q8>(el::tensor<float, 2>{{127, 3}});
  el::save_safetensors(path, {{"w", w}});
  const el::quantized<el::q8, 2> again = el::safetensors_file(path).load<el::q8, 2>("w");
  CHECK(again(0, 1).item() == 3);
}

TEST_CASE("the stored form of a quantised weight") {
  const scratch_folder folder;
  const auto w = el::safetensors_file(folder.write(one_block())).load<el::q8, 2>("w");
  CHECK(values(el::eval(w)) == std::vector<float>{-64, 2.5});
  CHECK(el::matmul(w, el::tensor<float, 1>{-127, 0}).item() == 64 * 127);
  CHECK(fuzzing::load_all(one_block()) == 1);
  for (const std::string note : {"Q4_0 1 2", "Q8_0 1 33", "Q8_0 2 2", "Q8_0 1", "Q8_0 1 -2", "Q8_0 1 2 x", "Q6_K 1 2",
                                 "", "Q8_0 1 2 -1", "Q8_0 1 2 99999999999999999999"}) {
    const auto path = folder.write(one_block(note));
    check_refused(path, "array 'w': damaged header: the metadata call it",
                  [&] { const el::safetensors_file file(path); });
  }
}

TEST_CASE("what cannot be quantised is refused") {
  const scratch_folder folder;
  const auto path = folder / "w.safetensors";
  const el::tensor<float, 2> large{{1e9F}};
  el::save_safetensors(path, {{"large", large}, {"bytes", el::cast<std::uint8_t>(large)}});
  const el::safetensors_file file(path);
  check_refused(path, "array 'large': quantize: the weight holds", [&] { file.load<el::q8, 2>("large"); });
  check_refused(path, "holds uint8, but only floats", [&] { file.load<el::q8, 2>("bytes"); });
  check_refused(path, "but rank 3 was asked for", [&] { file.load<el::q4, 3>("large"); });
  check_refused(path, "is reserved", [&] { el::save_safetensors(path, {}, {{"etl_like.quantized.w", ""}}); });
}

}  // namespace io_test
