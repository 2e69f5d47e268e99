#pragma once

#include "formats/conversion.hpp"
#include "host/team.hpp"

namespace lacuna::host {

class HostConverter final : public Converter {
 public:
  explicit HostConverter(Team& team) : team_(&team) {}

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
  Team* team_;
};

// Turns counts[1 + row], over the rows of all items, into offsets, and allocates the stacked CSR that has those.
Csr csr_with_counts(const Matrix& shape, int64_t* counts, const IndexForm& form, bool has_values, Arena& result);

}  // namespace lacuna::host
