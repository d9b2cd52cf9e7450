# The layers' tests that every back end runs, and the checks that they share.

set(nn_tests activations.cpp attention.cpp edges.cpp graph.cpp losses.cpp matmul.cpp models.cpp narrow.cpp
    norms.cpp optimizers.cpp own_layer.cpp recurrent.cpp resize.cpp state.cpp training.cpp windows.cpp)
list(TRANSFORM nn_tests PREPEND ${CMAKE_CURRENT_LIST_DIR}/)

if(NOT TARGET nn_test_arrays)
  add_library(nn_test_arrays OBJECT ${CMAKE_CURRENT_LIST_DIR}/arrays.cpp ${CMAKE_CURRENT_LIST_DIR}/fixtures.cpp)
  target_link_libraries(nn_test_arrays PRIVATE etl_like_test_settings)
  etl_like_warnings(nn_test_arrays)
endif()
