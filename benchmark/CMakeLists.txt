# One program for each suite, which scripts/benchmark builds and runs. Its files register their own rows.

set(ETL_LIKE_BENCHMARK_PEERS "" CACHE PATH "A prefix to take the C++ peers from, in place of the system's")
set(ETL_LIKE_BENCHMARK_FILE ${CMAKE_CURRENT_SOURCE_DIR}/example.cpp CACHE FILEPATH "A file of rows of your own")

if(NOT TARGET etl_like::nn OR NOT TARGET etl_like::io OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  etl_like_skip_part("the benchmark" "it needs Linux, etl_like::nn and etl_like::io")
  return()
endif()
find_package(nlohmann_json 3.9 CONFIG QUIET)
find_package(Eigen3 CONFIG QUIET)
include_directories(. ${PROJECT_SOURCE_DIR}/samples)

# benchmark_sources(TARGET PATTERN...)
function(benchmark_sources target)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
  target_compile_features(${target} PRIVATE cxx_std_20)
  etl_like_warnings(${target})
endfunction()

# benchmark_suite(NAME PATTERN...)
function(benchmark_suite name)
  add_executable(benchmark_${name})
  benchmark_sources(benchmark_${name} ${ARGN})
  target_link_libraries(benchmark_${name} PRIVATE benchmark_engine)
endfunction()

# benchmark_part(NAME PATTERN...): files of the core suite that do not see the library's headers.
function(benchmark_part name)
  add_library(benchmark_${name} OBJECT)
  benchmark_sources(benchmark_${name} ${ARGN})
  target_link_libraries(benchmark_core PRIVATE benchmark_${name})
endfunction()

add_library(benchmark_engine STATIC)
benchmark_sources(benchmark_engine engine/*.cpp)
target_link_libraries(benchmark_engine PUBLIC etl_like::nn etl_like::io)
set_property(SOURCE engine/main.cpp PROPERTY COMPILE_DEFINITIONS
  "BENCH_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\"")

add_executable(benchmark_own ${ETL_LIKE_BENCHMARK_FILE})
target_link_libraries(benchmark_own PRIVATE benchmark_engine)
benchmark_suite(loops loops/*.cpp)
benchmark_suite(simulations simulations/*.cpp)
target_compile_options(benchmark_simulations PRIVATE -fno-math-errno)  # or no loop with a square root vectorises
benchmark_suite(training training/*.cpp)
benchmark_suite(models models/*.cpp)
target_link_libraries(benchmark_models PRIVATE nlohmann_json::nlohmann_json)

benchmark_suite(core core/contest.cpp core/library/*.cpp)
benchmark_part(answers core/dataset.cpp core/rows.cpp core/workloads/*.cpp core/naive/*.cpp)
benchmark_part(fused core/fused.cpp)
target_link_libraries(benchmark_answers PRIVATE TBB::tbb)
target_link_libraries(benchmark_fused PRIVATE TBB::tbb)
target_compile_options(benchmark_fused PRIVATE -ffast-math -fopenmp-simd)
include(core/peers/peers.cmake)

if(Eigen3_FOUND AND TARGET etl_like::fft)
  benchmark_suite(arrays arrays/*.cpp)
  target_link_libraries(benchmark_arrays PRIVATE Eigen3::Eigen etl_like::fft etl_like_fftw::fftw)
  # Where such short loops happen to start would otherwise change their time by a fifth.
  set_property(SOURCE arrays/fixed.cpp PROPERTY COMPILE_OPTIONS -falign-loops=64)
endif()

if(Eigen3_FOUND)
  benchmark_suite(compile compile/rows.cpp)
  get_target_property(eigen Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
  target_compile_definitions(benchmark_compile PRIVATE
    "BENCH_CXX=\"${CMAKE_CXX_COMPILER}\"" "BENCH_ROOT=\"${PROJECT_SOURCE_DIR}\"" "BENCH_EIGEN=\"${eigen}\"")
  add_executable(encoder compile/encoder.cpp)
  target_link_libraries(encoder PRIVATE etl_like::nn etl_like::io)
  etl_like_warnings(encoder)
endif()
