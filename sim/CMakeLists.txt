verilane_library(sim
  SOURCES
    build_stimulus.cpp change_log.cpp column_scan.cpp input_rules.cpp phase.cpp random.cpp record_window.cpp recording.cpp
    stimulus.cpp stimulus_files.cpp stimulus_target.cpp toggle_counter.cpp value_text.cpp
    formats/array_reader.cpp formats/column_spool.cpp formats/csv_header.cpp formats/csv_reader.cpp
    formats/csv_text.cpp formats/csv_writer.cpp formats/elf.cpp formats/memory_image.cpp formats/npy.cpp
    formats/npz_writer.cpp formats/vcd_header.cpp formats/vcd_reader.cpp formats/vcd_writer.cpp formats/zip.cpp
  USES verilane_ir ZLIB::ZLIB)
