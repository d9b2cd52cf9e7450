// A vector of plain data that stays off the heap while it is short. Boost's small_vector would do, but it adds a third
// of a second to every file that includes the library.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <type_traits>

namespace etl_like::detail {

template <class T, int InlineCapacity>
class inline_vector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  inline_vector() {}  // NOLINT(modernize-use-equals-default): `= default` would let `{}` zero the storage
  inline_vector(int count, const T& value) {
    for (int i = 0; i < count; ++i) push_back(value);
  }
  inline_vector(const inline_vector& other) { append(other.data_, other.size_); }
  inline_vector& operator=(const inline_vector& other) {
    if (this == &other) return *this;
    size_ = 0;
    append(other.data_, other.size_);
    return *this;
  }
  ~inline_vector() { release(); }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](int i) { return data_[i]; }
  const T& operator[](int i) const { return data_[i]; }
  T& back() { return data_[size_ - 1]; }

  // Adds `count` elements without setting them.
  T* extend(int count = 1) {
    if (size_ + count > capacity_) grow(2 * (size_ + count));
    size_ += count;
    return data_ + size_ - count;
  }
  void push_back(T value) { *extend() = value; }
  void append(const T* values, int count) {
    std::memcpy(static_cast<void*>(extend(count)), values, count * size_of_one);
  }
  void truncate(int size) { size_ = size; }

 private:
  static constexpr std::size_t size_of_one = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer

  __attribute__((noinline)) void grow(int capacity) {
    T* larger = std::allocator<T>().allocate(static_cast<std::size_t>(capacity));
    std::memcpy(static_cast<void*>(larger), data_, size_ * size_of_one);
    release();
    data_ = larger;
    capacity_ = capacity;
  }

  void release() {
    if (capacity_ > InlineCapacity) std::allocator<T>().deallocate(data_, static_cast<std::size_t>(capacity_));
  }

  T* data_ = reinterpret_cast<T*>(storage_);
  int size_ = 0;
  int capacity_ = InlineCapacity;
  alignas(T) std::byte storage_[InlineCapacity * size_of_one];
};

}  // namespace etl_like::detail
