// A weight in fewer bits.
#pragma once

#include "etl_like/expr/reshape.hpp"
#include "etl_like/narrow/layout.hpp"
#include "etl_like/tensor/eval.hpp"

namespace etl_like {
namespace detail {

struct narrow_access {
  template <class Quantized>
  static Quantized make(const shape_t<Quantized::rank>& shape, const narrow_weight& weight) {
    Quantized made;
    made.shape_ = shape;
    made.weight_ = weight;
    return made;
  }
  template <class Quantized>
  static const narrow_weight& weight_of(const Quantized& w) {
    return w.weight_;
  }
};

}  // namespace detail

/// A read-only weight in a narrow format, which `quantize` makes. Its first axis is the outputs, and the others are an
/// output's terms. `matmul`, `nn::dense`, `nn::conv1d` and `nn::conv2d` read it as it is stored, and may round their
/// other operand. Anywhere else it is a `float` operand. Copies share it.
template <weight_format Format, int Rank, class Space = host>
  requires(Rank >= 2 && Rank <= max_rank)
class quantized : public expression_tag {
 public:
  using value_type = float;          ///< The type that it reads as.
  using format = Format;             ///< How it is stored.
  using space = Space;               ///< Where it lives.
  static constexpr int rank = Rank;  ///< The number of axes.

  /// Every extent is 0.
  quantized() = default;
  /// @name Copies share the weight, and a move is a copy
  /// @{
  quantized(const quantized&) = default;
  quantized& operator=(const quantized&) = default;
  /// @}
  ~quantized() = default;

  const shape_t<Rank>& shape() const { return shape_; }           ///< The extents.
  index_t size() const { return detail::element_count(shape_); }  ///< The number of elements.
  index_t bytes() const { return weight_.matrix.bytes(); }        ///< The memory that it takes.

  /// The extent of an axis; a negative axis counts from the end.
  index_t extent(index_t axis) const { return shape_[detail::runtime_axis("extent", axis, Rank)]; }

  /// @name Parts, as for a lazy expression
  /// @{
  template <class... Is, class Engine = detail::engine>
    requires detail::subscripts_of_a_part<Is...>
  auto operator()(const Is&... subscripts) const {
    return Engine::subscript(*this, subscripts...);
  }
  template <detail::selector S, class Engine = detail::engine>
  auto operator[](const S& selector) const {
    return Engine::subscript(*this, selector);
  }
  template <class Engine = detail::engine>
  auto operator[](index_t index) const {
    return Engine::subscript(*this, index);
  }
  /// @}

 private:
  friend struct detail::narrow_access;

  shape_t<Rank> shape_{};
  detail::narrow_weight weight_{{nullptr, detail::format_of<Format>, 0, 0}, {}};
};

namespace detail {

template <class Format, int Rank, class Space>
inline constexpr bool is_quantized<quantized<Format, Rank, Space>> = true;

// A copy in another space, one of which is the host.
template <class To, class Format, int Rank, class From>
quantized<Format, Rank, To> moved_to(const quantized<Format, Rank, From>& w) {
  narrow_weight own = narrow_access::weight_of(w);
  if constexpr (!std::same_as<To, From>) {
    const auto bytes = static_cast<std::size_t>(w.bytes());
    own.owner = To::allocate(std::max<std::size_t>(bytes, 1));
    (From::is_host ? To::upload : From::download)(own.owner.data(), own.matrix.data, bytes);
    own.matrix.data = static_cast<const std::byte*>(own.owner.data());
  }
  return narrow_access::make<quantized<Format, Rank, To>>(w.shape(), own);
}

inline namespace ETL_LIKE_ISA {

// Its last operand is the weight's first byte, which brings the weight's owner and space into the expression.
template <narrow_format Format>
struct widen_fn : element_functor {
  const std::byte* data;
  index_t terms;

  ETL_LIKE_FN float operator()(index_t output, index_t term, std::uint8_t) const {
    return narrow_matrix{data, Format, 0, terms}.value(output, term);
  }
};

// The weight's values at these outputs and terms.
template <class Format, int Rank, class Space, class Outputs, class Terms>
auto widened(const quantized<Format, Rank, Space>& w, Outputs outputs, Terms terms) {
  const narrow_weight& own = narrow_access::weight_of(w);
  auto ones = terms.shape();
  for (index_t& extent : ones) extent = std::min<index_t>(extent, 1);
  return make_map<float>("quantized", widen_fn<format_of<Format>>{{}, own.matrix.data, own.matrix.terms},
                         std::move(outputs), std::move(terms),
                         leaf_node<std::uint8_t, Terms::rank, Space, 0>(ones, own.owner));
}

// The transpose of a quantised matrix, which a product knows from any other view of it.
template <class Weight>
struct transposed_weight : reindex_node<2, all_axes(2), node_t<const Weight&>> {
  using node = reindex_node<2, all_axes(2), node_t<const Weight&>>;

  Weight weight;
};

template <class Format, int Rank, class Space>
struct quantized_nodes<quantized<Format, Rank, Space>> {
  using weight = quantized<Format, Rank, Space>;

  static auto of(const weight& w) {
    shape_t<Rank> of_terms = dense_strides(w.shape());
    of_terms[0] = 0;
    return widened(w, counter_node<Rank>(w.shape(), {1}), counter_node<Rank>(w.shape(), of_terms));
  }

  template <class Self = weight>
  static transposed_weight<Self> transposed(const weight& w, const reindexing<2, 2>& mapping) {
    return {{mapping, of(w)}, w};
  }
};

}  // namespace ETL_LIKE_ISA
}  // namespace detail

inline namespace ETL_LIKE_ISA {

/// `weight` in a narrow format, in the same memory space. Its first axis is the outputs. `q8` and `q4` throw
/// `std::invalid_argument` for a value that is not finite, or whose scale would not fit a `half`.
template <weight_format Format, expression E>
auto quantize(const E& weight) {
  static_assert(E::rank >= 2, "etl_like: quantize takes a weight [outputs, inputs, ...]; use expand_dims for a vector");
  static_assert(!detail::complex_number<value_t<E>>, "etl_like: quantize takes real numbers");
  using space = detail::home_of<E>;
  const auto values = detail::dense_form<space>(cast<float>(weight));
  const float* on_host = values.data();
  buffer copy;
  if constexpr (!space::is_host) {
    const auto bytes = static_cast<std::size_t>(weight.size()) * sizeof(float);
    copy = host::allocate(bytes);
    space::download(copy.data(), values.data(), bytes);
    on_host = static_cast<const float*>(copy.data());
  }
  return detail::moved_to<space>(detail::narrow_access::make<quantized<Format, E::rank>>(
      weight.shape(), detail::encode_weight(detail::format_of<Format>, on_host, weight.shape())));
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like
