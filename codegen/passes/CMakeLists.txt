verilane_library(passes
  SOURCES array_kernel.cpp carry_save.cpp expand_memories.cpp families.cpp find_clock.cpp fold.cpp
          inject_faults.cpp join_counters.cpp loop_order.cpp lower_clocks.cpp map_luts.cpp miter.cpp
          pack_picks.cpp prune_muxes.cpp reduce_lanes.cpp rewrite.cpp routine.cpp schedule.cpp
          simplifier.cpp simplifier_arithmetic.cpp simplifier_lanes.cpp slice.cpp specialise.cpp spread_vectors.cpp
          target.cpp time_facts.cpp
  USES verilane_ir)

add_subdirectory(batch)
add_subdirectory(plain)
add_subdirectory(process)
