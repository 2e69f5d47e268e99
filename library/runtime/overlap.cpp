// A byte of a region lies at its start plus a bounded multiple of each stride. Two regions therefore share one exactly
// if a linear equation has a solution in bounded whole numbers, and a search with two cuts decides that.
#include "runtime/overlap.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <variant>

#include "common/error.hpp"
#include "common/layout.hpp"

namespace lacuna {
namespace {

// Two spans together, and the product of two strides, pass 64 bits.
using Wide = __int128;

// The x below the modulus for which value * x leaves the remainder 1. The two have no common factor.
Wide modular_inverse(int64_t value, int64_t modulus) {
  Wide inverse = 1;
  Wide next = 0;
  int64_t divisor = modulus;
  do {
    inverse = std::exchange(next, inverse - value / divisor * next);
    value = std::exchange(divisor, value % divisor);
  } while (divisor != 0);
  return (inverse % modulus + modulus) % modulus;
}

// The sums of terms, each of which is its step times a whole number from 0 to its bound.
class BoundedSum {
 public:
  void add(const Region& region) {
    const auto add_axis = [&](int64_t stride, int64_t extent) {
      if (extent > 1 && stride > 0) terms_[count_++] = {.step = stride * region.element_bytes, .bound = extent - 1};
    };
    terms_[0].bound += region.element_bytes - 1;
    add_axis(region.row_stride, region.extents.rows);
    add_axis(region.col_stride, region.extents.cols);
    add_axis(region.batch_stride, region.extents.batch);
  }

  bool reaches(Wide target) {
    simplify();
    return search(count_ - 1, target);
  }

 private:
  struct Term {
    int64_t step = 1;
    Wide bound = 0;
    Wide largest_sum = 0;  // of this term and the smaller ones
    int64_t divisor = 1;   // the greatest that their steps have in common
  };

  // Sorts the terms by their steps. A term whose gaps a smaller one fills becomes part of that one, which leaves two
  // or three terms of the usual layouts.
  void simplify() {
    for (int i = 1; i < count_; ++i) {
      for (int j = i; j > 0 && terms_[j].step < terms_[j - 1].step; --j) std::swap(terms_[j], terms_[j - 1]);
    }
    int kept = 0;
    for (int i = 0; i < count_; ++i) {
      const Term term = terms_[i];
      Term* const end = terms_.data() + kept;
      Term* const filler = std::find_if(terms_.data(), end, [&](const Term& smaller) {
        return term.step % smaller.step == 0 && term.step / smaller.step <= smaller.bound + 1;
      });
      if (filler != end) {
        filler->bound += term.step / filler->step * term.bound;
      } else if (term.bound > 0) {
        terms_[kept++] = term;
      }
    }
    count_ = kept;
    for (int i = 0; i < count_; ++i) {
      Term& term = terms_[i];
      term.largest_sum = term.step * term.bound + (i > 0 ? terms_[i - 1].largest_sum : 0);
      term.divisor = std::gcd(term.step, i > 0 ? terms_[i - 1].divisor : 0);
    }
  }

  // Tries only those multiples of the last term whose remainder the smaller terms can reach and their divisor divides.
  [[nodiscard]] bool search(int last, Wide target) const {
    if (last < 0) return target == 0;
    const Term& term = terms_[last];
    if (target < 0 || target > term.largest_sum || target % term.divisor != 0) return false;
    if (last == 0) return true;
    const Term& rest = terms_[last - 1];
    const Wide least = ceil_div<Wide>(std::max<Wide>(target - rest.largest_sum, 0), term.step);
    const Wide most = std::min(term.bound, target / term.step);
    if (least > most) return false;
    const int64_t period = rest.divisor / term.divisor;
    const Wide residue = target / term.divisor % period * modular_inverse(term.step / term.divisor, period) % period;
    for (Wide times = least + (residue + period - least % period) % period; times <= most; times += period) {
      if (search(last - 1, target - times * term.step)) return true;
    }
    return false;
  }

  std::array<Term, 7> terms_{};  // the bytes within an element, and three axes of each region
  int count_ = 1;
};

// The regions of one matrix.
class RegionFinder {
 public:
  explicit RegionFinder(const Dimensions& extents) : extents_(extents) {}

  [[nodiscard]] Regions of(const View& dense) const { return {region_of("the dense matrix", dense, extents_)}; }

