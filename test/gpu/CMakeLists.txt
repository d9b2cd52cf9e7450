# The GPU back end's own tests, and the shared suite stamped out for it.

include(${PROJECT_SOURCE_DIR}/cmake/gpu_testing.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
etl_like_add_gpu_test(gpu SOURCES ${sources})

file(GLOB sources CONFIGURE_DEPENDS kernels/*.cpp)
etl_like_add_gpu_test(gpu_kernels SOURCES ${sources} APART dlpack large)

if(ETL_LIKE_GPU_SUITE)
  file(GLOB sources CONFIGURE_DEPENDS ../suite/*.cpp)
  etl_like_keep_suite_files(sources)
  etl_like_add_gpu_test(gpu_suite SOURCES ${sources} LIBRARIES numpy_fixtures ON ${ETL_LIKE_GPU_SUITE})
else()
  etl_like_skip_test(gpu_suite "ETL_LIKE_GPU_SUITE names no back end")
endif()

include(${PROJECT_SOURCE_DIR}/test/nn/on_gpu.cmake)

if(ETL_LIKE_GPU_SUITE AND TARGET etl_like::nn AND TARGET etl_like::io)
  find_package(nlohmann_json 3.9 CONFIG QUIET)
  add_library(model_samples INTERFACE)
  target_include_directories(model_samples INTERFACE ${PROJECT_SOURCE_DIR}/samples)
  target_link_libraries(model_samples INTERFACE etl_like::nn etl_like::io nlohmann_json::nlohmann_json)
  file(GLOB sources CONFIGURE_DEPENDS models/*.cpp)
  etl_like_keep_suite_files(sources)
  etl_like_add_gpu_test(gpu_models SOURCES ${sources} LIBRARIES model_samples ON ${ETL_LIKE_GPU_SUITE})
else()
  etl_like_skip_test(gpu_models "it needs etl_like::nn, etl_like::io and a back end in ETL_LIKE_GPU_SUITE")
endif()

etl_like_add_python_test(gpu.archive archive.py)

# Compiled as plain C++, and run with or without a GPU.
foreach(vendor IN LISTS ETL_LIKE_GPU_VENDORS)
  etl_like_add_test(gpu_plain_${vendor} SOURCES plain/host_compiler.cpp LIBRARIES etl_like::${vendor}
                    APART with_gpu without_gpu)
  etl_like_list_gpu_files(test_gpu_plain_${vendor} ${CMAKE_CURRENT_SOURCE_DIR}/plain/host_compiler.cpp)
endforeach()

# For scripts that want the GPU's samples and benchmark without the CPU's.
if(ETL_LIKE_GPU_PROGRAMS AND NOT ETL_LIKE_BUILD_SAMPLES)
  add_subdirectory(${PROJECT_SOURCE_DIR}/samples/gpu ${PROJECT_BINARY_DIR}/samples/gpu)
endif()
if(ETL_LIKE_GPU_PROGRAMS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/benchmark/gpu ${PROJECT_BINARY_DIR}/benchmark/gpu)
endif()
