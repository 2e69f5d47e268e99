// Reads the Deep Learning Matrix Collection's .smtx: a line of sizes, one of CSR offsets, and one of columns.
#include <limits>

#include "io/kinds.hpp"
#include "io/limits.hpp"
#include "io/scanner.hpp"

namespace lacuna::io {
namespace {

template <class ReadNumber>
std::vector<int64_t> read_line(Scanner& scanner, int64_t count, const char* what, const ReadNumber& read_number) {
  std::vector<int64_t> numbers;
  if (count > 0 && !scanner.next_line()) scanner.refuse("the file ends before its line of ", what);
  for (int64_t i = 0; i < count; ++i) {
    if (scanner.at_end_of_line()) scanner.refuse("the line has ", i, " ", what, ", but must have ", count);
    numbers.push_back(read_number(i));
  }
  return numbers;
}

}  // namespace

Tensor read_smtx(const Source& source) {
  Scanner scanner(source, ',');
  if (!scanner.next_line()) scanner.refuse("the file is empty");
  const int64_t rows = scanner.integer("the number of rows", 0, limits::extent);
  const int64_t cols = scanner.integer("the number of columns", 0, limits::extent);
  const int64_t count = scanner.integer("the number of entries", 0, std::numeric_limits<int64_t>::max());

  int64_t offset = 0;
  std::vector<int64_t> offsets = read_line(scanner, rows + 1, "offsets", [&](int64_t row) {
    offset = row == 0 ? scanner.integer("the first offset", 0, 0) : scanner.integer("an offset", offset, count);
    return offset;
  });
  if (offset != count) scanner.refuse("the last offset is ", offset, ", but the number of entries is ", count);
  std::vector<int64_t> indices =
      read_line(scanner, count, "columns", [&](int64_t) { return scanner.integer("a column", 0, cols - 1); });
  if (scanner.next_line()) scanner.refuse("the file goes on after its ", count, " columns");

  return sparse_tensor(lone_tensor_name, LACUNA_FORMAT_CSR, {rows, cols},
                       {{"", &dtype_named("F32"), {count}, generated_source(count, [](int64_t) { return 1.0F; })},
                        {"", &dtype_named("I64"), {count}, memory_source(std::move(indices))},
                        {"", &dtype_named("I64"), {rows + 1}, memory_source(std::move(offsets))}});
}

}  // namespace lacuna::io
