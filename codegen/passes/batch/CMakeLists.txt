verilane_library(batch_passes
  SOURCES allocate_registers.cpp circuit.cpp live_state.cpp memory_layout.cpp order_tasks.cpp pack_slots.cpp
          read_enables.cpp selects.cpp shape.cpp share_among_warps.cpp tasks.cpp
  USES verilane_passes)
