// A handle with pools of memory on its device and on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <lacuna/lacuna.hpp>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace lacuna::clients {

// Uninitialised and aligned to 256 bytes. It must not outlive its Device.
using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

enum class Memory : uint8_t {
  reused,  // freed buffers serve later ones, which saves a sweep its page faults
  exact    // each buffer is an allocation of just its size, so that a sanitizer sees an access past its end
};

class Device : public Handle {
 public:
  // A GPU's ordinal, LACUNA_DEVICE_HOST or LACUNA_DEVICE_DEFAULT.
  explicit Device(int ordinal, Memory memory = Memory::reused,
                  const lacuna_options& options = lacuna_default_options());
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] lacuna_handle handle() const { return get(); }
  [[nodiscard]] const lacuna_device_info& info() const { return info_; }
  [[nodiscard]] bool is_host() const { return info_.device == LACUNA_DEVICE_HOST; }
  // Such as "GPU 0: NVIDIA H100 80GB HBM3 (sm_90)".
  [[nodiscard]] std::string description() const;

  Buffer allocate(int64_t bytes);
  Buffer allocate_on_host(int64_t bytes);
  void fill(std::byte* memory, std::byte value, int64_t bytes) const;

 private:
  struct Pool {
    std::function<void*(int64_t)> allocate;
    std::function<void(void*)> release;
    std::multimap<int64_t, std::byte*> spare;  // by size
  };
  Buffer take(Pool& pool, int64_t bytes);

  lacuna_device_info info_ = device_info();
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

}  // namespace lacuna::clients
