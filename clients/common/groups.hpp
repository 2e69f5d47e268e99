// What a grouped product must give: an ordinary product for each group, and nothing in the later columns.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <deque>
#include <vector>

#include "common/expected.hpp"

namespace lacuna::clients {

class ExpectedGroups {
 public:
  // The product's data must outlive this.
  ExpectedGroups(const HostProduct& product, lacuna_type d_type, Method method);

  Verdict check(const lacuna_dense& result) const;

 private:
  struct Group {
    int64_t index;
    int64_t first;
    int64_t count;
    Expected expected;
  };

  [[nodiscard]] lacuna_epilogue epilogue_of(int64_t group, int64_t first, int64_t count);
  Verdict check_later_columns(const lacuna_dense& result) const;

  HostProduct product_;
  std::deque<lacuna_dense> views_;  // of the groups' epilogues
  std::vector<Group> groups_;       // those that are not empty
};

}  // namespace lacuna::clients
