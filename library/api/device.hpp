// What the API asks of the host or of a GPU. All arguments have been checked.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "api/memory.hpp"
#include "common/problem.hpp"
#include "formats/job.hpp"
#include "select/select.hpp"

namespace lacuna {

// A product, as far as the choice of its kernel goes.
struct Request {
  Shape shape;
  bool dense = false;  // A is

  bool operator==(const Request&) const = default;
};

class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual const lacuna_device_info& info() const = 0;
  [[nodiscard]] virtual const std::shared_ptr<Memory>& memory() const = 0;

  [[nodiscard]] virtual void* stream() const = 0;
  virtual void set_stream(void* stream) = 0;
  virtual void synchronize() = 0;
  virtual void copy(void* to, const void* from, size_t bytes) = 0;
  virtual void lend_workspace(std::byte* memory, size_t bytes) = 0;
  virtual void reset_workspace() = 0;

  // A place in device memory for the answer of a search that the caller waits for.
  [[nodiscard]] virtual int64_t* verdict() = 0;
  virtual void clear_verdict(int64_t* verdict) = 0;  // stream-ordered; stores -1
  virtual void run(const FormatJob& job) = 0;

  [[nodiscard]] virtual std::vector<int> kernels() const = 0;
  [[nodiscard]] virtual const char* kernel_name(int kernel) const = 0;
  [[nodiscard]] virtual Request request_for(const StructuredProduct& product) const = 0;
  [[nodiscard]] virtual Request request_for(const DenseProduct& product) const = 0;
  // As in select/select.hpp.
  [[nodiscard]] virtual std::optional<Choice> choose(const Request& request) const = 0;
  [[nodiscard]] virtual std::vector<Choice> candidates(const Request& request) const = 0;
  [[nodiscard]] virtual std::optional<Choice> estimate(const Request& request, int kernel, int splits) const = 0;

  virtual void multiply(const StructuredProduct& product, const Choice& choice) = 0;
  virtual void multiply(const DenseProduct& product, const Choice& choice) = 0;
};

std::unique_ptr<Device> open_host(const lacuna_options& options);

int gpu_count();
std::unique_ptr<Device> open_gpu(int ordinal, const lacuna_options& options);

}  // namespace lacuna
