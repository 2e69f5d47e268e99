// Finds the first offset, index or position that a product or a conversion must not follow.
#include "common/layout.hpp"
#include "formats/compact_job.hpp"
#include "formats/group.hpp"
#include "host/convert/converter.hpp"
#include "host/scans.hpp"

namespace lacuna::host {
namespace {

using Found = std::optional<Fault>;

class Validator {
 public:
  Validator(const Dimensions& extents, int64_t item) : extents_(extents), item_(item) {}

  static Found find(const View& /*dense*/) { return std::nullopt; }
  [[nodiscard]] Found find(const auto& compressed) const {
    const auto [arrays, lines, extent] = lines_of(compressed, extents_);
    return in_lines(arrays, lines, extent);
  }

  [[nodiscard]] Found find(const Coo& coo) const {
    const int64_t rows = extents_.rows;
    const int64_t cols = extents_.cols;
    for (int64_t entry = 0; entry < coo.entries; ++entry) {
      if (!is_index(coo.rows, entry, rows)) return bad_index("row_indices", coo.rows, entry, -1, rows);
      if (!is_index(coo.cols, entry, cols)) return bad_index("col_indices", coo.cols, entry, -1, cols);
    }
    return std::nullopt;
  }

  [[nodiscard]] Found find(const BlockedEll& ell) const {
    return in_slots(ell.indices, ell.block_size, ell.width, [&](int64_t place) { return place / ell.width; });
  }

  [[nodiscard]] Found find(const SlotMajorEll& ell) const {
    const int64_t size = ell.shape.height;
    return in_slots(ell.indices, size, ell.width, [&](int64_t place) { return place % ceil_div(extents_.rows, size); });
  }

  [[nodiscard]] Found find(const Structured& arrays) const {
    for (int64_t row = 0; row < extents_.rows; ++row) {
      for (int64_t col = 0; col < position_bytes_per_row(extents_.cols); ++col) {
        const int byte = arrays.positions[positions_of(arrays).index(item_, row, col)];
        if (formats::positions_ascend(byte)) continue;
        return Fault{LACUNA_FAULT_POSITIONS, "positions", item_, row, positions_of(arrays).index(0, row, col), byte};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Found find(const Compact& a) const {
    if (!a.is_bitmap) return find(with_values(a, a.values));
    const int64_t segments = extents_.rows * a.segments;
    for (int64_t number = item_ * segments; number < (item_ + 1) * segments; ++number) {
      const Fault fault = fault_in_bitmap(a, extents_, number);
      if (fault.kind != LACUNA_FAULT_NONE) return name_array(fault);
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool is_index(const Indices& indices, int64_t place, int64_t extent) const {
    return indices.is_within(indices.stored(item_, place), extent);
  }

  [[nodiscard]] Fault bad_index(const char* array, const Indices& indices, int64_t place, int64_t line,
                                int64_t extent) const {
    const int64_t index = indices.stored(item_, place);
    return {LACUNA_FAULT_INDEX, array, item_, line, place, index, indices.base, extent - 1 + indices.base};
  }

  [[nodiscard]] Found in_lines(const Csr& csr, int64_t lines, int64_t extent) const {
    if (csr.offsets.data == nullptr || (csr.entries == 0 && item_ > 0)) return std::nullopt;
    const int64_t highest = csr.entries + csr.offsets.base;
    int64_t lowest = csr.offsets.base;
    for (int64_t line = 0; line <= lines; ++line) {
      const int64_t offset = csr.offsets.stored(item_, line);
      if (offset < lowest || offset > highest) {
        return Fault{LACUNA_FAULT_OFFSET, "offsets", item_, line, line, offset, lowest, highest};
      }
      lowest = offset;
    }
    for (int64_t line = 0; line < lines; ++line) {
      const int64_t end = csr.offsets.at(item_, line + 1);
      for (int64_t entry = csr.offsets.at(item_, line); entry < end; ++entry) {
        if (!is_index(csr.indices, entry, extent)) return bad_index("indices", csr.indices, entry, line, extent);
      }
    }
    return std::nullopt;
  }

  template <class LineOf>
  [[nodiscard]] Found in_slots(const Indices& indices, int64_t size, int64_t width, const LineOf& line_of) const {
    const int64_t extent = ceil_div(extents_.cols, size);
    const int64_t slots = ceil_div(extents_.rows, size) * width;
    for (int64_t place = 0; place < slots; ++place) {
      if (is_index(indices, place, extent) || indices.stored(item_, place) == empty_slot) continue;
      return bad_index("indices", indices, place, line_of(place), extent);
    }
    return std::nullopt;
  }

  Dimensions extents_;
  int64_t item_;
};

}  // namespace

std::optional<Fault> HostConverter::validate(const Matrix& matrix, Arena& /*scratch*/) {
  // Products come here too, so the slow search for the place runs only once a fault is known to exist.
  const auto is_known_sound = [&](const auto& arrays) {
    if constexpr (requires { is_sound(arrays, matrix.extents, *team_); })
      return is_sound(arrays, matrix.extents, *team_);
    return false;
  };
  if (std::visit(is_known_sound, matrix.arrays)) return std::nullopt;
  for (int64_t item = 0; item < matrix.extents.batch; ++item) {
    const Validator validator(matrix.extents, item);
    if (Found found = std::visit([&](const auto& arrays) { return validator.find(arrays); }, matrix.arrays)) {
      return found;
    }
  }
  return std::nullopt;
}

}  // namespace lacuna::host
