etl_like_add_test(manual SOURCES array_api.cpp arrays.cpp examples.cpp)
set_property(SOURCE array_api.cpp PROPERTY COMPILE_DEFINITIONS "ETL_LIKE_DOCS=\"${PROJECT_SOURCE_DIR}/docs\"")
