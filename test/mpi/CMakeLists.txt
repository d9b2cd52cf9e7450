# all_reduce on 1 to 4 ranks.

if(NOT TARGET etl_like::mpi)
  etl_like_skip_test(mpi "etl_like::mpi is not built (ETL_LIKE_WITH_MPI)")
  return()
endif()

add_executable(test_mpi main.cpp all_reduce.cpp)
target_link_libraries(test_mpi PRIVATE etl_like_test_settings etl_like::mpi)
if(TARGET etl_like::nn)
  target_sources(test_mpi PRIVATE gradients.cpp)
  target_link_libraries(test_mpi PRIVATE etl_like::nn)
else()
  etl_like_skip_test(mpi.gradients "it needs etl_like::nn")
endif()
etl_like_warnings(test_mpi)
etl_like_add_refusal_test(mpi)
# That suite is about ranks that differ, so it belongs to the other runs.
etl_like_add_mpi_test(mpi.1 1 test_mpi --test-suite-exclude=several)
foreach(ranks RANGE 2 4)
  etl_like_add_mpi_test(mpi.${ranks} ${ranks} test_mpi)
endforeach()
