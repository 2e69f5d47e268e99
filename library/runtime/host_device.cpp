#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <string>
#include <string_view>

#include "common/fork.hpp"
#include "host/compact.hpp"
#include "host/convert/converter.hpp"
#include "host/costs.hpp"
#include "host/cpu.hpp"
#include "host/formats.hpp"
#include "host/products.hpp"
#include "host/scans.hpp"
#include "host/team.hpp"
#include "runtime/device.hpp"

namespace lacuna {
namespace {

std::string processor_name() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

lacuna_device_info describe_host() {
  lacuna_device_info info = lacuna_empty_device_info();
  info.device = LACUNA_DEVICE_HOST;
  info.backend = LACUNA_BACKEND_HOST_CPU;
  processor_name().copy(info.name, sizeof info.name - 1);
  utsname system{};
  uname(&system);
  std::string_view(system.machine).copy(info.architecture, sizeof info.architecture - 1);
  info.cache_bytes = std::max({sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE), 0L});
  info.memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  info.native_e4m3 = LACUNA_F8_E4M3;
  info.native_e5m2 = LACUNA_F8_E5M2;
  return info;
}

class HostDevice final : public Device {
 public:
  explicit HostDevice(const lacuna_options& options)
      : memory_(std::make_shared<Memory>(options)), team_(static_cast<int>(options.host_threads)), converter_(team_) {
    // A child that is forked while a local static is being made would wait for it for ever.
    const ForkFence fence;
    cpu::Avx2::available();
    static const lacuna_device_info host = describe_host();
    info_ = host;
    info_.compute_units = team_.size();
  }

  [[nodiscard]] const lacuna_device_info& info() const override { return info_; }
  [[nodiscard]] const std::shared_ptr<Memory>& memory() const override { return memory_; }

  // The host has no streams, and its threads keep their own scratch memory.
  [[nodiscard]] void* stream() const override { return nullptr; }
  void set_stream(void* /*stream*/) override {}
  void synchronize() override {}
  void lend_workspace(std::byte* /*memory*/, size_t /*bytes*/) override {}
  void reset_workspace() override {}

  void copy(void* to, const void* from, size_t bytes) override { std::memmove(to, from, bytes); }

  [[nodiscard]] int64_t* verdict() override { return &verdict_; }
  void clear_verdict(int64_t* verdict) override { *verdict = -1; }
  void run(const FormatJob& job) override { host::run_format_job(job, team_); }
  void run(const CompactJob& job) override { host::run_compact_job(job, team_); }
  [[nodiscard]] Converter& converter() override { return converter_; }

  [[nodiscard]] std::vector<int> kernels() const override { return host::kernels(true); }
  [[nodiscard]] const char* kernel_name(int kernel) const override { return host::kernel_name(kernel); }

  [[nodiscard]] Shape shape_for(const AnyProduct& product) const override {
    Shape shape;
    shape.m = product.m;
    shape.n = product.n;
    shape.k = product.k;
    shape.batch = product.batch;
    shape.a_type = product.call.operation == Operation::sample ? product.call.left.type : type_of(product.a);
    shape.b_type = product.b.type;
    shape.d_type = product.d.type;
    shape.b_along_k = product.b.row_stride < product.b.col_stride;
    shape.route = route_of(product.a);
    shape.codes = codes_of(product.a);
    shape.operation = product.call.operation;
    return shape;
  }

  [[nodiscard]] std::optional<Choice> choose(const Shape& shape) const override { return candidates(shape).front(); }

  [[nodiscard]] std::vector<Choice> candidates(const Shape& shape) const override {
    std::vector<Choice> choices;
    for (const int kernel : host::kernels(host::is_thin(shape.n, shape.k))) {
      if (const auto choice = estimate(shape, kernel, 1)) choices.push_back(*choice);
    }
    return choices;
  }

  [[nodiscard]] std::optional<Choice> estimate(const Shape& shape, int kernel, int splits) const override {
    // SDDMM has the same kernels for every pattern.
    const lacuna_route route = shape.operation == Operation::sample ? LACUNA_ROUTE_CSR : shape.route;
    if (splits != 1 || !host::can_run(kernel, route, shape.a_type)) return std::nullopt;
    return Choice{.kernel = kernel};
  }

  [[nodiscard]] double estimate_us(const Matrix& matrix, const Packing& packing, int64_t n) const override {
    return host::estimate_us(matrix, packing, n);
  }

  [[nodiscard]] bool finds_non_finite(const View& view, const Dimensions& extents) override {
    return host::has_non_finite(view, extents, team_);
  }

  void multiply(const AnyProduct& product, const Shape& /*shape*/, const Choice& choice) override {
    if (product.call.operation == Operation::sample) return host::sample(product, choice.kernel, team_);
    std::visit([&](const auto& a) { host::multiply(with_a(product, a), choice.kernel, team_); }, product.a);
  }

 private:
  lacuna_device_info info_ = lacuna_empty_device_info();
  std::shared_ptr<Memory> memory_;
  host::Team team_;
  host::HostConverter converter_;
  int64_t verdict_ = -1;
};

}  // namespace

std::unique_ptr<Device> open_host(const lacuna_options& options) { return std::make_unique<HostDevice>(options); }

}  // namespace lacuna
