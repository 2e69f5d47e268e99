// The table on standard output; progress and complaints on standard error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "common/progress_line.hpp"
#include "convert/tensor.hpp"

namespace lacuna::convert {

void complain(const std::string& message);

class Terminal {
 public:
  Terminal(const std::vector<Plan>& plans, const Options& options);

  // Before each tensor, and before the commit.
  void show_progress(const std::string& next);
  void print_row(const Plan& plan, const Step& step, const Outcome& outcome);
  void print_summary(const std::vector<std::filesystem::path>& left_out) const;

 private:
  template <class Bytes>
  void print_line(const std::string& name, const std::string& shape, const Bytes& before, const Bytes& after,
                  const std::string& kept, const std::string& result) const;

  const Options& options_;
  clients::ProgressLine progress_;
  const Plan* shown_plan_;  // where a folder has several, each gets a heading
  size_t converted_ = 0;
  size_t copied_ = 0;
  size_t rounded_ = 0;
  int64_t pruned_ = 0;
  bool drops_quantization_ = false;
  size_t name_width_ = 6;
  size_t shape_width_ = 5;
  int64_t all_bytes_ = 0;
  int64_t bytes_before_ = 0;
  int64_t bytes_after_ = 0;
  int shown_tenth_ = -1;
};

}  // namespace lacuna::convert
