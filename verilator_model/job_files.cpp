#include "verilator_model/job_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "support/diagnostic.h"

namespace verilane {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 20;

size_t value_bytes(uint32_t width) { return 4 * ceil_div(width, 32); }

size_t block_cycles(size_t row_bytes) { return ceil_div(kBlockBytes, std::max<size_t>(row_bytes, 1)); }

bool varies(const Drive& drive) {
  const auto* rows = std::get_if<Rows>(&drive);
  return rows != nullptr ? !rows->frozen : std::holds_alternative<Random>(drive);
}

template <class Number>
void write_number(OutputFile& file, Number number) {
  file.write({reinterpret_cast<const char*>(&number), sizeof number});
}

/// Writes the chosen inputs side by side, for the first `cycles` cycles of the segment.
void write_values(OutputFile& file, const Segment& segment, const std::vector<Signal>& inputs,
                  const std::vector<size_t>& chosen, uint64_t lane, uint64_t cycles) {
  size_t row_bytes = 0;
  for (const size_t input : chosen) row_bytes += value_bytes(inputs[input].width);

  ByteBuffer buffer;
  std::string block;
  for (uint64_t done = 0; done < cycles; done += block_cycles(row_bytes)) {
    const size_t count = std::min(block_cycles(row_bytes), cycles - done);
    block.assign(count * row_bytes, '\0');
    size_t column = 0;
    for (const size_t input : chosen) {
      const uint32_t width = inputs[input].width;
      const std::byte* elements = read_drive(segment, input, width, lane, done, count, buffer);
      for (size_t row = 0; row < count; ++row)
        std::memcpy(&block[row * row_bytes + column], elements + row * element_bytes(width),
                    ceil_div(width, 8));
      column += value_bytes(width);
    }
    file.write(block);
  }
}

void write_segment(OutputFile& file, const Segment& segment, const std::vector<Signal>& inputs,
                   uint64_t lane) {
  write_number<uint64_t>(file, segment.cycles);
  write_number<uint32_t>(file, segment.recorded);
  std::vector<size_t> varying;
  for (size_t input = 0; input < inputs.size(); ++input) {
    write_number<uint32_t>(file, varies(segment.drives[input]));
    if (varies(segment.drives[input]))
      varying.push_back(input);
    else
      write_values(file, segment, inputs, {input}, lane, 1);
  }
  if (!varying.empty()) write_values(file, segment, inputs, varying, lane, segment.cycles);
}

std::string image_text(const Image& image, const Memory& memory) {
  std::string text;
  for (const ImagePiece& piece : image)
    for (size_t i = 0; i < piece.words.width() / memory.width; ++i)
      text += fmt::format("{} {}\n", memory.first_index + static_cast<int64_t>(piece.first_word + i),
                          piece.words.extract(i * memory.width, memory.width).hex());
  return text;
}

/// Turns four-state `words` into half as many two-state ones, and their unknown bits.
void separate_unknown(std::vector<uint64_t>& words, std::vector<uint64_t>& unknown) {
  unknown.resize(words.size() / 2);
  for (size_t i = 0; i < unknown.size(); ++i) {
    const uint64_t low = words[2 * i];
    const uint64_t high = words[2 * i + 1];
    unknown[i] = (high & ~low_mask(32)) | low >> 32;
    words[i] = (high << 32 | (low & low_mask(32))) & ~unknown[i];
  }
  words.resize(unknown.size());
}

}  // namespace

fs::path HarnessJob::file(std::string_view extension) const {
  return folder / fmt::format("verilane-{}.{}", number, extension);
}

void write_job(const HarnessJob& job, const ReferenceDesign& design, const Stimulus& stimulus) {
  OutputFile file(job.file("stimulus"));
  for (const Segment& segment : stimulus.segments) write_segment(file, segment, design.inputs, job.lane);
  file.commit();

  for (size_t i = 0; i < design.loaded.size(); ++i) {
    const std::vector<Image>& images = stimulus.loads.at(i).images;
    write_file(job.file(fmt::format("image{}", i)),
               image_text(images.at(images.size() == 1 ? 0 : job.lane), design.loaded[i]));
  }
}

std::optional<JobEnd> read_job_end(const HarnessJob& job) {
  JobEnd end;
  std::ifstream file(job.file("end"));
  if (!(file >> end.cycles >> end.stopped)) return std::nullopt;
  for (std::string place; std::getline(file >> std::ws, place);) end.failures.push_back(place);
  return end;
}

void read_job_rows(const HarnessJob& job, const Stimulus& stimulus, uint64_t cycles, size_t row_words,
                   RowFormat format, TraceSink& sink) {
  const size_t stored_words = format == RowFormat::FourState ? 2 * row_words : row_words;
  std::ifstream file(job.file("rows"), std::ios::binary);
  std::vector<uint64_t> words;
  std::vector<uint64_t> unknown;
  for (const Segment& segment : stimulus.segments) {
    if (!segment.recorded) continue;
    const uint64_t end = std::min(cycles, segment.first_cycle + segment.cycles);
    for (uint64_t cycle = segment.first_cycle; cycle < end; cycle += block_cycles(8 * stored_words)) {
      const size_t count = std::min(block_cycles(8 * stored_words), end - cycle);
      words.resize(count * stored_words);
      if (!file.read(reinterpret_cast<char*>(words.data()), 8 * std::ssize(words)))
        throw environment_error("unwritable-file",
                                fmt::format("the results in '{}' were cut short", job.file("rows").string()),
                                "free some space there, or set TMPDIR to another folder");
      if (format == RowFormat::FourState) separate_unknown(words, unknown);
      sink.write({job.lane, cycle, count, words, unknown});
    }
  }
}

}  // namespace verilane
