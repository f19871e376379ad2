#include "codegen/frontend/slang/sources.h"

#include <fmt/ranges.h>
#include <slang/diagnostics/AllDiags.h>
#include <slang/diagnostics/DiagnosticEngine.h>
#include <slang/driver/SourceLoader.h>
#include <slang/parsing/Parser.h>
#include <slang/parsing/Preprocessor.h>
#include <slang/syntax/SyntaxTree.h>

#include "codegen/frontend/slang/design.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/text.h"

namespace verilane::lowering {
namespace {

namespace diag = slang::diag;
namespace parsing = slang::parsing;

constexpr uint32_t kMaxSteps = 1'000'000;
constexpr uint32_t kMaxSyntaxDepth = 50'000;
constexpr uint64_t kMaxConstantBits = uint64_t{1} << 26;

/// slang only warns of these, and then leaves something out.
constexpr std::array kErrors = {diag::UnknownSystemName,      diag::ParameterDoesNotExist,
                                diag::Redefinition,           diag::RedefinitionDifferentType,
                                diag::ConstEvalStaticSkipped, diag::ProtectedEnvelope};
/// Other simulators accept these, and slang still gives them a meaning.
constexpr std::array kTolerated = {diag::MissingTimeScale,      diag::BadProceduralAssign,
                                   diag::InvalidNetType,        diag::UnusedPortDecl,
                                   diag::InstanceMissingParens, diag::MultipleParallelTerminals,
                                   diag::ParallelPathWidth};
constexpr std::array kPastLimits = {
    diag::ValueExceedsMaxBitWidth,   diag::LiteralSizeTooLarge,      diag::MaxGenerateStepsExceeded,
    diag::MaxInstanceArrayExceeded,  diag::MaxInstanceDepthExceeded, diag::PackedTypeTooLarge,
    diag::ArrayDimTooLarge,          diag::ObjectTooLarge,           diag::ConstEvalExceededMaxCallDepth,
    diag::ConstEvalExceededMaxSteps, diag::ConstEvalExceededMaxSize};

/// Habits of real code that need no remark.
constexpr std::array kUnremarkable = {diag::StaticInitializerMustBeExplicit,
                                      diag::ImplicitConvert,
                                      diag::BadFinishNum,
                                      diag::NonstandardSysFunc,
                                      diag::NonstandardForeach,
                                      diag::NestedBlockComment};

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
    } else {
      reply_.diagnostics.push_back({Severity::Warning, "ignored-option", "",
                                    fmt::format("--frontend-arg '{}' has no effect", argument)});
    }
  }
  if (given_.files.empty() && (given_.top.empty() || given_.library_dirs.empty()))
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
  for (const std::string& file : older_files_)
    preprocessor.keywordMapping.emplace_back(file, parsing::KeywordVersion::v1364_2005);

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
  const slang::TimeScaleValue second(slang::TimeUnit::Seconds, slang::TimeScaleMagnitude::One);
  compilation.defaultTimeScale = slang::TimeScale(second, second);
  if (!given_.top.empty()) compilation.topModules.insert(given_.top);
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
    const slang::SourceBuffer buffer = read_source(manager, file);
    if (named.insert(manager.getFullPath(buffer.id)).second) buffers.push_back(buffer);
  }
  return buffers;
}

/// A `.v` file may hold SystemVerilog, or Verilog that has `bit` or `expect` for a name. Only trying tells.
void Sources::parse() {
  const std::vector<slang::SourceBuffer> buffers = load(manager_);
  const auto faulty_files = [&] {
    parse(buffers);
    std::set<std::string> files;
    for (const slang::Diagnostic& found : compilation_->getParseDiagnostics())
      if (found.isError() && found.location != slang::SourceLocation::NoLocation)
        files.insert(manager_.getFullPath(manager_.getFullyExpandedLoc(found.location).buffer()));
    return files;
  };
  older_files_ = faulty_files();
  std::erase_if(older_files_,
                [](const std::string& file) { return !file.ends_with(".v") && !file.ends_with(".vh"); });
  if (older_files_.empty() || faulty_files().empty()) return;
  older_files_.clear();
  parse(buffers);
}

void Sources::parse(std::span<const slang::SourceBuffer> buffers) {
  const slang::Bag bag = options(is_for_synthesis());
  slang::driver::SourceLoader::SyntaxTreeList trees = {
      slang::syntax::SyntaxTree::fromBuffers(buffers, manager_, bag)};
  const auto macros = trees[0]->getDefinedMacros();
  std::set<std::string> sought;
  const auto find = [&](std::string_view name) {
    if (!sought.emplace(name).second) return slang::SourceBuffer();
    for (const fs::path& folder : given_.library_dirs)
      for (const char* extension : {".v", ".sv"})
        if (const auto buffer = manager_.readSource(folder / (std::string(name) + extension), nullptr))
          return *buffer;
    return slang::SourceBuffer();
  };
  bool has_top = given_.top.empty();
  trees[0]->getMetadata().visitDeclaredSymbols(
      [&](std::string_view name) { has_top = has_top || name == given_.top; });
  if (const slang::SourceBuffer top = has_top ? slang::SourceBuffer() : find(given_.top))
    trees.push_back(slang::syntax::SyntaxTree::fromBuffer(top, manager_, bag, macros));
  slang::driver::SourceLoader::loadTrees(trees, find, manager_, bag, macros);
  // Library files follow the named ones, so they keep their `timescale as they keep their macros.
  std::optional<slang::TimeScale> scale;
  for (const auto& tree : trees)
    for (auto& [module, state] : const_cast<parsing::ParserMetadata&>(tree->getMetadata()).nodeMeta) {
      if (tree == trees[0]) scale = state.timeScale;
      if (!state.timeScale) state.timeScale = scale;
    }
  compilation_ = std::make_unique<ast::Compilation>(bag);
  for (const auto& tree : trees) compilation_->addSyntaxTree(tree);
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

/// Counts the assertions that the preprocessor lets through, read each way.
void Sources::report_hidden_assertions() {
  const auto may_hide = [&](slang::BufferID buffer) {
    const std::string_view text = manager_.getSourceText(buffer);
    return text.find("SYNTHESIS") != std::string_view::npos || text.find("_off") != std::string_view::npos;
  };
  std::vector<slang::BufferID> files = manager_.getAllBuffers();
  std::erase_if(files, [&](slang::BufferID buffer) { return !manager_.isFileLoc({buffer, 0}); });
  if (!is_for_synthesis() || ignores_assertions_ || std::ranges::none_of(files, may_hide)) return;

  const auto count = [&](bool for_synthesis) {
    slang::SourceManager manager;
    slang::BumpAllocator allocator;
    slang::Diagnostics ignored;
    parsing::Preprocessor preprocessor(manager, allocator, ignored, options(for_synthesis));
    std::vector<slang::SourceBuffer> buffers = load(manager);
    for (const auto& tree : compilation_->getSyntaxTrees().subspan(1))
      buffers.push_back(read_source(manager, manager_.getFullPath(tree->getSourceBufferIds()[0])));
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
  for (const fs::path& folder : given_.library_dirs) reply_.watched.insert(fs::absolute(folder));
}

}  // namespace verilane::lowering
