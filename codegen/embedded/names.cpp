#include "codegen/embedded/names.h"

#include <algorithm>
#include <set>

#include "codegen/emit/code.h"
#include "support/text.h"

namespace verilane::embedded {
namespace {

/// The keywords of C and C++, and the macros that compilers and the commonest headers define.
constexpr std::string_view kTakenNames =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return "
    "co_yield compl concept const const_cast consteval constexpr constinit continue contract_assert decltype "
    "default defined delete do double dynamic_cast else enum explicit export extern false float for friend "
    "goto "
    "if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private "
    "protected "
    "public register reinterpret_cast requires restrict return short signed sizeof static static_assert "
    "static_cast struct switch template this thread_local throw true try typedef typeid typename typeof "
    "typeof_unqual union unsigned using virtual void volatile while xor xor_eq "
    "BUFSIZ EOF INFINITY NAN NULL complex errno linux noreturn stderr stdin stdout unix";

bool is_taken(std::string_view name, std::string_view prefix) {
  static const std::vector<std::string_view> taken = split(kTakenNames, ' ');
  const auto starts_with_any = [&](std::string_view starts) {
    return std::ranges::any_of(split(starts, ' '), [&](auto start) { return name.starts_with(start); });
  };
  const bool is_limit = (name.ends_with("_MAX") || name.ends_with("_MIN") || name.ends_with("_WIDTH")) &&
                        starts_with_any("INT UINT SIZE_ PTRDIFF_ SIG_ATOMIC_ WCHAR_ WINT_");
  const bool is_type = name.ends_with("_t") && starts_with_any("uint");
  const std::string_view tail = name.starts_with(prefix) ? name.substr(prefix.size()) : "";
  const bool is_ours = tail == "_inputs" || tail == "_ports" || tail == "_INCLUDED" || tail == "_warm_up" ||
                       starts_with_any("VERILANE_ VL_");
  return is_limit || is_type || is_ours || std::ranges::count(taken, name) != 0;
}

/// The name's letters and digits, with one underscore for each run of anything else.
std::string plain_name(std::string_view name, std::string_view lead) {
  std::string plain = as_identifier(name);
  if (plain.ends_with('_')) plain.pop_back();
  if (!plain.empty() && std::isalpha(static_cast<unsigned char>(plain[0])) != 0) return plain;
  return std::string(lead) + (plain.empty() ? "" : "_" + plain);
}

}  // namespace

bool is_prefix(std::string_view text) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 &&
         std::ranges::all_of(text, is_plain);
}

std::string as_prefix(std::string_view name) {
  return is_prefix(name) ? std::string(name) : plain_name(name, "top");
}

std::vector<std::string> member_names(const Graph& graph, std::string_view prefix) {
  std::vector<Signal> ports = graph.inputs;
  ports.insert(ports.end(), graph.outputs.begin(), graph.outputs.end());
  std::vector<std::string> names(ports.size());
  std::set<std::string> used;
  // Safe names go first, so that a changed one never takes another port's own.
  for (size_t i = 0; i < ports.size(); ++i)
    if (const std::string& name = ports[i].name;
        is_prefix(name) && !is_taken(name, prefix) && used.insert(name).second)
      names[i] = name;
  for (size_t i = 0; i < ports.size(); ++i) {
    std::string stem = plain_name(ports[i].name, "port");
    if (is_taken(stem, prefix)) stem.insert(0, "port_");
    for (size_t number = 1; names[i].empty(); ++number) {
      const std::string name = number == 1 ? stem : fmt::format("{}_{}", stem, number);
      if (!is_taken(name, prefix) && used.insert(name).second) names[i] = name;
    }
  }
  return names;
}

}  // namespace verilane::embedded
