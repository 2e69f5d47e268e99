// Conversions on a GPU. Each goes through a sorted list of the matrix's entries, and waits for the stream.
#pragma once

#include "formats/conversion.hpp"

namespace lacuna {

struct CompactJob;

// The GPU must be the thread's current one. This does not wait.
void launch_compact_job(const CompactJob& job, void* stream);

class GpuConverter final : public Converter {
 public:
  GpuConverter(int ordinal, void* stream) : ordinal_(ordinal), stream_(stream) {}

  std::optional<Fault> validate(const Matrix& matrix, Arena& scratch) override;
  Census inspect(const Matrix& matrix, Arena& scratch) override;
  Csr to_csr(const Matrix& from, const Selection& selection, const IndexForm& form, Arena& result,
             Arena& scratch) override;
  BlockedEll to_blocked_ell(const Matrix& from, const Selection& selection, const IndexForm& form, Arena& result,
                            Arena& scratch) override;
  void fill(const Matrix& from, const Selection& selection, const Matrix& to, Arena& scratch) override;
  Csr sort_by_row(const Matrix& from, int64_t* permutation, Arena& result, Arena& scratch) override;
  void copy_values(const View& from, const int64_t* permutation, const View& to, const Dimensions& extents) override;

 private:
  int ordinal_;
  void* stream_;
};

}  // namespace lacuna
