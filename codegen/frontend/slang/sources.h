// Has slang parse and elaborate the sources, and puts its complaints as our diagnostics.
#pragma once
#include <slang/ast/Compilation.h>
#include <slang/text/SourceManager.h>

#include "codegen/frontend/exchange.h"
#include "codegen/frontend/slang/cell_instances.h"
#include "codegen/frontend/slang/repairs.h"

namespace verilane::lowering {

class Sources {
 public:
  /// Adds to the reply's diagnostics and files. Throws an input error where nothing can be read.
  Sources(const frontend::Request& request, frontend::Reply& reply);

  [[nodiscard]] slang::ast::Compilation& compilation() const { return *compilation_; }
  [[nodiscard]] Repairs& repairs() { return repairs_; }
  [[nodiscard]] const CellCopies& cell_copies() const { return cell_copies_; }
  [[nodiscard]] bool ignores_assertions() const { return ignores_assertions_; }
  [[nodiscard]] bool skips_assertions() const { return skips_assertions_; }
  [[nodiscard]] bool marks_lines() const { return marks_lines_; }

 private:
  using Trees = std::vector<std::shared_ptr<slang::syntax::SyntaxTree>>;

  [[nodiscard]] bool is_for_synthesis() const;
  [[nodiscard]] slang::Bag options(bool for_synthesis) const;
  std::vector<slang::SourceBuffer> load(slang::SourceManager& manager) const;
  /// The `verilog_files` are read with the keywords of 2005.
  Trees parse_trees(std::span<const slang::SourceBuffer> buffers,
                    const std::set<std::filesystem::path>& verilog_files);
  void parse();
  [[nodiscard]] bool any_file_holds(std::string_view word) const;
  void check_top();
  void check_parameters();
  void report_diagnostics();
  void report_hidden_assertions();
  void list_files();

  const frontend::Request& request_;
  const DesignSources& given_;
  frontend::Reply& reply_;
  bool ignores_assertions_ = false;
  bool skips_assertions_ = false;
  bool marks_lines_ = false;
  std::vector<std::filesystem::path> library_files_;
  std::vector<std::string> library_extensions_ = {".v", ".sv"};
  std::vector<std::filesystem::path> library_paths_;  ///< Those files, and the ones found in library folders.
  slang::TimeScale default_scale_ = *slang::TimeScale::fromString("1s/1s");
  std::vector<std::string_view> tops_;  ///< Those that are named.
  Repairs repairs_;
  CellCopies cell_copies_;
  slang::SourceManager manager_;
  std::unique_ptr<slang::ast::Compilation> compilation_;
};

}  // namespace verilane::lowering
