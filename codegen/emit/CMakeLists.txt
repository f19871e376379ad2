verilane_library(emit
  SOURCES array_source.cpp code.cpp cycle_functions.cpp gather.cpp places.cpp state_layout.cpp steps.cpp
          stream_source.cpp
  USES verilane_passes)

foreach(header cpu cuda wiring words cycles_cpu cycles_cuda stream_cpu stream_cuda)
  verilane_embed(verilane_emit runtime_${header} runtime/${header}.h)
endforeach()

add_subdirectory(batch)
add_subdirectory(embedded)
