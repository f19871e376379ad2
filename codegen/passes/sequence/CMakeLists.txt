verilane_library(sequence
  SOURCES bodies.cpp body.cpp changes.cpp footprints.cpp inline.cpp later.cpp memories.cpp pieces.cpp processes.cpp sequence.cpp
          reaches.cpp settle.cpp survey.cpp tallies.cpp unfold.cpp writer.cpp
          arrays/columns.cpp arrays/fold_arrays.cpp arrays/graph_code.cpp arrays/region.cpp arrays/region_graph.cpp
  USES verilane_process verilane_passes verilane_interpret verilane_ir)
set_target_properties(verilane_sequence PROPERTIES UNITY_BUILD_BATCH_SIZE 4)
