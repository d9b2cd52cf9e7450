// MPI_Allreduce may combine in a different order on each rank, and machines' maths libraries round differently. So one
// rank merges and finishes each result, and sends it to all.
#include "etl_like/mpi/exchange.hpp"

#include <algorithm>
#include <vector>

#include "etl_like/memory/buffer.hpp"

namespace etl_like::detail::mpi {
namespace {

using etl_like::mpi::error;

void check(int code, const char* call) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  throw error(std::string("all_reduce: ") + call + ": " + std::string(text, static_cast<std::size_t>(length)));
}

struct membership {
  int rank = 0, size = 0;

  explicit membership(MPI_Comm ranks) {
    int started = 0, finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (started == 0 || finished != 0) throw error("all_reduce: call it between MPI_Init and MPI_Finalize");
    if (ranks == MPI_COMM_NULL) throw error("all_reduce: the communicator is null");
    int between_groups = 0;
    check(MPI_Comm_test_inter(ranks, &between_groups), "MPI_Comm_test_inter");
    if (between_groups != 0) throw error("all_reduce: it takes no intercommunicator; join the groups first");
    check(MPI_Comm_rank(ranks, &rank), "MPI_Comm_rank");
    check(MPI_Comm_size(ranks, &size), "MPI_Comm_size");
  }
};

// Of one size whatever is reduced, so that ranks that disagree can still exchange it.
struct announcement {
  std::array<char, 16> reducer;
  std::size_t user_type;
  index_t ddof, input, result, state_bytes, axes, rank, failed;
  shape_t<max_rank> extents;

  extents_ref shape() const { return {extents.data(), static_cast<std::size_t>(rank)}; }
  bool reduces(index_t axis) const { return contains(static_cast<axis_set>(axes), static_cast<int>(rank - 1 - axis)); }

  index_t reduced_count() const {
    index_t count = 1;
    for (index_t axis = 0; axis < rank; ++axis) count *= reduces(axis) ? extents[axis] : 1;
    return count;
  }

  // What the two must agree on, and do not.
  const char* difference(const announcement& other) const {
    if (reducer != other.reducer) return "the reduction";
    if (user_type != other.user_type) return "the reducer's type";
    if (input != other.input || result != other.result || state_bytes != other.state_bytes) return "the element type";
    if (rank != other.rank) return "the number of axes";
    if (axes != other.axes) return "the reduced axes";
    return ddof != other.ddof ? "ddof" : nullptr;
  }

  // A flat index means something only if the shards join along the first reduced axis.
  bool joins(const announcement& other, bool flat_indices) const {
    const bool strict = flat_indices && reduced_count() > 0 && other.reduced_count() > 0;
    bool after_first = false;
    for (index_t axis = 0; axis < rank; ++axis) {
      if (extents[axis] != other.extents[axis] && (!reduces(axis) || (strict && after_first))) return false;
      after_first |= reduces(axis);
    }
    return true;
  }
};

std::vector<announcement> exchange(MPI_Comm ranks, membership me, const announcement& own) {
  std::vector<announcement> all(static_cast<std::size_t>(me.size));
  check(MPI_Allgather(&own, sizeof(own), MPI_BYTE, all.data(), sizeof(own), MPI_BYTE, ranks), "MPI_Allgather");
  return all;
}

// Counts in MPI are ints, so states and results travel as a type of their own and not as bytes.
class opaque_type {
 public:
  explicit opaque_type(std::size_t bytes) {
    check(MPI_Type_contiguous(static_cast<int>(bytes), MPI_BYTE, &type_), "MPI_Type_contiguous");
    check(MPI_Type_commit(&type_), "MPI_Type_commit");
  }
  opaque_type(const opaque_type&) = delete;
  opaque_type& operator=(const opaque_type&) = delete;
  ~opaque_type() { MPI_Type_free(&type_); }

