// Reads the arrays that scipy.sparse.save_npz writes as CSR with ascending columns. Repeats stay, for a load to add up.
#include <algorithm>
#include <tuple>

#include "io/failure.hpp"
#include "io/integers.hpp"
#include "io/kinds.hpp"
#include "io/limits.hpp"

namespace lacuna::io {
namespace {

Array take_array(NamedSources& arrays, const std::string& name) {
  const auto member = arrays.extract(name + ".npy");
  if (!member) bad_file("it is a sparse matrix of SciPy's, but lacks ", quote(name + ".npy"));
  Array array = within("member " + quote(member.key()), [&] { return read_npy(member.mapped()).values(); });
  array.name = name;
  return array;
}

void require_rank(const Array& array, size_t rank) {
  if (array.shape.size() != rank)
    bad_file(quote(array.name), " has ", array.shape.size(), " axes, but must have ", rank);
}

class Indices {
 public:
  Indices(const Array& array, const Shape& shape) : name_(array.name), integers_(array) {
    if (!array.dtype->is("I32")) require_dtype(array, "I64");
    require_shape(array, shape);
    integers_.read({0, element_count(shape)});
  }

  [[nodiscard]] int64_t operator[](int64_t place) const { return integers_[place]; }
  [[nodiscard]] int64_t checked(int64_t place, int64_t least, int64_t most) const {
    check_element(name_, place, integers_[place], least, most);
    return integers_[place];
  }

 private:
  std::string name_;
  Integers integers_;
};

Shape read_shape(const Array& array) {
  require_rank(array, 1);
  if (array.shape[0] < 1 || array.shape[0] > int64_t{limits::rank}) {
    bad_file("the shape has ", array.shape[0], " axes, but must have 1 to ", limits::rank);
  }
  const Indices extents(array, array.shape);
  Shape shape;
  for (int64_t axis = 0; axis < array.shape[0]; ++axis) shape.push_back(extents[axis]);
  check_shape(shape);
  return shape;
}

struct Entry {
  int64_t row;
  int64_t col;
  int64_t place;  // of its value in 'data'

  bool operator<(const Entry& other) const {
    return std::tie(row, col, place) < std::tie(other.row, other.col, other.place);
  }
};

class Reader {
 public:
  explicit Reader(NamedSources& arrays)
      : arrays_(arrays),
        shape_(read_shape(take_array(arrays, "shape"))),
        data_(take_array(arrays, "data")),
        values_(data_.source.all()) {}

  Tensor read(const std::string& format) && {
    if (format == "coo") {
      list_coo();
    } else if (format == "csr" && shape_.size() == 1) {
      require_rank(data_, 1);
      for_each_compressed(1, shape_[0], [&](int64_t, int64_t index, int64_t place) { add(index, 0, place); });
    } else if (format == "csr") {
      require_matrix(1);
      for_each_compressed(shape_[0], shape_[1], [&](int64_t row, int64_t col, int64_t place) { add(row, col, place); });
    } else if (format == "csc") {
      require_matrix(1);
      for_each_compressed(shape_[1], shape_[0], [&](int64_t col, int64_t row, int64_t place) { add(row, col, place); });
    } else if (format == "bsr") {
      list_bsr();
    } else if (format == "dia") {
      list_dia();
    } else {
      fail(LACUNA_NOT_SUPPORTED, "its format is ", quote(format), ", but must be csr, csc, coo, bsr or dia");
    }
    return as_csr();
  }

 private:
  void add(int64_t row, int64_t col, int64_t place) { entries_.push_back({row, col, place}); }
  Indices take_indices(const std::string& name, const Shape& shape) { return {take_array(arrays_, name), shape}; }

  void require_matrix(size_t data_rank) const {
    if (shape_.size() != 2) bad_file("the shape ", shape_text(shape_), " must have 2 axes in its format");
    require_rank(data_, data_rank);
  }

  // A line is a row, a column or a row of blocks.
  template <class Visit>
  void for_each_compressed(int64_t lines, int64_t line_length, const Visit& visit) {
    const int64_t count = data_.shape[0];
    const Indices offsets = take_indices("indptr", {lines + 1});
    const Indices indices = take_indices("indices", {count});
    entries_.reserve(element_count(data_.shape));
    for (int64_t line = 0, place = offsets.checked(0, 0, 0); line < lines; ++line) {
      for (const int64_t end = offsets.checked(line + 1, place, count); place < end; ++place) {
        visit(line, indices.checked(place, 0, line_length - 1), place);
      }
    }
    if (offsets[lines] != count) bad_file("'indptr' ends with ", offsets[lines], ", but 'indices' has ", count);
  }

