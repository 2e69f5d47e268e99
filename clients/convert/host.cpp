#include "convert/host.hpp"

#include <malloc.h>

#include <cstdlib>

#include "convert/failure.hpp"

namespace lacuna::convert {
namespace {

constexpr size_t large_bytes = size_t{2} << 20;
constexpr size_t alignment = 256;

}  // namespace

Host::Host() {
  mallopt(M_MMAP_THRESHOLD, large_bytes);  // else the heap keeps what is freed here
  mallopt(M_TRIM_THRESHOLD, 2 * large_bytes);
  lacuna_options options = lacuna_default_options();
  options.allocator_context = this;
  options.allocate = [](void* host, size_t bytes) { return static_cast<Host*>(host)->allocate(bytes); };
  options.release = [](void* host, void* memory) { static_cast<Host*>(host)->release(memory); };
  require(lacuna_create_with_options(&handle_, LACUNA_DEVICE_HOST, &options));
}

Host::~Host() {
  lacuna_destroy(handle_);
  free_spares();
}

void* Host::allocate(size_t bytes) {
  if (bytes >= large_bytes) {
    if (const auto fit = spare_.lower_bound(bytes); fit != spare_.end()) {
      const auto spare = spare_.extract(fit);
      large_[spare.mapped()] = spare.key();
      return spare.mapped();
    }
    free_spares();  // so that they do not add to the peak
  }
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, bytes) != 0) return nullptr;
  if (bytes >= large_bytes) large_[memory] = bytes;
  return memory;
}

void Host::release(void* memory) {
  const auto large = large_.extract(memory);
  if (large.empty()) return std::free(memory);
  spare_.emplace(large.mapped(), memory);
}

void Host::free_spares() {
  for (const auto& [bytes, memory] : spare_) std::free(memory);
  spare_.clear();
}

}  // namespace lacuna::convert
