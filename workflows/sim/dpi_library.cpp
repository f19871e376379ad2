#include "workflows/sim/dpi_library.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "codegen/emit/code.h"
#include "codegen/frontend/other_simulators.h"
#include "support/digest.h"
#include "support/process.h"
#include "support/threads.h"
#include "support/tools.h"

namespace verilane {
namespace {

using program::ForeignFunction;
using program::ForeignType;

std::string c_element(const ForeignType& type) {
  using enum ForeignType::Kind;
  const char* integer = type.width == 8    ? "char"
                        : type.width == 16 ? "short"
                        : type.width == 32 ? "int"
                                           : "long long";
  switch (type.kind) {
    case Void: return "void";
    case Signed: return integer;
    case Unsigned: return std::string("unsigned ") + integer;
    case Real: return "double";
    case Shortreal: return "float";
    case Handle: return "void*";
    case String: return "const char*";
    case Bit: return "svBit";
    case Logic: return "svLogic";
    case BitVector: return "svBitVecVal";
    case LogicVector: break;
  }
  return "svLogicVecVal";
}

bool is_by_value(const ForeignType& type) {
  return type.direction == ForeignType::Direction::Input && type.shape == ForeignType::Shape::Single &&
         type.kind != ForeignType::Kind::BitVector && type.kind != ForeignType::Kind::LogicVector;
}

/// As in IEEE 1800, Annex H.
std::string c_parameter(const ForeignType& type) {
  if (type.shape == ForeignType::Shape::OpenArray) return "svOpenArrayHandle";
  if (is_by_value(type)) return c_element(type);
  const bool is_constant =
      type.direction == ForeignType::Direction::Input && type.kind != ForeignType::Kind::String;
  return (is_constant ? "const " : "") + c_element(type) + '*';
}

std::string c_prototype(const ForeignFunction& function, const std::string& name) {
  std::vector<std::string> parameters;
  for (const ForeignType& argument : function.arguments) parameters.push_back(c_parameter(argument));
  if (parameters.empty()) parameters.emplace_back("void");
  return fmt::format("{} {}({})", c_element(function.result), name, fmt::join(parameters, ", "));
}

std::string c_caller(const ForeignFunction& function) {
  std::vector<std::string> values;
  for (const ForeignType& argument : function.arguments)
    values.push_back(
        fmt::format(fmt::runtime(is_by_value(argument) ? "*({}*)storage[{}]" : "({})storage[{}]"),
                    c_parameter(argument), values.size() + 1));
  const bool is_void = function.result.kind == ForeignType::Kind::Void;
  return fmt::format(
      "extern \"C\" void vl_call_{}(void* function, void* const* storage) {{\n  {}(({})function)({});\n}}\n",
      function.name, is_void ? "" : fmt::format("*({}*)storage[0] = ", c_element(function.result)),
      c_prototype(function, "(*)"), fmt::join(values, ", "));
}

class DpiBuild {
 public:
  DpiBuild(const ForeignSources& sources, const Cache& cache, const fs::path& folder)
      : sources_(sources), cache_(cache), folder_(folder) {}

  /// Writes the headers, and the code that calls the imports. Returns that file.
  [[nodiscard]] fs::path write_own_files(const std::map<std::string, const ForeignFunction*>& imports,
                                         const std::string& top) const {
    std::string prototypes;
    std::string callers = "#include \"functions.h\"\n";
    for (const auto& [name, function] : imports) {
      prototypes += fmt::format("VL_DPI {};\n", c_prototype(*function, name));
      callers += c_caller(*function);
    }
    for (const std::string name : {"svdpi.h", "open_array.h", "functions.h"})
      write_file(folder_ / name, runtime_text("dpi/" + name));
    if (top.find('/') == std::string::npos)
      write_file(folder_ / fmt::format("V{}__Dpi.h", top),
                 "#include \"svdpi.h\"\n#ifdef __cplusplus\n#define VL_DPI extern \"C\"\n#else\n#define "
                 "VL_DPI\n#endif\n" +
                     prototypes);
    write_file(folder_ / "callers.cpp", callers);
    return folder_ / "callers.cpp";
  }

  [[nodiscard]] fs::path object_of(const fs::path& file, bool is_users) const {
    if (!file.extension().string().starts_with(".c")) return fs::absolute(file);
    try {
      if (file.extension() == ".c") return compile(file, is_users, true);
    } catch (const Error& error) {  // Verilator compiles C files as C++, and some count on that.
      if (error.fault() != Fault::Input) throw;
    }
    return compile(file, is_users, false);
  }

