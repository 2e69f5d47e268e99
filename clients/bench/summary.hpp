// Ratios, and their geometric means over groups of rows.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/results.hpp"

namespace lacuna::clients::bench {

std::optional<double> time_if_right(const Measurement& measured);

// Each is empty unless Lacuna's result is right and both sides have a time. Peers run the plain product, so that is
// what they are compared with.
std::optional<double> speedup_over_peer(const Row& row, size_t peer);
std::optional<double> speedup_over_best_peer(const Row& row);
std::optional<double> speedup_over_dense(const Row& row);
std::optional<double> speedup_over_baseline(const Row& row);
std::optional<double> fused_over_plain(const Row& row);
std::optional<double> tflop_per_s(const Row& row);
std::optional<double> gb_per_s(const Row& row);

// Against the baseline. Two times are the same if they lie within their spreads and the threshold of each other.
enum class Change : uint8_t { unknown, same, faster, slower };
Change change_of(const Sweep& sweep, const Row& row);
const char* change_name(Change change);

// Whether Lacuna or a peer was timed on operands that may have stayed in the last cache.
bool is_cached(const Row& row);

// What went wrong with Lacuna in this row, a line each: its product, the plain and the dense one, any candidate.
std::vector<std::string> faults(const Row& row);

class GeometricMean {
 public:
  void add(std::optional<double> value) {
    if (!value) return;
    log_sum_ += std::log(*value);
    ++count_;
  }
  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] std::optional<double> value() const {
    return count_ == 0 ? std::nullopt : std::optional(std::exp(log_sum_ / static_cast<double>(count_)));
  }

 private:
  double log_sum_ = 0;
  int64_t count_ = 0;
};

struct Group {
  enum class Kind : uint8_t { set, family, all };

  std::string name;
  Kind kind = Kind::set;
  int64_t rows = 0;
  GeometricMean us{};
  GeometricMean tflop_per_s{};
  GeometricMean gb_per_s{};
  std::vector<GeometricMean> over_peer{};  // each over the rows that the peer ran
  GeometricMean over_best_peer{};
  GeometricMean over_dense{};
  GeometricMean over_baseline{};
  GeometricMean fused_over_plain{};
  GeometricMean tuning_gain{};
  const Row* worst = nullptr;  // against the best peer
  double worst_speedup = 0;
};

// A set's name up to its first '_'.
std::string family_of(const std::string& set);

// Each set; each family of several sets, after its last; then all rows. They point into the sweep.
std::vector<Group> summarise(const Sweep& sweep);

}  // namespace lacuna::clients::bench
