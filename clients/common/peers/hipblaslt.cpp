// The dense product as PyTorch runs it on MI300, and AMD's only one in FP8.
#include <string>

#include "common/peers/blas_lt.hpp"

namespace lacuna::clients::peers {
namespace {

// The library leaves out the kernels that need more, and its own benchmark allows this much.
constexpr int64_t lt_workspace_bytes = int64_t{128} << 20;

class Hipblaslt final : public Peer {
 public:
  explicit Hipblaslt(Device& device)
      : device_(&device),
        workspace_(device.allocate(lt_workspace_bytes)),
        lt_(stream_of<gpu::Stream>(device), workspace_.get(), lt_workspace_bytes) {}

  [[nodiscard]] std::string name() const override { return "hipblaslt"; }
  [[nodiscard]] OperandTypes types_for(const OperandTypes& asked) const override {
    return in_native_fp8(*device_, asked);
  }

  std::vector<Launch> prepare(const PeerProduct& product) override {
    const PeerOperands& first = product.copies.front();
    if (is_complex_type(first.a.type)) throw Refusal("it is not run in complex types");
    for (const lacuna_type type : {first.a.type, first.b.type, first.d.type}) {
      if (is_fp8_type(type) && type != device_->info().native_e4m3 && type != device_->info().native_e5m2) {
        throw Refusal(std::string("it has no ") + lacuna_type_name(type) + " on this GPU");
      }
    }
    // It reads alpha and beta in the type in which it accumulates, whatever D's type is.
    return lt_.launches(product, first.a.type == LACUNA_I8 ? LACUNA_I32 : scalar_type(first));
  }

 private:
  Device* device_;
  Buffer workspace_;
  blas::Lt lt_;
};

}  // namespace

std::unique_ptr<Peer> make_hipblaslt(Device& device) { return std::make_unique<Hipblaslt>(device); }

}  // namespace lacuna::clients::peers
