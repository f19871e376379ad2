verilane_library(api
  SOURCES backends.cpp choose_backend.cpp design.cpp model.cpp run.cpp signals.cpp simulator.cpp
  USES verilane_frontend verilane_native verilane_cuda verilane_verilator_model)
