// Reading and writing .npy, .npz and safetensors files. Link to etl_like::io.
#pragma once

#include "etl_like/io/load.hpp"
#include "etl_like/io/save.hpp"
