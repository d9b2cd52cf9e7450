// Walks a strided view's elements in row-major order.
#pragma once

#include <compare>
#include <iterator>

#include "etl_like/core/shape.hpp"

namespace etl_like::detail {

template <class T, int Rank>
class strided_iterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;

  strided_iterator() = default;
  strided_iterator(T* data, const shape_t<Rank>& shape, const shape_t<Rank>& strides, index_t position)
      : data_(data), shape_(shape), strides_(strides) {
    *this += position;
  }

  T& operator*() const { return data_[offset_]; }
  T* operator->() const { return data_ + offset_; }
  T& operator[](difference_type n) const { return *(*this + n); }

  strided_iterator& operator+=(difference_type n) {
    position_ += n;
    if constexpr (Rank > 0) {
      column_ += n;
      offset_ += n * strides_.back();
      if (column_ < 0 || column_ >= shape_.back()) seek();
    }
    return *this;
  }
  strided_iterator& operator-=(difference_type n) { return *this += -n; }
  strided_iterator& operator++() { return *this += 1; }
  strided_iterator& operator--() { return *this -= 1; }
  strided_iterator operator++(int) { return (*this += 1) - 1; }
  strided_iterator operator--(int) { return (*this -= 1) + 1; }

  friend strided_iterator operator+(strided_iterator it, difference_type n) { return it += n; }
  friend strided_iterator operator+(difference_type n, strided_iterator it) { return it += n; }
  friend strided_iterator operator-(strided_iterator it, difference_type n) { return it -= n; }
  friend difference_type operator-(const strided_iterator& a, const strided_iterator& b) {
    return a.position_ - b.position_;
  }
  friend bool operator==(const strided_iterator& a, const strided_iterator& b) { return a.position_ == b.position_; }
  friend auto operator<=>(const strided_iterator& a, const strided_iterator& b) { return a.position_ <=> b.position_; }

 private:
  void seek() {
    if (element_count(shape_) == 0) return;
    column_ = position_ % shape_.back();
    offset_ = 0;
    index_t rest = position_;
    for (int axis = Rank; axis-- > 0; rest /= shape_[axis]) offset_ += rest % shape_[axis] * strides_[axis];
  }

  T* data_ = nullptr;
  shape_t<Rank> shape_{}, strides_{};
  index_t position_ = 0, column_ = 0, offset_ = 0;
};

}  // namespace etl_like::detail
