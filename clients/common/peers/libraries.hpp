// What the peers' sources share. Each factory exists only where CMake has found its library.
#pragma once

#include <cstdint>
#include <memory>

#include "common/peers/owned.hpp"
#include "common/peers/peer.hpp"

#ifdef LACUNA_BACKEND_NVIDIA
#define LACUNA_SPARSELT_NAME "cusparselt"
#else
#define LACUNA_SPARSELT_NAME "hipsparselt"
#endif

namespace lacuna::clients::peers {

inline constexpr int64_t workspace_bytes = int64_t{64} << 20;

enum class Algorithm : uint8_t { standard, searched };

std::unique_ptr<Peer> make_openblas(Device& device);
std::unique_ptr<Peer> make_eigen(Device& device);
std::unique_ptr<Peer> make_cublas(Device& device);
std::unique_ptr<Peer> make_cusparse(Device& device);
std::unique_ptr<Peer> make_rocblas(Device& device);
std::unique_ptr<Peer> make_hipblaslt(Device& device);
std::unique_ptr<Peer> make_rocsparse(Device& device);
std::unique_ptr<Peer> make_sparselt(Device& device, Algorithm algorithm);

// Alpha and beta in the type in which a peer computes.
class Scalars {
 public:
  Scalars(const PeerProduct& product, lacuna_type type) {
    store(type, &alpha_, product.alpha);
    store(type, &beta_, product.beta);
    if (type == LACUNA_I32 && (load(type, &alpha_) != product.alpha || load(type, &beta_) != product.beta)) {
      throw Refusal("it scales int32 by integers only");
    }
  }

  [[nodiscard]] const void* alpha() const { return &alpha_; }
  [[nodiscard]] const void* beta() const { return &beta_; }

 private:
  alignas(16) Complex alpha_;
  alignas(16) Complex beta_;
};

// That type.
inline lacuna_type scalar_type(const PeerOperands& operands) {
  if (operands.d.type == LACUNA_I32) return LACUNA_I32;
  return element_bytes(operands.a.type) < 4 ? LACUNA_F32 : operands.a.type;
}

inline OperandTypes at_least_f32(const OperandTypes& types) { return element_bytes(types.a) < 4 ? all_f32 : types; }

// The vendors multiply FP8 only in the chip's own encoding. Where that is FNUZ, users convert their OCP operands, and
// the random values here, which lie within 1, all survive that. FNUZ's smallest values have no OCP form.
inline OperandTypes in_native_fp8(const Device& device, const OperandTypes& types) {
  const auto native = [&](lacuna_type type) {
    if (type == LACUNA_F8_E4M3) return device.info().native_e4m3;
    return type == LACUNA_F8_E5M2 ? device.info().native_e5m2 : type;
  };
  return {native(types.a), native(types.b), native(types.d)};
}

template <class Stream>
Stream stream_of(const Device& device) {
  return static_cast<Stream>(device.stream());
}

}  // namespace lacuna::clients::peers
