# all_reduce on 1 to 4 ranks.

if(NOT TARGET etl_like::mpi)
  add_test(NAME mpi COMMAND sh -c "echo 'Skipped: etl_like::mpi is not built (ETL_LIKE_WITH_MPI)'; exit 77")
  set_tests_properties(mpi PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

add_executable(test_mpi main.cpp all_reduce.cpp)
target_link_libraries(test_mpi PRIVATE etl_like_test_settings etl_like::mpi)
etl_like_warnings(test_mpi)
foreach(ranks RANGE 1 4)
  etl_like_add_mpi_test(mpi.${ranks} ${ranks} test_mpi)
endforeach()
