# `pip install samples/python` builds this as a project of its own.

cmake_minimum_required(VERSION 3.22)
project(fused LANGUAGES CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(etl_like QUIET)
if(NOT etl_like_FOUND)
  add_subdirectory(../.. etl_like EXCLUDE_FROM_ALL)
endif()

# nanobind would otherwise optimise for size.
nanobind_add_module(fused NOMINSIZE module.cpp)
target_link_libraries(fused PRIVATE etl_like::etl_like)
target_compile_options(fused PRIVATE -march=native)
install(TARGETS fused LIBRARY DESTINATION .)
