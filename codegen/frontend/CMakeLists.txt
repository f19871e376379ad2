verilane_library(read_program SOURCES exchange.cpp read_program.cpp USES verilane_program nlohmann_json::nlohmann_json)
if(VERILANE_FRONT_END)
  add_subdirectory(slang)
endif()

verilane_library(frontend
  SOURCES async_resets.cpp branches.cpp dependencies.cpp design_arguments.cpp draft.cpp drivers.cpp elaborate.cpp
          forcible_nets.cpp hazards.cpp import.cpp latches.cpp memories.cpp memory_image.cpp netlist.cpp operators.cpp
          outline.cpp read_design.cpp registers.cpp rtlil.cpp sandbox.cpp side_effects.cpp signed_selects.cpp
          source_map.cpp statements.cpp strand.cpp syntax_tree.cpp untangle.cpp yosys.cpp yosys_log.cpp
  USES verilane_ir)
