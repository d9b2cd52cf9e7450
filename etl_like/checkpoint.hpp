// Saving and restoring a model and its optimiser. Link to etl_like::nn and etl_like::io.
#pragma once

#include "etl_like/io.hpp"
#include "etl_like/nn/state_dict.hpp"
