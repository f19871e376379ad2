verilane_test(ir SOURCES interpreter_test.cpp text_test.cpp USES verilane_random_graphs)
verilane_test(program SOURCES program_text_test.cpp USES verilane_program)
verilane_test(simulation SOURCES simulation_test.cpp simulation_values_test.cpp USES verilane_interpret)
