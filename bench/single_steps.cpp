// Prints the seconds that one step takes from C++, for interfaces.py.
#include <verilane/verilane.h>

#include <iostream>

#include "support/stopwatch.h"

int main(int argc, char** argv) {
  if (argc != 6) {
    std::cerr << "usage: single_steps DESIGN BACKEND LANES STEPS KEEP\n";
    return 2;
  }
  verilane::Simulator simulator(verilane::CompiledDesign::open({argv[1]}),
                                {.lanes = std::stoull(argv[3]), .backend = argv[2], .keep = argv[5]});
  const int steps = std::stoi(argv[4]);
  simulator.step();
  const verilane::Stopwatch watch;
  for (int i = 0; i < steps; ++i) simulator.step();
  std::cout << watch.seconds() / steps << '\n';
}
