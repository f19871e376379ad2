#pragma once
#include <string>
#include <vector>

namespace verilane {

/// An optimisation made, or declined and why: a line of `verilane explain`.
struct Remark {
  std::string pass;
  std::string text;
};
using Remarks = std::vector<Remark>;

}  // namespace verilane
