# `pip install samples/python` builds this as a project of its own.

cmake_minimum_required(VERSION 3.22)
project(fused LANGUAGES CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(etl_like QUIET)
if(NOT etl_like_FOUND)
  if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/../../etl_like/etl_like.hpp)
    message(FATAL_ERROR "etl_like was not found. Install it, and put its prefix in CMAKE_PREFIX_PATH.")
  endif()
  add_subdirectory(../.. etl_like EXCLUDE_FROM_ALL)
endif()

# nanobind would otherwise optimise for size.
nanobind_add_module(fused NOMINSIZE module.cpp)
target_link_libraries(fused PRIVATE etl_like::etl_like)
target_compile_options(fused PRIVATE -march=native)
install(TARGETS fused LIBRARY DESTINATION .)
