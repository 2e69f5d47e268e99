// Where a sparse matrix has entries: from a file, or from a seeded generator.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lacuna::clients {

// By rows. A row's columns ascend.
struct Pattern {
  int64_t rows = 0;
  int64_t cols = 0;
  std::vector<int64_t> offsets{0};
  std::vector<int64_t> columns{};

  [[nodiscard]] int64_t entries() const { return offsets.back(); }
};

// Whether it starts with "graph:", "stencil:", "random:" or "blocky:".
bool names_a_generator(const std::string& name);
// KIND:ROWS[:ENTRIES_PER_ROW], a square matrix. Throws std::invalid_argument.
Pattern generated_pattern(const std::string& name);

// Of a generator, or of any file that lacuna::io reads as one matrix. A bad file throws an Error.
Pattern pattern_named(const std::string& name);

}  // namespace lacuna::clients
