# The primitives against the libraries that they come from. test/suite has their tests for every back end.

# Found by their files, since Debian's CMake package for oneDNN asks for OpenCL.
function(etl_like_add_upstream_test name header library)
  find_path(upstream_headers ${header} NO_CACHE PATH_SUFFIXES openblas)
  find_library(upstream_library ${library} NO_CACHE)
  if(upstream_headers AND upstream_library)
    etl_like_add_test(${name} SOURCES ${name}.cpp LIBRARIES ${upstream_library})
    target_include_directories(test_${name} SYSTEM PRIVATE ${upstream_headers})
  else()
    etl_like_skip_test(${name} "lib${library} and its headers were not found")
  endif()
endfunction()

etl_like_add_test(primitives SOURCES manual.cpp)
etl_like_add_upstream_test(against_onednn oneapi/dnnl/dnnl.hpp dnnl)
etl_like_add_upstream_test(against_openblas openblas_config.h openblas)

if(TARGET etl_like::io)
  etl_like_add_test(against_rpp SOURCES against_rpp.cpp LIBRARIES etl_like::io)
else()
  etl_like_skip_test(against_rpp "it needs etl_like::io")
endif()