  /// An object is found by its source after preprocessing, so that a change to any header counts.
  [[nodiscard]] fs::path compile(const fs::path& file, bool is_users, bool is_c) const {
    std::vector<std::string> flags = {"-x", is_c ? "c" : "c++", "-O2", "-fPIC"};
    for (const std::string& flag : is_users ? sources_.compile_flags : std::vector<std::string>())
      if (!is_c || !flag.starts_with("-std=") || flag.find("++") == std::string::npos) flags.push_back(flag);
    Digest key;
    key.add_program(compiler_).add(fmt::format("{}", fmt::join(flags, "\n")));
    flags.insert(flags.end(), {"-I", folder_, fs::path(".") / file});
    const fs::path expanded = folder_ / digest_of(file.native());
    run(file, flags, {"-E", "-P", "-o", expanded});
    key.add(read_file(expanded));
    return cache_.obtain("dpi", key.hex(), [&](const fs::path& entry) {
      run(file, flags, {"-c", "-o", entry / "import.o"});
    }) / "import.o";
  }

  void run(const std::string& subject, std::vector<std::string> arguments,
           const std::vector<std::string>& more) const {
    arguments.insert(arguments.begin(), compiler_);
    arguments.insert(arguments.end(), more.begin(), more.end());
    const ProcessResult result = run_process({std::move(arguments), "", {"TMPDIR=" + folder_.string()}});
    check_resources("the C++ compiler", result);
    if (result.status == 0) return;
    constexpr size_t kShown = 4000;
    throw Error(Fault::Input,
                {.name = "dpi-build",
                 .message = fmt::format("{} cannot be built", subject),
                 .detail = result.output.substr(0, kShown),
                 .help = "-CFLAGS and -LDFLAGS pass flags; DPI exports and VPI are not supported"});
  }

 private:
  const ForeignSources& sources_;
  const Cache& cache_;
  const fs::path compiler_ = require_tool(Tool::Cxx);
  const fs::path& folder_;
};

}  // namespace

DpiLibrary::DpiLibrary(std::span<const ForeignFunction> imports, const ForeignSources& sources,
                       const std::string& top, const Cache& cache) {
  std::map<std::string, const ForeignFunction*> by_name;
  for (const ForeignFunction& function : imports) by_name.emplace(function.name, &function);
  const TempDir folder(cache.scratch_space());  // Code may be forbidden to run from TMPDIR.
  const DpiBuild build(sources, cache, folder.path());
  std::vector<fs::path> files = {build.write_own_files(by_name, top)};
  for (const fs::path& file : sources.files)
    if (!is_harness(file) && std::ranges::count(files, file) == 0) files.push_back(file);
  std::vector<std::string> objects(files.size());
  parallel_for(files.size(), available_threads(),
               [&](size_t i) { objects[i] = build.object_of(files[i], i != 0); });

  std::vector<std::string> arguments = {"-shared", "-o", folder / "imports.so",
                                        "-Wl,-Bsymbolic,-z,defs,--no-as-needed"};
  for (const auto& [name, function] : by_name)
    arguments.push_back("-Wl,-u," + name);  // It may lie in an archive.
  for (const fs::path& file : files)
    if (file.extension() == ".so")
      arguments.insert(arguments.end(), {"-Xlinker", "-rpath=" + fs::absolute(file).parent_path().string()});
  std::ranges::stable_partition(objects, [](const std::string& name) { return name.ends_with(".o"); });
  arguments.insert(arguments.end(), objects.begin(), objects.end());
  build.run("the library of the DPI imports", arguments, sources.link_flags);
  // Such a function would go unused, and one of the C library might answer in its place.
  for (const std::string& object : objects) {
    const std::string bytes = object.ends_with(".o") ? read_file(object) : "";
    for (const auto& [name, function] : by_name)
      if (bytes.find(fmt::format("{}_Z{}{}", '\0', name.size(), name)) != std::string::npos &&
          bytes.find(name + '\0') == std::string::npos)
        throw input_error("dpi-build", "", fmt::format("'{}' is defined as a C++ function", name),
                          "declare it extern \"C\"");
  }
  enter_scope = library_.emplace(folder / "imports.so").function<void(const char*)>("vl_enter_scope");
}

void* DpiLibrary::function(const std::string& name) const {
  try {
    return library_->function<void>(name.c_str());
  } catch (const Error&) {
    return nullptr;
  }
}

DpiLibrary::Caller* DpiLibrary::caller(const std::string& name) const {
  return library_->function<Caller>(("vl_call_" + name).c_str());
}

}  // namespace verilane
