// Writes Matrix Market: a dense tensor as an array, and a sparse one as coordinates.
#include <array>
#include <charconv>
#include <cmath>

#include "io/failure.hpp"
#include "io/kinds.hpp"
#include "io/reorder.hpp"
#include "io/staging.hpp"

namespace lacuna::io {
namespace {

class Printer {
 public:
  Printer(const Descriptor& file, const Dtype& dtype, const char* format) : file_(file), dtype_(dtype) {
    const char* field = dtype.parts() == 2 ? "complex" : "real";
    text_.append("%%MatrixMarket matrix ").append(format).append(" ");
    text_.append(dtype.is_integer() ? "integer" : field).append(" general\n");
  }

  // A double gets the fewest digits that give it back.
  template <class Number>
  void print(Number number, char end) {
    std::array<char, 32> digits{};
    text_.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr) += end;
    if (std::ssize(text_) >= chunk_bytes) flush();
  }

  void print_element(const std::byte* element) {
    std::array<double, 2> parts{};
    dtype_.widen(element, 1, parts.data());
    if (dtype_.is_integer()) {
      if (std::fabs(parts[0]) >= 0x1p53) fail(LACUNA_NOT_SUPPORTED, "it has an integer that f64 does not hold exactly");
      return print(static_cast<int64_t>(parts[0]), '\n');
    }
    if (dtype_.parts() == 2) print(parts[0], ' ');
    print(parts[dtype_.parts() - 1], '\n');
  }

  // Returns the bytes so far.
  int64_t flush() {
    file_.write(written_, text_.size(), text_.data());
    written_ += text_.size();
    text_.clear();
    return written_;
  }

 private:
  const Descriptor& file_;
  const Dtype& dtype_;
  std::string text_;
  int64_t written_ = 0;
};

int64_t write_array(const Tensor& tensor, const Descriptor& file) {
  const Dtype& dtype = *tensor.values().dtype;
  const std::vector<std::byte> by_columns =
      from_fortran_order(tensor.values().source.all().data(), {tensor.cols(), tensor.rows()}, dtype.bytes());
  Printer printer(file, dtype, "array");
  printer.print(tensor.rows(), ' ');
  printer.print(tensor.cols(), '\n');
  for (size_t at = 0; at < by_columns.size(); at += dtype.bytes()) printer.print_element(&by_columns[at]);
  return printer.flush();
}

int64_t write_coordinates(const Tensor& tensor, const Descriptor& file) {
  const Handle host = make_host_handle();
  const Dtype& dtype = staging_dtype(tensor);
  lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_CSR);
  conversion.keep_zeros = tensor.format == LACUNA_FORMAT_CSR ? 1 : 0;  // those of the other formats are padding
  conversion.offset_type = conversion.index_type = LACUNA_INDEX_I64;
  const Sparse sparse =
      convert(host.get(), stage(host.get(), tensor, shard_of(tensor, nullptr), dtype).wrapped.get(), conversion);
  lacuna_csr csr = lacuna_empty_csr();
  succeed(lacuna_sparse_get_csr(sparse.get(), &csr));
  const auto* offsets = static_cast<const int64_t*>(csr.offsets);

  Printer printer(file, dtype, "coordinate");
  printer.print(csr.rows, ' ');
  printer.print(csr.cols, ' ');
  printer.print(csr.entries, '\n');
  for (int64_t entry = 0, row = 0; entry < csr.entries; ++entry) {
    while (offsets[row + 1] <= entry) ++row;
    printer.print(row + 1, ' ');
    printer.print(static_cast<const int64_t*>(csr.indices)[entry] + 1, ' ');
    printer.print_element(static_cast<const std::byte*>(csr.values) + entry * dtype.bytes());
  }
  return printer.flush();
}

}  // namespace

void check_matrix_market(const Tensor& tensor) {
  require_numbers(*tensor.values().dtype);
  if (tensor.batch_count() != 1) {
    fail(LACUNA_NOT_SUPPORTED, "it is a batch of ", tensor.batch_count(), ", but .mtx holds one matrix");
  }
}

int64_t write_matrix_market(const Tensor& tensor, const Descriptor& file) {
  check_matrix_market(tensor);
  return tensor.format == LACUNA_FORMAT_DENSE ? write_array(tensor, file) : write_coordinates(tensor, file);
}

}  // namespace lacuna::io
