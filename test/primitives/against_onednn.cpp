// Our scaled sum and oneDNN's, versions 2 and 3, against exact arithmetic on the same buffers.
#include <cstring>
#include <oneapi/dnnl/dnnl.hpp>

#include "support/layouts.hpp"
#include "support/peer.hpp"

using namespace suite;

namespace {

using dnnl::memory;
using tag = memory::format_tag;
using type = memory::data_type;

// `order` lists the axes n, c, d, h and w from slowest to fastest. A blocked format has the block after those.
struct format {
  const char* order;
  tag blocked = tag::undef;
};

std::vector<format> formats_for(const memory::dims& dims, index_t block) {
  const tag blocked = dims.size() == 4 ? block == 8 ? tag::nChw8c : tag::nChw16c
                      : block == 8     ? tag::nCdhw8c
                                       : tag::nCdhw16c;
  return {{"ncdhw"}, {"ndhwc"}, {"cdhwn"}, {"ncdhw", blocked}, {"cndhw"},
          {"ncdwh"}, {"dhwcn"}, {"dhwnc"}, {"whdcn"},          {"ndwhc"}};
}

template <class F>
void with_element(type element, F f) {
  switch (element) {
    case type::bf16: return f(el::bfloat16{});
    case type::f16: return f(el::half{});
    case type::s32: return f(std::int32_t{});
    case type::s8: return f(std::int8_t{});
    case type::u8: return f(std::uint8_t{});
    default: return f(float{});
  }
}

// One zeroed buffer, as oneDNN sees it and as a view of [n, blocks, d, h, w, block] with the channels padded.
class operand {
 public:
  operand(const memory::dims& dims, index_t block, const format& f, type element_type)
      : element(element_type), channels_(dims[1]) {
    shape_ = {dims[0], (dims[1] + block - 1) / block, dims.size() == 5 ? dims[2] : 1, dims.end()[-2], dims.back(),
              block};
    index_t stride = f.blocked == tag::undef ? 1 : block;
    strides_[5] = 1;
    for (int place = 5; place-- > 0;) {
      const std::size_t axis = std::string_view("ncdhw").find(f.order[place]);
      if (axis == 1 && f.blocked == tag::undef) strides_[5] = std::exchange(stride, stride * block);
      strides_[axis] = std::exchange(stride, stride * shape_[axis]);
    }
    storage_ = el::tensor<std::int32_t, 1>(stride);
    memory::dims plain{strides_[0], strides_[5], strides_[2], strides_[3], strides_[4]};
    if (dims.size() == 4) plain.erase(plain.begin() + 2);
    description = f.blocked == tag::undef ? memory::desc(dims, element, plain) : memory::desc(dims, element, f.blocked);
  }

  template <class T>
  el::view<T, 6> view() {
    return {reinterpret_cast<T*>(storage_.data()), shape_, strides_, storage_.owner()};
  }
  memory wrapped(const dnnl::engine& engine) { return {description, engine, storage_.data()}; }

  // Calls f(element) for all but the padding.
  template <class F>
  void each(F f) {
    const oracle::extents shape(shape_.begin(), shape_.end());
    const oracle::extents places = oracle::offsets(shape, {strides_.begin(), strides_.end()});
    const oracle::extents channel = oracle::offsets(shape, {0, shape[5], 0, 0, 0, 1});
    with_element(element, [&]<class T>(T) {
      for (std::size_t i = 0; i < places.size(); ++i) {
        if (channel[i] < channels_) f(reinterpret_cast<T*>(storage_.data())[places[i]]);
      }
    });
  }

  oracle::array values() {
    oracle::numbers all;
    each([&](auto value) { all.push_back(static_cast<double>(value)); });
    return vec(all);
  }

  type element;
  memory::desc description;

