#include "common/groups.hpp"

#include <algorithm>
#include <string>

#include "common/matrix.hpp"

namespace lacuna::clients {

ExpectedGroups::ExpectedGroups(const HostProduct& product, lacuna_type d_type, Method method) : product_(product) {
  for (int64_t group = 0; group < std::ssize(product.ends); ++group) {
    const int64_t first = group == 0 ? 0 : product.ends[group - 1];
    const int64_t count = product.ends[group] - first;
    if (count == 0) continue;
    const HostProduct part{columns_of(product.a, group, 0, product.a.cols), columns_of(product.b, 0, first, count), 1,
                           epilogue_of(group, first, count), product.accumulation};
    groups_.push_back({group, first, count, Expected(part, d_type, method)});
  }
}

lacuna_epilogue ExpectedGroups::epilogue_of(int64_t group, int64_t first, int64_t count) {
  lacuna_epilogue epilogue = product_.epilogue;
  for (const lacuna_dense** view :
       {&epilogue.c, &epilogue.col_scale, &epilogue.bias, &epilogue.scale_d, &epilogue.residual}) {
    if (*view != nullptr) *view = &views_.emplace_back(columns_of(**view, group, first, count));
  }
  for (const lacuna_dense** view : {&epilogue.device_alpha, &epilogue.device_beta, &epilogue.row_scale}) {
    if (*view != nullptr) *view = &views_.emplace_back(columns_of(**view, group, 0, (*view)->cols));
  }
  return epilogue;
}

Verdict ExpectedGroups::check(const lacuna_dense& result) const {
  for (const auto& [index, first, count, expected] : groups_) {
    const Verdict verdict = expected.check_on_host(columns_of(result, 0, first, count));
    if (verdict.ok()) continue;
    return {"in group " + std::to_string(index) + ", whose " + std::to_string(count) + " columns are counted from " +
            std::to_string(first) + ", " + verdict.fault};
  }
  return check_later_columns(result);
}

Verdict ExpectedGroups::check_later_columns(const lacuna_dense& result) const {
  const std::vector<std::byte> poison(element_bytes(result.type), poison_byte(result.type));
  for (int64_t col = product_.ends.back(); col < result.cols; ++col) {
    for (int64_t row = 0; row < result.rows; ++row) {
      const lacuna_dense* const initial = product_.initial_d;
      const std::byte* const before = initial != nullptr ? address(*initial, 0, row, col) : poison.data();
      if (std::equal(before, before + poison.size(), address(result, 0, row, col))) continue;
      return {"D(" + std::to_string(row) + ", " + std::to_string(col) + ") is in no group, but has been written"};
    }
  }
  return {};
}

}  // namespace lacuna::clients
