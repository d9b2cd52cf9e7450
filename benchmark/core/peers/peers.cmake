# Finds the peers by their files: the packages' own CMake files would share one TBB with the library, and Debian's
# oneDNN would ask for OpenCL.

set(where NO_CACHE)
if(ETL_LIKE_BENCHMARK_PEERS)
  list(APPEND where NO_DEFAULT_PATH PATHS ${ETL_LIKE_BENCHMARK_PEERS}/include ${ETL_LIKE_BENCHMARK_PEERS}/lib)
  # The prefix comes first for every shared library, since its peers may need its newer TBB, OpenMP and C++ runtimes.
  target_link_options(benchmark_core PRIVATE -L${ETL_LIKE_BENCHMARK_PEERS}/lib LINKER:-rpath,${ETL_LIKE_BENCHMARK_PEERS}/lib)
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
  benchmark_part(${name} core/peers/${name}*.cpp)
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
find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  benchmark_peer(onednn oneapi/dnnl/dnnl.hpp dnnl)
endif()
if(TARGET benchmark_onednn)
  target_link_libraries(benchmark_onednn PRIVATE OpenMP::OpenMP_CXX)
endif()
