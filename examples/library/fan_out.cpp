// Boots the tutorial's processor in one lane, then counts down from a different value in each of 255.
#include <verilane/verilane.h>

#include <iostream>
#include <numeric>

int main(int argc, char** argv) try {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  const verilane::CompiledDesign design({.files = {folder / "cpu.v"}});

  verilane::Simulator first(design, {.backend = "interp"});
  first.load_memory("ram", folder / "programs/count_down.hex");
  first.step();

  std::vector<uint8_t> starts(255);
  std::iota(starts.begin(), starts.end(), 1);
  verilane::Simulator all(design, {.lanes = starts.size()});
  all.restore(first.snapshot());
  all.set("acc", starts);
  const verilane::Array cycles = all.run_until("halted", 1000);

  size_t wrong = 0;
  for (size_t lane = 0; lane < starts.size(); ++lane) wrong += cycles[lane] != 2U * starts[lane] + 1;
  std::cout << starts.size() << " lanes ran on " << all.backend() << ", and " << wrong
            << " took the wrong time\n";
  return wrong == 0 ? 0 : 1;
} catch (const verilane::Error& error) {
  std::cerr << to_string(error.diagnostic());
  return 2;
}
