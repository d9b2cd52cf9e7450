// A formula's other source file.
#include "etl_like/etl_like.hpp"

etl_like::formula<float, 1> halve_and_add_one(const etl_like::formula<float, 1>& h) { return (h + h) / 4 + 1; }
