// Reads Matrix Market: coordinates as CSR with ascending columns and no repeats, and an array as a dense tensor.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <initializer_list>
#include <limits>
#include <tuple>

#include "io/entries.hpp"
#include "io/kinds.hpp"
#include "io/limits.hpp"
#include "io/scanner.hpp"

namespace lacuna::io {
namespace {

using Complex = std::complex<double>;

constexpr int64_t largest_integer = std::numeric_limits<int64_t>::max();

enum class Field : uint8_t { real, integer, complex, pattern };
enum class Symmetry : uint8_t { general, symmetric, skew, hermitian };

struct Header {
  bool is_vector = false;
  bool is_array = false;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  int64_t rows = 0;
  int64_t cols = 1;
  int64_t entries = 0;  // the lines that follow
};

template <class Meaning>
Meaning read_keyword(Scanner& scanner, const char* what,
                     std::initializer_list<std::pair<std::string_view, Meaning>> keywords) {
  const std::string_view word = scanner.word(what);
  std::string known;
  for (const auto& [keyword, meaning] : keywords) {
    if (lower_case(word) == keyword) return meaning;
    known.append(known.empty() ? "" : ", ").append(keyword);
  }
  scanner.refuse(what, " is ", quote(word), ", but must be one of: ", known);
}

Header read_banner(Scanner& scanner) {
  if (!scanner.next_line()) scanner.refuse("the file is empty");
  const std::string_view banner = scanner.word("the banner");
  if (lower_case(banner) != "%%matrixmarket" && lower_case(banner) != "%matrixmarket") {
    scanner.refuse("the banner is ", quote(banner), ", but must be '%%MatrixMarket'");
  }
  Header header;
  header.is_vector = read_keyword<bool>(scanner, "the object", {{"matrix", false}, {"vector", true}});
  header.is_array = read_keyword<bool>(scanner, "the format", {{"coordinate", false}, {"array", true}});
  header.field = read_keyword<Field>(scanner, "the field",
                                     {{"real", Field::real},
                                      {"double", Field::real},
                                      {"integer", Field::integer},
                                      {"unsigned-integer", Field::integer},  // SciPy's
                                      {"complex", Field::complex},
                                      {"pattern", Field::pattern}});
  header.symmetry = read_keyword<Symmetry>(scanner, "the symmetry",
                                           {{"general", Symmetry::general},
                                            {"symmetric", Symmetry::symmetric},
                                            {"skew-symmetric", Symmetry::skew},
                                            {"hermitian", Symmetry::hermitian}});
  if (header.is_vector && header.symmetry != Symmetry::general) scanner.refuse("a vector's symmetry must be general");
  if (header.is_array && header.field == Field::pattern) scanner.refuse("an array cannot be a pattern");
  return header;
}

int64_t values_in_array(const Header& header) {
  const int64_t all = element_count({header.rows, header.cols});
  if (header.symmetry == Symmetry::general) return all;
  return (all + (header.symmetry == Symmetry::skew ? -header.rows : header.rows)) / 2;
}

Header read_header(Scanner& scanner) {
  Header header = read_banner(scanner);
  if (!scanner.next_uncommented_line()) scanner.refuse("the file ends before its size line");
  header.rows = scanner.integer(header.is_vector ? "the length" : "the number of rows", 0, limits::extent);
  if (!header.is_vector) header.cols = scanner.integer("the number of columns", 0, limits::extent);
  if (!header.is_array) header.entries = scanner.integer("the number of entries", 0, largest_integer);
  if (header.symmetry != Symmetry::general && header.rows != header.cols) {
    scanner.refuse("the matrix is ", header.rows, " x ", header.cols, ", but one with a symmetry must be square");
  }
  within("line " + std::to_string(scanner.line()), [&] {
    if (header.is_array) header.entries = values_in_array(header);
    check_rows_are_backed(header.rows, header.entries);
  });
  return header;
}

template <class ReadEntry>
void for_each_entry(Scanner& scanner, const Header& header, const ReadEntry& read_entry) {
  for (int64_t entry = 0; entry < header.entries; ++entry) {
    if (!scanner.next_uncommented_line()) {
      scanner.refuse("the file ends after ", entry, " of the ", header.entries, " entries that its size line gives");
    }
    read_entry();
  }
  if (scanner.next_uncommented_line()) {
    scanner.refuse("the file has more than the ", header.entries, " entries that its size line gives");
  }
}

void read_value(Scanner& scanner, Field field, double& value) {
  if (field == Field::pattern) value = 1;
  if (field == Field::real) value = scanner.real("the value");
  if (field != Field::integer) return;
  const int64_t integer = scanner.integer("the value", -largest_integer - 1, largest_integer);
  if (!fits_f64(integer)) scanner.refuse("the value is ", integer, ", which f64 cannot hold exactly");
  value = static_cast<double>(integer);
}

void read_value(Scanner& scanner, Field /*field*/, Complex& value) {
  value.real(scanner.real("the real part"));
  value.imag(scanner.real("the imaginary part"));
}

double mirrored(double value, Symmetry symmetry) { return symmetry == Symmetry::skew ? -value : value; }

Complex mirrored(Complex value, Symmetry symmetry) {
  if (symmetry == Symmetry::hermitian) return std::conj(value);
  return symmetry == Symmetry::skew ? -value : value;
}

bool is_finite(Complex value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

const Dtype& dtype_for(Field field) {
  if (field == Field::complex) return dtype_named("C128");
  return dtype_named(field == Field::pattern ? "F32" : "F64");
}

template <class Value>
Tensor read_array(Scanner& scanner, const Header& header) {
  std::vector<Value> values;
  for_each_entry(scanner, header, [&] { read_value(scanner, header.field, values.emplace_back()); });

  // The file goes down each column, from the diagonal on if there is a symmetry, and from below it if that is skew.
  const auto element_at = [header, values = std::make_shared<std::vector<Value>>(std::move(values))](int64_t index) {
    const int64_t row = index / header.cols;
    const int64_t col = index % header.cols;
    if (header.symmetry == Symmetry::general) return (*values)[col * header.rows + row];
    const int64_t skipped = header.symmetry == Symmetry::skew ? 1 : 0;
    const auto [left, below] = std::minmax(row, col);
    if (below - left < skipped) return Value{};
    const Value value = (*values)[left * (header.rows - skipped) - left * (left + 1) / 2 + below - skipped];
    return row < col ? mirrored(value, header.symmetry) : value;
  };
  return dense_tensor({lone_tensor_name,
                       &dtype_for(header.field),
                       {header.rows, header.cols},
                       generated_source(header.rows * header.cols, element_at)});
}

template <class Value>
struct Entry {
  int64_t row;
  int64_t col;
  Value value;

  bool operator<(const Entry& other) const { return std::tie(row, col) < std::tie(other.row, other.col); }
};

template <class Value>
using Entries = std::vector<Entry<Value>>;

template <class Value>
Entries<Value> read_entries(Scanner& scanner, const Header& header) {
  Entries<Value> entries;
  for_each_entry(scanner, header, [&] {
    Entry<Value>& entry = entries.emplace_back();
    entry.row = scanner.integer(header.is_vector ? "the index" : "the row", 1, header.rows) - 1;
    entry.col = header.is_vector ? 0 : scanner.integer("the column", 1, header.cols) - 1;
    read_value(scanner, header.field, entry.value);
    if (header.symmetry == Symmetry::skew && entry.row == entry.col && entry.value != Value{}) {
      scanner.refuse("the diagonal of a skew-symmetric matrix must be zero");
    }
  });
  return entries;
}

// A sum of reals may be rounded. One of integers may not, and a pattern's is kept in f32.
template <class Value>
bool can_add(Value left, Value right, Field field) {
  const Value sum = left + right;
  if (field == Field::pattern) return std::real(sum) <= 0x1p24;
  if (field == Field::integer) return sum - left == right && sum - right == left;
  return is_finite(sum) || !is_finite(left) || !is_finite(right);
}

template <class Value>
void sort_and_add_repeats(Entries<Value>& entries, Field field) {
  // By their bits too, so that the order of repeats in the file cannot change their sum.
  std::sort(entries.begin(), entries.end(), [](const Entry<Value>& a, const Entry<Value>& b) {
    using Bits = std::array<uint64_t, sizeof(Value) / sizeof(uint64_t)>;
    return a < b || (!(b < a) && std::bit_cast<Bits>(a.value) < std::bit_cast<Bits>(b.value));
  });
  size_t kept = 0;
  for (const Entry<Value>& entry : entries) {
    if (kept == 0 || entries[kept - 1] < entry) {
      entries[kept++] = entry;
      continue;
    }
    Value& sum = entries[kept - 1].value;
    if (!can_add(sum, entry.value, field)) {
      bad_file("the entries in row ", entry.row + 1, " and column ", entry.col + 1, " add up to too much for ",
               lacuna_type_name(dtype_for(field).type));
    }
    sum += entry.value;
  }
  entries.resize(kept);
}

// The entries are sorted and have no repeats, and stay so.
template <class Value>
void add_mirror_images(Entries<Value>& entries, Symmetry symmetry) {
  const size_t listed = entries.size();
  entries.reserve(2 * listed);
  for (size_t i = 0; i < listed; ++i) {
    const auto [row, col, value] = entries[i];
    if (row != col) entries.push_back({col, row, mirrored(value, symmetry)});
  }
  std::sort(entries.begin(), entries.end());
  const auto twice = std::adjacent_find(entries.begin(), entries.end(), std::not_fn(std::less()));
  if (twice != entries.end()) {
    bad_file("it lists both (", twice->row + 1, ", ", twice->col + 1, ") and (", twice->col + 1, ", ", twice->row + 1,
             "), but with a symmetry one stands for both: list one triangle, or call the matrix general");
  }
}

template <class Value>
Tensor read_coordinates(Scanner& scanner, const Header& header) {
  Entries<Value> entries = read_entries<Value>(scanner, header);
  sort_and_add_repeats(entries, header.field);
  if (header.symmetry != Symmetry::general) add_mirror_images(entries, header.symmetry);
  return csr_of_entries(std::move(entries), header.rows, header.cols, dtype_for(header.field));
}

template <class Value>
Tensor read_body(Scanner& scanner, const Header& header) {
  return header.is_array ? read_array<Value>(scanner, header) : read_coordinates<Value>(scanner, header);
}

}  // namespace

Tensor read_matrix_market(const Source& source) {
  Scanner scanner(source);
  const Header header = read_header(scanner);
  return header.field == Field::complex ? read_body<Complex>(scanner, header) : read_body<double>(scanner, header);
}

}  // namespace lacuna::io
