verilane_test(support SOURCES bits_test.cpp cache_test.cpp system_test.cpp)
