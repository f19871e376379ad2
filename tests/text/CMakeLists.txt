verilane_test(text SOURCES files_test.cpp text_test.cpp USES verilane_interpret)
