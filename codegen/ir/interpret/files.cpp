#include "codegen/ir/interpret/files.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "support/marked_bits.h"
#include "support/memory_text.h"
#include "support/text.h"

namespace verilane::program {
namespace {

constexpr uint32_t kIsFile = 0x8000'0000;
constexpr uint32_t kStandardInput = kIsFile;
constexpr uint32_t kStandardOutput = kIsFile + 1;
constexpr uint32_t kStandardError = kIsFile + 2;

bool is_mode(std::string_view mode) {
  if (mode.empty() || (mode[0] != 'r' && mode[0] != 'w' && mode[0] != 'a')) return false;
  const std::string_view rest = mode.substr(1);
  return rest.empty() || rest == "b" || rest == "t" || rest == "+" || rest == "+b" || rest == "b+";
}

class FileInput : public ScanInput {
 public:
  explicit FileInput(std::FILE* file) : file_(file) {}
  int peek() override { return std::ungetc(take(), file_); }
  int take() override { return getc_unlocked(file_); }

 private:
  std::FILE* file_;
};

Error lost_output(const std::string& name) {
  return environment_error("unwritable-file",
                           fmt::format("cannot write '{}': {}", name, std::strerror(errno)));
}

/// Puts the words of a memory file in their places.
class ImageReader {
 public:
  ImageReader(Host& host, const ImageRequest& request, std::string_view text)
      : host_(host), request_(request), text_(text) {}

  std::vector<Bits> read() {
    if (std::min(first_, last_) < request_.lowest || std::max(first_, last_) > request_.highest) {
      report("memory-file-too-large", request_.where,
             fmt::format("'{}' is loaded from {} to {}, but the memory runs from {} to {}", request_.name,
                         first_, last_, request_.lowest, request_.highest));
      return {};
    }
    if (const std::optional<Diagnostic> warning = warning_of_bytes(text_, request_.word_bits, request_.name))
      host_.memory_file_problem(*warning);
    while (const std::optional<MemoryText::Item> item = items_.next())
      if (!(item->address ? jump(*item->address) : load(*item))) return std::move(words_);
    if (const std::optional<MemoryText::Fault>& fault = items_.fault()) {
      fail("bad-memory-file", fault->message, fault->help);
      return std::move(words_);
    }
    const bool has_gap = request_.last && !has_jumped_ && index_ != last_ + (first_ <= last_ ? 1 : -1);
    if (words_.empty() || has_gap)
      host_.memory_file_problem({Severity::Warning, "memory-file-short", request_.where,
                                 fmt::format("'{}' has {} words, for the indices from {} to {}",
                                             request_.name, words_.size(), first_, last_)});
    return std::move(words_);
  }

 private:
  void report(std::string name, std::string where, std::string message, std::string help = {}) {
    host_.memory_file_problem(
        {Severity::Error, std::move(name), std::move(where), std::move(message), "", std::move(help)});
  }
  bool fail(std::string name, std::string message, std::string help = {}) {
    report(std::move(name), fmt::format("{}:{}", request_.name, items_.line()), std::move(message),
           std::move(help));
    return false;
  }

  bool is_inside() {
    if (index_ >= std::min(first_, last_) && index_ <= std::max(first_, last_)) return true;
    return fail("memory-file-too-large",
                fmt::format("word {} does not fit the memory, which {} loads from {} to {}", index_,
                            request_.where, first_, last_));
  }

  bool jump(int64_t address) {
    index_ = address;
    within_ = 0;
    has_jumped_ = true;
    return is_inside();
  }

  bool load(const MemoryText::Item& item) {
    if (!is_inside()) return false;
    if (item.value.significant_bits() > request_.word_bits && !has_cut_) {
      has_cut_ = true;
      fail("memory-file-too-large",
           fmt::format("'{}' does not fit the {} bits of a word of the memory that {} loads",
                       item.text.substr(0, 80), request_.word_bits, request_.where));
    }
    Bits word = item.value.resized(request_.word_bits + size_t{64});
    word.insert(request_.word_bits,
                Bits(64, (index_ - request_.lowest) * request_.words_per_index + within_));
    if (request_.digits != Digits::Ones) {
      const bool only_z = request_.digits == Digits::Floating;
      word =
          unknown_digits(item.digits, request_.digit_bits, request_.word_bits, only_z).resized(word.width());
    }
    words_.push_back(request_.digits == Digits::Known ? ~word : std::move(word));
    if (++within_ >= request_.words_per_index) {
      within_ = 0;
      index_ += first_ <= last_ ? 1 : -1;
    }
    return true;
  }

