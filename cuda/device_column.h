#pragma once
#include "sim/stimulus/stimulus.h"

namespace verilane::cuda {

class Stream;

/// A column that a GPU can make for itself, which spares the host's work and the copy.
class DeviceColumn : public Column {
 public:
  /// Enqueues work that leaves the elements that `read` would give in device memory, aligned to 16 bytes.
  virtual void make_on_device(uint64_t lane, uint64_t first_row, size_t count, void* elements,
                              Stream& stream) const = 0;
};

}  // namespace verilane::cuda
