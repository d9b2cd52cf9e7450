# The CPU's products. Their spellings are in the shared suite.

etl_like_add_test(product SOURCES fusion.cpp multiply.cpp narrow.cpp process.cpp sparse.cpp APART process)
