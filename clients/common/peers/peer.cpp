#include "common/peers/peer.hpp"

#include <utility>

#include "common/peers/libraries.hpp"
#ifdef LACUNA_GPU_PEERS
#include "common/peers/gpu_runtime.hpp"
#endif

namespace lacuna::clients {
namespace {

struct Maker {
  const char* name;
  std::unique_ptr<Peer> (*make)(Device&);
};

std::vector<Maker> host_makers([[maybe_unused]] bool with_general_sparse) {
  std::vector<Maker> makers;
#ifdef LACUNA_PEER_OPENBLAS
  makers.push_back({"openblas", peers::make_openblas});
#endif
#ifdef LACUNA_PEER_EIGEN
#ifdef __x86_64__
  with_general_sparse &= __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");  // as it is compiled
#endif
  if (with_general_sparse) makers.push_back({"eigen", peers::make_eigen});
#endif
  return makers;
}

std::vector<Maker> gpu_makers([[maybe_unused]] bool with_general_sparse) {
  std::vector<Maker> makers;
#ifdef LACUNA_PEER_CUBLAS
  makers.push_back({"cublas", peers::make_cublas});
#endif
#ifdef LACUNA_PEER_ROCBLAS
  makers.push_back({"rocblas", peers::make_rocblas});
#endif
#ifdef LACUNA_PEER_HIPBLASLT
  makers.push_back({"hipblaslt", peers::make_hipblaslt});
#endif
#ifdef LACUNA_PEER_SPARSELT
  makers.push_back({LACUNA_SPARSELT_NAME "_default",
                    [](Device& device) { return peers::make_sparselt(device, peers::Algorithm::standard); }});
  makers.push_back({LACUNA_SPARSELT_NAME "_searched",
                    [](Device& device) { return peers::make_sparselt(device, peers::Algorithm::searched); }});
#endif
#ifdef LACUNA_PEER_CUSPARSE
  if (with_general_sparse) makers.push_back({"cusparse", peers::make_cusparse});
#endif
#ifdef LACUNA_PEER_ROCSPARSE
  makers.push_back({"rocsparse", peers::make_rocsparse});
#endif
  return makers;
}

std::vector<Maker> makers(bool on_host, bool with_general_sparse) {
  return on_host ? host_makers(with_general_sparse) : gpu_makers(with_general_sparse);
}

class BrokenPeer final : public Peer {
 public:
  BrokenPeer(std::string name, std::string reason) : name_(std::move(name)), reason_(std::move(reason)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  std::vector<Launch> prepare(const PeerProduct& /*product*/) override { throw std::runtime_error(reason_); }

 private:
  std::string name_;
  std::string reason_;
};

}  // namespace

std::vector<std::string> peer_names(bool on_host, bool with_general_sparse) {
  std::vector<std::string> names;
  for (const Maker& maker : makers(on_host, with_general_sparse)) names.emplace_back(maker.name);
  return names;
}

std::unique_ptr<Peer> make_peer(Device& device, const std::string& name) {
#ifdef LACUNA_GPU_PEERS
  // A library's handle belongs to the GPU that is current when it is made.
  if (!device.is_host()) gpu::check(LACUNA_GPU(SetDevice)(device.info().device), "choosing the GPU");
#endif
  for (const Maker& maker : makers(device.is_host(), true)) {
    if (maker.name != name) continue;
    try {
      return maker.make(device);
    } catch (const std::exception& error) {
      return make_broken_peer(name, error.what());
    }
  }
  return make_broken_peer(name, "this build does not have it for the device");
}

std::unique_ptr<Peer> make_broken_peer(const std::string& name, const std::string& reason) {
  return std::make_unique<BrokenPeer>(name, reason);
}

}  // namespace lacuna::clients
