#pragma once

namespace vl {

/// What an svOpenArrayHandle points to.
struct OpenArray {
  char* elements;  ///< Lowest index first.
  int left;
  int right;
  int count;
  int element_bytes;
  int element_bits;
};

}  // namespace vl
