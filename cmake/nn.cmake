# etl_like::nn: the layers and gradients.

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/nn/*.cpp ${PROJECT_SOURCE_DIR}/src/grad/*.cpp)
etl_like_add_library(nn ${sources})
target_link_libraries(etl_like_nn PUBLIC etl_like::etl_like)
etl_like_export(nn)
