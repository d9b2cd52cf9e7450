# The GPU back end's own tests, and the shared suite stamped out for it.

include(${PROJECT_SOURCE_DIR}/cmake/gpu_testing.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
etl_like_add_gpu_test(gpu SOURCES ${sources})
