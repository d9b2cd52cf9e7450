# Turbulence in two dimensions.

if(NOT TARGET etl_like::fft)
  etl_like_skip_part("the spectral flow sample" "it needs etl_like::fft")
  return()
endif()

etl_like_add_sample(spectral_flow main.cpp etl_like::fft)
if(ETL_LIKE_BUILD_TESTS)
  add_test(NAME sample.spectral_flow COMMAND spectral_flow vortices.ppm 100)
  set_tests_properties(sample.spectral_flow PROPERTIES PASS_REGULAR_EXPRESSION "keeps 0.99[0-9] of its energy")
endif()
