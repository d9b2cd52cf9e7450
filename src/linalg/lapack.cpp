// The only file that calls LAPACK. A batch's matrices take turns, since LAPACK may have threads of its own.
#include "etl_like/linalg/lapack.hpp"

#include <pthread.h>

#include <atomic>
#include <complex>
#include <mutex>
#include <thread>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): LAPACKE's own names
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
// NOLINTEND(readability-identifier-naming)
#include <lapacke.h>

namespace etl_like::detail {
namespace {

// OpenBLAS stops its threads at a fork, and a call that is running then never ends. So a fork waits for all that are.
class running_call {
 public:
  running_call() {
    const std::lock_guard lock(gate_);
    ++count_;
  }
  running_call(const running_call&) = delete;
  ~running_call() { --count_; }

  static void before_fork() {
    gate_.lock();
    while (count_ > 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  static void after_fork() { gate_.unlock(); }

 private:
  static inline std::mutex gate_;
  static inline std::atomic<int> count_{0};
};

[[maybe_unused]] const int forks_wait =
    pthread_atfork(running_call::before_fork, running_call::after_fork, running_call::after_fork);

constexpr index_t block = 64;  // columns that LAPACK may work on at once

template <class T>
struct routines;

// The forms that end in _work take NaN as any other number, as NumPy's calls do.
#define ETL_LIKE_ROUTINES(T, prefix, eigen, form_q)                       \
  template <>                                                             \
  struct routines<T> {                                                    \
    static constexpr auto lu = LAPACKE_##prefix##getrf_work;              \
    static constexpr auto solve_lu = LAPACKE_##prefix##getrs_work;        \
    static constexpr auto cholesky = LAPACKE_##prefix##potrf_work;        \
    static constexpr auto reflect = LAPACKE_##prefix##geqrf_work;         \
    static constexpr auto multiply_out = LAPACKE_##prefix##form_q##_work; \
    static constexpr auto eigh = LAPACKE_##prefix##eigen##_work;          \
    static constexpr auto svd = LAPACKE_##prefix##gesdd_work;             \
  };
ETL_LIKE_ROUTINES(float, s, syevd, orgqr)
ETL_LIKE_ROUTINES(double, d, syevd, orgqr)
ETL_LIKE_ROUTINES(std::complex<float>, c, heevd, ungqr)
ETL_LIKE_ROUTINES(std::complex<double>, z, heevd, ungqr)
#undef ETL_LIKE_ROUTINES

lapack_int narrow(index_t extent) {
  if (!std::in_range<lapack_int>(extent))
    throw_shape_error("linalg", "LAPACK cannot take a side of {}", shape_t<1>{extent});
  return static_cast<lapack_int>(extent);
}

// Scratch memory for one routine. LAPACK counts it in its own integers.
template <class T>
struct workspace : std::vector<T> {
  explicit workspace(double length) {
    if (!(length <= std::numeric_limits<lapack_int>::max()))
      throw_shape_error("linalg", "the matrix needs more workspace than LAPACK can count");
    this->resize(static_cast<std::size_t>(length));
  }
  lapack_int length() const { return static_cast<lapack_int>(this->size()); }
};

// LAPACK reports the length that it needs as a T, and a float may have rounded it down.
template <class T>
double at_least(T reported) {
  return std::ceil(std::real(reported) * (1 + 2.0 * std::numeric_limits<real_t<T>>::epsilon()));
}

template <class T>
[[noreturn]] void refuse(const char* operation, const lapack_batch<T>& a, index_t number, const char* problem) {
  const std::string which = a.count == 1 ? "the matrix " : "matrix " + std::to_string(number) + " of the batch ";
  throw linalg::error(std::string(operation) + ": " + which + problem);
}

// An iteration on such numbers may never end.
template <class T>
void require_finite(const char* operation, const lapack_batch<T>& a, index_t number) {
  if (!std::all_of(a[number], a[number + 1],
                   [](T x) { return std::isfinite(std::real(x)) && std::isfinite(std::imag(x)); }))
    refuse(operation, a, number, "holds NaN or an infinity");
}

template <class T>
void require_convergence(const char* operation, const lapack_batch<T>& a, index_t number, lapack_int status) {
  if (status != 0) refuse(operation, a, number, "did not converge");
}

template <class T>
void set_identity(const lapack_batch<T>& zeros, index_t number) {
  for (index_t i = 0; i < std::min(zeros.rows, zeros.columns); ++i) zeros[number][i * zeros.rows + i] = 1;
}

// Brings the larger part of a finite number into [0.5, 1).
template <class T>
T normalised(T value, double& exponent) {
  const double size = std::max(std::abs(std::real(value)), std::abs(std::imag(value)));
  if (!std::isfinite(size)) return value;
  int shift = 0;
  std::frexp(size, &shift);
  exponent += shift;
  return value * std::ldexp(1.0, -shift / 2) * std::ldexp(1.0, shift / 2 - shift);
}

}  // namespace

template <class T>
void lapack<T>::solve(const char* operation, batch a, batch b) {
  const running_call running;
  const lapack_int n = narrow(a.rows);
  std::vector<lapack_int> pivots(static_cast<std::size_t>(n));
  for (index_t i = 0; i < a.count && n > 0; ++i) {
    if (routines<T>::lu(LAPACK_COL_MAJOR, n, n, a[i], n, pivots.data()) != 0) refuse(operation, a, i, "is singular");
    routines<T>::solve_lu(LAPACK_COL_MAJOR, 'N', n, narrow(b.columns), a[i], n, pivots.data(), b[i], n);
  }
}

template <class T>
void lapack<T>::determinants(batch a, exact_t<T>* mantissas, double* exponents) {
  const running_call running;
  const lapack_int n = narrow(a.rows);
  std::vector<lapack_int> pivots(static_cast<std::size_t>(n));
  for (index_t i = 0; i < a.count; ++i) {
    if (n > 0) routines<T>::lu(LAPACK_COL_MAJOR, n, n, a[i], n, pivots.data());
    mantissas[i] = 1;
    exponents[i] = 0;
    for (index_t k = 0; k < n; ++k) {
      const auto pivot = normalised<exact_t<T>>(a[i][k * n + k], exponents[i]);
      mantissas[i] = normalised(mantissas[i] * (pivots[k] == k + 1 ? pivot : -pivot), exponents[i]);
    }
    if (mantissas[i] == 0.0) mantissas[i] = 0;  // and not -0
  }
}

template <class T>
void lapack<T>::cholesky(batch a) {
  const running_call running;
  const lapack_int n = narrow(a.rows);
  for (index_t i = 0; i < a.count && n > 0; ++i) {
    // Not every LAPACK notices NaN, but it reaches the last element.
    if (routines<T>::cholesky(LAPACK_COL_MAJOR, 'L', n, a[i], n) != 0 || std::isnan(std::real(a[i + 1][-1])))
      refuse("cholesky", a, i, "is not positive definite");
  }
}

template <class T>
void lapack<T>::eigh(batch a, real_t<T>* values) {
  const running_call running;
  const lapack_int n = narrow(a.rows);
  if (a.count == 0 || n == 0) return;
  // The lengths that ?syevd and ?heevd document, with room to reduce the matrix in blocks.
  const double side = n, reals = 1 + 6 * side + 2 * side * side;
  workspace<T> work((complex_number<T> ? 2 * side + side * side : reals) + block * side);
  workspace<real_t<T>> real_work(complex_number<T> ? reals : 0);
  workspace<lapack_int> integers(3 + 5 * side);
  for (index_t i = 0; i < a.count; ++i) {
    require_finite("eigh", a, i);
    const auto call = [&](auto... real_room) {
      return routines<T>::eigh(LAPACK_COL_MAJOR, 'V', 'L', n, a[i], n, values + i * n, work.data(), work.length(),
                               real_room..., integers.data(), integers.length());
    };
    if constexpr (complex_number<T>) {
      require_convergence("eigh", a, i, call(real_work.data(), real_work.length()));
    } else {
      require_convergence("eigh", a, i, call());
    }
  }
}

template <class T>
void lapack<T>::qr(batch a, batch q) {
  const running_call running;
  const lapack_int m = narrow(a.rows), n = narrow(a.columns), k = std::min(m, n);
  std::vector<T> scales(static_cast<std::size_t>(k)),
      work(static_cast<std::size_t>(block * std::max<index_t>({n, q.columns, 1})));
  const lapack_int room = narrow(std::ssize(work));
  for (index_t i = 0; i < a.count; ++i) {
    if (k == 0) {
      set_identity(q, i);
      continue;
    }
    routines<T>::reflect(LAPACK_COL_MAJOR, m, n, a[i], m, scales.data(), work.data(), room);
    std::copy_n(a[i], a.rows * k, q[i]);
    routines<T>::multiply_out(LAPACK_COL_MAJOR, m, narrow(q.columns), k, q[i], m, scales.data(), work.data(), room);
  }
}

template <class T>
void lapack<T>::svd(const char* operation, batch a, batch u, real_t<T>* values, batch vh) {
  const running_call running;
  const lapack_int m = narrow(a.rows), n = narrow(a.columns), k = std::min(m, n);
  const char size = u.columns == k && vh.rows == k ? 'S' : 'A';
  if (k == 0) {
    for (index_t i = 0; i < a.count; ++i) set_identity(u, i), set_identity(vh, i);
  }
  if (k == 0 || a.count == 0) return;
  const double least = k, most = std::max(m, n);
  workspace<real_t<T>> real_work(complex_number<T> ? least * std::max(5 * least + 7, 2 * most + 2 * least + 1) : 0);
  workspace<lapack_int> integers(8 * least);
  const auto call = [&](index_t i, T* work, lapack_int length) {
    const auto with = [&](auto... real_room) {
      return routines<T>::svd(LAPACK_COL_MAJOR, size, m, n, a[i], m, values + i * k, u[i], m, vh[i], narrow(vh.rows),
                              work, length, real_room..., integers.data());
    };
    if constexpr (complex_number<T>) {
      return with(real_work.data());
    } else {
      return with();
    }
  };
  T wanted{};
  call(0, &wanted, -1);
  // LAPACK's own count of this much would overflow.
  workspace<T> work(std::max(at_least(wanted), complex_number<T> ? 1 : least * (3 * least + 7)));
  for (index_t i = 0; i < a.count; ++i) {
    require_finite(operation, a, i);
    require_convergence(operation, a, i, call(i, work.data(), work.length()));
  }
}

template struct lapack<float>;
template struct lapack<double>;
template struct lapack<std::complex<float>>;
template struct lapack<std::complex<double>>;

}  // namespace etl_like::detail
