#include "codegen/frontend/slang/sources.h"

#include <fmt/ranges.h>
#include <slang/diagnostics/AllDiags.h>
#include <slang/diagnostics/DiagnosticEngine.h>
#include <slang/parsing/Parser.h>
#include <slang/parsing/Preprocessor.h>
#include <slang/syntax/AllSyntax.h>
#include <slang/syntax/SyntaxTree.h>

#include "codegen/frontend/slang/classes/time_scale.h"
#include "codegen/frontend/slang/design.h"
#include "codegen/frontend/slang/parameters.h"
#include "codegen/frontend/slang/respelling.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/text.h"

namespace verilane::lowering {
namespace {

namespace diag = slang::diag;
namespace parsing = slang::parsing;
using slang::syntax::SyntaxTree;

constexpr uint32_t kMaxSteps = 1'000'000;
constexpr uint32_t kMaxSyntaxDepth = 50'000;
constexpr uint64_t kMaxConstantBits = uint64_t{1} << 26;

/// slang only warns of these, and then leaves something out.
constexpr std::array kErrors = {diag::UnknownSystemName,      diag::ParameterDoesNotExist,
                                diag::Redefinition,           diag::RedefinitionDifferentType,
                                diag::ConstEvalStaticSkipped, diag::ProtectedEnvelope};
/// Other simulators accept these, and slang still gives them a meaning.
constexpr std::array kTolerated = {diag::MissingTimeScale,
                                   diag::InvalidNetType,
                                   diag::UnusedPortDecl,
                                   diag::InstanceMissingParens,
                                   diag::MultipleParallelTerminals,
                                   diag::ParallelPathWidth,
                                   diag::BlockingInAlwaysFF,
                                   diag::SeqEmptyMatch};
constexpr std::array kPastLimits = {
    diag::ValueExceedsMaxBitWidth,   diag::LiteralSizeTooLarge,      diag::MaxGenerateStepsExceeded,
    diag::MaxInstanceArrayExceeded,  diag::MaxInstanceDepthExceeded, diag::PackedTypeTooLarge,
    diag::ArrayDimTooLarge,          diag::ObjectTooLarge,           diag::ConstEvalExceededMaxCallDepth,
    diag::ConstEvalExceededMaxSteps, diag::ConstEvalExceededMaxSize, diag::ValueOutOfRange};

/// Habits of real code that need no remark.
constexpr std::array kUnremarkable = {diag::StaticInitializerMustBeExplicit,
                                      diag::ImplicitConvert,
                                      diag::BadFinishNum,
                                      diag::NonstandardSysFunc,
                                      diag::NonstandardForeach,
                                      diag::NestedBlockComment,
                                      diag::UnconnectedOutputPort,
                                      diag::InvalidUTF8Seq,
                                      diag::EmptyBody,
                                      diag::ShiftCountOverflow,
                                      diag::BadProceduralAssign,
                                      diag::BadProceduralForce};

slang::bitmask<ast::CompilationFlags> compilation_flags() {
  using enum ast::CompilationFlags;
  const auto as_other_simulators =
      AllowHierarchicalConst | RelaxEnumConversions | AllowUseBeforeDeclare | RelaxStringConversions |
      AllowRecursiveImplicitCall | AllowBareValParamAssignment | AllowSelfDeterminedStreamConcat |
      AllowMergingAnsiPorts | AllowArrayConcatAssignPattern | AllowLibModuleRedefinition |
      AllowTopLevelIfacePorts | AllowUnnamedGenerate;
  return as_other_simulators | DisableInstanceCaching | IgnoreUninstantiatedModules;
}

std::string macro_definitions(const std::vector<Setting>& defines) {
  std::string text;
  for (const Setting& define : defines) {
    const auto is_allowed = [](unsigned char c) {
      return std::isalnum(c) != 0 ||
             std::string_view("_$(),").find(static_cast<char>(c)) != std::string_view::npos;
    };
    if (!std::ranges::all_of(define.name, is_allowed))
      throw input_error("bad-option", "", fmt::format("'{}' is not a macro name", define.name));
    text += fmt::format("`define {} ", define.name);
    for (const char c : define.value) text += c == '\n' ? std::string("\\\n") : std::string(1, c);
    text += "\n\n";  // The empty line ends a value whose last character is a backslash.
  }
  return text;
}

slang::SourceBuffer read_source(slang::SourceManager& manager, const fs::path& path) {
  const auto buffer = manager.readSource(path, nullptr);
  if (!buffer)
    throw input_error("unreadable-file", "",
                      fmt::format("cannot read '{}': {}", path.string(), buffer.error().message()));
  return *buffer;
}

/// The names in a source's `include directives, live or not.
void collect_includes(std::string_view text, std::set<fs::path>& names) {
  for (size_t at = 0; (at = text.find("`include", at)) != std::string_view::npos; ++at) {
    const std::string_view line = text.substr(at, text.find('\n', at) - at);
    const size_t open = line.find('"') + 1;
    if (open != 0) names.emplace(line.substr(open, line.find('"', open) - open));
  }
}

}  // namespace

Sources::Sources(const frontend::Request& request, frontend::Reply& reply)
    : request_(request), given_(request.sources), reply_(reply) {
  if (given_.reader != Reader::Slang)
    reply_.diagnostics.push_back({Severity::Warning, "ignored-option", "", "--frontend has no effect"});
  for (const std::string& argument : given_.reader_arguments) {
    if (argument == "--ignore-assertions") {
      ignores_assertions_ = true;
    } else if (argument == frontend::kSkipAssertions) {
      skips_assertions_ = true;
    } else if (argument == frontend::kMarkLines) {
      marks_lines_ = true;
    } else if (argument.starts_with(frontend::kLibraryFile)) {
      library_files_.emplace_back(argument.substr(frontend::kLibraryFile.size()));
    } else if (argument.starts_with(frontend::kLibraryExtension)) {
      library_extensions_.insert(library_extensions_.end() - 2,
                                 argument.substr(frontend::kLibraryExtension.size()));
    } else if (argument.starts_with(frontend::kFurtherTop)) {
      tops_.push_back(std::string_view(argument).substr(frontend::kFurtherTop.size()));
    } else if (argument.starts_with(frontend::kParametersOf)) {
      continue;  // It is checked once the tops are known.
    } else if (argument.starts_with(frontend::kEarlierTop)) {
      if (request.reading == Reading::Sim)
        tops_.push_back(std::string_view(argument).substr(frontend::kEarlierTop.size()));
    } else if (argument.starts_with(frontend::kTimescale)) {
      const auto scale = slang::TimeScale::fromString(argument.substr(frontend::kTimescale.size()));
      if (!scale) throw input_error("bad-option", argument, "expected a unit and a precision, as in 1ns/1ps");
      default_scale_ = *scale;
    } else {
      reply_.diagnostics.push_back({Severity::Warning, "ignored-option", "",
                                    fmt::format("--frontend-arg '{}' has no effect", argument)});
    }
  }
  if (!given_.top.empty()) tops_.push_back(given_.top);
  if (given_.files.empty() &&
      (given_.top.empty() || (given_.library_dirs.empty() && given_.include_dirs.empty())))
    throw input_error("no-design", "", "no source file is named");
  spell_files_as_in(given_);
  parse();
  list_files();
  // A syntax error would make nonsense of the rest.
  if (std::ranges::none_of(compilation_->getParseDiagnostics(), &slang::Diagnostic::isError)) {
    check_top();
    repairs_.mend(*compilation_, reply_.diagnostics);
    check_parameters();
  }
  report_diagnostics();
  report_hidden_assertions();
}

bool Sources::is_for_synthesis() const {
  return request_.reading == Reading::Run && std::ranges::count(given_.undefines, "SYNTHESIS") == 0;
}

slang::Bag Sources::options(bool for_synthesis) const {
  parsing::PreprocessorOptions preprocessor;
  preprocessor.languageVersion = slang::LanguageVersion::v1800_2023;
  if (std::ranges::count(given_.undefines, "VERILANE") == 0)
    preprocessor.predefines.emplace_back("VERILANE=1");
  if (for_synthesis) preprocessor.predefines.emplace_back("SYNTHESIS=1");
  for (const auto* folders : {&given_.include_dirs, &given_.library_dirs})
    preprocessor.additionalIncludePaths.insert(preprocessor.additionalIncludePaths.end(), folders->begin(),
                                               folders->end());
  preprocessor.additionalIncludePaths.emplace_back(".");
  preprocessor.ignoreDirectives = {"protect", "endprotect"};  // They only mark text for an encryption tool.

  parsing::LexerOptions lexer;
  lexer.languageVersion = preprocessor.languageVersion;
  if (for_synthesis)
    for (const char* tool : {"pragma", "synopsys", "synthesis", "xilinx"})
      for (const auto& [off, on] :
           {std::pair("translate_off", "translate_on"), std::pair("synthesis_off", "synthesis_on")})
        lexer.commentHandlers[tool][off] = {parsing::CommentHandler::TranslateOff, on};

  ast::CompilationOptions compilation;
  compilation.flags = compilation_flags();
  compilation.languageVersion = preprocessor.languageVersion;
  compilation.maxGenerateSteps = compilation.maxConstexprSteps = compilation.maxInstanceArray = kMaxSteps;
  compilation.maxConstantSize = kMaxConstantBits;
  compilation.defaultTimeScale = default_scale_;
  compilation.topModules.insert(tops_.begin(), tops_.end());
  for (const Setting& parameter : given_.parameters)
    compilation.paramOverrides.push_back(parameter.name + '=' + parameter.value);

  slang::Bag bag;
  bag.set(std::move(preprocessor));
  bag.set(std::move(lexer));
  bag.set(parsing::ParserOptions{kMaxSyntaxDepth, compilation.languageVersion});
  bag.set(std::move(compilation));
  return bag;
}

std::vector<slang::SourceBuffer> Sources::load(slang::SourceManager& manager) const {
  manager.setDisableProximatePaths(true);
  std::vector<slang::SourceBuffer> buffers = {
      manager.assignText("<command line>", macro_definitions(given_.defines))};
  std::set<fs::path> named;
  for (const fs::path& file : given_.files) {
    if (std::ranges::count(library_files_, file) != 0) continue;
    const slang::SourceBuffer buffer = read_source(manager, file);
    if (named.insert(manager.getFullPath(buffer.id)).second) buffers.push_back(buffer);
  }
  return buffers;
}

Sources::Trees Sources::parse_trees(std::span<const slang::SourceBuffer> buffers,
                                    const std::set<fs::path>& verilog_files) {
  const slang::Bag bag = options(is_for_synthesis());
  Trees trees;
  std::set<std::string_view> known;
  std::vector<std::string_view> wanted = tops_;
  std::optional<slang::TimeScale> scale;
  const auto add = [&](const std::shared_ptr<SyntaxTree>& tree) {
    for (auto& [module, state] : const_cast<parsing::ParserMetadata&>(tree->getMetadata()).nodeMeta) {
      if (trees.empty()) scale = state.timeScale;
      if (!state.timeScale) state.timeScale = scale;
    }
    list_bare_instances(*tree);
    trees.push_back(tree);
    tree->getMetadata().visitDeclaredSymbols([&](std::string_view name) { known.insert(name); });
    tree->getMetadata().visitReferencedSymbols([&](std::string_view name) { wanted.push_back(name); });
  };
  const auto read = [&](std::span<const slang::SourceBuffer> files, SyntaxTree::MacroList macros) {
    std::vector<slang::SourceBuffer> marked;
    for (const slang::SourceBuffer& file : files) {
      const bool is_verilog = verilog_files.contains(manager_.getFullPath(file.id));
      if (is_verilog) marked.push_back(manager_.assignText("`begin_keywords \"1364-2005\"\n"));
      marked.push_back(file);
      if (is_verilog) marked.push_back(manager_.assignText("`end_keywords\n"));
    }
    return SyntaxTree::fromBuffers(marked, manager_, bag, macros);
  };
  library_paths_.clear();
  // Each library file has the macros of all that were read before it, and the `timescale of the named ones.
  const auto add_library = [&](const slang::SourceBuffer& buffer) {
    const auto tree = read({&buffer, 1}, trees.back()->getDefinedMacros());
    library_paths_.push_back(manager_.getFullPath(buffer.id));
    tree->isLibraryUnit = true;
    add(tree);
  };
  const auto seek = [&](std::string_view name) {
    for (const auto* folders : {&given_.library_dirs, &given_.include_dirs})
      for (const fs::path& folder : *folders)
        for (const std::string& extension : library_extensions_)
          if (const auto buffer = manager_.readSource(folder / (std::string(name) + extension), nullptr))
            return add_library(*buffer);
  };
  add(read(buffers, {}));
  for (const fs::path& file : library_files_) add_library(read_source(manager_, file));
  while (!wanted.empty())
    for (const std::string_view name : std::exchange(wanted, {}))
      if (!name.empty() && known.insert(name).second) seek(name);
  return trees;
}

/// Verilog may use SystemVerilog's keywords as names, so a file with syntax errors is read again without
/// them.
void Sources::parse() {
  const auto outermost_file = [&](slang::BufferID file) {
    while (manager_.getIncludedFrom(file).valid())
      file = manager_.getFullyExpandedLoc(manager_.getIncludedFrom(file)).buffer();
    return manager_.getFullPath(file);
  };
  const auto failing_files = [&](const Trees& trees) {
    std::set<fs::path> files;
    for (const auto& tree : trees)
      for (const slang::Diagnostic& found : tree->diagnostics())
        if (found.isError())
          files.insert(outermost_file(manager_.getFullyExpandedLoc(found.location).buffer()));
    return files;
  };
  // Where these words are names, slang's parser takes them for misspelt keywords and can loop for ever.
  const auto is_system_verilog = [&](const fs::path& file) {
    const auto shows_it = [&](slang::BufferID buffer) {
      if (!manager_.isFileLoc({buffer, 0}) || outermost_file(buffer) != file) return false;
      return std::ranges::any_of(
          std::array{"endpackage", "endinterface", "endprogram", "endchecker"},
          [&](auto word) { return manager_.getSourceText(buffer).find(word) != std::string_view::npos; });
    };
    return file.extension() == ".sv" || file.extension() == ".svh" ||
           std::ranges::any_of(manager_.getAllBuffers(), shows_it);
  };
  const std::vector<slang::SourceBuffer> buffers = load(manager_);
  std::set<fs::path> verilog_files;
  Trees trees = parse_trees(buffers, verilog_files);
  for (std::set<fs::path> failing = failing_files(trees); !failing.empty();) {
    const size_t tried = verilog_files.size();
    for (const fs::path& file : failing)
      // The text that marks a file's keywords may fail too, under a new name in each reading.
      if (fs::exists(file) && !is_system_verilog(file)) verilog_files.insert(file);
    if (verilog_files.size() == tried) break;
    Trees again = parse_trees(buffers, verilog_files);
    failing = failing_files(again);
    if (failing.empty()) trees = std::move(again);
  }
  if (failing_files(trees).empty()) cell_copies_ = take_cell_copies(trees);
  compilation_ = std::make_unique<ast::Compilation>(options(is_for_synthesis()));
  add_foreign_tasks(*compilation_);
  for (const auto& tree : trees) move_defparams(*tree);
  for (const auto& tree : trees) respell(*compilation_, *tree);
  for (const auto& tree : trees) compilation_->addSyntaxTree(tree);
  for (const auto& tree : trees) give_classes_time_scale(*compilation_, *tree, reply_.diagnostics);
}

void Sources::check_top() {
  std::vector<std::string> tops;
  for (const ast::InstanceSymbol* top : compilation_->getRoot().topInstances) tops.emplace_back(top->name);
  std::vector<std::string> modules;
  for (const ast::Symbol* definition : compilation_->getDefinitions()) modules.emplace_back(definition->name);
  if (!given_.top.empty() && tops.empty() && std::ranges::count(modules, given_.top) == 0)
    throw input_error("unknown-top", "", fmt::format("the design has no module '{}'", given_.top),
                      suggest(given_.top, modules));
  if (given_.top.empty() && tops.empty())
    throw input_error("unknown-top", "", "the design has no top module", "name one with --top");
  std::ranges::sort(tops);
  if (tops.size() > 1 && request_.reading == Reading::Run)
    throw input_error("ambiguous-top", "",
                      fmt::format("the top module could be any of {}", fmt::join(tops, ", ")),
                      "choose one with --top");
}

void Sources::check_parameters() {
  for (const std::string& argument : given_.reader_arguments) {
    if (!argument.starts_with(frontend::kParametersOf)) continue;
    const std::string module = argument.substr(frontend::kParametersOf.size());
    if (std::ranges::count(compilation_->getRoot().topInstances, module, &ast::InstanceSymbol::name) == 0)
      throw input_error("unknown-parameter", "",
                        fmt::format("-P names '{}', which is no top module", module));
  }
  std::vector<std::string> names;
  for (const ast::InstanceSymbol* top : compilation_->getRoot().topInstances)
    for (const ast::ParameterSymbolBase* parameter : top->body.getParameters())
      if (!parameter->isLocalParam()) names.emplace_back(parameter->symbol.name);
  for (const Setting& parameter : given_.parameters)
    if (std::ranges::count(names, parameter.name) == 0)
      throw input_error("unknown-parameter", "",
                        fmt::format("the top module has no parameter '{}'", parameter.name),
                        suggest(parameter.name, names));
}

void Sources::report_diagnostics() {
  slang::DiagnosticEngine engine(manager_);
  (void)engine.setWarningOptions({});
  for (const slang::DiagCode code : kUnremarkable)
    engine.setSeverity(code, slang::DiagnosticSeverity::Ignored);
  for (const slang::DiagCode code : kErrors) engine.setSeverity(code, slang::DiagnosticSeverity::Error);
  for (const slang::DiagCode code : kTolerated) engine.setSeverity(code, slang::DiagnosticSeverity::Warning);
  const slang::Diagnostics& parsed = compilation_->getParseDiagnostics();
  const auto is_error = [&](const slang::Diagnostic& found) {
    return engine.getSeverity(found.code, found.location) >= slang::DiagnosticSeverity::Error;
  };
  for (const slang::Diagnostic& found :
       std::ranges::any_of(parsed, is_error) ? parsed : compilation_->getAllDiagnostics()) {
    const slang::DiagnosticSeverity severity = engine.getSeverity(found.code, found.location);
    if (severity == slang::DiagnosticSeverity::Ignored) continue;
    std::string name = is_error(found) ? "verilog-error" : "verilog-warning";
    if (std::ranges::count(kPastLimits, found.code) != 0 && is_error(found)) name = "too-large";
    for (const slang::Diagnostic& note : found.notes)
      if (std::ranges::count(kPastLimits, note.code) != 0 && is_error(found)) name = "too-large";
    if (found.code == diag::UnknownModule) name = "unknown-module";
    if (found.code == diag::UnknownSystemName) name = "unsupported";
    Diagnostic& made = reply_.diagnostics.emplace_back(
        diagnostic_at(manager_, found.location, is_error(found) ? Severity::Error : Severity::Warning, name,
                      engine.formatMessage(found)));
    if (found.code == diag::UnknownModule) made.help = "name its file, or its folder with -y";
  }
}

bool Sources::any_file_holds(std::string_view word) const {
  return std::ranges::any_of(manager_.getAllBuffers(), [&](slang::BufferID buffer) {
    return manager_.isFileLoc({buffer, 0}) &&
           manager_.getSourceText(buffer).find(word) != std::string_view::npos;
  });
}

/// Counts the assertions that the preprocessor lets through, read each way.
void Sources::report_hidden_assertions() {
  if (!is_for_synthesis() || ignores_assertions_ ||
      !(any_file_holds("SYNTHESIS") || any_file_holds("_off")) ||
      !(any_file_holds("assert") || any_file_holds("assume") || any_file_holds("cover")))
    return;

  const auto count = [&](bool for_synthesis) {
    slang::SourceManager manager;
    slang::BumpAllocator allocator;
    slang::Diagnostics ignored;
    parsing::Preprocessor preprocessor(manager, allocator, ignored, options(for_synthesis));
    std::vector<slang::SourceBuffer> buffers = load(manager);
    for (const fs::path& file : library_paths_) buffers.push_back(read_source(manager, file));
    for (const slang::SourceBuffer& buffer : buffers | std::views::reverse) preprocessor.pushSource(buffer);
    using enum parsing::TokenKind;
    int64_t assertions = 0;
    for (parsing::Token token = preprocessor.next(); token.kind != EndOfFile; token = preprocessor.next())
      if (token.kind == AssertKeyword || token.kind == AssumeKeyword || token.kind == CoverKeyword)
        ++assertions;
    return assertions;
  };
  if (const int64_t hidden = count(false) - count(true); hidden > 0)
    reply_.diagnostics.push_back(
        {Severity::Warning, "assertions-hidden", "",
         fmt::format("SYNTHESIS or translate_off hides {} assertion{}", hidden, hidden == 1 ? "" : "s"), "",
         "check them with -USYNTHESIS"});
}

void Sources::list_files() {
  std::set<fs::path> include_names;
  std::set<fs::path> include_folders = {fs::current_path()};
  for (const slang::BufferID buffer : manager_.getAllBuffers()) {
    if (!manager_.isFileLoc({buffer, 0}) || !fs::is_regular_file(manager_.getFullPath(buffer))) continue;
    const fs::path file = fs::canonical(manager_.getFullPath(buffer));
    if (!reply_.watched.insert(file).second) continue;
    std::string_view text = manager_.getSourceText(buffer);
    text.remove_suffix(1);  // slang ends it with a zero byte.
    reply_.files_read.push_back({file, digest_of(text)});
    collect_includes(text, include_names);
    if (manager_.getIncludedFrom(buffer).valid())
      include_names.insert(file.filename());  // A macro may have named it.
    if (text.find("`include") != std::string_view::npos) include_folders.insert(file.parent_path());
  }
  for (const fs::path& file : given_.files) reply_.watched.insert(fs::absolute(file));  // It may be a link.
  for (const auto* folders : {&given_.include_dirs, &given_.library_dirs})
    for (const fs::path& folder : *folders) include_folders.insert(fs::absolute(folder));
  for (const fs::path& folder : include_folders)
    for (const fs::path& name : include_names) reply_.watched.insert(folder / name);
  for (const auto* folders : {&given_.include_dirs, &given_.library_dirs})
    for (const fs::path& folder : *folders) reply_.watched.insert(fs::absolute(folder));
}

}  // namespace verilane::lowering
