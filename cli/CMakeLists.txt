add_executable(verilane
  arguments.cpp bench_command.cpp check_command.cpp command_line.cpp doctor_command.cpp emit_command.cpp
  equiv_command.cpp explain_command.cpp faults_command.cpp main.cpp option_parser.cpp report.cpp run_command.cpp terminal.cpp
  completion.cpp coverage_results.cpp invocation.cpp merge_command.cpp result_paths.cpp sim_command.cpp)
add_executable(verilane::program ALIAS verilane)
target_link_libraries(verilane PRIVATE verilane_workflows CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(verilane PRIVATE VERILANE_VERSION="${PROJECT_VERSION}")
# These run once and are mostly template code, which takes long to optimise.
set_source_files_properties(option_parser.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_compile_options(verilane PRIVATE -O1)
