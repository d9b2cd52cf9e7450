// Reductions over tensors that are shared among the ranks of an MPI communicator.
#pragma once

#include "etl_like/etl_like.hpp"
#include "etl_like/mpi/all_reduce.hpp"
#include "etl_like/mpi/gradients.hpp"
