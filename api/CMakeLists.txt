verilane_library(api
  SOURCES backends.cpp check.cpp check/compare.cpp check/row_stream.cpp check/sample.cpp
          check/undefined_reads.cpp choose_backend.cpp design.cpp doctor.cpp explain.cpp
          model.cpp run.cpp signals.cpp simulator.cpp
  USES verilane_frontend verilane_native verilane_cuda verilane_verilator_model)
