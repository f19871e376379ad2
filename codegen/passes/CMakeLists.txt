verilane_library(passes
  SOURCES array/array_kernel.cpp array/carry_save.cpp array/families.cpp array/fold.cpp array/gathers.cpp
          array/join_counters.cpp array/loop_order.cpp array/moves.cpp array/pack_picks.cpp array/place_values.cpp
          array/schedule.cpp array/share_among_threads.cpp
          array/spread_vectors.cpp array/time_facts.cpp batch/allocate_registers.cpp
          batch/circuit.cpp batch/live_state.cpp batch/order_tasks.cpp batch/pack_slots.cpp batch/plan.cpp
          batch/selects.cpp batch/share_among_warps.cpp batch/tasks.cpp batch/word_builder.cpp
          batch/word_branches.cpp batch/word_plan.cpp batch/word_schedule.cpp gates/map_luts.cpp
          batch/word_sets.cpp gates/slice.cpp
          instrument/inject_faults.cpp instrument/miter.cpp instrument/routine.cpp word/expand_memories.cpp
          word/find_clock.cpp word/lower_clocks.cpp word/prune_muxes.cpp word/rewrite.cpp word/simplifier.cpp
          word/simplifier_arithmetic.cpp word/simplifier_copies.cpp word/specialise.cpp
  USES verilane_ir)

add_subdirectory(plain)
add_subdirectory(process)
add_subdirectory(sequence)
add_subdirectory(lockstep)
