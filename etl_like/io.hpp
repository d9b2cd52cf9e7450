// Reading and writing .npy, .npz and safetensors files, and reading GGUF. Link to etl_like::io.
#pragma once

#include "etl_like/io/gguf.hpp"
#include "etl_like/io/load.hpp"
#include "etl_like/io/save.hpp"
