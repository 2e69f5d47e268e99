// Each format that A may have in a product, described once.
#pragma once

#include <algorithm>
#include <variant>

#include "formats/compact.hpp"
#include "formats/structured.hpp"
#include "formats/unstructured.hpp"

namespace lacuna {

// How the values of a row lie along K. Of each group of columns, so many are kept, each with its position in the group.
struct RowLayout {
  int group = 1;
  int kept = 1;
  int position_bits = 0;

  [[nodiscard]] LACUNA_HOST_DEVICE constexpr int64_t values(int64_t k) const {
    return kept * ceil_div<int64_t>(k, group);
  }
  [[nodiscard]] LACUNA_HOST_DEVICE constexpr int64_t position_bytes(int64_t k) const {
    return ceil_div<int64_t>(k * kept * position_bits, 8 * group);
  }
  // The bytes that a row takes for each column, with values of so many bits.
  [[nodiscard]] constexpr double bytes(int value_bits) const {
    return kept * (value_bits + position_bits) / 8.0 / group;
  }
};

LACUNA_HOST_DEVICE constexpr RowLayout two_of_four() { return {.group = 4, .kept = 2, .position_bits = 2}; }
LACUNA_HOST_DEVICE constexpr int64_t values_per_row(int64_t cols) { return two_of_four().values(cols); }
LACUNA_HOST_DEVICE constexpr int64_t position_bytes_per_row(int64_t cols) { return two_of_four().position_bytes(cols); }

struct Format {
  lacuna_format id;
  lacuna_route route;  // of the kernels that read it as it is
  const char* name;    // in messages
  const char* word;    // in files and logs
  const char* tag;     // in the names of the kernels that multiply it by tiles
  RowLayout row = {};  // in a format with indices, of what a row stores
};

inline constexpr Format all_formats[] = {
    {LACUNA_FORMAT_2_4, LACUNA_ROUTE_2_4, "2:4", "2:4", "", two_of_four()},
    {LACUNA_FORMAT_CSR, LACUNA_ROUTE_CSR, "CSR", "csr", ""},
    {LACUNA_FORMAT_BLOCKED_ELL, LACUNA_ROUTE_BLOCKED_ELL, "blocked-ELL", "blocked-ell", "ell"},
    {LACUNA_FORMAT_BITMAP, LACUNA_ROUTE_BITMAP, "bitmap", "bitmap", "bitmap"},
    {LACUNA_FORMAT_DENSE, LACUNA_ROUTE_DENSE, "dense", "dense", "dense"},
};

constexpr bool is_format(lacuna_format id) { return std::ranges::count(all_formats, id, &Format::id) != 0; }
constexpr bool has_format(lacuna_route route) { return std::ranges::count(all_formats, route, &Format::route) != 0; }
// The caller has checked that the table has the argument.
constexpr const Format& format_of(lacuna_format id) { return *std::ranges::find(all_formats, id, &Format::id); }
constexpr const Format& format_of(lacuna_route route) { return *std::ranges::find(all_formats, route, &Format::route); }
constexpr int64_t stored_per_row(lacuna_route route, int64_t k) { return format_of(route).row.values(k); }

// A product as a device takes it.
using Arrays = std::variant<View, Structured, Csr, BlockedEll, Compact>;
using AnyProduct = Product<Arrays>;

constexpr lacuna_route route_of(const View& /*a*/) { return LACUNA_ROUTE_DENSE; }
constexpr lacuna_route route_of(const Structured& /*a*/) { return LACUNA_ROUTE_2_4; }
constexpr lacuna_route route_of(const Csr& /*a*/) { return LACUNA_ROUTE_CSR; }
constexpr lacuna_route route_of(const BlockedEll& /*a*/) { return LACUNA_ROUTE_BLOCKED_ELL; }
constexpr lacuna_route route_of(const Compact& a) { return a.is_bitmap ? LACUNA_ROUTE_BITMAP : LACUNA_ROUTE_2_4; }

constexpr lacuna_route route_of(const Arrays& a) {
  return std::visit([](const auto& arrays) { return route_of(arrays); }, a);
}

inline View values_of(const Arrays& a) {
  if (const auto* csr = std::get_if<Csr>(&a)) return csr->values;
  if (const auto* ell = std::get_if<BlockedEll>(&a)) return ell->values;
  if (const auto* pruned = std::get_if<Structured>(&a)) return values_of(*pruned);
  if (const auto* compact = std::get_if<Compact>(&a)) return compact->values;
  return std::get<View>(a);
}

inline lacuna_codes codes_of(const Arrays& a) {
  const auto* compact = std::get_if<Compact>(&a);
  return compact != nullptr ? compact->codes : LACUNA_CODES_NONE;
}

// Of the values, or of the weights that codes stand for.
inline lacuna_type type_of(const Arrays& a) {
  const auto* compact = std::get_if<Compact>(&a);
  return compact != nullptr ? compact->type : values_of(a).type;
}

// Returns what the sparse arrays store, for a product that may multiply a copy of them.
inline StoredEntries stored_entries(const Arrays& a, const AnyProduct& product) {
  StoredEntries stored{.k = product.k, .a = {}, .positions = {}, .b = product.b};
  if (const auto* csr = std::get_if<Csr>(&a)) stored.a = rows_of(*csr);
  if (const auto* ell = std::get_if<BlockedEll>(&a)) stored.a = rows_of(*ell, product.m);
  if (const auto* pruned = std::get_if<Structured>(&a)) {
    stored.a = rows_of({.indices = {}, .values = values_of(*pruned), .width = values_per_row(product.k)}, product.m);
    stored.positions = positions_of(*pruned);
  }
  return stored;
}

}  // namespace lacuna
