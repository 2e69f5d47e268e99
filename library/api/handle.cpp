// Handles, their streams and their memory.
#include "api/handle.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "api/checks.hpp"

using namespace lacuna;

namespace {

constexpr int64_t most_host_threads = 4096;

lacuna_options read_options(const lacuna_options* given) {
  const lacuna_options options = given == nullptr ? lacuna_default_options() : read_struct(given, "options");
  if ((options.allocate == nullptr) != (options.release == nullptr)) {
    fail(LACUNA_INVALID_VALUE, "options.allocate and options.release must both be set, or neither");
  }
  check_count(options.workspace_bytes, "options", "workspace_bytes");
  if (options.host_threads < 0 || options.host_threads > most_host_threads) {
    fail(LACUNA_INVALID_VALUE, "options.host_threads is ", options.host_threads, ", but must be from 0 to ",
         most_host_threads);
  }
  return options;
}

std::unique_ptr<Device> open_device(int device, const lacuna_options& options) {
  if (device == LACUNA_DEVICE_DEFAULT) device = default_device();
  if (device == LACUNA_DEVICE_HOST) return open_host(options);
  if (device < 0) {
    fail(LACUNA_INVALID_VALUE, "device is ", device,
         ", but must be a GPU's ordinal, LACUNA_DEVICE_HOST or LACUNA_DEVICE_DEFAULT");
  }
  return open_gpu(device, options);
}

std::unique_ptr<lacuna_handle_s> create(int device, const lacuna_options& options) {
  auto handle = std::make_unique<lacuna_handle_s>(open_device(device, options));
  const char* tuning_file = std::getenv("LACUNA_TUNING_FILE");
  if (tuning_file != nullptr && *tuning_file != '\0') {
    try {
      // One variable serves all handles of a program, whose devices may differ.
      handle->chooser.set_tuning(Tuning::load(tuning_file, *handle->device, Tuning::OtherDevice::pass_over));
    } catch (const Error& error) {
      fail(error.status(), "LACUNA_TUNING_FILE: ", error.what());
    }
  }
  return handle;
}

}  // namespace

void lacuna_handle_s::adopt() {
  if (!device->is_host()) {
    fail(LACUNA_DEVICE_ERROR, "handle is for GPU ", device->info().device,
         " and was created before this process forked, but a GPU runtime does not survive a fork");
  }
  chooser.forget_decisions();  // another thread of the parent may have been writing one
  generation = ForkFence::generation();
}

lacuna_status lacuna_gpu_count(int* count) {
  return guarded([&] { required(count, "count") = gpu_count(); });
}

lacuna_status lacuna_create(lacuna_handle* handle, int device) {
  return lacuna_create_with_options(handle, device, nullptr);
}

lacuna_status lacuna_create_with_options(lacuna_handle* handle, int device, const lacuna_options* options) {
  return guarded([&] {
    lacuna_handle& created = required(handle, "handle");
    created = create(device, read_options(options)).release();
  });
}

lacuna_status lacuna_destroy(lacuna_handle handle) {
  return guarded([&] {
    if (handle == nullptr) return;
    handle->mutex.lock();  // waits for a call that another thread is still in
    handle->mutex.unlock();
    delete handle;
  });
}

lacuna_status lacuna_get_device_info(lacuna_handle handle, lacuna_device_info* info) {
  return in_turn(handle, [&] { write_struct(info, handle->device->info(), "info"); });
}

lacuna_status lacuna_set_stream(lacuna_handle handle, void* stream) {
  return in_turn(handle, [&] { handle->device->set_stream(stream); });
}

lacuna_status lacuna_get_stream(lacuna_handle handle, void** stream) {
  return in_turn(handle, [&] { required(stream, "stream") = handle->device->stream(); });
}

lacuna_status lacuna_synchronize(lacuna_handle handle) {
  return in_turn(handle, [&] { handle->device->synchronize(); });
}

lacuna_status lacuna_set_workspace(lacuna_handle handle, void* memory, size_t bytes) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    if (memory == nullptr && bytes > 0) fail(LACUNA_INVALID_POINTER, "memory is NULL, but bytes is ", bytes);
    device.lend_workspace(static_cast<std::byte*>(memory), bytes);
    device.lent_workspace = region_of("the lent workspace", static_cast<const std::byte*>(memory),
                                      static_cast<int64_t>(std::min<size_t>(bytes, PTRDIFF_MAX)));
  });
}

lacuna_status lacuna_reset_workspace(lacuna_handle handle) {
  return in_turn(handle, [&] {
    handle->device->reset_workspace();
    handle->device->lent_workspace = {};
  });
}

lacuna_status lacuna_allocate(lacuna_handle handle, size_t bytes, void** memory) {
  return in_turn(handle, [&] {
    const Device& device = *handle->device;
    void*& allocated = required(memory, "memory");
    allocated = device.memory()->allocate(bytes);
  });
}

lacuna_status lacuna_free(lacuna_handle handle, void* memory) {
  return in_turn(handle, [&] { handle->device->memory()->release(memory); });
}

lacuna_status lacuna_copy(lacuna_handle handle, void* to, const void* from, size_t bytes) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    if (bytes == 0) return;
    device.copy(present(to, "to"), present(from, "from"), bytes);
  });
}
