// The inner loop of SDDMM: a row of A times a column of B, a stretch of K at a time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "host/lanes.hpp"
#include "host/unstructured/sums.hpp"

namespace lacuna::host {

// The stretch of K, where a factor has to be copied.
inline constexpr int copied_line_bytes = 512;

template <class T>
struct LineCache {
  static constexpr int lines = 8192;

  int64_t groups[lines];  // that each place holds
  alignas(64) T elements[lines * (copied_line_bytes / sizeof(T))];
};

// A stretch of each row of a view, contiguous and in the type of the sums. If the view's are not, each is copied
// when it is first asked for, and stays until another needs its place.
template <class T>
class Lines {
 public:
  // Only rows from lowest to highest will be asked for.
  Lines(const View& view, bool is_plain, int64_t item, int64_t lowest, int64_t highest, int64_t first_k, int depth,
        LineCache<T>& cache)
      : view_(&view),
        cache_(&cache),
        item_(item),
        lowest_(lowest),
        end_(highest + 1),
        first_k_(first_k),
        depth_(depth) {
    if (is_plain) {
      plain_ = reinterpret_cast<const T*>(view.data) + view.index(item, 0, first_k);
      return;
    }
    // Rows that lie side by side share their cache lines, so they are copied together.
    group_bits_ = by_columns(view) ? 4 : 0;
    std::fill_n(cache.groups, std::min(places, ((highest - lowest) >> group_bits_) + 1), -1);
  }

  // For a line that will soon be asked for, and may lie anywhere.
  LACUNA_INLINED void prefetch(int64_t line) const {
    if (view_->col_stride != 1) return;
    const int bytes = size_of(view_->type);
    prefetch_bytes(view_->data + view_->index(item_, line, first_k_) * bytes, depth_ * bytes);
  }

  // It is good until the next call.
  LACUNA_INLINED const T* operator[](int64_t line) const {
    if (plain_ != nullptr) return plain_ + line * view_->row_stride;
    const int64_t group = (line - lowest_) >> group_bits_;
    const int64_t place = group & (places - 1);
    const int64_t first = lowest_ + (group << group_bits_);
    T* copy = cache_->elements + (place << group_bits_) * pitch;
    if (cache_->groups[place] != group) {
      const auto rows = static_cast<int>(std::min(int64_t{1} << group_bits_, end_ - first));
      load_block(*view_, {item_, first, first_k_, rows, depth_}, copy, pitch);
      cache_->groups[place] = group;
    }
    return copy + (line - first) * pitch;
  }

 private:
  static constexpr int pitch = copied_line_bytes / sizeof(T);
  static constexpr int64_t places = LineCache<T>::lines / 16;

  const View* view_;
  LineCache<T>* cache_;
  const T* plain_ = nullptr;
  int64_t item_;
  int64_t lowest_;
  int64_t end_;
  int64_t first_k_;
  int depth_;
  int group_bits_ = 0;
};

template <class T, int Count, class Vector>
LACUNA_INLINED inline T sum_of_lanes(const Vector& vector) {
  if constexpr (Count == 1) {
    return vector;
  } else if constexpr (Count == 2) {
    return vector[0] + vector[1];
  } else {
    cpu::Vector<T, sizeof(Vector) / 2> halves[2];
    std::memcpy(halves, &vector, sizeof vector);
    halves[0] += halves[1];
    return sum_of_lanes<T, Count / 2>(halves[0]);
  }
}

template <class L, class T>
LACUNA_INLINED inline T dot(const T* a, const T* b, int depth) {
  using Vector = typename L::Vector;
  const auto add = [&](Vector& sum, int k) LACUNA_INLINED {
    Vector of_a;
    Vector of_b;
    std::memcpy(&of_a, a + k, sizeof of_a);
    std::memcpy(&of_b, b + k, sizeof of_b);
    L::multiply_add(sum, of_a, of_b);
  };
  Vector even{};
  Vector odd{};
  int k = 0;
  for (; k + 2 * L::count <= depth; k += 2 * L::count) {
    add(even, k);
    add(odd, k + L::count);
  }
  if (k + L::count <= depth) {
    add(even, k);
    k += L::count;
  }
  even += odd;
  T sum = sum_of_lanes<T, L::count>(even);
  for (; k < depth; ++k) OneLane<T>::multiply_add(sum, a[k], b[k]);
  return sum;
}

}  // namespace lacuna::host