  operator MPI_Datatype() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

// Collective, so that a reducer that throws on one rank ends the call on all.
void throw_together(MPI_Comm ranks, const std::exception_ptr& failure) {
  int failed = failure ? 1 : 0;
  check(MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, ranks), "MPI_Allreduce");
  if (failure) std::rethrow_exception(failure);
  if (failed != 0) throw error("all_reduce: another rank failed to merge or finish its states");
}

// Each rank is sent all states of its own share of the results.
void combine_batch(MPI_Comm ranks, membership me, const combiner& steps, const std::byte* states, std::byte* results,
                   index_t count) {
  const auto peers = static_cast<std::size_t>(me.size);
  std::vector<int> starts(peers), lengths(peers), received_starts(peers);
  for (int rank = 0; rank < me.size; ++rank) {
    starts[rank] = static_cast<int>(count * rank / me.size);
    lengths[rank] = static_cast<int>(count * (rank + 1) / me.size) - starts[rank];
  }
  const int share = lengths[me.rank];
  const std::size_t share_bytes = static_cast<std::size_t>(share) * steps.state_bytes;
  for (int rank = 0; rank < me.size; ++rank) received_starts[rank] = rank * share;
  const std::vector<int> received_lengths(peers, share);
  const buffer received = host::allocate(share_bytes * peers);
  auto* merged = static_cast<std::byte*>(received.data());

  const opaque_type state(steps.state_bytes), result(steps.result_bytes);
  check(MPI_Alltoallv(states, lengths.data(), starts.data(), state, merged, received_lengths.data(),
                      received_starts.data(), state, ranks),
        "MPI_Alltoallv");
  std::exception_ptr failure;
  try {
    for (std::size_t rank = 1; rank < peers; ++rank) steps.merge(merged, merged + rank * share_bytes, share);
    steps.finish(results + static_cast<std::size_t>(starts[me.rank]) * steps.result_bytes, merged, share);
  } catch (...) {
    failure = std::current_exception();
  }
  throw_together(ranks, failure);
  check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, results, lengths.data(), starts.data(), result, ranks),
        "MPI_Allgatherv");
}

}  // namespace

counts agree(MPI_Comm ranks, const shard& own) {
  const membership me(ranks);
  announcement mine{.reducer = {},
                    .user_type = std::hash<std::string_view>{}(own.user_type),
                    .ddof = own.ddof,
                    .input = static_cast<index_t>(own.input),
                    .result = static_cast<index_t>(own.result),
                    .state_bytes = static_cast<index_t>(own.state_bytes),
                    .axes = own.axes,
                    .rank = std::ssize(own.shape),
                    .failed = 0,
                    .extents = {}};
  own.reducer.copy(mine.reducer.data(), mine.reducer.size());
  std::ranges::copy(own.shape, mine.extents.begin());
  const std::vector<announcement> all = exchange(ranks, me, mine);

  const auto failed = std::ranges::find(all, 1, &announcement::failed);
  if (failed != all.end())
    throw error("all_reduce: rank " + std::to_string(failed - all.begin()) + " failed to reduce its shard");
  // Every rank makes the same comparisons, and so reaches the same verdict.
  const auto filled = std::ranges::find_if(all, [](const announcement& a) { return a.reduced_count() > 0; });
  const announcement& model = filled == all.end() ? all.front() : *filled;
  counts count{0, 0};
  for (int rank = 0; rank < me.size; ++rank) {
    const announcement& other = all[static_cast<std::size_t>(rank)];
    const auto pair = [&] { return "ranks " + std::to_string(&model - all.data()) + " and " + std::to_string(rank); };
    if (const char* what = model.difference(other)) {
      throw_shape_error("all_reduce", (pair() + " differ in " + what + "; their shards are {} and {}").c_str(),
                        model.shape(), other.shape());
    }
    if (!model.joins(other, own.has_flat_indices)) {
      throw_shape_error("all_reduce", (pair() + " have the shards {} and {}, which do not join").c_str(), model.shape(),
                        other.shape());
    }
    if (rank == me.rank) count.before = count.total;
    count.total += other.reduced_count();
  }
  return count;
}

void withdraw(MPI_Comm ranks, const std::exception_ptr& failure) {
  announcement mine{};
  mine.failed = 1;
  exchange(ranks, membership(ranks), mine);
  std::rethrow_exception(failure);
}

void combine(MPI_Comm ranks, const combiner& steps, const void* states, void* results, index_t count) {
  const membership me(ranks);
  if (me.size == 1) return steps.finish(results, states, count);
  // Bounds the memory for received states, and keeps MPI's counts within an int.
  constexpr index_t most_at_once = 1 << 18;
  for (index_t done = 0; done < count; done += most_at_once) {
    const auto skipped = static_cast<std::size_t>(done);
    combine_batch(ranks, me, steps, static_cast<const std::byte*>(states) + skipped * steps.state_bytes,
                  static_cast<std::byte*>(results) + skipped * steps.result_bytes,
                  std::min(most_at_once, count - done));
  }
}

}  // namespace etl_like::detail::mpi
