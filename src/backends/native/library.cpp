#include "backends/native/library.h"

#include <cstdlib>
#include <filesystem>

#ifdef _WIN32
#define NOMINMAX
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include "core/text.h"

namespace wgk::native {
namespace {

namespace fs = std::filesystem;

// NOLINTBEGIN(cppcoreguidelines-pro-type-reinterpret-cast,concurrency-mt-unsafe)
#ifdef _WIN32
void* open_module(const fs::path& path) { return LoadLibraryW(path.c_str()); }
std::string open_error() { return std::system_category().message(int(GetLastError())); }
void* symbol(void* module, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(module), name));
}
void* linked_symbol(const char* name) { return symbol(GetModuleHandleW(nullptr), name); }
fs::path own_path() {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, reinterpret_cast<LPCWSTR>(&own_path),
                     &module);
  std::wstring path(32768, L'\0');
  path.resize(GetModuleFileNameW(module, path.data(), DWORD(path.size())));
  return path;
}
#else
void* open_module(const fs::path& path) { return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL); }
std::string open_error() { return dlerror(); }
void* symbol(void* module, const char* name) { return dlsym(module, name); }
void* linked_symbol(const char* name) { return symbol(RTLD_DEFAULT, name); }
fs::path own_path() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&own_path), &info);
  std::error_code ignored;
  const fs::path named = info.dli_fname;
  // For a program found on PATH, glibc gives only the name that it was started by.
  return fs::canonical(named.has_parent_path() ? named : "/proc/self/exe", ignored);
}
#endif

std::string chosen_name() {
  const char* named = std::getenv("WGK_WEBGPU_LIBRARY");
  return named != nullptr ? named : "";
}

fs::path bundled_path(const char* file) {
  static const fs::path folder = own_path().parent_path();
  const fs::path installed = folder / WGK_LIBDIR_FROM_BINDIR / file;
  std::error_code ignored;
  return fs::exists(installed, ignored) ? installed : folder / file;
}

template <class Function>
bool find(const FindFunction& functions, const char* name, Function& function) {
  function = reinterpret_cast<Function>(functions(name));
  return function != nullptr;
}
// NOLINTEND(cppcoreguidelines-pro-type-reinterpret-cast,concurrency-mt-unsafe)

/// Older releases lay out webgpu.h's structs differently.
constexpr std::uint32_t kOldestWgpuNative = 29;

/// `unusable` throws.
Library library_from(const FindFunction& functions,
                     const std::function<void(const std::string&)>& unusable) {
  Library library;
  const auto need = [&](const char* name, auto& function) {
    if (!find(functions, name, function)) unusable(text("it lacks {}", name));
  };
  // NOLINTBEGIN(cppcoreguidelines-macro-usage)
#define WGK_NEED(name) need("wgpu" #name, library.name);
#define WGK_FIND(name) find(functions, "wgpu" #name, library.name);
  // NOLINTEND(cppcoreguidelines-macro-usage)
  WGK_WEBGPU_FUNCTIONS(WGK_NEED)
  WGK_WGPU_NATIVE_FUNCTIONS(WGK_FIND)
  WGK_FIND(AdapterPropertiesSubgroupMatrixConfigsFreeMembers)
  if (library.GetVersion != nullptr) {
    // A build from source reports 0.
    const std::uint32_t major = library.GetVersion() >> 24U;
    if (major != 0 && major < kOldestWgpuNative) unusable(text("it is wgpu-native {}", major));
  }
  return library;
}

Library load_library(const fs::path& path) {
  const auto unusable = [&](const std::string& why) {
    fail(ErrorKind::no_device, "cannot use the WebGPU library {}: {}", path.string(), why);
  };
  void* module = open_module(path);
  if (module == nullptr) unusable(open_error());
  return library_from([&](const char* name) { return function_in(module, name); }, unusable);
}

}  // namespace

// NOLINTBEGIN(cppcoreguidelines-pro-type-reinterpret-cast)
void* function_in(void* module, const char* name) {
  void* by_name = symbol(module, "wgpuGetProcAddress");
  // wgpu-native's only aborts.
  if (by_name == nullptr || symbol(module, "wgpuCreateInstance") != nullptr) {
    return symbol(module, name);
  }
  return reinterpret_cast<void*>(reinterpret_cast<WGPUProcGetProcAddress>(by_name)(view_of(name)));
}
// NOLINTEND(cppcoreguidelines-pro-type-reinterpret-cast)

Library bundled_dawn() {
#ifdef WGK_DAWN_FILE
  Library library = load_library(bundled_path(WGK_DAWN_FILE));
  library.takes_threads = true;
  return library;
#else
  fail(ErrorKind::no_device, "wgk was built without Dawn, because {}", WGK_NO_DAWN_REASON);
#endif
}

Library bundled_wgpu_native() { return load_library(bundled_path(WGK_WGPU_NATIVE_FILE)); }

std::optional<Library> chosen_library() {
  const std::string name = chosen_name();
  if (name.empty()) return std::nullopt;
  try {
    if (name == "dawn") return bundled_dawn();
    return name == "wgpu-native" ? bundled_wgpu_native() : load_library(name);
  } catch (const Error& error) {
    fail(error.kind(),
         "{}. Set WGK_WEBGPU_LIBRARY to dawn, to wgpu-native, or to the path of a shared library "
         "of Dawn or of wgpu-native {}",
         error.what(), kOldestWgpuNative);
  }
}

Library application_library(const FindFunction& find) {
  return library_from(find ? find : linked_symbol, [](const std::string& why) {
    fail(ErrorKind::no_device,
         "cannot use the application's WebGPU library: {}. Expected Dawn or wgpu-native {}, as a "
         "shared library of the program or through find_function",
         why, kOldestWgpuNative);
  });
}

std::string to_string(WGPUStringView view) {
  if (view.data == nullptr) return "";
  return view.length == WGPU_STRLEN ? std::string(view.data) : std::string(view.data, view.length);
}

}  // namespace wgk::native