  [[nodiscard]] Regions of(const Structured& arrays) const {
    const auto [rows, cols, batch] = extents_;
    return {region_of(values_name, values_of(arrays), {rows, values_per_row(cols), batch}),
            region_of("the positions of the sparse matrix", positions_of(arrays),
                      {rows, position_bytes_per_row(cols), batch})};
  }

  [[nodiscard]] Regions of(const Compact& a) const {
    const auto [rows, cols, batch] = extents_;
    const Dimensions groups{rows, a.groups(cols), batch};
    return {region_of(values_name, a.values, extents_of_values(a, extents_)),
            region_of("the pattern of the sparse matrix", a.pattern, {rows, position_bytes_per_row(cols), batch}),
            indices(a.offsets, rows * a.segments + 1, offsets_name),
            region_of("the scales of the sparse matrix", a.scales, groups),
            region_of("the zero points of the sparse matrix", a.zero_points, groups)};
  }

  [[nodiscard]] Regions of(const Csr& csr) const { return of_lines(lines_of(csr, extents_), 1); }
  [[nodiscard]] Regions of(const Csc& csc) const { return of_lines(lines_of(csc, extents_), 1); }
  [[nodiscard]] Regions of(const Bsr& bsr) const {
    return of_lines(lines_of(bsr, extents_), bsr.shape.height * bsr.shape.width);
  }

  [[nodiscard]] Regions of(const Coo& coo) const {
    return {values(coo.values, coo.entries), indices(coo.rows, coo.entries), indices(coo.cols, coo.entries)};
  }

  [[nodiscard]] Regions of(const BlockedEll& ell) const {
    return {values(ell.values, extents_.rows * ell.width * ell.block_size),
            indices(ell.indices, ceil_div(extents_.rows, ell.block_size) * ell.width)};
  }

  [[nodiscard]] Regions of(const SlotMajorEll& ell) const {
    const int64_t slots = ceil_div(extents_.rows, ell.shape.height) * ell.width;
    return {values(ell.values, slots * ell.shape.height * ell.shape.width), indices(ell.indices, slots)};
  }

 private:
  static constexpr const char* values_name = "the values of the sparse matrix";
  static constexpr const char* offsets_name = "the offsets of the sparse matrix";

  [[nodiscard]] Region values(const View& view, int64_t count) const {
    return {values_name, view.data, size_of(view.type), {1, count, extents_.batch}, 0, 1, view.batch_stride};
  }

  [[nodiscard]] Region indices(const Indices& array, int64_t count,
                               const char* name = "the indices of the sparse matrix") const {
    return {name, array.data, array.bytes(), {1, count, extents_.batch}, 0, 1, array.batch_stride};
  }

  [[nodiscard]] Regions of_lines(const CompressedLines& compressed, int64_t values_per_entry) const {
    const Csr& csr = compressed.arrays;
    return {values(csr.values, csr.entries * values_per_entry), indices(csr.indices, csr.entries),
            indices(csr.offsets, csr.entries > 0 ? compressed.lines + 1 : 0, offsets_name)};
  }

  Dimensions extents_;
};

}  // namespace

Regions regions_of(const Matrix& matrix) {
  return std::visit([&](const auto& arrays) { return RegionFinder(matrix.extents).of(arrays); }, matrix.arrays);
}

// Counting b's bytes back from its last one gives every term the same sign.
bool share_a_byte(const Region& a, const Region& b) {
  BoundedSum sum;
  sum.add(a);
  sum.add(b);
  return sum.reaches(Wide{b.first()} + b.span() - 1 - a.first());
}

void refuse_overlap(const Region& written, const Region& other) {
  fail(LACUNA_INVALID_VALUE, "there is an overlap of ", written.name, " with ", other.name,
       ", but this call cannot work in place: what it writes must share no byte with another argument");
}

void check_same_or_apart(const Operand& input, const Operand& output) {
  const View& in = input.view;
  const View& out = output.view;
  if (in.data != out.data) {
    if (!overlap(region_of(input), region_of(output))) return;
    fail(LACUNA_INVALID_VALUE, "there is an overlap of ", output.name, " with ", input.name,
         ", but to work in place they must be the same view");
  }
  if (size_of(in.type) != size_of(out.type) || in.row_stride != out.row_stride || in.col_stride != out.col_stride ||
      in.batch_stride != out.batch_stride) {
    fail(LACUNA_INVALID_VALUE, input.name, " has the data of ", output.name, ", but other strides or another type");
  }
}

}  // namespace lacuna
