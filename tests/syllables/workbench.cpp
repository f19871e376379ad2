#include "tests/syllables/workbench.h"

#include <bit>
#include <fstream>
#include <iterator>
#include <random>

namespace verilane::syllables::testing {

bool can_run(BackendKind backend) {
  const std::optional<Diagnostic> reason = why_unavailable(backend);
  if (reason) skip(reason->message);
  return !reason;
}

std::vector<std::string> sample_names() {
  if (!kIsSanitized) return {"tiny", "odd", "mid", "max", "giga"};
  skip("a sanitizer takes too long on a billion symbols");
  return {"tiny", "odd", "mid", "max"};
}

Problem sample(const std::string& name) {
  return read_problem(source_path("tests/data/syllables/" + name + ".in"));
}

Answers sample_answers(const std::string& name) {
  std::ifstream file(source_path("tests/data/syllables/" + name + ".out"));
  Answers answers(std::istream_iterator<uint32_t>(file), {});
  REQUIRE(!answers.empty());
  return answers;
}

Problem parse_problem(std::string text) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(fmemopen(text.data(), text.size(), "r"),
                                                             std::fclose);
  return read_problem(file.get(), "input");
}

Problem random_problem(uint64_t length, uint32_t alphabet_size) {
  std::mt19937_64 random(alphabet_size);
  const auto word = std::make_shared<Word>(alphabet_size, random());
  for (int i = 0; i < 3; ++i) word->give(random() % alphabet_size);
  Bits vowels(alphabet_size, 1);
  for (uint32_t i = 2; i < alphabet_size; ++i) vowels.set_bit(i, random() % 2 != 0);
  return {length, word, vowels};
}

std::vector<Answers> count_plainly(const Problem& problem, const std::vector<uint64_t>& lengths) {
  const uint32_t size = problem.alphabet_size();
  std::vector<uint8_t> vowel_twice(2 * size);
  for (uint32_t i = 0; i < 2 * size; ++i) vowel_twice[i] = problem.vowels.bit(i % size) ? 1 : 0;
  std::vector<uint16_t> given(problem.word->given());
  problem.word->read(0, given);
  uint64_t state = problem.word->state_at(given.size());
  const auto generate = [&] {
    const uint32_t value = std::rotr(static_cast<uint32_t>((state >> 18 ^ state) >> 27), state >> 59);
    state = state * 6364136223846793005 + 2026081520260815;
    return value % size;
  };

  std::vector<Answers> all;
  Answers counts(size);
  std::vector<uint8_t> in_syllable(size);
  for (uint64_t i = 0; all.size() < lengths.size(); ++i) {
    if (i == lengths[all.size()]) all.push_back(counts);
    const uint32_t symbol = i < given.size() ? given[i] : generate();
    for (uint32_t shift = 0; shift < size; ++shift) {
      counts[shift] += vowel_twice[symbol + shift] > in_syllable[shift] ? 1 : 0;
      in_syllable[shift] = vowel_twice[symbol + shift];
    }
  }
  return all;
}

Answers count_plainly(const Problem& problem) { return count_plainly(problem, {problem.length})[0]; }

fs::path tests_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

std::optional<Model> rtl_model(const std::string& top, const std::vector<Setting>& parameters) {
  std::string name = top;
  for (const Setting& parameter : parameters) name += "-" + parameter.name + parameter.value;
  const char* folder = std::getenv("VERILANE_TEST_DESIGNS");
  const fs::path saved = (folder != nullptr ? folder : tests_folder() / "designs") / (name + ".vlane");
  if (!find_tool(Tool::Frontend) && fs::exists(saved)) return Model(Design::load(saved));
  if (!have(Tool::Frontend)) return std::nullopt;
  const Design design = Design::elaborate({{source_path("rtl/" + top + ".v")}, top, parameters});
  fs::create_directories(saved.parent_path());
  design.save(saved);
  return Model(design);
}

}  // namespace verilane::syllables::testing
