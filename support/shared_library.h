#pragma once
#include <filesystem>
#include <memory>

namespace verilane {

class SharedLibrary {
 public:
  /// A bare name is looked up by the system's rules. Throws the environment error `cannot-load`.
  explicit SharedLibrary(const std::filesystem::path& path);

  template <class Function>
  [[nodiscard]] Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

  /// The file that was loaded.
  [[nodiscard]] std::filesystem::path path() const;

 private:
  [[nodiscard]] void* symbol(const char* name) const;

  std::shared_ptr<void> handle_;
};

}  // namespace verilane
