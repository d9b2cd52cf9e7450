# The gradients' tests that every back end runs.

set(grad_tests arrays.cpp complex.cpp extremes.cpp functions.cpp kinks.cpp parts.cpp recompute.cpp
    sharing.cpp variables.cpp)
list(TRANSFORM grad_tests PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
