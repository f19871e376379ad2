// verilane-frontend FOLDER: answers the request in that folder. Only read_program() runs it.
#include <slang/util/VersionInfo.h>

#include "codegen/frontend/slang/classes/heap.h"
#include "codegen/frontend/slang/sources.h"
#include "codegen/ir/program/text.h"
#include "codegen/ir/program/verify.h"
#include "support/threads.h"

namespace verilane::lowering {
namespace {

bool has_errors(const frontend::Reply& reply) {
  return std::ranges::count(reply.diagnostics, Severity::Error, &Diagnostic::severity) != 0;
}

[[noreturn]] void answer(const std::filesystem::path& folder) {
  const frontend::Request request = frontend::read_request(folder);
  frontend::Reply reply;
  std::optional<Sources> sources;
  Program lowered = {.reading = request.reading};
  std::optional<Design> design;
  try {
    sources.emplace(request, reply);
    const std::vector<Diagnostic> of_sources = reply.diagnostics;
    for (Findings known; !has_errors(reply);) {
      design.emplace(sources->compilation(), sources->repairs(), lowered, reply.diagnostics,
                     sources->ignores_assertions() ? AssertionPolicy::Ignore
                     : sources->skips_assertions() ? AssertionPolicy::SkipUnsupported
                                                   : AssertionPolicy::Check,
                     sources->marks_lines());
      design->make_heap(known);
      lower_hierarchy(*design, sources->cell_copies());
      if (design->heap().found() == known) break;
      known = design->heap().found();
      lowered = {.reading = request.reading};
      reply.diagnostics = of_sources;
    }
  } catch (const Error& error) {
    if (error.fault() != Fault::Input) throw;
    reply.diagnostics.push_back(error.diagnostic());
  }
  if (!has_errors(reply)) {
    verify(lowered);
    reply.program = to_text(lowered);
  }
  frontend::write_reply(folder, reply);
  std::_Exit(0);  // Freeing a large design takes as long as reading it.
}

}  // namespace
}  // namespace verilane::lowering

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::invalid_argument("this program is a part of verilane, which runs it");
    if (std::string_view(argv[1]) == "--version") {
      fmt::print("slang {}.{}\n", slang::VersionInfo::getMajor(), slang::VersionInfo::getMinor());
      return 0;
    }
    verilane::on_large_stack([&] { verilane::lowering::answer(argv[1]); });
  } catch (const verilane::Error& error) {
    fmt::print(stderr, "{}\n", to_string(error.diagnostic()));
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  return 1;
}
