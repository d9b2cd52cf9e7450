file(GLOB sources CONFIGURE_DEPENDS *.cpp)
etl_like_add_test(memory SOURCES ${sources} APART cache)
