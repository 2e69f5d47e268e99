// NumPy's .npy: a header that is a Python dictionary, then the elements.
#include <algorithm>
#include <charconv>
#include <set>

#include "io/failure.hpp"
#include "io/kinds.hpp"
#include "io/limits.hpp"
#include "io/reorder.hpp"

namespace lacuna::io {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

// The few kinds of Python literal that a header has.
class Literals {
 public:
  explicit Literals(std::string_view text) : rest_(text) {}

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }

  bool accept(std::string_view token) {
    if (at_end() || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(quote(token));
  }

  std::string_view string() {
    const std::string_view mark = accept("\"") ? "\"" : "'";
    if (mark == "'") expect(mark);
    const std::string_view text = rest_.substr(0, rest_.find(mark));
    rest_.remove_prefix(text.size());
    expect(mark);
    return text;
  }

  bool truth() {
    if (accept("True")) return true;
    if (!accept("False")) refuse("True or False");
    return false;
  }

  int64_t integer() {
    int64_t number = 0;
    if (at_end()) refuse("an extent");
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error != std::errc{}) refuse("an extent");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 wrote it
    return number;
  }

  // The last item may have a comma too.
  template <class ReadItem>
  void items(std::string_view opening, std::string_view closing, const ReadItem& read_item) {
    expect(opening);
    while (!accept(closing)) {
      read_item();
      if (!accept(",")) return expect(closing);
    }
  }

  [[noreturn]] void refuse(const std::string& expected) const {
    bad_file("the header has ", quote(rest_.substr(0, 24)), " in the place of ", expected);
  }

 private:
  std::string_view rest_;
};

struct Header {
  std::string descr;
  bool fortran_order = false;
  Shape shape;
  Source data;

  [[nodiscard]] bool big_endian() const { return descr.starts_with('>'); }
  [[nodiscard]] std::string code() const { return descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0); }
};

std::string_view read_descr(Literals& literals) {
  if (literals.accept("[")) fail(LACUNA_NOT_SUPPORTED, "its elements are records, and not numbers");
  return literals.string();
}

Header parse_header(std::string_view text) {
  Header header;
  Literals literals(text);
  std::set<std::string_view> missing{"descr", "fortran_order", "shape"};
  literals.items("{", "}", [&] {
    const std::string_view key = literals.string();
    if (missing.erase(key) == 0) bad_file("the header's key ", quote(key), " is unknown or given twice");
    literals.expect(":");
    if (key == "descr") header.descr = read_descr(literals);
    if (key == "fortran_order") header.fortran_order = literals.truth();
    if (key == "shape") literals.items("(", ")", [&] { header.shape.push_back(literals.integer()); });
  });
  if (!literals.at_end()) literals.refuse("its end");
  if (!missing.empty()) bad_file("the header lacks ", quote(*missing.begin()));
  return header;
}

Header read_header(const Source& source) {
  const std::string start = source.text(0, npy_magic.size() + 2);
  if (!start.starts_with(npy_magic)) bad_file("it starts with ", quote(start), ", but must with ", quote(npy_magic));
  const int version = static_cast<unsigned char>(start[npy_magic.size()]);
  if (version < 1 || version > 3) fail(LACUNA_NOT_SUPPORTED, "it has version ", version, " of .npy, and not 1 to 3");

  uint32_t length = 0;
  const int64_t length_bytes = version == 1 ? 2 : 4;
  source.read(start.size(), length_bytes, &length);
  if (length > limits::npy_header_bytes) {
    bad_file("the header has ", length, " bytes, but the limit is ", limits::npy_header_bytes);
  }
  const int64_t header_start = start.size() + length_bytes;
  Header header = parse_header(source.text(header_start, length));
  const int64_t data_start = header_start + length;
  header.data = source.part(data_start, source.size - data_start);
  return header;
}

Source in_native_order(const Array& array, const Header& header) {
  std::vector<std::byte> elements = array.source.all();
  if (header.big_endian()) {
    const int64_t width = array.dtype->bytes() / array.dtype->parts();
    for (auto part = elements.begin(); part != elements.end(); part += width) std::reverse(part, part + width);
  }
  if (header.fortran_order) elements = from_fortran_order(elements.data(), array.shape, array.dtype->bytes());
  return memory_source(std::move(elements));
}

}  // namespace

Tensor read_npy(const Source& source) {
  const Header header = read_header(source);
  const Dtype* dtype = find_npy_dtype(header.code());
  if (dtype == nullptr) fail(LACUNA_NOT_SUPPORTED, "its dtype is ", quote(header.descr), ", which is no known number");
  Array array{lone_tensor_name, dtype, header.shape, header.data};
  check_array(array);
  if (header.big_endian() || header.fortran_order) array.source = in_native_order(array, header);
  return dense_tensor(std::move(array));
}

std::optional<std::string> read_npy_word(const Source& source) {
  const Header header = read_header(source);
  if (!header.code().starts_with('S') && !header.code().starts_with('U')) return std::nullopt;
  std::string word = header.data.text(0, std::min<int64_t>(header.data.size, limits::word_bytes));
  std::erase(word, '\0');  // zeros pad a string, and each ASCII letter in UTF-32
  return word;
}

void check_npy(const Tensor& tensor) {
  if (tensor.format != LACUNA_FORMAT_DENSE) {
    fail(LACUNA_NOT_SUPPORTED, "it is sparse, but .npy holds only dense tensors");
  }
  const Dtype& dtype = *tensor.values().dtype;
  if (dtype.npy.empty()) fail(LACUNA_NOT_SUPPORTED, ".npy has no dtype for ", dtype.name, ": use f32");
}

int64_t write_npy(const Tensor& tensor, const Descriptor& file) {
  check_npy(tensor);
  const Array& array = tensor.values();
  std::string header = array.dtype->bits == 8 ? "{'descr': '|" : "{'descr': '<";
  header.append(array.dtype->npy).append("', 'fortran_order': False, 'shape': (");
  for (const int64_t extent : array.shape) header += std::to_string(extent) + ", ";
  header += ")}";

  std::string start(npy_magic);
  constexpr size_t alignment = 64;
  header.append(alignment - 1 - (start.size() + 4 + header.size()) % alignment, ' ').append("\n");
  start += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  start += header;
  file.write(0, start.size(), start.data());
  array.source.write(file, start.size());
  return start.size() + array.source.size;
}

}  // namespace lacuna::io
