verilane_test(ir SOURCES interpreter_test.cpp text_test.cpp USES verilane_random_graphs)
verilane_test(program SOURCES program_text_test.cpp USES verilane_program)
