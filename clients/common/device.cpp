#include "common/device.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <new>
#include <stdexcept>

namespace lacuna::clients {
namespace {

constexpr std::align_val_t host_alignment{256};

}  // namespace

Device::Device(int ordinal, Memory memory, const lacuna_options& options) : Handle(ordinal, options), memory_(memory) {
  device_pool_.allocate = [this](int64_t bytes) {
    void* block = nullptr;
    check(lacuna_allocate(get(), static_cast<size_t>(bytes), &block));
    return block;
  };
  device_pool_.release = [this](void* block) { lacuna_free(get(), block); };
  host_pool_.allocate = [](int64_t bytes) { return ::operator new(static_cast<size_t>(bytes), host_alignment); };
  host_pool_.release = [](void* block) { ::operator delete(block, host_alignment); };
}

Device::~Device() {
  for (const Pool* pool : {&device_pool_, &host_pool_}) {
    for (const auto& [bytes, block] : pool->spare) pool->release(block);
  }
}

std::string Device::description() const {
  const std::string which = is_host() ? "host" : "GPU " + std::to_string(info_.device);
  return which + ": " + info_.name + " (" + info_.architecture + ")";
}

Buffer Device::take(Pool& pool, int64_t bytes) {
  bytes = std::max<int64_t>(bytes, 1);
  if (memory_ == Memory::exact) return {static_cast<std::byte*>(pool.allocate(bytes)), pool.release};

  if (!pool.spare.empty() && pool.spare.rbegin()->first < bytes) {
    // The new block replaces one that has been outgrown, so the pool holds no more blocks than were ever used at once.
    pool.release(pool.spare.extract(std::prev(pool.spare.end())).mapped());
  }
  std::byte* block = nullptr;
  if (const auto fitting = pool.spare.lower_bound(bytes); fitting != pool.spare.end()) {
    bytes = fitting->first;
    block = pool.spare.extract(fitting).mapped();
  } else {
    block = static_cast<std::byte*>(pool.allocate(bytes));
  }
  return {block, [&pool, bytes](std::byte* freed) { pool.spare.emplace(bytes, freed); }};
}

Buffer Device::allocate(int64_t bytes) { return take(is_host() ? host_pool_ : device_pool_, bytes); }

Buffer Device::allocate_on_host(int64_t bytes) { return take(host_pool_, bytes); }

void Device::fill(std::byte* memory, std::byte value, int64_t bytes) const {
  // One small upload, then doubled on the device: the bus is a hundred times slower than its memory.
  const int64_t uploaded = std::min<int64_t>(bytes, 1 << 18);
  const std::vector<std::byte> pattern(static_cast<size_t>(uploaded), value);
  copy(memory, pattern.data(), uploaded);
  for (int64_t done = uploaded; done < bytes; done *= 2) copy(memory + done, memory, std::min(done, bytes - done));
}

std::vector<int> served_gpus() {
  const int gpus = gpu_count();
  lacuna_options options = lacuna_default_options();
  options.workspace_bytes = 0;
  std::vector<int> served;
  for (int ordinal = 0; ordinal < gpus; ++ordinal) {
    try {
      const Handle opened(ordinal, options);
      served.push_back(ordinal);
    } catch (const Error& error) {
      if (error.status() != LACUNA_NOT_SUPPORTED) throw;
    }
  }
  return served;
}

int parse_device(const std::string& text) {
  if (text == "host") return LACUNA_DEVICE_HOST;
  int ordinal = -1;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, ordinal).ptr != end || ordinal < 0) {
    throw std::invalid_argument("--device is '" + text + "', but must be 'host' or a GPU's ordinal");
  }
  return ordinal;
}

}  // namespace lacuna::clients
