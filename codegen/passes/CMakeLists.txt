verilane_library(passes
  SOURCES array_kernel.cpp carry_save.cpp expand_memories.cpp families.cpp find_clock.cpp fold.cpp
          join_counters.cpp reduce_lanes.cpp simplifier_arithmetic.cpp simplifier_lanes.cpp spread_vectors.cpp
          inject_faults.cpp loop_order.cpp lower_clocks.cpp map_luts.cpp miter.cpp prune_muxes.cpp
          rewrite.cpp schedule.cpp
          simplifier.cpp slice.cpp specialise.cpp target.cpp time_facts.cpp
  USES verilane_ir)

add_subdirectory(batch)
