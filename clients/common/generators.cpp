#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <string_view>

#include "common/parallel.hpp"
#include "common/pattern.hpp"
#include "common/random.hpp"

namespace lacuna::clients {
namespace {

constexpr int64_t most_entries = int64_t{1} << 30;
constexpr int64_t block_side = 32;

struct Recipe {
  int64_t rows;
  int64_t per_row;
};

// Each adds one row's columns, in any order and perhaps repeated.
using Columns = std::vector<int64_t>;

double uniform(int64_t row, int64_t draw) { return unit_of(random_bits(random_bits(7, row), draw)); }

int64_t place_in(int64_t extent, double share) { return static_cast<int64_t>(share * static_cast<double>(extent)); }

void random_row(const Recipe& recipe, int64_t row, Columns& columns) {
  for (int64_t i = 0; i < recipe.per_row; ++i) columns.push_back(place_in(recipe.rows, uniform(row, i)));
}

// Both the degrees of the rows and those of the columns have the tail of x^-3, as under preferential attachment.
void graph_row(const Recipe& recipe, int64_t row, Columns& columns) {
  const double degree = static_cast<double>(recipe.per_row) / 2 / std::sqrt(1 - uniform(row, 0));
  const int64_t count = std::min<int64_t>(std::llround(degree), recipe.rows);
  for (int64_t i = 1; i <= count; ++i) {
    const double draw = uniform(row, i);
    constexpr int64_t large_prime = 2'147'483'647;  // scatters the hubs, which real numberings do not keep together
    columns.push_back(place_in(recipe.rows, draw * draw) * large_prime % recipe.rows);
  }
}

// 27 points on a cube, whose last layer may be cut short.
void stencil_row(const Recipe& recipe, int64_t row, Columns& columns) {
  const int64_t side = std::llround(std::cbrt(static_cast<double>(recipe.rows)));
  for (int64_t point = 0; point < 27; ++point) {
    const int64_t x = (row % side) + (point % 3) - 1;
    const int64_t y = (row / side % side) + (point / 3 % 3) - 1;
    const int64_t z = (row / side / side) + (point / 9) - 1;
    const int64_t column = (((z * side) + y) * side) + x;
    if (std::min({x, y, z}) >= 0 && std::max(x, y) < side && column < recipe.rows) columns.push_back(column);
  }
}

void blocky_row(const Recipe& recipe, int64_t row, Columns& columns) {
  for (int64_t block = 0; block < pieces(recipe.per_row, block_side); ++block) {
    const int64_t first = block_side * place_in(pieces(recipe.rows, block_side), uniform(row / block_side, block));
    for (int64_t column = first; column < std::min(first + block_side, recipe.rows); ++column)
      columns.push_back(column);
  }
}

struct Generator {
  std::string_view prefix;
  void (*add_row)(const Recipe&, int64_t, Columns&);
  int64_t usual_per_row;
};

const Generator* generator_of(std::string_view name) {
  static constexpr std::array generators{Generator{"graph:", graph_row, 20}, Generator{"stencil:", stencil_row, 27},
                                         Generator{"random:", random_row, 20}, Generator{"blocky:", blocky_row, 128}};
  const auto* const found =
      std::ranges::find_if(generators, [&](const Generator& one) { return name.starts_with(one.prefix); });
  return found == generators.end() ? nullptr : found;
}

Recipe recipe_of(const std::string& name, const Generator& generator) {
  Recipe recipe{0, generator.usual_per_row};
  const char* const end = name.data() + name.size();
  std::from_chars_result read = std::from_chars(name.data() + generator.prefix.size(), end, recipe.rows);
  if (read.ptr != end && *read.ptr == ':' && generator.add_row != stencil_row) {
    read = std::from_chars(read.ptr + 1, end, recipe.per_row);
  }
  if (read.ptr != end || read.ec != std::errc{} || recipe.rows < 1 || recipe.per_row < 1) {
    throw std::invalid_argument("'" + name +
                                "' must be stencil:ROWS or KIND:ROWS[:ENTRIES_PER_ROW], in whole numbers from 1");
  }
  if (recipe.per_row > most_entries / recipe.rows) throw std::invalid_argument("'" + name + "' has over 2^30 entries");
  return recipe;
}

}  // namespace

bool names_a_generator(const std::string& name) { return generator_of(name) != nullptr; }

Pattern generated_pattern(const std::string& name) {
  const Generator* const generator = generator_of(name);
  if (generator == nullptr) throw std::invalid_argument("'" + name + "' names no generator");
  const Recipe recipe = recipe_of(name, *generator);
  Pattern pattern{.rows = recipe.rows, .cols = recipe.rows};
  Columns columns;
  for (int64_t row = 0; row < recipe.rows; ++row) {
    columns.clear();
    generator->add_row(recipe, row, columns);
    std::ranges::sort(columns);
    std::ranges::unique_copy(columns, std::back_inserter(pattern.columns));
    pattern.offsets.push_back(std::ssize(pattern.columns));
  }
  return pattern;
}

}  // namespace lacuna::clients
