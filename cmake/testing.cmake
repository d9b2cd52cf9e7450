# Functions that register tests.

set(ETL_LIKE_LAYER_TEST_FILES . CACHE STRING "A regular expression for the files to build among the tests of etl_like::nn")

# etl_like_skip_test(NAME REASON): lists a test that cannot be built among the skipped, so that nobody takes it to have
# passed.
function(etl_like_skip_test name reason)
  etl_like_skip_part("the test ${name}" "${reason}")
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped:")
endfunction()

# etl_like_run_test(NAME TARGET [APART suite...] [PROPERTIES name value...]): CTest runs the doctest program TARGET as
# NAME, and each test suite after APART as NAME.suite. Those hold the cases that may skip (test/support/skip.hpp).
function(etl_like_run_test name target)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "APART;PROPERTIES")
  set(tests ${name})
  set(filter "")
  if(arg_APART)
    list(JOIN arg_APART , suites)
    set(filter --test-suite-exclude=${suites})
  endif()
  add_test(NAME ${name} COMMAND ${target} ${filter})
  foreach(suite IN LISTS arg_APART)
    add_test(NAME ${name}.${suite} COMMAND ${target} --test-suite=${suite})
    list(APPEND tests ${name}.${suite})
  endforeach()
  set_tests_properties(${tests} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77 ${arg_PROPERTIES})
endfunction()

# etl_like_batch_sources(TARGET): compiles its sources a few at a time, since they share their headers and many of their
# kernels. So the files of one test program must not use one name for two things.
function(etl_like_batch_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ETL_LIKE_IN_BATCHES} UNITY_BUILD_BATCH_SIZE 6)
endfunction()

# etl_like_add_test(NAME SOURCES file... [UNOPTIMISED file...] [LIBRARIES target...] [APART suite...]): the doctest
# program test_NAME, run by CTest as NAME. The UNOPTIMISED sources are those with many kernels and little data.
function(etl_like_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;UNOPTIMISED;LIBRARIES;APART")
  if("etl_like::nn" IN_LIST arg_LIBRARIES)
    list(FILTER arg_SOURCES INCLUDE REGEX "(${ETL_LIKE_LAYER_TEST_FILES})[^/]*$")
    list(FILTER arg_UNOPTIMISED INCLUDE REGEX "(${ETL_LIKE_LAYER_TEST_FILES})[^/]*$")
    if(NOT arg_SOURCES AND NOT arg_UNOPTIMISED)
      etl_like_skip_test(${name} "ETL_LIKE_LAYER_TEST_FILES matches none of its files")
      return()
    endif()
  endif()
  add_executable(test_${name} ${arg_SOURCES})
  if(ETL_LIKE_IN_BATCHES)
    target_precompile_headers(test_${name} REUSE_FROM etl_like_test_headers)
  endif()
  target_link_libraries(test_${name} PRIVATE etl_like_test_main etl_like_test_settings ${arg_LIBRARIES})
  etl_like_warnings(test_${name})
  etl_like_batch_sources(test_${name})
  if(arg_UNOPTIMISED)
    set(part test_${name}_unoptimised)
    add_library(${part} OBJECT ${arg_UNOPTIMISED})
    target_link_libraries(${part} PRIVATE etl_like_test_settings ${arg_LIBRARIES} etl_like_unoptimised)
    etl_like_warnings(${part})
    etl_like_batch_sources(${part})
    target_link_libraries(test_${name} PRIVATE ${part})
  endif()
  etl_like_run_test(${name} test_${name} APART ${arg_APART})
endfunction()

# etl_like_compile_command(VARIABLE TARGET): the compiler, with that target's include folders.
function(etl_like_compile_command variable target)
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  if(target STREQUAL "etl_like_test_settings")
    set(includes "$<TARGET_PROPERTY:${target},INTERFACE_INCLUDE_DIRECTORIES>")
  endif()
  foreach(implicit IN LISTS CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    string(REPLACE "+" "[+]" implicit "${implicit}")
    set(includes "$<FILTER:${includes},EXCLUDE,^${implicit}$>")
  endforeach()
  set(${variable} ${CMAKE_CXX_COMPILER} -std=c++20 "-I$<JOIN:${includes},$<SEMICOLON>-I>" PARENT_SCOPE)
endfunction()

# etl_like_add_refusal_test(NAME): as the next, for case 1 of refused.cpp, which needs the headers of test_NAME.
function(etl_like_add_refusal_test name)
  etl_like_compile_command(compile test_${name})
  add_test(NAME ${name}.refused COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${compile}" -DCASE=1
           -DFILE=${CMAKE_CURRENT_SOURCE_DIR}/refused.cpp -P ${PROJECT_SOURCE_DIR}/cmake/check_misuse.cmake)
endfunction()

# etl_like_add_misuse_tests(FILE...): a test for each line `#if CASE == n  // expect: REGEX` (or #elif), which passes
# if the compiler's first error for that case matches REGEX, and one that checks that the file compiles with CASE 0.
function(etl_like_add_misuse_tests)
  etl_like_compile_command(compile etl_like_test_settings)

  # Parsing the library is most of a case's time, so all of them share one precompiled header.
  set(header ${CMAKE_CURRENT_BINARY_DIR}/misuse_header.hpp)
  file(CONFIGURE OUTPUT ${header} CONTENT "#include <etl_like/gpu.hpp>
#include <etl_like/grad.hpp>
#include <etl_like/image.hpp>
#include <etl_like/linalg.hpp>
")
  add_test(NAME misuse.header COMMAND ${compile} -x c++-header ${header} -o ${header}.gch COMMAND_EXPAND_LISTS)
  set_tests_properties(misuse.header PROPERTIES FIXTURES_SETUP misuse_header)

  foreach(file IN LISTS ARGN)
    get_filename_component(stem ${file} NAME_WE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    string(REGEX MATCHALL "\n#(el)?if CASE == [0-9]+" cases "${text}")
    list(TRANSFORM cases REPLACE "[^0-9]" "")
    list(APPEND cases 0)
    list(REMOVE_DUPLICATES cases)
    foreach(case IN LISTS cases)
      add_test(NAME misuse.${stem}.${case} COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${compile};-include;${header}"
               -DFILE=${file} -DCASE=${case} -P ${PROJECT_SOURCE_DIR}/cmake/check_misuse.cmake)
      set_tests_properties(misuse.${stem}.${case} PROPERTIES FIXTURES_REQUIRED misuse_header)
    endforeach()
  endforeach()
endfunction()

# etl_like_add_python_test(NAME SCRIPT ARGUMENT...): runs SCRIPT with the python3 that is first on the PATH when the
# tests run, so an activated virtual environment counts. The script exits with 77 if a package is missing.
function(etl_like_add_python_test name script)
  add_test(NAME ${name} COMMAND sh -c [[command -v python3 || { echo "Skipped: no python3"; exit 77; }; exec python3 "$@"]]
           sh ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()
