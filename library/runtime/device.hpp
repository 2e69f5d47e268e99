// What the API asks of the host or of a GPU. All arguments have been checked.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "formats/conversion.hpp"
#include "formats/formats.hpp"
#include "formats/job.hpp"
#include "runtime/memory.hpp"
#include "runtime/overlap.hpp"
#include "select/select.hpp"

namespace lacuna {

struct CompactJob;

class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual const lacuna_device_info& info() const = 0;
  [[nodiscard]] bool is_host() const { return info().device == LACUNA_DEVICE_HOST; }
  [[nodiscard]] virtual const std::shared_ptr<Memory>& memory() const = 0;

  [[nodiscard]] virtual void* stream() const = 0;
  virtual void set_stream(void* stream) = 0;
  // On a GPU these two also report, once, that an earlier product has met a bad offset or index.
  virtual void synchronize() = 0;
  virtual void copy(void* to, const void* from, size_t bytes) = 0;
  virtual void forget_bad_rows() {}
  virtual void lend_workspace(std::byte* memory, size_t bytes) = 0;
  virtual void reset_workspace() = 0;

  // A place in device memory for the answer of a search that the caller waits for.
  [[nodiscard]] virtual int64_t* verdict() = 0;
  virtual void clear_verdict(int64_t* verdict) = 0;  // stream-ordered; stores -1
  virtual void run(const FormatJob& job) = 0;
  virtual void run(const CompactJob& job) = 0;
  [[nodiscard]] virtual Converter& converter() = 0;
  // Scratch memory serves one conversion at a time.
  [[nodiscard]] virtual Storage scratch() { return Storage(memory()); }

  [[nodiscard]] virtual std::vector<int> kernels() const = 0;
  [[nodiscard]] virtual const char* kernel_name(int kernel) const = 0;
  [[nodiscard]] virtual Shape shape_for(const AnyProduct& product) const = 0;
  // These three mean what they do in select/select.hpp.
  [[nodiscard]] virtual std::optional<Choice> choose(const Shape& shape) const = 0;
  [[nodiscard]] virtual std::vector<Choice> candidates(const Shape& shape) const = 0;
  [[nodiscard]] virtual std::optional<Choice> estimate(const Shape& shape, int kernel, int splits) const = 0;
  // The time of a product with n columns, if the matrix were packed so.
  [[nodiscard]] virtual double estimate_us(const Matrix& matrix, const Packing& packing, int64_t n) const = 0;

  // Whether an infinity or a NaN is known to be in the view. A GPU could not tell without waiting.
  [[nodiscard]] virtual bool finds_non_finite(const View& /*view*/, const Dimensions& /*extents*/) { return false; }

  // The shape is the one that shape_for gave for the product.
  virtual void multiply(const AnyProduct& product, const Shape& shape, const Choice& choice) = 0;

  // The host uses no workspace, but refuses the same overlaps, so that a program behaves alike on every device.
  Region lent_workspace;
};

std::unique_ptr<Device> open_host(const lacuna_options& options);

int gpu_count();
// A GPU's ordinal, or LACUNA_DEVICE_HOST.
int default_device();
std::unique_ptr<Device> open_gpu(int ordinal, const lacuna_options& options);

}  // namespace lacuna
