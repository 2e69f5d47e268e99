#include "host/unstructured/sums.hpp"

#include <complex>
#include <cstring>

#include "host/lanes.hpp"
#include "host/products.hpp"

namespace lacuna::host {
namespace {

constexpr int accumulators = 8;  // vectors: enough to hide the latency of two multiply-add units
constexpr int band_rows = 4;

// Columns from first up to end, step at a time. A step that is no whole number of vectors overlaps its last two.
struct Sweep {
  int first;
  int end;
  int step;
};

// Rows x Width vectors of sums stay in registers over all terms from first up to end.
template <class L, int Rows, int Width, class T>
LACUNA_INLINED inline void sum_terms(const Terms<T> terms, int64_t first, int64_t end, bool continues,
                                     const Sums<T> sums, const Sweep sweep) {
  using Vector = typename L::Vector;
  const auto col_of = [&](int i) LACUNA_INLINED { return Width == 2 ? i * (sweep.step - L::count) : i * L::count; };
  for (int64_t col = sweep.first; col < sweep.end; col += sweep.step) {
    const auto sum_at = [&](int i)
                            LACUNA_INLINED { return sums.data + i / Width * sums.pitch + col + col_of(i % Width); };
    Vector sum[Rows * Width];
#pragma GCC unroll 8
    for (int i = 0; i < Rows * Width; ++i) {
      Vector held{};
      if (continues) std::memcpy(&held, sum_at(i), sizeof held);
      sum[i] = held;
    }
    for (int64_t term = first; term < end; ++term) {
      const T* row = terms.b + col + terms.b_rows[term] * terms.b_pitch;
#pragma GCC unroll 8
      for (int i = 0; i < Rows * Width; ++i) {
        Vector b;
        std::memcpy(&b, row + col_of(i % Width), sizeof b);
        L::multiply_add(sum[i], terms.values[i / Width * band_terms + term], b);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < Rows * Width; ++i) {
      const Vector result = sum[i];
      std::memcpy(sum_at(i), &result, sizeof result);
    }
  }
}

template <class T>
struct RowJob {
  static constexpr int widest = accumulators;

  template <class L, int Width>
  LACUNA_INLINED void run(const Sweep sweep) const {
    const RowJob job = *this;  // a copy, which no store to the sums can change
    for (int row = 0; row < job.rows; ++row) {
      sum_terms<L, 1, Width>(job.terms, job.starts[row], job.starts[row + 1], job.continues && row == 0,
                             job.sums.from_row(row), sweep);
    }
  }

  Terms<T> terms;
  const int* starts;
  int rows;
  bool continues;
  Sums<T> sums;
};

template <class T>
struct BandJob {
  static constexpr int widest = accumulators / band_rows;

  template <class L, int Width>
  LACUNA_INLINED void run(const Sweep sweep) const {
    BandJob job = *this;
    for (int row = 0; row < job.rows; row += band_rows, job.terms.values += band_rows * band_terms) {
      sum_terms<L, band_rows, Width>(job.terms, 0, job.count, job.continues, job.sums.from_row(row), sweep);
    }
  }

  Terms<T> terms;
  int count;
  int rows;  // a multiple of band_rows
  bool continues;
  Sums<T> sums;
};

template <class Isa, class L, int Width, class Job>
[[gnu::noinline]] void run_sweep(const Job& job, Sweep sweep) {
  Isa::run([&]() LACUNA_INLINED { job.template run<L, Width>(sweep); });
}

// Whole vectors, in the widest steps that fit.
template <class Isa, class L, int Width, class Job>
void run_vectors(const Job& job, int first, int cols) {
  constexpr int step = Width * L::count;
  const int end = cols - (cols - first) % step;
  if (first < end) run_sweep<Isa, L, Width>(job, {first, end, step});
  if constexpr (Width > 1) {
    if (end < cols) run_vectors<Isa, L, Width / 2>(job, end, cols);
  }
}

// Returns false if there are too few columns for one vector.
template <class Isa, class L, class Job>
bool run_columns(const Job& job) {
  const int cols = job.terms.cols;
  if (cols < L::count) return false;
  const int ragged = cols % L::count == 0 ? 0 : L::count + cols % L::count;
  run_vectors<Isa, L, Job::widest>(job, 0, cols - ragged);
  if (ragged > 0) run_sweep<Isa, L, 2>(job, {cols - ragged, cols, ragged});
  return true;
}

template <class T, class Job>
void run(int kernel, const Job& job) {
  if constexpr (is_real<T>) {
    if (kernel == avx512 && run_columns<cpu::Avx512, Lanes<cpu::Avx512, T>>(job)) return;
    if (kernel != portable && run_columns<cpu::Avx2, Lanes<cpu::Avx2, T>>(job)) return;
    if (run_columns<cpu::Portable, Lanes<cpu::Portable, T>>(job)) return;
  }
  run_vectors<cpu::Portable, OneLane<T>, 2>(job, 0, job.terms.cols);
}

}  // namespace

template <class T>
void sum_rows(int kernel, const Terms<T>& terms, const int* starts, int rows, bool continues, Sums<T> sums) {
  run<T>(kernel, RowJob<T>{terms, starts, rows, continues, sums});
}

template <class T>
void sum_band(int kernel, const Terms<T>& terms, int count, int rows, bool continues, Sums<T> sums) {
  const int together = rows / band_rows * band_rows;
  if (together > 0) run<T>(kernel, BandJob<T>{terms, count, together, continues, sums});
  const int starts[] = {0, count};
  for (int row = together; row < rows; ++row) {
    Terms<T> own = terms;
    own.values += row * band_terms;
    sum_rows(kernel, own, starts, 1, continues, sums.from_row(row));
  }
}

#define LACUNA_INSTANTIATE(T)                                                   \
  template void sum_rows(int, const Terms<T>&, const int*, int, bool, Sums<T>); \
  template void sum_band(int, const Terms<T>&, int, int, bool, Sums<T>)
LACUNA_INSTANTIATE(float);
LACUNA_INSTANTIATE(double);
LACUNA_INSTANTIATE(std::complex<float>);
LACUNA_INSTANTIATE(std::complex<double>);

}  // namespace lacuna::host
