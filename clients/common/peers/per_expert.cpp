#include "common/peers/per_expert.hpp"

#include <algorithm>
#include <deque>
#include <memory>

namespace lacuna::clients {
namespace {

struct Expert {
  PeerProduct product;
  std::vector<Launch> launches{};  // they refer to it
};

}  // namespace

std::vector<Launch> prepare_per_expert(Peer& peer, const PeerProduct& product, std::span<const int64_t> ends) {
  const auto experts = std::make_shared<std::deque<Expert>>();
  size_t algorithms = 0;
  for (int64_t group = 0, first = 0; group < std::ssize(ends); first = ends[group++]) {
    const int64_t count = ends[group] - first;
    if (count == 0) continue;
    Expert& expert = experts->emplace_back(Expert{product});
    for (auto& [a, b, d] : expert.product.copies) {
      a = columns_of(a, group, 0, a.cols);
      b = columns_of(b, 0, first, count);
      d = columns_of(d, 0, first, count);
    }
    expert.launches = peer.prepare(expert.product);
    if (expert.launches.empty()) return {};
    algorithms = std::max(algorithms, expert.launches.size());
  }
  std::vector<Launch> launches;
  launches.reserve(algorithms);
  for (size_t algorithm = 0; algorithm < algorithms; ++algorithm) {
    launches.emplace_back([experts, algorithm](size_t copy) {
      for (const Expert& expert : *experts) expert.launches[std::min(algorithm, expert.launches.size() - 1)](copy);
    });
  }
  return launches;
}

}  // namespace lacuna::clients
