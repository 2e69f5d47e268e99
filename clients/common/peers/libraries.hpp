// What the peers' sources share. Each factory exists only where CMake has found its library.
#pragma once

#include <cstdint>
#include <memory>

#include "common/peers/owned.hpp"
#include "common/peers/peer.hpp"

namespace lacuna::clients::peers {

inline constexpr int64_t workspace_bytes = int64_t{64} << 20;

enum class Algorithm : uint8_t { standard, searched };

std::unique_ptr<Peer> make_openblas(Device& device);
std::unique_ptr<Peer> make_cublas(Device& device);
std::unique_ptr<Peer> make_rocblas(Device& device);
std::unique_ptr<Peer> make_rocsparse(Device& device);
std::unique_ptr<Peer> make_sparselt(Device& device, Algorithm algorithm);

template <class Stream>
Stream stream_of(const Device& device) {
  void* stream = nullptr;
  require_success(lacuna_get_stream(device.handle(), &stream));
  return static_cast<Stream>(stream);
}

}  // namespace lacuna::clients::peers
