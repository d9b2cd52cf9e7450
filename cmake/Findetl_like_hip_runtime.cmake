# Finds HIP's runtime as the target etl_like_hip_runtime::runtime. HIP's own package is not used, because it works only
# in a project whose C++ compiler is hipcc.

include(${CMAKE_CURRENT_LIST_DIR}/gpu_hipcc.cmake)
find_path(ETL_LIKE_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES include)
find_library(ETL_LIKE_HIP_LIBRARY amdhip64 HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES lib)
find_program(ETL_LIKE_HIPCC hipcc HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(etl_like_hip_runtime REQUIRED_VARS ETL_LIKE_HIP_LIBRARY ETL_LIKE_HIP_INCLUDE_DIR)

if(etl_like_hip_runtime_FOUND AND NOT TARGET etl_like_hip_runtime::runtime)
  add_library(etl_like_hip_runtime::runtime UNKNOWN IMPORTED)
  set_target_properties(etl_like_hip_runtime::runtime PROPERTIES
    IMPORTED_LOCATION ${ETL_LIKE_HIP_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${ETL_LIKE_HIP_INCLUDE_DIR}
    INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__=1)
  # Left to itself hipcc compiles for the machine's own GPU, or for a chip of 2015 if it has none.
  if(CMAKE_CXX_COMPILER MATCHES "hipcc$")
    etl_like_hip_architecture_flags(etl_like_hip_flags)
    set_target_properties(etl_like_hip_runtime::runtime PROPERTIES
      INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:${etl_like_hip_flags}>"
      INTERFACE_LINK_OPTIONS "${etl_like_hip_flags}")
  endif()
endif()