 private:
  index_t channels_;
  el::shape_t<6> shape_{}, strides_{};
  el::tensor<std::int32_t, 1> storage_;
};

// False if oneDNN has no such sum on this processor.
bool their_sum(const std::vector<float>& scales, std::vector<operand>& sources, operand& to) try {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  std::vector<memory::desc> descriptions;
  std::unordered_map<int, memory> arguments{{DNNL_ARG_DST, to.wrapped(engine)}};
  for (operand& source : sources) {
    arguments.emplace(DNNL_ARG_MULTIPLE_SRC + static_cast<int>(descriptions.size()), source.wrapped(engine));
    descriptions.push_back(source.description);
  }
#if DNNL_VERSION_MAJOR >= 3
  const dnnl::sum::primitive_desc plan(engine, to.description, scales, descriptions);
#else
  const dnnl::sum::primitive_desc plan(to.description, scales, descriptions, engine);
#endif
  dnnl::stream stream(engine);
  dnnl::sum(plan).execute(stream, arguments);
  stream.wait();
  return true;
} catch (const dnnl::error& error) {
  if (error.status != dnnl_unimplemented) throw;
  return false;
}

void our_sum(const std::vector<float>& scales, std::vector<operand>& sources, operand& to) {
  std::vector<el::any_view<6>> list;
  for (operand& source : sources)
    with_element(source.element, [&]<class T>(T) { list.emplace_back(source.view<T>()); });
  with_element(to.element, [&]<class T>(T) { to.view<T>() = el::scaled_sum<T>(scales, list); });
}

// Doubles hold every product and partial sum of this test exactly.
oracle::array exact_sum(const std::vector<float>& scales, std::vector<operand>& sources) {
  oracle::array total = 0;
  for (std::size_t k = 0; k < sources.size(); ++k) total = total + scales[k] * sources[k].values();
  return total;
}

// The nearest value of the type, with ties to even. Integers saturate, and no total here overflows another type.
double rounded(double value, type element) {
  with_element(element, [&]<class T>(T) {
    using limits = std::numeric_limits<T>;
    if constexpr (std::is_integral_v<T>) {
      value = std::clamp<double>(std::nearbyint(value), limits::min(), limits::max());
    } else if (value != 0) {
      const int last_place = std::max(std::ilogb(value) + 1, int{limits::min_exponent}) - limits::digits;
      value = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
    }
  });
  return value;
}

constexpr std::array types{type::f32, type::bf16, type::f16, type::s32, type::s8, type::u8};

}  // namespace

TEST_CASE("the scaled sum, beside oneDNN's, for up to ten sources in ten layouts") {
  const std::vector<memory::dims> shapes{{3, 17, 5, 7}, {4, 16, 8, 10}, {2, 17, 5, 7, 3}};
  std::array<int, types.size()> compared{};
  peer onednn("oneDNN");
  for (int seed = 0; seed < 216; ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const memory::dims& dims = shapes[seed / 6 % 3];
    const index_t block = d.pick({8, 16}), count = d.pick({1, 2, 3, 10}), first_format = d.below(10);
    const std::vector<format> formats = formats_for(dims, block);
    const type result = types[seed % 6];
    // With these scales every partial sum is exact in float, so there is one right way to round, tie and saturate.
    // With others no term is negative, and each may cost one rounding of the total.
    const bool exact = seed / 18 % 2 == 0, mixed = seed / 36 % 2 == 0;

    std::vector<float> scales;
    std::vector<operand> sources;
    for (index_t k = 0; k < count; ++k) {
      scales.push_back(exact ? static_cast<float>(d.below(17) - 8) / 4 : static_cast<float>(d.below(1000)) / 997);
      sources.emplace_back(dims, block, formats[(first_format + k) % 10], mixed ? types[d.below(6)] : result);
      sources.back().each([&]<class T>(T& value) {
        const index_t whole = exact && !std::is_unsigned_v<T> ? d.below(256) - 128 : d.below(128);
        value = static_cast<T>(static_cast<float>(whole) / (std::is_integral_v<T> ? 1 : 8));
      });
    }
    const format& to = formats[d.below(10)];
    operand ours(dims, block, to, result), theirs(dims, block, to, result);
    our_sum(scales, sources, ours);
    const oracle::numbers wanted = exact_sum(scales, sources).values, got = ours.values().values;
    const double slack = exact ? 0 : 0x1p-24 * count;
    const auto is_right = [&](double value, double total) {
      return rounded(total * (1 - slack), result) <= value && value <= rounded(total * (1 + slack), result);
    };
    CHECK(std::ranges::equal(got, wanted, is_right));

    if (!their_sum(scales, sources, theirs)) continue;
    ++compared[seed % 6];
    const oracle::numbers other = theirs.values().values;
    for (std::size_t i = 0; i < other.size(); ++i)
      onednn.record(is_right(other[i], wanted[i]), other[i], wanted[i], [&] { return "seed " + std::to_string(seed); });
  }
  onednn.report();
  MESSAGE("of 36 sums each in f32, bf16, f16, s32, s8 and u8, oneDNN has on this processor: "
          << oracle::text({compared.begin(), compared.end()}));
}
