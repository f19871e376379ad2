#pragma once
#include <filesystem>
#include <string>
#include <vector>

namespace verilane {

struct Setting {
  std::string name;
  std::string value;
};

enum class Reader { Slang, Verilog };

/// A design as the user names it, with file lists already expanded. The `= {}` let users omit members
/// quietly.
struct DesignSources {
  std::vector<std::filesystem::path> files = {};
  std::string top = {};  ///< Empty to infer it.
  std::vector<Setting> parameters = {};
  std::vector<Setting> defines = {};
  std::vector<std::filesystem::path> include_dirs = {};
  std::vector<std::filesystem::path> library_dirs = {};
  Reader reader = Reader::Slang;
  std::vector<std::string> reader_arguments = {};
  std::vector<std::string> forcible_nets = {};  ///< Those that get inputs for fault injection.
  std::vector<std::string> undefines = {};      ///< Macros that we would otherwise define, such as SYNTHESIS.
  std::vector<std::string> plusargs = {};       ///< Without their `+`.
};

/// A file that elaboration read: a source, an include, a library module or a memory image.
struct SourceFile {
  std::filesystem::path path;  ///< Absolute.
  std::string digest;          ///< Of its contents.
  std::string readmem_name;    ///< For a memory image, its name as the design spells it; otherwise empty.
};

}  // namespace verilane
