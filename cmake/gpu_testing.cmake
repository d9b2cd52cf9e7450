# Stamps tests out for the GPU back end: on the runner, and on each vendor that is built.

include_guard(GLOBAL)
option(ETL_LIKE_TEST_ON_RUNNER "Run the GPU tests on the CPU, under the runner in test/gpu/runner" ON)
option(ETL_LIKE_GPU_PROGRAMS "Build the GPU samples and benchmark along with the GPU tests" OFF)
set(ETL_LIKE_GPU_SUITE "" CACHE STRING "Which of runner, cuda and hip to stamp the shared suite out for, as a list")

if(ETL_LIKE_TEST_ON_RUNNER)
  find_package(Boost CONFIG QUIET COMPONENTS context)
  if(TARGET Boost::context)
    set(runner ${PROJECT_SOURCE_DIR}/test/gpu/runner)
    file(GLOB runner_sources CONFIGURE_DEPENDS ${runner}/*.cpp)
    add_library(etl_like_runner STATIC ${runner_sources} ${ETL_LIKE_GPU_HOST_SOURCES})
    target_link_libraries(etl_like_runner PUBLIC etl_like_test_settings PRIVATE Boost::context)
    target_compile_definitions(etl_like_runner PRIVATE ETL_LIKE_GPU_API_HEADER=<gpu/runner/api.hpp>
                               PUBLIC ETL_LIKE_GPU_VENDOR_HEADER=<gpu/runner/vendor.hpp> ETL_LIKE_TEST_RUNNER)
    etl_like_gpu_sources(etl_like_runner runner ${ETL_LIKE_GPU_KERNEL_SOURCES})
    etl_like_warnings(etl_like_runner)
    # Switching fibers is much of every test's time. A source's own flags come after the target's.
    set_source_files_properties(${runner}/grid.cpp PROPERTIES COMPILE_OPTIONS -O2)
  else()
    etl_like_skip_part("the GPU tests on the runner" "Boost.Context was not found")
  endif()
endif()

add_library(etl_like_gpu_test_main OBJECT ${PROJECT_SOURCE_DIR}/test/gpu/support/main.cpp)
target_link_libraries(etl_like_gpu_test_main PRIVATE etl_like::etl_like doctest::doctest)
target_compile_options(etl_like_gpu_test_main PRIVATE -O0)

# etl_like_add_gpu_test(NAME SOURCES file... [LIBRARIES target...] [ON runner|cuda|hip...])
#
# Builds test_NAME_runner, test_NAME_cuda and test_NAME_hip from the same sources, with ETL_LIKE_TEST_GPU defined. The
# runner's program is run at 32 and 64 lanes in both thread orders. A vendor's reports a skip where there is no GPU.
function(etl_like_add_gpu_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;ON")
  set(vendors ${ETL_LIKE_GPU_VENDORS})
  if(TARGET etl_like_runner)
    list(APPEND vendors runner)
  endif()
  foreach(vendor IN LISTS vendors)
    if(arg_ON AND NOT vendor IN_LIST arg_ON)
      continue()
    endif()
    set(target test_${name}_${vendor})
    add_executable(${target})
    etl_like_gpu_sources(${target} ${vendor} ${arg_SOURCES})
    target_link_libraries(${target} PRIVATE etl_like_gpu_test_main etl_like_test_settings etl_like_${vendor}
                          ${arg_LIBRARIES})
    target_compile_definitions(${target} PRIVATE ETL_LIKE_TEST_GPU)
    etl_like_warnings(${target})
    if(vendor STREQUAL "runner")
      foreach(lanes 32 64)
        foreach(order forward reverse)
          add_test(NAME ${name}.runner.${lanes}.${order} COMMAND ${target})
          set_tests_properties(${name}.runner.${lanes}.${order} PROPERTIES TIMEOUT 900 LABELS runner
                               ENVIRONMENT "ETL_LIKE_RUNNER_LANES=${lanes};ETL_LIKE_RUNNER_ORDER=${order}")
        endforeach()
      endforeach()
    else()
      add_test(NAME ${name}.${vendor} COMMAND ${target})
      set_tests_properties(${name}.${vendor} PROPERTIES TIMEOUT 900 LABELS hardware SKIP_RETURN_CODE 77)
    endif()
  endforeach()
endfunction()
