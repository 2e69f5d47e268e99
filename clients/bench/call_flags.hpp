// The flags that describe a product. Alone they are one call; beside a file, some override its rows.
#pragma once

#include <string>
#include <vector>

#include "bench/options.hpp"
#include "common/sizes/call.hpp"

namespace lacuna::clients::bench {

bool can_override(const sizes::Key& key);

// Each member throws BadUsage.
class CallFlags {
 public:
  void take(const sizes::Key& key, const std::string& flag, const std::string& text);

  // One for each N.
  [[nodiscard]] std::vector<sizes::Call> calls() const;
  [[nodiscard]] std::vector<sizes::Call> calls_on_a_matrix() const;
  [[nodiscard]] Overrides overrides() const;
  // For a model, whose N is the number of tokens. They no longer describe one call.
  std::vector<int64_t> take_tokens();

 private:
  [[nodiscard]] std::vector<sizes::Call> for_each_n(sizes::Call call) const;

  sizes::Call call_;
  std::vector<int64_t> widths_;
  std::string first_that_a_matrix_fixes_;
  std::string first_that_needs_no_file_;
  std::string first_that_a_model_fixes_;
};

}  // namespace lacuna::clients::bench
