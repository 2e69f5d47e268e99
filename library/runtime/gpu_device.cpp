#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <utility>

#include "arch/devices.hpp"
#include "arch/runtime.hpp"
#include "common/fork.hpp"
#include "kernels/convert/converter.hpp"
#include "kernels/convert/groups.hpp"
#include "kernels/launch.hpp"
#include "runtime/device.hpp"
#include "runtime/parcels.hpp"

namespace lacuna {
namespace {

using arch::check;
using arch::CurrentGpu;

// The generation of the process that first called the GPU runtime, and the GPUs that it found. The runtime's threads
// and its connection to the driver do not survive a fork, so a later generation must not call it at all.
constexpr int64_t never = -1;
std::atomic<int64_t> runtime_generation = never;
std::atomic<int> gpus_found = 0;

bool is_runtime_inherited() {
  const int64_t generation = runtime_generation;
  return generation != never && generation != ForkFence::generation();
}

// The caller's allocator, too, runs with the handle's GPU as the current one.
class GpuMemory final : public Memory {
 public:
  GpuMemory(int ordinal, const lacuna_options& options) : Memory(options), ordinal_(ordinal) {}

  [[nodiscard]] void* allocate(size_t bytes) const override {
    const CurrentGpu current(ordinal_);
    return Memory::allocate(bytes);
  }

  void release(void* memory) const override {
    if (is_runtime_inherited()) return;  // the memory is the parent's
    const CurrentGpu current(ordinal_);
    Memory::release(memory);
  }

 private:
  [[nodiscard]] void* allocate_natively(size_t bytes) const override {
    void* memory = nullptr;
    check(hipMalloc(&memory, bytes), "allocating GPU memory");
    return memory;
  }

  void release_natively(void* memory) const override { check(hipFree(memory), "freeing GPU memory"); }

  int ordinal_;
};

struct FreePinned {
  void operator()(BadRow* note) const {
    if (!is_runtime_inherited()) static_cast<void>(hipHostFree(note));
  }
};

// It lies in the host's memory, so that a call that has waited anyway reads it for free.
std::unique_ptr<BadRow, FreePinned> allocate_bad_row(int ordinal) {
  const CurrentGpu current(ordinal);
  void* memory = nullptr;
  check(hipHostMalloc(&memory, sizeof(BadRow), hipHostMallocDefault), "allocating pinned memory");
  return std::unique_ptr<BadRow, FreePinned>(new (memory) BadRow);
}

struct Workspace {
  std::byte* memory = nullptr;
  int64_t bytes = 0;
  bool lent = false;  // and so may hold garbage
};

// What is left of these bytes once they are aligned; nothing unless that is more than the counters.
Workspace usable_part(void* memory, size_t bytes, bool lent) {
  if (std::align(memory_alignment, counter_bytes + 1, memory, bytes) == nullptr) return {};
  return {.memory = static_cast<std::byte*>(memory),
          .bytes = static_cast<int64_t>(std::min<size_t>(bytes, PTRDIFF_MAX)),
          .lent = lent};
}

lacuna_device_info describe(int ordinal, const arch::Gpu& gpu) {
  lacuna_device_info info = lacuna_empty_device_info();
  info.device = ordinal;
  info.backend = gpu.backend;
  gpu.name.copy(info.name, sizeof info.name - 1);
  gpu.architecture.copy(info.architecture, sizeof info.architecture - 1);
  info.compute_units = gpu.traits.compute_units;
  info.cache_bytes = gpu.last_cache_bytes;
  info.memory_bytes = gpu.memory_bytes;
  info.native_e4m3 = native_type(LACUNA_F8_E4M3, gpu.traits.chip);
  info.native_e5m2 = native_type(LACUNA_F8_E5M2, gpu.traits.chip);
  return info;
}

class GpuDevice final : public Device {
 public:
  GpuDevice(int ordinal, const arch::Gpu& gpu, const lacuna_options& options)
      : info_(describe(ordinal, gpu)),
        traits_(gpu.traits),
        memory_(std::make_shared<GpuMemory>(ordinal, options)),
        verdict_(allocate_buffer(memory_, sizeof(int64_t))),
        bad_row_(allocate_bad_row(ordinal)) {
    const int64_t bytes = options.workspace_bytes;
    if (bytes <= counter_bytes) return;
    own_memory_ = allocate_buffer(memory_, bytes);
    workspace_ = own_workspace_ = usable_part(own_memory_.get(), bytes, false);
    const CurrentGpu current(ordinal);
    zero_counters();
    wait();
  }

  [[nodiscard]] const lacuna_device_info& info() const override { return info_; }
  [[nodiscard]] const std::shared_ptr<Memory>& memory() const override { return memory_; }

  [[nodiscard]] void* stream() const override { return stream_; }
  void set_stream(void* stream) override { stream_ = static_cast<hipStream_t>(stream); }

  void synchronize() override {
    const CurrentGpu current(info_.device);
    wait();
  }

  void copy(void* to, const void* from, size_t bytes) override {
    const CurrentGpu current(info_.device);
    check(hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream_), "copying");
    wait();
  }

  void forget_bad_rows() override { *bad_row_ = {}; }

  void lend_workspace(std::byte* memory, size_t bytes) override { workspace_ = usable_part(memory, bytes, true); }
  void reset_workspace() override { workspace_ = own_workspace_; }

