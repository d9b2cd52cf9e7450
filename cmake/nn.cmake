# etl_like::nn: the layers and gradients.

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/nn/*.cpp ${PROJECT_SOURCE_DIR}/src/grad/*.cpp)
etl_like_add_library(nn ${sources})
foreach(folder grad nn)
  file(GLOB batch ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
  etl_like_batch(etl_like_nn ${folder} ${batch})
endforeach()
target_link_libraries(etl_like_nn PUBLIC etl_like::etl_like)
etl_like_export(nn)
