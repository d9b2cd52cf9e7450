# Finds the peers by their files: the packages' own CMake files would share one xsimd and one TBB with the library,
# and Debian's oneDNN would ask for OpenCL.

set(where NO_CACHE)
if(ETL_LIKE_BENCHMARK_PEERS)
  if(NOT IS_DIRECTORY "${ETL_LIKE_BENCHMARK_PEERS}/include")
    message(FATAL_ERROR "ETL_LIKE_BENCHMARK_PEERS is ${ETL_LIKE_BENCHMARK_PEERS}, which has no include folder")
  endif()
  list(APPEND where NO_DEFAULT_PATH PATHS ${ETL_LIKE_BENCHMARK_PEERS}/include ${ETL_LIKE_BENCHMARK_PEERS}/lib)
  # The prefix comes first for every shared library, since its peers may need its newer TBB, OpenMP and C++ runtimes.
  target_link_options(etl_like_benchmark PRIVATE
    -L${ETL_LIKE_BENCHMARK_PEERS}/lib LINKER:-rpath,${ETL_LIKE_BENCHMARK_PEERS}/lib)
endif()

# benchmark_peer(NAME HEADER [LIBRARY])
function(benchmark_peer name header)
  find_path(peer_headers ${header} ${where} PATH_SUFFIXES eigen3 openblas)
  if(ARGN)
    find_library(peer_library ${ARGN} ${where})
  endif()
  if(NOT peer_headers OR (ARGN AND NOT peer_library))
    etl_like_skip_part("${name} from the benchmark" "it was not found")
    return()
  endif()
  benchmark_part(${name} peers/${name}*.cpp)
  target_include_directories(benchmark_${name} SYSTEM PRIVATE ${peer_headers})
  if(ETL_LIKE_BENCHMARK_PEERS)
    set(peer_library ${ARGN})
  endif()
  target_link_libraries(benchmark_${name} PRIVATE ${peer_library})
  # GCC reports these from inside the peers' headers once they are inlined.
  target_compile_options(benchmark_${name} PRIVATE
    "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized;-Wno-array-bounds;-Wno-stringop-overflow>")
endfunction()

benchmark_peer(eigen unsupported/Eigen/CXX11/Tensor)
benchmark_peer(openblas openblas_config.h openblas)

benchmark_peer(xtensor xtensor.hpp tbb)
if(TARGET benchmark_xtensor)
  # Its xsimd may be another version than the library's, and the linker must not merge the two.
  target_compile_definitions(benchmark_xtensor PRIVATE xsimd=xsimd_of_xtensor)
endif()

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  benchmark_peer(onednn oneapi/dnnl/dnnl.hpp dnnl)
  if(TARGET benchmark_onednn)
    target_link_libraries(benchmark_onednn PRIVATE OpenMP::OpenMP_CXX)
  endif()
else()
  etl_like_skip_part("onednn from the benchmark" "OpenMP was not found")
endif()
