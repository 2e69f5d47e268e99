// What a sweep has measured.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/gpu_attributes.hpp"
#include "bench/options.hpp"
#include "common/case.hpp"
#include "common/sizes/size_file.hpp"

namespace lacuna::clients::bench {

enum class Status : uint8_t { ok, wrong, refused, failed };

inline const char* status_name(Status status) {
  if (status == Status::ok) return "ok";
  if (status == Status::wrong) return "wrong";
  return status == Status::refused ? "refused" : "failed";
}

struct Measurement {
  Status status = Status::failed;
  std::optional<double> us{};        // a wrong result has a time too, unless it is a peer's and far off
  std::optional<double> spread{};    // of its rounds, as a share of the time
  std::optional<double> setup_ms{};  // the one-time work
  std::string fault{};               // unless it is ok
  size_t copies = 0;                 // of the operands, which the launches rotated over
  bool cached = false;               // they did not cover twice the last cache
};

struct Trial {
  std::string kernel{};
  int64_t splits = 1;
  double estimated_us = 0;
  Measurement measured{};

  [[nodiscard]] std::string label() const { return splits > 1 ? kernel + "/" + std::to_string(splits) : kernel; }
};

struct Tuning {
  std::vector<Trial> candidates;  // those that were tried
  Trial winner;                   // the favourite, unless another beat it twice
  double gain = 1;                // the favourite's time over the winner's
};

// The same case in an earlier run.
struct EarlierTime {
  double us = 0;
  double spread = 0;
  std::string kernel{};
};

struct Row {
  Case product;
  std::string variant{};  // what tells it from the rows of its set that have its sizes
  Trial lacuna{};
  std::string route{};                 // of an optimised matrix
  std::optional<Measurement> plain{};  // without the epilogue, where the product has one
  std::optional<Measurement> dense{};  // Lacuna's own plain dense product, beside a sparse one
  std::vector<Measurement> peers{};    // in the sweep's order; empty if Lacuna could not run the row
  std::optional<Tuning> tuning{};
  std::optional<EarlierTime> baseline{};
};

struct Comparison {
  std::string file;
  std::string origin{};  // the versions and devices that the file names
  double threshold = 0;  // the slowdown that is allowed beyond the spreads
  size_t unmatched = 0;  // its rows that this sweep does not have
};

struct Sweep {
  std::string file{};
  std::string device{};
  std::string architecture{};
  std::vector<GpuAttribute> attributes{};
  Launches launches = Launches::chained;
  std::string method{};  // the same in a sentence
  std::vector<std::string> peers{};
  size_t longest_kernel_name = 0;
  size_t longest_variant = 0;
  bool verified = false;
  bool sparse = false;  // as for the next two: of any row
  bool fused = false;
  bool optimized = false;
  bool tuned = false;
  std::optional<double> copy_gb_per_s{};
  std::optional<Comparison> comparison{};
  std::vector<Row> rows{};
  std::vector<Case> left_out{};
  Skipped skipped{};
  size_t not_run = 0;  // the rows after an interruption, or after the device was lost
};

}  // namespace lacuna::clients::bench
