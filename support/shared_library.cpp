#include "support/shared_library.h"

#include <dlfcn.h>

#include "support/diagnostic.h"

namespace verilane {

SharedLibrary::SharedLibrary(const std::filesystem::path& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw environment_error("cannot-load", dlerror());
  handle_.reset(handle, dlclose);
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_.get(), name);
  if (address == nullptr) throw environment_error("cannot-load", dlerror());
  return address;
}

}  // namespace verilane
