// Results on standard output, and progress on standard error.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "bench/gpu_attributes.hpp"
#include "bench/results.hpp"
#include "common/device.hpp"
#include "common/progress_line.hpp"

namespace lacuna::clients::bench {

// All that print to standard output throw if it cannot be written.
void print(std::string_view text);
void flush_output();
// A line on standard error, after the program's name.
void complain(std::string_view message);

// As "key: value" lines, none of which tells one machine of a model from another.
void print_device_info(const Device& device, const std::vector<GpuAttribute>& attributes);

void print_opening(const Sweep& sweep);
// Under its set's heading, if it is the set's first.
void print_last_row(const Sweep& sweep);
void print_summary(const Sweep& sweep);

// A bar on a terminal; elsewhere a line for each set.
class Progress {
 public:
  explicit Progress(size_t total) : total_(total) {}

  void show(size_t done, const Case& next);
  void hide() const { line_.hide(); }

 private:
  size_t total_;
  ProgressLine line_;
  std::string set_;
};

}  // namespace lacuna::clients::bench
