// Solvers and factorisations on the host. Link etl_like::linalg.
#pragma once

#include "etl_like/linalg/derived.hpp"
#include "etl_like/linalg/factor.hpp"
#include "etl_like/linalg/solve.hpp"
