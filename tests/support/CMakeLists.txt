verilane_test(support SOURCES bits_test.cpp cache_test.cpp in_order_test.cpp system_test.cpp)
