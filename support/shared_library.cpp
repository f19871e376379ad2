#include "support/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include "support/diagnostic.h"
#include "support/files.h"

namespace verilane {

SharedLibrary::SharedLibrary(const std::filesystem::path& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    std::string cause = dlerror();
    require_executable(path);
    throw environment_error("cannot-load", std::move(cause));
  }
  handle_.reset(handle, dlclose);
}

std::filesystem::path SharedLibrary::path() const {
  link_map* loaded = nullptr;
  dlinfo(handle_.get(), RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
  return loaded->l_name;
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_.get(), name);
  if (address == nullptr) throw environment_error("cannot-load", dlerror());
  return address;
}

}  // namespace verilane
