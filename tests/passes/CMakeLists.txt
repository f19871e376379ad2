verilane_test(passes
  SOURCES batch_test.cpp plan_runner.cpp fold_test.cpp kernel_ir_test.cpp time_passes_test.cpp
          lower_clocks_test.cpp simplify_test.cpp slice_test.cpp workbench.cpp
  USES verilane_codegen verilane_random_graphs)
verilane_test(plain SOURCES make_plain_test.cpp USES verilane_plain verilane_interpret)
verilane_test(process SOURCES to_graph_test.cpp USES verilane_process verilane_passes)
