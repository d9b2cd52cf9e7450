# etl_like::mpi: reductions across ranks.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  etl_like_skip_part(etl_like::mpi "it needs MPI (scripts/install-packages mpi)")
  return()
endif()

etl_like_add_library(mpi ${PROJECT_SOURCE_DIR}/src/mpi/exchange.cpp)
target_link_libraries(etl_like_mpi PUBLIC etl_like::etl_like MPI::MPI_CXX)
# MPI's own C++ bindings left the standard in version 3.
target_compile_definitions(etl_like_mpi PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
set(mpi_in_pkg_config PKG_CONFIG_CFLAGS ${mpi_includes} PKG_CONFIG_LIBS ${MPI_CXX_LIBRARIES})
# CMake learns no flags if the compiler is MPI's own wrapper.
if(NOT MPI_CXX_LIBRARIES)
  set(mpi_in_pkg_config PKG_CONFIG_REQUIRES ompi-cxx)
endif()
etl_like_export(mpi DEPENDENCIES "MPI COMPONENTS CXX" ${mpi_in_pkg_config})

# etl_like_add_mpi_test(NAME RANKS TARGET ARGUMENT...): runs TARGET on this machine, over loopback and shared memory only.
function(etl_like_add_mpi_test name ranks target)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}> ${ARGN})
  set(open_mpi OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
      OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1
      OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_oob_tcp_if_include=lo)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${open_mpi}" TIMEOUT 300 SKIP_RETURN_CODE 77)
endfunction()
