#include "bench/totals.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "bench/summary.hpp"

namespace lacuna::clients::bench {
namespace {

void add(Total& total, const Row& row) {
  const auto count = static_cast<double>(row.product.count);
  const auto add_to = [&](Total::Sum& sum, std::optional<double> us) {
    sum = sum && us ? Total::Sum(*sum + (count * *us)) : std::nullopt;
  };
  const std::optional<double> plain_us = time_if_right(row.plain.value_or(row.lacuna.measured));
  total.products += count;
  add_to(total.lacuna_us, time_if_right(row.lacuna.measured));
  add_to(total.plain_us, plain_us);
  add_to(total.dense_us, row.dense ? time_if_right(*row.dense) : plain_us);
  add_to(total.baseline_us, row.baseline ? std::optional(row.baseline->us) : std::nullopt);
  std::optional<double> best_us;
  for (size_t peer = 0; peer < total.peer_us.size(); ++peer) {
    const std::optional<double> us = peer < row.peers.size() ? row.peers[peer].us : std::nullopt;
    add_to(total.peer_us[peer], us);
    if (us && (!best_us || us < best_us)) best_us = us;
  }
  add_to(total.best_peer_us, best_us);
}

bool has_same_layers_for_each_n(const std::vector<const Row*>& rows) {
  std::map<int64_t, std::multiset<std::tuple<std::string, int64_t, int64_t, int64_t>>> by_n;
  for (const Row* row : rows) {
    const Case& layer = row->product;
    by_n[layer.n].emplace(layer.name, layer.m, layer.k, layer.count);
  }
  return std::ranges::all_of(by_n, [&](const auto& layers) { return layers.second == by_n.begin()->second; });
}

}  // namespace

std::vector<Total> totals_of(const Sweep& sweep) {
  if (sweep.not_run > 0) return {};
  std::vector<Row> left_out;
  left_out.reserve(sweep.left_out.size());
  for (const Case& product : sweep.left_out) left_out.push_back({.product = product});
  std::vector<std::string> sets;
  std::map<std::string, std::vector<const Row*>> rows_of;
  for (const Row& row : sweep.rows) {
    if (!rows_of.contains(row.product.set)) sets.push_back(row.product.set);
    rows_of[row.product.set].push_back(&row);
  }
  for (const Row& row : left_out) rows_of[row.product.set].push_back(&row);

  std::vector<Total> totals;
  for (const std::string& set : sets) {
    const std::vector<const Row*>& rows = rows_of[set];
    if (std::ranges::all_of(rows, [](const Row* row) { return row->product.name.empty() && row->product.count == 1; }))
      continue;
    const bool by_tokens = has_same_layers_for_each_n(rows);
    std::map<std::optional<int64_t>, Total> sums;
    for (const Row* row : rows) {
      const std::optional<int64_t> tokens = by_tokens ? std::optional(row->product.n) : std::nullopt;
      const Total nothing{.set = set, .tokens = tokens, .peer_us = std::vector<Total::Sum>(sweep.peers.size(), 0)};
      add(sums.try_emplace(tokens, nothing).first->second, *row);
    }
    for (const auto& [tokens, total] : sums) totals.push_back(total);
  }
  return totals;
}

}  // namespace lacuna::clients::bench
