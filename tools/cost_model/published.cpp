#include "published.hpp"

#include <algorithm>
#include <fstream>
#include <limits>
#include <sstream>
#include <stdexcept>

#include "kernels/estimate/amd_model.hpp"
#include "kernels/estimate/tiles.hpp"

namespace lacuna::fit {
namespace {

constexpr DeviceTraits mi300x{Chip::gfx942, 304, 64 << 10, 4 << 20, 2.1, 5325};
constexpr DeviceTraits mi355x{Chip::gfx950, 256, 160 << 10, 4 << 20, 2.4, 8000};

// Its 256 x 256 loop keeps the matrix cores 90% busy by a count, and its epilogue has about 1,000 instructions.
AmdLoopTerms terms_of(const Candidate& candidate) {
  return {.overheads = {.per_stage = 175, .exposed_share = 0, .per_run = 31},
          .shared_bytes = staged_shared_bytes(candidate.spec)};
}

// The kinds of tiles that its tables hold.
std::vector<Tiling> tilings() {
  std::vector<Tiling> all{{{64, 16, 128}, {4, 1, 1}, 1, 4}, {{128, 16, 128}, {4, 1, 1}, 1, 2}};
  for (int m = 64; m <= 256; m += 32) {
    for (int n = 64; n <= 256; n += 32) all.push_back({{m, n, 64}, {2, 2, 1}, 1, m * n <= 128 * 128 ? 2 : 1});
  }
  return all;
}

}  // namespace

std::vector<PublishedTime> read_published(const std::string& path) {
  std::ifstream file(path);
  std::string text;
  if (!std::getline(file, text) || !text.starts_with("target,sparse_rows,dense_cols,K,gflops_per_mhz,assumed_mhz,")) {
    throw std::runtime_error(path + " is no table of hipSPARSELt's published times");
  }
  std::vector<PublishedTime> times;
  while (std::getline(file, text)) {
    std::ranges::replace(text, ',', ' ');
    std::istringstream line(text);
    std::string target;
    Shape shape{.batch = 1, .workspace_bytes = 32 << 20};
    double gflops_per_mhz = 0;
    double mhz = 0;
    if (!(line >> target >> shape.m >> shape.n >> shape.k >> gflops_per_mhz >> mhz) ||
        (target != "gfx942" && target != "gfx950")) {
      throw std::runtime_error(path + " has a line that cannot be read");
    }
    const double us = 2e-3 * static_cast<double>(shape.m * shape.n * shape.k) / (gflops_per_mhz * mhz);
    times.push_back({target == "gfx942" ? mi300x : mi355x, shape, us, times.size() % 3 == 2});
  }
  return times;
}

double hipsparselt_us(const Shape& shape, const DeviceTraits& device) {
  double best = std::numeric_limits<double>::infinity();
  for (const Tiling& tiling : tilings()) {
    const KernelSpec spec = with_stages({device.chip, Operands::f16, LACUNA_ROUTE_2_4, true, true, false, tiling});
    for (Candidate candidate{spec, shape, 1, device}; candidate.splits != 0;
         candidate.splits = next_tile_splits(candidate)) {
      best = std::min(best, estimate_tiles_us(candidate, terms_of).value_or(best));
    }
  }
  return best;
}

}  // namespace lacuna::fit
