# The mlp, trained on several MPI ranks.

if(NOT TARGET etl_like::mpi OR NOT TARGET etl_like::nn OR NOT ZLIB_FOUND)
  etl_like_skip_part("the data-parallel sample" "it needs etl_like::mpi, etl_like::nn and zlib")
  return()
endif()

etl_like_add_sample(data_parallel main.cpp etl_like::mpi etl_like::nn ZLIB::ZLIB)
if(ETL_LIKE_BUILD_TESTS)
  foreach(ranks RANGE 1 4)
    etl_like_add_mpi_test(sample.data_parallel.${ranks} ${ranks} data_parallel 25)
  endforeach()
endif()
