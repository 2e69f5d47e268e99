// Handles and versions.
#include "compat/handle.hpp"

#include <memory>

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
  check_runtime(hipGetDevice(&ordinal), "asking for the current GPU");
  return ordinal;
}

// A workspace of its own would be shared by the caller's streams.
lacuna_handle open_without_workspace(int ordinal) {
  lacuna_options options = lacuna_default_options();
  options.workspace_bytes = 0;
  lacuna_handle handle = nullptr;
  succeed(lacuna_create_with_options(&handle, ordinal, &options));
  return handle;
}

}  // namespace

Context::Device::Device(int ordinal)
    : handle(open_without_workspace(ordinal)), verdicts(handle.get(), ordinal != LACUNA_DEVICE_HOST) {}

// Opening a GPU allocates, which would be too late in a call that a graph captures.
Context::Context() : is_host_(gpu_count() == 0) { current_device(); }

Context::Device& Context::current_device() {
  const int ordinal = is_host_ ? LACUNA_DEVICE_HOST : current_gpu();
  return devices_.try_emplace(ordinal, ordinal).first->second;
}

Turn Context::turn_on(Device& device, hipStream_t stream) const {
  succeed(lacuna_set_stream(device.handle.get(), stream));
  succeed(lacuna_reset_workspace(device.handle.get()));
  return {{device.handle.get(), stream, is_host_}, device.verdicts};
}

void Context::report_captured() {
  const std::scoped_lock lock(mutex_);
  for (auto& [ordinal, device] : devices_) turn_on(device, nullptr).verdicts.report_captured();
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
    const std::unique_ptr<Context> context(&context_of(handle));
    erase(handle, "handle");
    context->report_captured();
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
