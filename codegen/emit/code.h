#pragma once
#include <fmt/ranges.h>

#include <functional>
#include <span>

#include "codegen/ir/kernel/gates.h"
#include "codegen/ir/kernel/target.h"
#include "codegen/ir/kernel/words.h"

namespace verilane {

/// Indented lines of C++.
class Code {
 public:
  /// A line that ends in `{` indents those after it, until one that begins with `}`.
  void add(std::string_view line, std::string_view comment = {});
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    add(fmt::format(format, std::forward<Arguments>(arguments)...));
  }
  void append(const Code& other);

  /// Defines an array, such as `const u32 kSizes[4]`.
  template <class Number>
  void table(std::string_view declaration, const std::vector<Number>& elements) {
    constexpr size_t kPerLine = 40 / sizeof(Number);
    line("{} = {{", declaration);
    for (size_t i = 0; i < elements.size(); i += kPerLine)
      line("{:#x},",
           fmt::join(std::span(elements).subspan(i, std::min(kPerLine, elements.size() - i)), ", "));
    add("};");
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  size_t depth_ = 0;
};

/// A file of runtime/, as it was when verilane was built.
[[nodiscard]] std::string_view runtime_text(std::string_view name);
/// Some of them, each with those that it includes in place of the lines that say so.
[[nodiscard]] std::string runtime_texts(std::initializer_list<std::string_view> names);
/// The one of `kernels/NAME_cpu.h` and `kernels/NAME_cuda.h` that suits the target.
[[nodiscard]] std::string runtime_for(const Target& target, std::string_view name);

/// A user's text, with whatever could end a comment or a line replaced.
[[nodiscard]] std::string as_comment(std::string_view text);
/// The letters and digits of a user's name, as the tail of an identifier.
[[nodiscard]] std::string as_identifier(std::string_view name);

/// A kernel's first comment, and the runtime headers that all kernels of the target need.
[[nodiscard]] std::string preamble(const Graph& graph, const Target& target, std::string_view summary);

/// An instruction from Not to Overlap, or a Part, as an expression.
[[nodiscard]] std::string spell_word_operation(const words::Instruction& instruction,
                                               std::span<const words::Instruction> code,
                                               const std::function<std::string(words::Value)>& name);

/// A lookup as an expression of type `P`.
[[nodiscard]] std::string spell_lookup(const Lut& lut, Logic logic,
                                       const std::array<std::string, 3>& operands);

/// Declares each lookup as a variable of type `P`, and each input just before its first reader.
/// Returns the names of the outputs. None is `const`: in a template, NVRTC follows every path back through
/// the initialisers of constant integers, in time exponential in the depth of the logic.
std::vector<std::string> write_logic(Code& code, const LutNetwork& network, const Graph& graph, Logic logic,
                                     const std::function<std::string(size_t input)>& read);

}  // namespace verilane
