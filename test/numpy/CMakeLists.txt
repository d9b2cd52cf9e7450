# NumPy's answers, for the tests of other folders.

add_library(numpy_fixtures STATIC EXCLUDE_FROM_ALL calls.cpp fixtures.cpp)
target_include_directories(numpy_fixtures PUBLIC ..)
target_compile_features(numpy_fixtures PUBLIC cxx_std_20)
etl_like_warnings(numpy_fixtures)
