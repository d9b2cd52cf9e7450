// `matmul` for programs that include it from here. It comes with etl_like.hpp.
#pragma once

#include "etl_like/etl_like.hpp"
