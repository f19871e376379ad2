#pragma once
#include "sim/stimulus/stimulus_target.h"

namespace verilane {

struct CsvColumn {
  enum class Role { Input, Clock, Lane, Cycle, Unnamed };
  Role role = Role::Unnamed;
  size_t input = 0;
  std::string name;
};

struct CsvHeader {
  char separator = ',';
  std::vector<CsvColumn> columns;  ///< The last one has a name.
  uint64_t line = 0;               ///< From 1.
  std::string_view rest;           ///< The text after that line.
};

/// Finds the header below any title lines, and what each of its columns stands for.
[[nodiscard]] CsvHeader read_csv_header(std::string_view text, const std::string& file,
                                        const StimulusTarget& target);

}  // namespace verilane
