# A flow past a cylinder.

etl_like_add_sample(lattice_boltzmann main.cpp etl_like::etl_like)
if(ETL_LIKE_BUILD_TESTS)
  add_test(NAME sample.lattice_boltzmann COMMAND lattice_boltzmann flow.ppm 100)
  set_tests_properties(sample.lattice_boltzmann PROPERTIES PASS_REGULAR_EXPRESSION "mean density (0.99|1.00).*speed 0.1")
endif()
