// Handles and versions.
#include "compat/handle.hpp"

#include "compat/dialect.hpp"
#include "compat/opaque.hpp"

namespace lacuna::compat {
namespace {

struct Handle {
  static constexpr Kind kind = handle_kind;
  Context* context;
};

int gpu_count() {
  int count = 0;
  succeed(lacuna_gpu_count(&count));
  return count;
}

int current_gpu() {
  int ordinal = 0;
  const hipError_t error = hipGetDevice(&ordinal);
  if (error != hipSuccess) fail(LACUNA_DEVICE_ERROR, "asking for the current GPU failed: ", hipGetErrorString(error));
  return ordinal;
}

}  // namespace

// Opening a GPU allocates, which would be too late in a call that a graph captures.
Context::Context() : is_host_(gpu_count() == 0) { current_handle(); }

lacuna_handle Context::current_handle() {
  const int device = is_host_ ? LACUNA_DEVICE_HOST : current_gpu();
  auto& handle = handles_[device];
  if (!handle) {
    lacuna_options options = lacuna_default_options();
    options.workspace_bytes = 0;
    lacuna_handle created = nullptr;
    succeed(lacuna_create_with_options(&created, device, &options));
    handle.reset(created);
  }
  return handle.get();
}

Context& context_of(const hipsparseLtHandle_t* handle) { return *load<Handle>(handle, "handle").context; }

}  // namespace lacuna::compat

using namespace lacuna;
using namespace lacuna::compat;

hipsparseStatus_t hipsparseLtInit(hipsparseLtHandle_t* handle) {
  return guarded([&] {
    present(handle, "handle");
    store(handle, Handle{new Context}, "handle");
  });
}

hipsparseStatus_t hipsparseLtDestroy(const hipsparseLtHandle_t* handle) {
  return guarded([&] {
    if (handle == nullptr) return;
    delete &context_of(handle);
    erase(handle, "handle");
  });
}

hipsparseStatus_t hipsparseLtGetVersion(const hipsparseLtHandle_t* /*handle*/, int* version) {
  return guarded([&] { *present(version, "version") = dialect.version; });
}

hipsparseStatus_t hipsparseLtGetProperty(hipLibraryPropertyType property, int* value) {
  return guarded([&] {
    const auto part = static_cast<size_t>(property);
    if (part >= dialect.release.size()) fail(LACUNA_INVALID_VALUE, "property is ", part, ", which is no property");
    *present(value, "value") = dialect.release[part];
  });
}
