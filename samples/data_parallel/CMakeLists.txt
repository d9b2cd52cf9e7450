# The mlp, trained on several MPI ranks.

if(NOT TARGET etl_like::mpi OR NOT TARGET etl_like::nn OR NOT ZLIB_FOUND)
  etl_like_skip_part("the data-parallel sample" "it needs etl_like::mpi, etl_like::nn and zlib")
  return()
endif()

add_executable(data_parallel main.cpp)
target_include_directories(data_parallel PRIVATE ${PROJECT_SOURCE_DIR}/samples)
target_link_libraries(data_parallel PRIVATE etl_like::mpi etl_like::nn ZLIB::ZLIB)
etl_like_warnings(data_parallel)
if(ETL_LIKE_BUILD_TESTS)
  foreach(ranks RANGE 1 4)
    etl_like_add_mpi_test(sample.data_parallel.${ranks} ${ranks} data_parallel 25)
  endforeach()
endif()
