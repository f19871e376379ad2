verilane_library(process
  SOURCES accesses.cpp cycles.cpp draft.cpp drivers.cpp execution.cpp feedback.cpp messages.cpp names.cpp
          operators.cpp prover.cpp selects.cpp setting.cpp slots.cpp survey.cpp to_graph.cpp triggers.cpp
          untangle.cpp wiring.cpp
  USES verilane_passes verilane_interpret)
