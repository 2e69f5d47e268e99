// What is to become of each tensor. All that the headers can show to be wrong is refused here, before any work.
#pragma once

#include <filesystem>
#include <lacuna/lacuna.hpp>
#include <list>
#include <vector>

#include "convert/checkpoint.hpp"
#include "convert/step.hpp"

namespace lacuna::convert {

struct Plan {
  Checkpoint input;
  std::filesystem::path place;  // within OUT, if that is a folder
  std::vector<Step> steps;
  std::list<QuantizedWeight> quantized{};
  // OUT has no weight in the form that the config.json beside it describes, and so must not say so.
  bool drops_quantization = false;
};

// Gives each plan its steps.
void choose_steps(const Handle& host, std::vector<Plan>& plans, const Options& options);

}  // namespace lacuna::convert