  [[nodiscard]] int64_t* verdict() override { return reinterpret_cast<int64_t*>(verdict_.get()); }

  void clear_verdict(int64_t* verdict) override {
    const CurrentGpu current(info_.device);
    check(hipMemsetAsync(verdict, 0xff, sizeof *verdict, stream_), "clearing first_bad");
  }

  void run(const FormatJob& job) override {
    const CurrentGpu current(info_.device);
    launch_format_job(job, stream_);
  }

  void run(const CompactJob& job) override {
    const CurrentGpu current(info_.device);
    launch_compact_job(job, stream_);
  }

  [[nodiscard]] Converter& converter() override { return converter_.emplace(info_.device, stream_); }

  // Allocating GPU memory takes longer than a small conversion does.
  [[nodiscard]] Storage scratch() override {
    if (workspace_.bytes == 0) return Storage(memory_);
    return Storage(memory_, {workspace_.memory + counter_bytes, workspace_.memory + workspace_.bytes});
  }

  [[nodiscard]] std::vector<int> kernels() const override { return kernels_of(traits_); }
  [[nodiscard]] const char* kernel_name(int kernel) const override { return lacuna::kernel_name(kernel); }

  [[nodiscard]] Shape shape_for(const AnyProduct& product) const override {
    return shape_of(product, workspace_.bytes);
  }

  [[nodiscard]] std::optional<Choice> choose(const Shape& shape) const override {
    return lacuna::choose(shape, traits_);
  }

  [[nodiscard]] std::vector<Choice> candidates(const Shape& shape) const override {
    return lacuna::candidates(shape, traits_);
  }

  [[nodiscard]] std::optional<Choice> estimate(const Shape& shape, int kernel, int splits) const override {
    return lacuna::estimate(shape, traits_, kernel, splits);
  }

  [[nodiscard]] double estimate_us(const Matrix& matrix, const Packing& packing, int64_t n) const override {
    if (matrix.extents.empty()) return 0;
    Shape shape = shape_of(matrix, packing, n, workspace_.bytes);
    if (packing.route == LACUNA_ROUTE_CSR) shape.parcels = expected_counts(*this, matrix, packing, n);
    shape.is_bare = shape.parcels.steps != 0 && shape.b_aligned && !shape.b_along_k;
    const std::optional<Choice> choice = choose(shape);
    return choice ? choice->estimated_us : std::numeric_limits<double>::infinity();
  }

  void multiply(const AnyProduct& product, const Shape& shape, const Choice& choice) override {
    const CurrentGpu current(info_.device);
    const bool counts = choice.splits > 1 && KernelPlace(choice.kernel).spec().counters_per_tile != 0;
    if (counts && workspace_.lent) zero_counters();
    launch_product(product, shape, choice, traits_, {stream_, workspace_.memory, bad_row_.get()});
  }

 private:
  void wait() {
    check(hipStreamSynchronize(stream_), "waiting for the stream");
    if (bad_row_->item < 0) return;
    const BadRow found = std::exchange(*bad_row_, {});
    if (found.row == BadRow::of_group_end) {
      fail(LACUNA_INVALID_VALUE, "an earlier grouped product found that ends[", found.item,
           "] or the end before it descends or lies outside B's columns, so its D is not right");
    }
    fail(LACUNA_INVALID_VALUE, "an earlier product met an offset or index of A that is out of range, in row ",
         found.row, " of batch item ", found.item,
         ", and left NaN in such rows of D (0 in an integer type). "
         "lacuna_sparse_validate names the entry");
  }

  void zero_counters() {
    check(hipMemsetAsync(workspace_.memory, 0, counter_bytes, stream_), "clearing the workspace");
  }

  lacuna_device_info info_;
  DeviceTraits traits_;
  std::shared_ptr<Memory> memory_;
  Buffer verdict_;
  std::unique_ptr<BadRow, FreePinned> bad_row_;
  Buffer own_memory_;
  Workspace own_workspace_;
  Workspace workspace_;
  hipStream_t stream_ = nullptr;
  std::optional<GpuConverter> converter_;
};

}  // namespace

int gpu_count() {
  if (is_runtime_inherited()) return gpus_found;
  runtime_generation = ForkFence::generation();
  return gpus_found = arch::gpu_count();
}

int default_device() {
  if (gpu_count() == 0) return LACUNA_DEVICE_HOST;
  if (is_runtime_inherited()) return 0;  // opening it says why a forked child has no GPU
  return arch::default_gpu().value_or(LACUNA_DEVICE_HOST);
}

std::unique_ptr<Device> open_gpu(int ordinal, const lacuna_options& options) {
  const int count = gpu_count();
  if (ordinal >= count) fail(LACUNA_INVALID_VALUE, "device is ", ordinal, ", but the number of GPUs is ", count);
  if (is_runtime_inherited()) {
    fail(LACUNA_DEVICE_ERROR, "GPU ", ordinal,
         " cannot be opened: the GPU runtime was in use before this process forked, and does not survive a fork. Use "
         "LACUNA_DEVICE_HOST, or start a new program");
  }
  return std::make_unique<GpuDevice>(ordinal, arch::query_gpu(ordinal), options);
}

}  // namespace lacuna
