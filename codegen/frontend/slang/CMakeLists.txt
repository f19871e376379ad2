verilane_front_end(
  SOURCES assertions.cpp calls.cpp conversions.cpp design.cpp expressions.cpp file_tasks.cpp main.cpp
          methods.cpp places.cpp printing.cpp repairs.cpp stand_ins.cpp sources.cpp statements.cpp streams.cpp timing.cpp
          types.cpp gates.cpp imports.cpp
          hierarchy.cpp primitive_table.cpp user_primitives.cpp
          cell_copies.cpp cell_instances.cpp cell_pattern.cpp attempts.cpp automaton.cpp properties.cpp
          classes/built_ins.cpp classes/collector.cpp classes/constraints.cpp classes/heap.cpp classes/interfaces.cpp
          classes/null_checks.cpp classes/numbers.cpp classes/objects.cpp classes/randomize.cpp classes/roots.cpp classes/sampler.cpp
          classes/sampling_plan.cpp classes/terms.cpp classes/time_scale.cpp respelling.cpp
          bins.cpp covergroup_sampling.cpp covergroups.cpp marks.cpp parameters.cpp clocking.cpp events.cpp bin_values.cpp
  USES verilane_frontend ${CMAKE_DL_LIBS})
set_target_properties(verilane-frontend PROPERTIES UNITY_BUILD_BATCH_SIZE 6)
set_source_files_properties(automaton.cpp stand_ins.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
