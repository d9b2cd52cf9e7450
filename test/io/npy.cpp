// Reading .npy files in every form, and refusing damaged ones.
#include <sys/stat.h>

#include <numeric>

#include "io/support.hpp"

using namespace io_test;

TEST_CASE_FIXTURE(scratch_folder, "npy: header versions 1 to 3") {
  for (const char version : {'\1', '\2', '\3'}) {
    const auto path = write(npy_with_header("{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }",
                                            bytes_of<float>({1.5, -2}), version));
    CHECK(values(el::load_npy<float, 1>(path)) == std::vector<float>{1.5, -2});
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npy: the header as other writers spell it") {
  for (const char* header : {"{'descr': '<i2', 'fortran_order': False, 'shape': (2L, 1L), }",
                             R"({"shape":(2,1),"descr":"<i2","fortran_order":False})",
                             "{u'descr': u'=h',\r\n\t'fortran_order' : True , 'shape': ( 2 , 1 , )}  \n",
                             "{'descr': 'int16', 'fortran_order': False, 'shape': (2, 1)}"}) {
    const auto t = el::load_npy<std::int16_t, 2>(write(npy_with_header(header, bytes_of<std::int16_t>({7, -8}))));
    CHECK(t.shape() == el::shape_t<2>{2, 1});
    CHECK(values(t) == std::vector<std::int16_t>{7, -8});
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npy: rank 0, no elements, bool and trailing bytes") {
  CHECK(el::load_npy<double, 0>(write(npy("<f8", "()", bytes_of<double>({2.5})))).item() == 2.5);
  CHECK(el::load_npy<float, 2>(write(npy("<f4", "(0, 3)", "", true))).shape() == el::shape_t<2>{0, 3});
  const auto flags = write(npy("|b1", "(3,)", std::string("\0\1\xff and more", 12)));
  CHECK(values(el::load_npy<bool, 1>(flags)) == std::vector<bool>{false, true, true});
  CHECK(values(el::load_npy<int, 1>(flags)) == std::vector<int>{0, 1, 1});
}

TEST_CASE_FIXTURE(scratch_folder, "npy: big-endian numbers, each part of a complex one on its own") {
  const std::string one_and_minus_two("\x3f\x80\0\0\xc0\0\0\0", 8);
  CHECK(values(el::load_npy<float, 1>(write(npy(">f4", "(2,)", one_and_minus_two)))) == std::vector<float>{1, -2});
  CHECK(el::load_npy<std::complex<float>, 0>(write(npy(">c8", "()", one_and_minus_two))).item() ==
        std::complex<float>(1, -2));
}

TEST_CASE_FIXTURE(scratch_folder, "npy: Fortran order, across chunks and with widening") {
  for (const auto& shape : {el::shape_t<3>{2, 3, 4}, {1, 5, 1}, {1, 7, 3}, {70001, 1, 2}, {37, 41, 101}}) {
    std::vector<int> stored(static_cast<std::size_t>(shape[0] * shape[1] * shape[2]));
    std::iota(stored.begin(), stored.end(), 0);
    std::vector<int> expected;
    for (el::index_t i = 0; i < shape[0]; ++i) {
      for (el::index_t j = 0; j < shape[1]; ++j) {
        for (el::index_t k = 0; k < shape[2]; ++k) expected.push_back(stored[i + shape[0] * (j + shape[1] * k)]);
      }
    }
    const std::string text = el::detail::shape_text(shape);
    const auto path = write(npy("<i4", "(" + text.substr(1, text.size() - 2) + ")", bytes_of(stored), true));
    CHECK(values(el::load_npy<int, 3>(path)) == expected);
    CHECK(values(el::load_npy<double, 3>(path)) == std::vector<double>(expected.begin(), expected.end()));
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npy: only lossless widening is automatic") {
  const auto targets_of = [&](const char* type) {
    const auto path = write(npy(type, "(0,)", ""));
    std::string names;
    for (int code = 0; code <= static_cast<int>(el::dtype::complex128); ++code) {
      const auto target = static_cast<el::dtype>(code);
      try {
        el::detail::read_npy(path, {target, 1, false, [](auto) -> void* { return nullptr; }});
        names.append(" ").append(name_of(target));
      } catch (const el::io_error& error) {
        CHECK(std::string(error.what()).find("etl_like::convert") != std::string::npos);
      }
    }
    return names;
  };
  CHECK(targets_of("|u1") ==
        " int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64 complex64 complex128");
  CHECK(targets_of("<i2") == " int16 int32 int64 float32 float64 complex64 complex128");
  CHECK(targets_of("<u4") == " int64 uint32 uint64 float64 complex128");
  CHECK(targets_of("<i8") == " int64");
  CHECK(targets_of("<f2") == " float16 float32 float64 complex64 complex128");
  CHECK(targets_of("<f8") == " float64 complex128");
  CHECK(targets_of("<c8") == " complex64 complex128");
}

TEST_CASE_FIXTURE(scratch_folder, "npy: convert rounds, wraps and saturates") {
  const auto reals = write(npy("<f8", "(5,)", bytes_of<double>({0.1, -2.9, 1e300, -1e300, std::nan("")})));
  CHECK(el::load_npy<float, 1>(reals, el::convert)(0) == 0.1F);
  CHECK(values(el::load_npy<std::int8_t, 1>(reals, el::convert)) == std::vector<std::int8_t>{0, -2, 127, -128, 0});
  CHECK(values(el::load_npy<std::uint64_t, 1>(reals, el::convert)) ==
        std::vector<std::uint64_t>{0, 0, UINT64_MAX, 0, 0});
  const auto integers = write(npy("<i8", "(2,)", bytes_of<std::int64_t>({256, -1})));
  CHECK(values(el::load_npy<std::uint8_t, 1>(integers, el::convert)) == std::vector<std::uint8_t>{0, 255});
  CHECK(values(el::load_npy<bool, 1>(integers, el::convert)) == std::vector<bool>{true, true});
  CHECK(el::load_npy<float, 0>(write(npy("<c16", "()", bytes_of<double>({3, 4}))), el::convert).item() == 3);
}

TEST_CASE_FIXTURE(scratch_folder, "npy: npy_info lists even what cannot be loaded") {
  const el::array_info plain = el::npy_info(write(npy(">u2", "(1, 2)", "abcd")));
  CHECK(plain.type == el::dtype::uint16);
  CHECK(plain.shape == std::vector<el::index_t>{1, 2});
  const el::array_info text = el::npy_info(write(npy("<U1", "(1,)", "abcd")));
  CHECK(!text.type);
  CHECK(text.stored_type == "<U1");
}

TEST_CASE_FIXTURE(scratch_folder, "npy: a bad file is refused with its cause, before any allocation") {
  std::string rank_65 = "(";
  for (int i = 0; i < 65; ++i) rank_65 += "1,";
  const std::pair<std::string, const char*> cases[] = {
      {"", "the file is empty"},
      {"1,2,3\n4,5,6\n", "not a .npy file"},
      {"PK\x03\x04 and so on", "npz_file"},
      {"\x1f\x8b\x08 and so on", "gzip"},
      {safetensors(R"({"a":1})"), "safetensors_file"},
      {npy_with_header("{}", "", 4), "unknown .npy version 4.0"},
      {std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12), "over the limit of 1048576"},
      {npy("<f4", "(1000000000000,)", "abcd"), "needs 4000000000000 bytes, but only 4"},
      {npy("<f4", "(4611686018427387904,)", ""), "too large"},
      {npy("<f4", "(0, 4294967296, 4294967296)", ""), "too large"},
      {npy("<f4", "(99999999999999999999,)", ""), "an extent"},
      {npy("<f4", "(-1,)", ""), "an extent"},
      {npy("<f4", rank_65 + ")", "abcd"), "rank is over the limit"},
      {npy("<f4", "(1, 1)", "abcd"), "has rank 2 (shape [1, 1]), but rank 1"},
      {npy("<f8", "(1,)", "abcdefgh"), "holds float64, and loading it as float32"},
      {npy("|O", "(1,)", "pickle"), "pickled Python objects"},
      {npy("<M8[ns]", "(1,)", "abcdefgh"), "'<M8[ns]'"},
      {npy_with_header("{'descr': [('a]', '<f4')], 'fortran_order': False, 'shape': (1,)}"), "structured records"},
      {npy_with_header("{'descr': " + std::string(1000, '[')), "nests deeper"},
      {npy_with_header("{'descr': '<f4', 'shape': (0,)}"), "no 'fortran_order'"},
      {npy_with_header("{'descr': '<f4', 'fortran_order': 0}"), "True or False"},
      {npy_with_header("{'descr': '<f4\\"), "a closed string"},
      {npy_with_header("{'\x1b[2J': 1}"), "unknown key '?[2J'"},
  };
  for (const auto& bad : cases) {
    const auto path = write(bad.first);
    check_refused(path, bad.second, [&] {
      el::detail::read_npy(path, {el::dtype::float32, 1, false, [](auto) -> void* { throw std::bad_alloc(); }});
    });
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npy: a file cut at any byte is truncated") {
  const std::string whole = npy("<f4", "(2,)", "abcdefgh");
  for (std::size_t size = 1; size < whole.size(); ++size) {
    const auto path = write(whole.substr(0, size));
    check_refused(path, "truncated", [&] { el::load_npy<float, 1>(path); });
  }
}

TEST_CASE_FIXTURE(scratch_folder, "npy: a path that is not a file") {
  REQUIRE(::mkfifo((*this / "pipe").c_str(), 0600) == 0);
  for (const auto& bad : {std::pair{"missing", "No such file"}, {".", "directory"}, {"pipe", "not a regular file"}}) {
    const auto path = *this / bad.first;
    check_refused(path, bad.second, [&] { el::load_npy<float, 1>(path); });
  }
}
