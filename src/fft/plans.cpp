// The only file that calls FFTW. Its planner must run on one thread at a time, and only FFTW_ESTIMATE gives the same
// plan, and so the same bits, in every run.
#include "plans.hpp"

#include <fftw3.h>
#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "etl_like/memory/buffer.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr std::size_t most_kept_plans = 64;  // of each precision

constinit std::mutex planner_lock;
// So that no child inherits it locked.
[[maybe_unused]] const int planner_follows_forks =
    pthread_atfork([] { planner_lock.lock(); }, [] { planner_lock.unlock(); }, [] { planner_lock.unlock(); });

#define ETL_LIKE_FFTW_OF(Real, prefix)                              \
  template <>                                                       \
  struct fftw_of<Real> {                                            \
    using plan = prefix##plan;                                      \
    using complex = prefix##complex;                                \
    static constexpr auto plan_complex = prefix##plan_dft_1d;       \
    static constexpr auto plan_from_real = prefix##plan_dft_r2c_1d; \
    static constexpr auto plan_to_real = prefix##plan_dft_c2r_1d;   \
    static constexpr auto run_complex = prefix##execute_dft;        \
    static constexpr auto run_from_real = prefix##execute_dft_r2c;  \
    static constexpr auto run_to_real = prefix##execute_dft_c2r;    \
    static constexpr auto destroy = prefix##destroy_plan;           \
    static constexpr auto alignment_of = prefix##alignment_of;      \
  }
template <class Real>
struct fftw_of;
ETL_LIKE_FFTW_OF(float, fftwf_);
ETL_LIKE_FFTW_OF(double, fftw_);
#undef ETL_LIKE_FFTW_OF

template <class T>
T* pointer_at(index_t address) {
  return reinterpret_cast<T*>(to_pointer(address));
}

}  // namespace

template <class Real>
std::shared_ptr<const line_plan<Real>> line_plan<Real>::of(transform_kind kind, index_t length) {
  // The latest last. It is never destroyed, since a static tensor may be transformed until the program ends.
  static constinit std::vector<std::shared_ptr<const line_plan>>* kept = nullptr;
  std::shared_ptr<const line_plan> oldest;  // which is destroyed once the lock is free
  const std::lock_guard lock(planner_lock);
  if (kept == nullptr) kept = new std::remove_pointer_t<decltype(kept)>;
  kept->reserve(most_kept_plans);
  const auto found =
      std::ranges::find_if(*kept, [&](const auto& own) { return own->kind_ == kind && own->length_ == length; });
  if (found != kept->end()) {
    std::rotate(found, found + 1, kept->end());
    return kept->back();
  }
  if (kept->size() == most_kept_plans) oldest = std::move(kept->front()), kept->erase(kept->begin());
  return kept->emplace_back(std::make_shared<const line_plan>(kind, length));
}

template <class Real>
line_plan<Real>::line_plan(transform_kind kind, index_t length) : kind_(kind), length_(length) {
  using api = fftw_of<Real>;
  using complex = typename api::complex;
  // An estimate touches neither.
  const auto bytes = static_cast<std::size_t>(length) * sizeof(complex);
  const buffer first = host::allocate(bytes), second = host::allocate(bytes);
  const index_t from = as_address(first.data()), to = as_address(second.data());
  const auto n = static_cast<int>(length);
  if (kind == transform_kind::from_real) {
    plan_ = api::plan_from_real(n, pointer_at<Real>(from), pointer_at<complex>(to), FFTW_ESTIMATE);
  } else if (kind == transform_kind::to_real) {
    plan_ = api::plan_to_real(n, pointer_at<complex>(from), pointer_at<Real>(to), FFTW_ESTIMATE);
  } else {
    const int sign = kind == transform_kind::forward ? FFTW_FORWARD : FFTW_BACKWARD;
    plan_ = api::plan_complex(n, pointer_at<complex>(from), pointer_at<complex>(to), sign, FFTW_ESTIMATE);
  }
  if (plan_ == nullptr) throw std::runtime_error("fft: FFTW has no plan for a length of " + std::to_string(length));
}

template <class Real>
line_plan<Real>::~line_plan() {
  const std::lock_guard lock(planner_lock);
  fftw_of<Real>::destroy(static_cast<typename fftw_of<Real>::plan>(plan_));
}

template <class Real>
bool line_plan<Real>::is_aligned(index_t address) {
  return fftw_of<Real>::alignment_of(pointer_at<Real>(address)) == 0;
}

template <class Real>
void line_plan<Real>::run(index_t to, index_t from) const {
  using api = fftw_of<Real>;
  using complex = typename api::complex;
  const auto plan = static_cast<typename api::plan>(plan_);
  if (kind_ == transform_kind::from_real)
    return api::run_from_real(plan, pointer_at<Real>(from), pointer_at<complex>(to));
  if (kind_ == transform_kind::to_real) return api::run_to_real(plan, pointer_at<complex>(from), pointer_at<Real>(to));
  api::run_complex(plan, pointer_at<complex>(from), pointer_at<complex>(to));
}

template class line_plan<float>;
template class line_plan<double>;

}  // namespace etl_like::detail::cpu
