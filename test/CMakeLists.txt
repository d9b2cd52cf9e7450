# One doctest program for each folder. A folder with other needs has its own CMakeLists.txt.

find_package(doctest CONFIG QUIET)
if(NOT doctest_FOUND)
  etl_like_skip_part("the tests" "doctest was not found")
  return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/testing.cmake)

include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native ETL_LIKE_HAS_MARCH_NATIVE)
set(default_flags -O1)
if(ETL_LIKE_HAS_MARCH_NATIVE)
  string(APPEND default_flags " -march=native")
endif()
set(ETL_LIKE_TEST_FLAGS ${default_flags} CACHE STRING "Optimisation and instruction set flags for the tests")
set(ETL_LIKE_TEST_FOLDERS "" CACHE STRING "The folders of test/ to build, as a list; all of them if empty")
separate_arguments(test_flags NATIVE_COMMAND "${ETL_LIKE_TEST_FLAGS}")

add_library(etl_like_test_settings INTERFACE)
target_link_libraries(etl_like_test_settings INTERFACE etl_like::etl_like doctest::doctest)
target_include_directories(etl_like_test_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(etl_like_test_settings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${test_flags}>")
target_compile_definitions(etl_like_test_settings INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# Unoptimised, GCC would compile std::move and std::forward for each of a formula's types, and emit every constant that
# was used while compiling.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  target_compile_options(etl_like_test_settings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-ffold-simple-inlines;-ftoplevel-reorder>")
endif()

if(ETL_LIKE_IN_BATCHES)
  file(CONFIGURE OUTPUT no_code.cpp CONTENT "")
  add_library(etl_like_test_headers OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/no_code.cpp)
  target_link_libraries(etl_like_test_headers PRIVATE etl_like_test_settings)
  target_precompile_headers(etl_like_test_headers PRIVATE <doctest/doctest.h> <etl_like/etl_like.hpp> <random>)
  etl_like_warnings(etl_like_test_headers)
  # A precompiled header loses the pragmas around GCC 12's AVX-512 intrinsics, which initialise registers to themselves.
  target_compile_options(etl_like_test_settings INTERFACE "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-init-self>")
endif()

add_library(etl_like_unoptimised INTERFACE)
target_compile_options(etl_like_unoptimised INTERFACE -O0)

add_library(etl_like_test_main OBJECT main.cpp)
target_link_libraries(etl_like_test_main PRIVATE doctest::doctest)
target_compile_features(etl_like_test_main PRIVATE cxx_std_20)
target_compile_options(etl_like_test_main PRIVATE -O0)

# GCC fuses multiplications into additions only from -O2. A source's own flags come after its target's.
set_source_files_properties(suite/rounding.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(plan/identity_elsewhere.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(folders ${ETL_LIKE_TEST_FOLDERS})
if(NOT folders)
  file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
endif()

add_subdirectory(numpy)
list(REMOVE_ITEM folders numpy)

foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  file(GLOB own_list CONFIGURE_DEPENDS ${folder}/CMakeLists.txt)
  if(own_list)
    add_subdirectory(${folder})
  elseif(sources AND folder STREQUAL "misuse")
    etl_like_add_misuse_tests(${sources})
  elseif(sources)
    etl_like_add_test(${folder} SOURCES ${sources} LIBRARIES numpy_fixtures)
  endif()
endforeach()
