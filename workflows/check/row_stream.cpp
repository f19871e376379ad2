#include "workflows/check/row_stream.h"

#include <utility>

namespace verilane {
namespace {

constexpr size_t kChunkWords = size_t{1} << 15;

/// Unwinds a producer whose rows are no longer wanted.
class Abandoned final : public std::exception {};

/// The storage must have room, so that earlier spans stay valid.
std::span<const uint64_t> keep(std::span<const uint64_t> words, std::vector<uint64_t>& storage) {
  storage.insert(storage.end(), words.begin(), words.end());
  return std::span(storage).last(words.size());
}

}  // namespace

class RowStream::Producer final : public TraceSink {
 public:
  explicit Producer(RowStream& stream) : stream_(stream) {}

  void write(const RowBlock& block) override {
    if (block.cycles == 0) return;
    if (chunk_.words.size() + block.words.size() > kChunkWords) finish();
    const size_t room = std::max(kChunkWords, block.words.size());
    chunk_.words.reserve(room);
    if (!block.unknown.empty()) chunk_.unknown.reserve(room);
    chunk_.blocks.push_back({block.lane, block.first_cycle, block.cycles, keep(block.words, chunk_.words),
                             keep(block.unknown, chunk_.unknown)});
  }

  void finish() override {
    if (!chunk_.blocks.empty()) stream_.hand_over(std::exchange(chunk_, {}));
  }

 private:
  RowStream& stream_;
  Chunk chunk_;
};

RowStream::RowStream(std::function<void(TraceSink&)> produce)
    : producer_(std::async(std::launch::async, [this, produce = std::move(produce)] {
        const auto announce_end = [](RowStream* stream) {
          const std::scoped_lock lock(stream->mutex_);
          stream->ended_ = true;
          stream->changed_.notify_all();
        };
        const std::unique_ptr<RowStream, decltype(announce_end)> on_exit(this);
        Producer sink(*this);
        produce(sink);
        sink.finish();
      })) {}

RowStream::~RowStream() {
  const std::scoped_lock lock(mutex_);
  abandoned_ = true;
  changed_.notify_all();
}

void RowStream::hand_over(Chunk chunk) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !waiting_ || abandoned_; });
  if (abandoned_) throw Abandoned();
  waiting_ = std::move(chunk);
  changed_.notify_all();
}

const RowBlock* RowStream::peek() {
  if (current_.blocks.empty() && producer_.valid()) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return waiting_ || ended_; });
    current_ = std::exchange(waiting_, std::nullopt).value_or(Chunk());
    changed_.notify_all();
    lock.unlock();
    if (current_.blocks.empty()) producer_.get();
  }
  return current_.blocks.empty() ? nullptr : &current_.blocks.front();
}

void RowStream::skip(size_t cycles) {
  RowBlock& block = current_.blocks.front();
  block.words = block.words.subspan(block.words.size() / block.cycles * cycles);
  block.unknown = block.unknown.subspan(block.unknown.size() / block.cycles * cycles);
  block.first_cycle += cycles;
  block.cycles -= cycles;
  if (block.cycles == 0) current_.blocks.pop_front();
}

}  // namespace verilane
