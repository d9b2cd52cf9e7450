# The benchmark. Only library/ sees the library's headers, so a change there leaves the peers' objects alone.

set(ETL_LIKE_BENCHMARK_PEERS "" CACHE PATH "A prefix to take the peers from, in place of the system's")
option(ETL_LIKE_BENCHMARK_LIBRARY "Include the library itself in the benchmark" ON)
option(ETL_LIKE_BENCHMARK_WITH_PEERS "Include the peers that are found in the benchmark" ON)

include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native ETL_LIKE_HAS_MARCH_NATIVE)
add_subdirectory(arrays)
add_subdirectory(loops)
add_subdirectory(models)
add_subdirectory(training)

find_package(benchmark CONFIG QUIET)
if(NOT benchmark_FOUND OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  etl_like_skip_part("the benchmark" "it needs Linux and Google Benchmark (libbenchmark-dev)")
  return()
endif()

add_executable(etl_like_benchmark)

# benchmark_part(NAME PATTERN...): the object library benchmark_NAME, whose files register themselves.
function(benchmark_part name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(benchmark_${name} OBJECT ${sources})
  target_compile_features(benchmark_${name} PRIVATE cxx_std_20)
  target_include_directories(benchmark_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  etl_like_warnings(benchmark_${name})
  target_link_libraries(etl_like_benchmark PRIVATE benchmark_${name})
endfunction()

if(ETL_LIKE_BENCHMARK_WITH_PEERS)
  include(peers/peers.cmake)
endif()

benchmark_part(harness main.cpp rows.cpp harness/*.cpp workloads/*.cpp naive/*.cpp)
target_link_libraries(benchmark_harness PRIVATE benchmark::benchmark TBB::tbb)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
string(STRIP "${CMAKE_CXX_FLAGS_${build_type}} ${CMAKE_CXX_FLAGS}" flags)
set_property(SOURCE main.cpp PROPERTY COMPILE_DEFINITIONS
  "BENCH_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${flags}\"")
set_property(SOURCE harness/python_peer.cpp PROPERTY COMPILE_DEFINITIONS
  "BENCH_PYTHON_SERVER=\"${CMAKE_CURRENT_SOURCE_DIR}/peers/python/serve.py\"")

benchmark_part(fused fused.cpp)
target_link_libraries(benchmark_fused PRIVATE TBB::tbb)
target_compile_options(benchmark_fused PRIVATE -ffast-math -fopenmp-simd)

if(ETL_LIKE_BENCHMARK_LIBRARY AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/library)
  benchmark_part(library library/*.cpp)
  target_link_libraries(benchmark_library PRIVATE etl_like::etl_like)
  if(TARGET etl_like::nn)
    target_link_libraries(benchmark_library PRIVATE etl_like::nn)
  else()
    set_property(SOURCE library/backward.cpp PROPERTY HEADER_FILE_ONLY ON)
  endif()
endif()

# The commands with which scripts/benchmark times the compiler: a line each, with fields separated by semicolons.
set(commands "")
macro(time_compilation name target)
  string(APPEND commands "${name};${CMAKE_CXX_COMPILER};${CMAKE_CURRENT_SOURCE_DIR}/compile_time/${name}.cpp;"
         "-I$<JOIN:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>\n")
endmacro()
foreach(name library eigen)
  if(TARGET benchmark_${name})
    time_compilation(${name} benchmark_${name})
  endif()
endforeach()
if(TARGET benchmark_library)
  time_compilation(encoder benchmark_library)
endif()
file(GENERATE OUTPUT compile_time.txt CONTENT "${commands}")
