verilane_library(sim
  SOURCES formats/array_reader.cpp formats/csv_reader.cpp formats/csv_text.cpp formats/csv_writer.cpp
          formats/elf_program.cpp formats/vcd_header.cpp
          formats/memory_image.cpp formats/npy.cpp formats/npz_writer.cpp formats/vcd_reader.cpp
          formats/cycle_waves.cpp formats/fst_file.cpp formats/wave_file.cpp
          formats/zip.cpp stimulus/build_stimulus.cpp stimulus/change_log.cpp
          stimulus/input_rules.cpp stimulus/phase.cpp stimulus/random.cpp stimulus/stimulus.cpp
          stimulus/stimulus_files.cpp stimulus/stimulus_target.cpp stimulus/value_text.cpp
  USES verilane_ir ${ZIP_LIBRARY} ZLIB::ZLIB)
target_include_directories(verilane_sim SYSTEM PRIVATE ${ZIP_INCLUDE_DIR})
