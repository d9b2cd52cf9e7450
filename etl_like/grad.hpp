// Gradients, of one formula or of a whole model. Link to etl_like::nn.
#pragma once

#include "etl_like/grad/custom.hpp"
#include "etl_like/grad/recompute.hpp"
#include "etl_like/grad/variable.hpp"
#include "etl_like/grad/vjp.hpp"
#include "etl_like/nn.hpp"
