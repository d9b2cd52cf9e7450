// Fourier transforms, on the host. Link to etl_like::fft.
#pragma once

#include "etl_like/fft/short_time.hpp"
#include "etl_like/fft/transform.hpp"