  Host& host_;
  const ImageRequest& request_;
  std::string_view text_;
  MemoryText items_{text_, request_.digit_bits, request_.word_bits};
  const int64_t first_ = request_.first.value_or(request_.lowest);
  const int64_t last_ = request_.last.value_or(request_.highest);
  int64_t index_ = first_;
  uint64_t within_ = 0;
  bool has_cut_ = false;
  bool has_jumped_ = false;
  std::vector<Bits> words_;
};

}  // namespace

std::FILE* Host::open(const std::string& name, const std::string& mode, const std::string& where) {
  std::FILE* file = std::fopen(name.c_str(), mode.c_str());
  if (file != nullptr || errno != ENOENT || name.empty() || !is_only_read(mode)) return file;
  const std::filesystem::path source = where.substr(0, where.rfind(':'));
  return std::fopen((source.parent_path() / name).c_str(), mode.c_str());
}

uint32_t Files::open(const std::string& name, const std::optional<std::string>& mode,
                     const std::string& where) {
  const auto is_free = [](const Stream& stream) { return !stream.file; };
  const auto channel = std::find_if(channels_.begin() + 1, channels_.end(), is_free);
  open_error_ = mode && !is_mode(*mode) ? EINVAL : !mode && channel == channels_.end() ? EMFILE : 0;
  if (open_error_ != 0) return 0;
  errno = 0;
  Stream stream{.name = name};
  stream.file.reset(host_.open(name, mode.value_or("w"), where));
  if (!stream.file) {
    open_error_ = errno != 0 ? errno : ENOENT;
    return 0;
  }
  if (!mode) {
    *channel = std::move(stream);
    return uint32_t{1} << (channel - channels_.begin());
  }
  const size_t index = std::find_if(files_.begin() + 3, files_.end(), is_free) - files_.begin();
  if (index == files_.size()) files_.emplace_back();
  files_[index] = std::move(stream);
  return kIsFile | static_cast<uint32_t>(index);
}

const Files::Stream* Files::stream_of(uint32_t descriptor) const {
  const Stream* stream = nullptr;
  if (descriptor >= kIsFile && descriptor - kIsFile < files_.size()) stream = &files_[descriptor - kIsFile];
  if (descriptor < kIsFile && std::has_single_bit(descriptor))
    stream = &channels_[std::countr_zero(descriptor)];
  return stream != nullptr && stream->file ? stream : nullptr;
}

Files::Stream* Files::stream_of(uint32_t descriptor) {
  return const_cast<Stream*>(std::as_const(*this).stream_of(descriptor));
}

std::FILE* Files::reader_of(uint32_t descriptor) {
  if (descriptor == kStandardInput && !files_[0].file) {
    host_.flush();
    files_[0].file.reset(host_.open("/dev/stdin", "r", ""));
  }
  Stream* stream = stream_of(descriptor);
  if (stream == nullptr) return nullptr;
  flush(*stream);
  stream->error = 0;
  return stream->file.get();
}

void Files::write(Stream& stream, std::string_view text) {
  if (!stream.was_written) std::fseek(stream.file.get(), 0, SEEK_CUR);
  stream.error = std::fwrite(text.data(), 1, text.size(), stream.file.get()) == text.size() ? 0 : errno;
  stream.was_written = stream.error == 0;
  // Writing to a file that is open for reading is the program's fault, and $ferror tells it so.
  if (stream.error != 0 && stream.error != EBADF) throw lost_output(stream.name);
}

void Files::flush(Stream& stream) {
  if (std::exchange(stream.was_written, false) && std::fflush(stream.file.get()) != 0)
    throw lost_output(stream.name);
}

void Files::print(uint32_t descriptor, std::string_view text) {
  if (descriptor == 1 || descriptor == kStandardOutput) return host_.print(text);
  if (descriptor == kStandardError) return host_.print_error(text);
  if (descriptor >= kIsFile) {
    if (Stream* stream = stream_of(descriptor)) write(*stream, text);
    return;
  }
  if ((descriptor & 1) != 0) host_.print(text);
  for (size_t bit = 1; bit < channels_.size(); ++bit)
    if ((descriptor >> bit & 1) != 0 && channels_[bit].file) write(channels_[bit], text);
}

void Files::flush_or_close(FileAction action, uint32_t descriptor) {
  const bool is_all = descriptor == 0 && action == FileAction::Flush;
  const auto finish = [&](Stream& stream) {
    flush(stream);
    if (action == FileAction::Close) stream = {};
  };
  const bool has_output = descriptor < kIsFile ? (descriptor & 1) != 0 : descriptor == kStandardOutput;
  if (is_all || has_output) host_.flush();
  if (is_all) std::ranges::for_each(files_, finish);
  if (descriptor >= kIsFile) {
    if (Stream* stream = stream_of(descriptor)) finish(*stream);
    return;
  }
  for (size_t bit = 1; bit < channels_.size(); ++bit)
    if (is_all || (descriptor >> bit & 1) != 0) finish(channels_[bit]);
}

int32_t Files::act(FileAction action, uint32_t descriptor, int32_t b, int32_t c) {
  if (action == FileAction::ErrorNumber) return error_number(descriptor);
  if (action == FileAction::Close || action == FileAction::Flush) {
    flush_or_close(action, descriptor);
    return 0;
  }
  std::FILE* file = reader_of(descriptor);
  if (file == nullptr) return EOF;
  errno = 0;
  int32_t result = EOF;
  switch (action) {
    case FileAction::Get: result = getc_unlocked(file); break;
    case FileAction::Unget: result = std::ungetc(b, file) == EOF ? EOF : 0; break;
    // Reading a folder, or a file that is open for writing, never reaches the end, nor anything else.
    case FileAction::IsAtEnd: result = std::feof(file) != 0 || std::ferror(file) != 0 ? 1 : 0; break;
    case FileAction::Tell: result = static_cast<int32_t>(std::ftell(file)); break;
    case FileAction::Seek: result = std::fseek(file, b, c < 0 || c > SEEK_END ? -1 : c); break;
    default: throw internal_error("a file action is unknown");
  }
  if (result == EOF) stream_of(descriptor)->error = errno;
  return result;
}

int Files::error_number(uint32_t descriptor) const {
  if (descriptor == 0) return open_error_;
  if (const Stream* stream = stream_of(descriptor)) return stream->error;
  return descriptor == 1 || (descriptor >= kStandardInput && descriptor <= kStandardError) ? 0 : EBADF;
}

std::string Files::error_text(uint32_t descriptor) const {
  const int error = error_number(descriptor);
  return error == 0 ? "" : std::strerror(error);
}

std::string Files::read_line(uint32_t descriptor, int32_t limit) {
  std::string line;
  std::FILE* file = reader_of(descriptor);
  errno = 0;
  while (file != nullptr && std::ssize(line) < limit && !line.ends_with('\n')) {
    const int c = getc_unlocked(file);
    if (c == EOF) {
      if (std::ferror(file) != 0) stream_of(descriptor)->error = errno;
      break;
    }
    line += static_cast<char>(c);
  }
  return line;
}

Tokens Files::scan(uint32_t descriptor, std::string_view format, const TextContext& context) {
  std::FILE* file = reader_of(descriptor);
  if (file == nullptr) return {""};
  FileInput input(file);
  return program::scan(input, format, context);
}

std::vector<Bits> read_image(Host& host, const ImageRequest& request) {
  std::string text;
  std::FILE* file = host.open(request.name, "r", request.where);
  int error = errno;
  bool is_read = file != nullptr;
  if (is_read) {
    char block[1 << 14];
    while (const size_t size = std::fread(block, 1, sizeof block, file)) {
      text.append(block, size);
      if (std::memchr(block, 0, size) != nullptr) break;  // It is refused, and might never end.
    }
    error = errno;
    is_read = std::ferror(file) == 0;
    std::fclose(file);
  }
  // A file's problems are told as its values are read.
  struct Deaf final : Host {
    void memory_file_problem(const Diagnostic& /*problem*/) override {}
  } deaf;
  if (is_read) return ImageReader(request.digits == Digits::Ones ? host : deaf, request, text).read();
  if (request.digits != Digits::Ones) return {};
  host.memory_file_problem(
      {Severity::Error, "unreadable-file", request.where,
       fmt::format("cannot read the memory file '{}': {}", request.name, std::strerror(error)), "",
       "a memory file is sought in the working directory, then beside the source"});
  return {};
}

}  // namespace verilane::program
