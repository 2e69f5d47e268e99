#include "bench/summary.hpp"

#include <algorithm>
#include <map>

#include "bench/cases.hpp"

namespace lacuna::clients::bench {
namespace {

std::optional<double> ratio(std::optional<double> above, std::optional<double> below) {
  return above && below ? std::optional(*above / *below) : std::nullopt;
}

void add(Group& group, const Row& row) {
  ++group.rows;
  group.us.add(time_if_right(row.lacuna.measured));
  group.tflop_per_s.add(tflop_per_s(row));
  group.gb_per_s.add(gb_per_s(row));
  for (size_t peer = 0; peer < group.over_peer.size(); ++peer) group.over_peer[peer].add(speedup_over_peer(row, peer));
  group.over_dense.add(speedup_over_dense(row));
  group.over_baseline.add(speedup_over_baseline(row));
  group.fused_over_plain.add(fused_over_plain(row));
  if (row.tuning) group.tuning_gain.add(row.tuning->gain);

  const std::optional<double> speedup = speedup_over_best_peer(row);
  group.over_best_peer.add(speedup);
  if (speedup && (group.worst == nullptr || *speedup < group.worst_speedup)) {
    group.worst = &row;
    group.worst_speedup = *speedup;
  }
}

}  // namespace

std::optional<double> time_if_right(const Measurement& measured) {
  return measured.status == Status::ok ? measured.us : std::nullopt;
}

std::optional<double> speedup_over_peer(const Row& row, size_t peer) {
  if (peer >= row.peers.size()) return std::nullopt;
  return ratio(row.peers[peer].us, time_if_right(row.plain ? *row.plain : row.lacuna.measured));
}

std::optional<double> speedup_over_best_peer(const Row& row) {
  std::optional<double> least;
  for (size_t peer = 0; peer < row.peers.size(); ++peer) {
    if (const auto speedup = speedup_over_peer(row, peer)) least = std::min(*speedup, least.value_or(*speedup));
  }
  return least;
}

std::optional<double> speedup_over_dense(const Row& row) {
  if (!row.dense) return std::nullopt;
  return ratio(time_if_right(*row.dense), time_if_right(row.plain ? *row.plain : row.lacuna.measured));
}

std::optional<double> speedup_over_baseline(const Row& row) {
  return row.baseline ? ratio(row.baseline->us, time_if_right(row.lacuna.measured)) : std::nullopt;
}

Change change_of(const Sweep& sweep, const Row& row) {
  const std::optional<double> speedup = speedup_over_baseline(row);
  if (!speedup || !row.baseline || !sweep.comparison) return Change::unknown;
  const double allowed =
      1 + sweep.comparison->threshold + row.baseline->spread + row.lacuna.measured.spread.value_or(0);
  if (*speedup > allowed) return Change::faster;
  return 1 / *speedup > allowed ? Change::slower : Change::same;
}

const char* change_name(Change change) {
  if (change == Change::unknown) return "";
  if (change == Change::same) return "same";
  return change == Change::faster ? "faster" : "slower";
}

std::optional<double> fused_over_plain(const Row& row) {
  return row.plain ? ratio(time_if_right(row.lacuna.measured), time_if_right(*row.plain)) : std::nullopt;
}

std::optional<double> tflop_per_s(const Row& row) {
  if (operations(row.product) == 0) return std::nullopt;
  return ratio(operations(row.product) * 1e-6, time_if_right(row.lacuna.measured));
}

std::optional<double> gb_per_s(const Row& row) {
  return ratio(bytes_moved(row.product) * 1e-3, time_if_right(row.lacuna.measured));
}

bool is_cached(const Row& row) {
  return row.lacuna.measured.cached || (row.plain && row.plain->cached) || (row.dense && row.dense->cached) ||
         std::ranges::any_of(row.peers, &Measurement::cached);
}

std::vector<std::string> faults(const Row& row) {
  std::vector<std::string> lines;
  const auto note = [&](const std::string& subject, const Measurement& measured) {
    if (measured.status != Status::ok) lines.push_back(subject + status_name(measured.status) + ": " + measured.fault);
  };
  note("", row.lacuna.measured);
  if (row.plain) note("the plain product ", *row.plain);
  if (row.dense && row.dense->status == Status::wrong) note("the dense product ", *row.dense);
  if (row.tuning) {
    for (const Trial& trial : row.tuning->candidates) note("candidate " + trial.label() + " ", trial.measured);
  }
  return lines;
}

std::string family_of(const std::string& set) { return set.substr(0, set.find('_')); }

std::vector<Group> summarise(const Sweep& sweep) {
  const auto empty_group = [&](const std::string& name, Group::Kind kind) {
    return Group{.name = name, .kind = kind, .over_peer = std::vector<GeometricMean>(sweep.peers.size())};
  };

  Group all = empty_group("all", Group::Kind::all);
  std::map<std::string, Group> sets;
  std::map<std::string, Group> families;
  std::map<std::string, std::string> last_set_of_family;
  std::vector<std::string> order;
  for (const Row& row : sweep.rows) {
    const std::string& name = row.product.set;
    const std::string family = family_of(name);
    const auto [set, fresh] = sets.try_emplace(name, empty_group(name, Group::Kind::set));
    if (fresh) {
      order.push_back(name);
      last_set_of_family[family] = name;
    }
    add(set->second, row);
    add(families.try_emplace(family, empty_group(family + "_*", Group::Kind::family)).first->second, row);
    add(all, row);
  }

  std::vector<Group> groups;
  for (const std::string& name : order) {
    groups.push_back(sets.at(name));
    const Group& family = families.at(family_of(name));
    if (last_set_of_family.at(family_of(name)) == name && family.rows > groups.back().rows) groups.push_back(family);
  }
  groups.push_back(all);
  return groups;
}

}  // namespace lacuna::clients::bench
