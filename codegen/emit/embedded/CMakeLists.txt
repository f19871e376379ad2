verilane_library(embedded SOURCES files.cpp names.cpp tables.cpp USES verilane_emit verilane_batch_emit)

foreach(header tables call queue_cpu queue_cuda array array_cpu array_cuda batch)
  verilane_embed(verilane_embedded embedded_${header} runtime/${header}.h)
endforeach()
verilane_embed(verilane_embedded embedded_interface runtime/interface.h.in)
verilane_embed(verilane_embedded embedded_source runtime/source.cpp.in)
