// What is to become of each tensor. All that the headers can show to be wrong is refused here, before any work.
#pragma once

#include <filesystem>
#include <lacuna/lacuna.hpp>
#include <string>
#include <vector>

#include "convert/checkpoint.hpp"
#include "convert/layout.hpp"
#include "convert/options.hpp"

namespace lacuna::convert {

struct Step {
  const lacuna_tensor_info* tensor;
  std::string reason_to_copy;  // empty for a tensor that is converted
  Layout layout;

  [[nodiscard]] bool converts() const { return reason_to_copy.empty(); }
};

struct Plan {
  Checkpoint input;
  std::filesystem::path place;  // within OUT, if that is a folder
  std::vector<Step> steps;
};

// Gives each plan its steps.
void choose_steps(const Handle& host, std::vector<Plan>& plans, const Options& options);

// Whether the options can change no more than its type.
bool stays_dense(const lacuna_tensor_info& tensor, const Options& options);
// The type in which a converted tensor is written: 0 if it keeps a dtype that is no lacuna_type.
lacuna_type type_after(const lacuna_tensor_info& tensor, const Options& options);
// The tensor as OUT will have it, but for its stored_bytes. It points into the step.
lacuna_tensor_info result_of(const Step& step, const Options& options);

}  // namespace lacuna::convert