  void list_coo() {
    require_rank(data_, 1);
    const int64_t count = data_.shape[0];
    entries_.reserve(count);
    if (arrays_.contains("coords.npy")) {
      const Indices coords = take_indices("coords", {std::ssize(shape_), count});
      for (int64_t place = 0; place < count; ++place) {
        int64_t col = 0;
        for (int64_t axis = 1; axis < std::ssize(shape_); ++axis) {
          col = col * shape_[axis] + coords.checked(axis * count + place, 0, shape_[axis] - 1);
        }
        add(coords.checked(place, 0, shape_[0] - 1), col, place);
      }
      return;
    }
    const Indices rows = take_indices("row", {count});
    const Indices cols = take_indices("col", {count});
    if (shape_.size() != 1) require_matrix(1);
    for (int64_t place = 0; place < count; ++place) {
      const int64_t col = cols.checked(place, 0, shape_.back() - 1);
      // SciPy calls a vector one row, and Lacuna one column.
      shape_.size() == 1 ? add(col, 0, place) : add(rows.checked(place, 0, shape_[0] - 1), col, place);
    }
  }

  void list_bsr() {
    require_matrix(3);
    const int64_t height = data_.shape[1];
    const int64_t width = data_.shape[2];
    if (height == 0 || width == 0 || shape_[0] % height != 0 || shape_[1] % width != 0) {
      bad_file("blocks of ", height, " x ", width, " do not tile the shape ", shape_text(shape_));
    }
    for_each_compressed(shape_[0] / height, shape_[1] / width, [&](int64_t row, int64_t col, int64_t block) {
      for (int64_t i = 0; i < height * width; ++i) {
        add(row * height + i / width, col * width + i % width, block * height * width + i);
      }
    });
  }

  // Zeros only pad a diagonal, so they are left out, as SciPy's tocsr() leaves them.
  void list_dia() {
    require_matrix(2);
    const Indices offsets = take_indices("offsets", {data_.shape[0]});
    const int64_t length = data_.shape[1];
    for (int64_t diagonal = 0; diagonal < data_.shape[0]; ++diagonal) {
      const int64_t offset = std::clamp(offsets[diagonal], -shape_[0], shape_[1]);
      const int64_t end = std::min({length, shape_[1], shape_[0] + offset});
      for (int64_t col = std::max<int64_t>(offset, 0); col < end; ++col) {
        const int64_t place = diagonal * length + col;
        const auto is_set = [](std::byte byte) { return byte != std::byte{}; };
        if (std::any_of(value_at(place), value_at(place + 1), is_set)) add(col - offset, col, place);
      }
    }
  }

  [[nodiscard]] const std::byte* value_at(int64_t place) const { return values_.data() + place * data_.dtype->bytes(); }

  Tensor as_csr() {
    check_rows_are_backed(shape_[0], entries_.size());
    if (!std::is_sorted(entries_.begin(), entries_.end())) std::sort(entries_.begin(), entries_.end());
    const bool is_bool = data_.dtype->is("BOOL");
    Bytes values;
    values.reserve(entries_.size() * data_.dtype->bytes());
    int64_t count = 0;
    for (const Entry& entry : entries_) {
      if (is_bool && count > 0 && entries_[count - 1].row == entry.row && entries_[count - 1].col == entry.col) {
        values.back() |= *value_at(entry.place);  // to SciPy, true and true add up to true
      } else {
        values.insert(values.end(), value_at(entry.place), value_at(entry.place + 1));
        entries_[count++] = entry;
      }
    }
    entries_.resize(count);

    const auto entries = std::make_shared<std::vector<Entry>>(std::move(entries_));
    const auto col_at = [entries](int64_t i) { return (*entries)[i].col; };
    // Found when they are read, so that the shape alone claims no memory.
    const auto offset_at = [entries](int64_t row) -> int64_t {
      return std::ranges::lower_bound(*entries, row, {}, &Entry::row) - entries->begin();
    };
    return sparse_tensor(lone_tensor_name, LACUNA_FORMAT_CSR, shape_,
                         {{"", data_.dtype, {count}, memory_source(std::move(values))},
                          {"", &dtype_named("I64"), {count}, generated_source(count, col_at)},
                          {"", &dtype_named("I64"), {shape_[0] + 1}, generated_source(shape_[0] + 1, offset_at)}});
  }

  NamedSources& arrays_;
  Shape shape_;
  Array data_;
  Bytes values_;
  std::vector<Entry> entries_;
};

}  // namespace

std::optional<Tensor> take_scipy_matrix(NamedSources& arrays) {
  const auto member = arrays.find("format.npy");
  if (member == arrays.end()) return std::nullopt;
  const std::optional<std::string> format =
      within("member 'format.npy'", [&] { return read_npy_word(member->second); });
  if (!format) return std::nullopt;
  arrays.erase(member);
  arrays.erase("_is_array.npy");  // it only chooses a class in Python
  return Reader(arrays).read(*format);
}

}  // namespace lacuna::io
