// Owners for the C API's objects, and memory on a device and on the host.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace lacuna::clients {

class Failure : public std::runtime_error {
 public:
  Failure(lacuna_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] lacuna_status status() const { return status_; }

 private:
  lacuna_status status_;
};

// Throws a Failure with the library's message.
void require_success(lacuna_status status);

struct Destroy {
  void operator()(lacuna_handle handle) const { lacuna_destroy(handle); }
  void operator()(lacuna_sparse sparse) const { lacuna_sparse_destroy(sparse); }
};
using Handle = std::unique_ptr<lacuna_handle_s, Destroy>;
using Sparse = std::unique_ptr<lacuna_sparse_s, Destroy>;

// Uninitialised and aligned to 256 bytes. It must not outlive its Device.
using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

enum class Memory : uint8_t {
  reused,  // freed buffers serve later ones, which saves a sweep its page faults
  exact    // each buffer is an allocation of just its size, so that a sanitizer sees an access past its end
};

class Device {
 public:
  // A GPU's ordinal, LACUNA_DEVICE_HOST or LACUNA_DEVICE_DEFAULT.
  explicit Device(int ordinal, Memory memory = Memory::reused,
                  const lacuna_options& options = lacuna_default_options());
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] lacuna_handle handle() const { return handle_.get(); }
  [[nodiscard]] const lacuna_device_info& info() const { return info_; }
  [[nodiscard]] bool is_host() const { return info_.device == LACUNA_DEVICE_HOST; }
  // Such as "GPU 0: NVIDIA H100 80GB HBM3 (sm_90)".
  [[nodiscard]] std::string description() const;

  Buffer allocate(int64_t bytes);
  Buffer allocate_on_host(int64_t bytes);
  // In any direction; it has ended when it returns.
  void copy(void* to, const void* from, int64_t bytes) const;
  void fill(std::byte* memory, std::byte value, int64_t bytes) const;

 private:
  struct Pool {
    std::function<void*(int64_t)> allocate;
    std::function<void(void*)> release;
    std::multimap<int64_t, std::byte*> spare;  // by size
  };
  Buffer take(Pool& pool, int64_t bytes);

  Handle handle_;
  lacuna_device_info info_ = lacuna_empty_device_info();
  Memory memory_;
  Pool device_pool_;
  Pool host_pool_;
};

template <class Element>
Buffer uploaded(Device& device, const std::vector<Element>& elements) {
  const auto bytes = static_cast<int64_t>(elements.size() * sizeof(Element));
  Buffer buffer = device.allocate(bytes);
  device.copy(buffer.get(), elements.data(), bytes);
  return buffer;
}

// The ordinals that this build can open. A processor's integrated GPU, which it may not, often stands beside the card.
std::vector<int> served_gpus();

// "host" or an ordinal, as --device takes them. Throws std::invalid_argument.
int parse_device(const std::string& text);

// What lacuna_list_kernels and lacuna_last_candidates give, and lacuna_last_kernel.
std::vector<lacuna_kernel> list_kernels(lacuna_handle handle);
std::vector<lacuna_kernel> last_candidates(lacuna_handle handle);
lacuna_kernel last_kernel(lacuna_handle handle);

}  // namespace lacuna::clients
