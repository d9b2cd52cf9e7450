cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(etl_like REQUIRED COMPONENTS io nn)
add_executable(consumer ../../../samples/tutorial.cpp)
target_link_libraries(consumer PRIVATE etl_like::io etl_like::nn)
