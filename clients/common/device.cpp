#include "common/device.hpp"

#include <algorithm>
#include <charconv>
#include <new>

namespace lacuna::clients {
namespace {

constexpr std::align_val_t host_alignment{256};

std::vector<lacuna_kernel> kernels_from(decltype(&lacuna_list_kernels) query, lacuna_handle handle) {
  size_t count = 0;
  require_success(query(handle, nullptr, 0, &count));
  std::vector<lacuna_kernel> kernels(count, lacuna_empty_kernel());
  require_success(query(handle, kernels.data(), kernels.size(), &count));
  return kernels;
}

}  // namespace

void require_success(lacuna_status status) {
  if (status != LACUNA_SUCCESS) throw Failure(status, lacuna_last_error());
}

Device::Device(int ordinal, Memory memory, const lacuna_options& options) : memory_(memory) {
  lacuna_handle handle = nullptr;
  require_success(lacuna_create_with_options(&handle, ordinal, &options));
  handle_.reset(handle);
  require_success(lacuna_get_device_info(handle, &info_));

  device_pool_.allocate = [handle](int64_t bytes) {
    void* block = nullptr;
    require_success(lacuna_allocate(handle, static_cast<size_t>(bytes), &block));
    return block;
  };
  device_pool_.release = [handle](void* block) { lacuna_free(handle, block); };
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

void Device::copy(void* to, const void* from, int64_t bytes) const {
  if (bytes > 0) require_success(lacuna_copy(handle(), to, from, static_cast<size_t>(bytes)));
}

void Device::fill(std::byte* memory, std::byte value, int64_t bytes) const {
  // One small upload, then doubled on the device: the bus is a hundred times slower than its memory.
  const int64_t uploaded = std::min<int64_t>(bytes, 1 << 18);
  const std::vector<std::byte> pattern(static_cast<size_t>(uploaded), value);
  copy(memory, pattern.data(), uploaded);
  for (int64_t done = uploaded; done < bytes; done *= 2) copy(memory + done, memory, std::min(done, bytes - done));
}

std::vector<int> served_gpus() {
  int gpus = 0;
  require_success(lacuna_gpu_count(&gpus));
  lacuna_options options = lacuna_default_options();
  options.workspace_bytes = 0;
  std::vector<int> served;
  for (int ordinal = 0; ordinal < gpus; ++ordinal) {
    lacuna_handle handle = nullptr;
    const lacuna_status status = lacuna_create_with_options(&handle, ordinal, &options);
    if (status == LACUNA_NOT_SUPPORTED) continue;
    require_success(status);
    lacuna_destroy(handle);
    served.push_back(ordinal);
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

std::vector<lacuna_kernel> list_kernels(lacuna_handle handle) { return kernels_from(lacuna_list_kernels, handle); }

std::vector<lacuna_kernel> last_candidates(lacuna_handle handle) {
  return kernels_from(lacuna_last_candidates, handle);
}

lacuna_kernel last_kernel(lacuna_handle handle) {
  lacuna_kernel kernel = lacuna_empty_kernel();
  require_success(lacuna_last_kernel(handle, &kernel));
  return kernel;
}

}  // namespace lacuna::clients
