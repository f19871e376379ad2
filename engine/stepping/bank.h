#pragma once
#include "codegen/passes/batch/memory_layout.h"
#include "engine/batch/frames.h"
#include "engine/batch/machine.h"
#include "engine/stepping/stepper.h"

namespace verilane::batch {

/// Some frames whose state stays in one machine's buffers. Every register bit has a plane, and every memory
/// has rows. Lanes keep their numbers among all banks; those of other banks are passed over.
class Bank {
 public:
  Bank(const Graph& graph, const Stimulus& start, const Frames& frames, std::unique_ptr<Machine> machine);

  [[nodiscard]] const Frames& frames() const { return frames_; }
  [[nodiscard]] Machine& machine() const { return *machine_; }
  /// A launch that goes on from the state of some frames, from the `first`th.
  [[nodiscard]] vl::Launch launch_for(uint64_t first, uint64_t count) const;

  void read(const RegisterPart& part, LaneRange lanes, LaneTarget target);
  void write(const RegisterPart& part, LaneSource source);
  void read(const MemoryPart& part, LaneRange lanes, LaneTarget target);
  void write(const MemoryPart& part, LaneSource source);
  [[nodiscard]] bool is_shared(const MemoryPart& part);
  /// Lets the lanes that have stopped run again.
  void revive();

 private:
  /// Calls `visit` with the number of each frame that holds any of the lanes, and the frame cut down to them.
  void each_frame(LaneRange lanes, const std::function<void(uint64_t, const Frames&)>& visit) const;
  /// Calls `visit` with each column of the memory, each of its pages, and the part's addresses in that.
  void each_page(
      const MemoryPart& part,
      const std::function<void(size_t column, uint32_t page, uint32_t first, uint32_t end)>& visit) const;
  [[nodiscard]] size_t plane_offset(uint64_t frame, uint64_t plane) const;
  [[nodiscard]] size_t row_offset(uint64_t frame, const MemoryColumn& column, uint64_t address) const;
  [[nodiscard]] uint32_t own_pages(uint64_t frame, size_t column);
  void set_own_pages(uint64_t frame, size_t column, uint32_t pages);
  /// `source` starts at the column's bits of address `first`, and its words are `word_bytes` apart.
  void write_rows(uint64_t frame, const MemoryColumn& column, uint32_t first, uint32_t end, LaneSource source,
                  size_t word_bytes);
  void upload_images(size_t offset, size_t bytes);

  const Graph& graph_;
  Frames frames_;
  MemoryLayout layout_;
  std::unique_ptr<Machine> machine_;
  std::vector<uint64_t> first_plane_;  ///< Of each register; then the number of planes.
  ByteBuffer images_;                  ///< A copy of the machine's.
  vl::Launch launch_{};
};

}  // namespace verilane::batch
