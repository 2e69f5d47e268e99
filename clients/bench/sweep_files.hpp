// The files that the options ask a sweep for.
#pragma once

#include <filesystem>
#include <list>
#include <vector>

#include "bench/options.hpp"
#include "bench/output_file.hpp"
#include "bench/results.hpp"
#include "common/device.hpp"

namespace lacuna::clients::bench {

// Throws BadUsage for an output that has no place, or that names one of the inputs, the tuning file in use or another
// output.
void check_output_paths(const Options& options, const std::vector<std::filesystem::path>& inputs);

class SweepFiles {
 public:
  // Opens them all, and throws BadUsage if one cannot be. The device and the sweep must outlive it.
  SweepFiles(const Device& device, const Sweep& sweep, const Options& options);

  // Writes what a killed process must not lose. Throws if it cannot.
  void add_last_row();
  // Writes the rest. Only a complete sweep that has measured something replaces earlier files; otherwise this says
  // where its rows are. A file that fails is reported and does not stop the others, and the result is then false.
  bool close(bool complete);

 private:
  enum class Kind : uint8_t { csv, candidates, tuning, report, chart };
  struct File {
    File(Kind its_kind, const std::string& its_name) : kind(its_kind), name(its_name), output(its_name) {}

    Kind kind;
    std::string name;
    OutputFile output;
  };

  void finish(File& file, bool complete);

  const Device* device_;
  const Sweep* sweep_;
  std::list<File> files_;
};

}  // namespace lacuna::clients::bench
