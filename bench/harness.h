// Drives a Verilator or CXXRTL model of a benchmark design. The generated file that includes this defines
// `Model`: `cycle(reset, entropy)` runs one cycle, and `print()` writes its outputs.
//
//   harness ENTROPY RESET_CYCLES RECORD_FROM
//
// ENTROPY holds a 32-bit word a cycle. It prints the recorded rows, then the seconds that the others took.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

int main(int, char** argv) {
  std::vector<uint32_t> entropy(std::filesystem::file_size(argv[1]) / 4);
  std::ifstream(argv[1], std::ios::binary).read(reinterpret_cast<char*>(entropy.data()), 4 * entropy.size());
  const size_t reset_cycles = std::stoul(argv[2]);
  const size_t record_from = std::stoul(argv[3]);
  const auto model = std::make_unique<Model>();

  const auto start = std::chrono::steady_clock::now();
  for (size_t cycle = 0; cycle < record_from; ++cycle) model->cycle(cycle < reset_cycles, entropy[cycle]);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  for (size_t cycle = record_from; cycle < entropy.size(); ++cycle) {
    model->cycle(cycle < reset_cycles, entropy[cycle]);
    std::printf("%zu", cycle);
    model->print();
    std::putchar('\n');
  }
  std::printf("%.9f\n", elapsed.count());
}
