#include "bench/baseline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <deque>
#include <set>

#include "bench/csv.hpp"
#include "bench/csv_reader.hpp"
#include "common/sizes/input.hpp"

namespace lacuna::clients::bench {
namespace {

constexpr size_t most_bytes = size_t{1} << 28;

std::vector<CsvRecord> read_records(const std::string& path) {
  sizes::Input input(path);
  std::string text;
  for (std::string piece = input.next_piece(); !piece.empty(); piece = input.next_piece()) {
    text += piece;
    if (text.size() > most_bytes) throw BadSizeFile(fmt::format("{}: it has over {} MiB", path, most_bytes >> 20));
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  const std::string_view header = std::string_view(text).substr(0, text.find_first_of("\r\n"));
  if (header.find("lacuna_us") == std::string_view::npos) {
    throw BadSizeFile(path + ": it has no column lacuna_us, so --csv did not write it");
  }
  return parse_csv(text, path);
}

std::string field(const CsvRecord& record, std::string_view column) {
  const auto found = record.fields.find(column);
  return found == record.fields.end() ? "" : found->second;
}

// With a decimal point or a decimal comma.
std::optional<double> number_in(std::string text) {
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() && std::isfinite(value) ? std::optional(value)
                                                                                          : std::nullopt;
}

// Without what a spreadsheet changes: the mark of a text, the digits of a number, and 2:4, which it takes for a time.
std::string canonical(std::string text) {
  if (text.starts_with('\'')) text.erase(0, 1);
  if (text.starts_with("2:04") || text.starts_with("02:04")) return "2:4";
  const std::optional<double> value = number_in(text);
  if (!value) return text;
  return *value == std::trunc(*value) ? fmt::format("{}", *value) : fmt::format("{:.5g}", *value);
}

// A file of an earlier release has fewer columns. How often a case runs, and whether it is optimised, do not change it.
std::vector<std::string> columns_of_case(const CsvRecord& listed, const CsvRecord& earlier) {
  std::vector<std::string> columns;
  for (const auto& [column, value] : listed.fields) {
    if (earlier.fields.contains(column) && column != "count" && column != "optimize") columns.push_back(column);
  }
  return columns;
}

std::vector<std::string> key_of(const CsvRecord& record, const std::vector<std::string>& columns) {
  std::vector<std::string> key;
  key.reserve(columns.size());
  for (const std::string& column : columns) key.push_back(canonical(field(record, column)));
  return key;
}

// Empty for a row that was wrong or did not run.
std::optional<EarlierTime> time_of(const CsvRecord& record, const std::string& path) {
  const std::string status = field(record, "status");
  if (status == status_name(Status::wrong) || status == status_name(Status::failed)) return std::nullopt;
  const auto at_least = [&](const char* column, double least) {
    const std::string text = field(record, column);
    const double value = text.empty() ? 0 : number_in(text).value_or(-1);
    if (value >= least) return value;
    throw BadSizeFile(fmt::format("{}:{}: {} is '{}', which is no measurement", path, record.line, column, text));
  };
  const Trial ran{.kernel = field(record, "kernel"),
                  .splits = static_cast<int64_t>(std::min(at_least("splits", 0), 1e9))};
  return EarlierTime{at_least("lacuna_us", 1e-9), at_least("lacuna_spread", 0), ran.label()};
}

std::string origin_of(const std::vector<CsvRecord>& records, const std::string& path, Launches launches) {
  std::set<std::string> origins;
  for (const CsvRecord& record : records) {
    // Release 0.1 chained all launches, and did not say so.
    const std::string method = record.fields.contains("method") ? field(record, "method") : "chained";
    if (method != launches_name(launches)) {
      throw BadUsage(fmt::format("{0} was timed {1}, and this run would be timed {2}: add --launches {1}", path, method,
                                 launches_name(launches)));
    }
    if (record.fields.contains("device")) {
      origins.insert(fmt::format("Lacuna {} on {}", field(record, "version"), field(record, "device")));
    }
  }
  return origins.empty() ? "a run that did not record its device" : fmt::format("{}", fmt::join(origins, " and "));
}

}  // namespace

Baseline read_baseline(const Options& options, const std::vector<Case>& cases, Launches launches) {
  const std::string& path = options.baseline_path;
  const std::vector<CsvRecord> earlier = read_records(path);
  if (earlier.empty()) throw BadSizeFile(path + ": it has no rows");
  std::string list = list_header();
  for (const Case& product : cases) list += list_line(product);
  const std::vector<CsvRecord> listed = parse_csv(list, "the cases");
  const std::vector<std::string> columns = columns_of_case(listed.front(), earlier.front());
  for (const char* needed : {"M", "N", "K"}) {
    if (std::ranges::count(columns, needed) == 0)
      throw BadSizeFile(fmt::format("{}: it has no column {}", path, needed));
  }

  Baseline baseline{
      .comparison = {path, origin_of(earlier, path, launches), options.threshold_percent / 100, earlier.size()},
      .times = {}};
  std::map<std::vector<std::string>, std::deque<std::optional<EarlierTime>>> by_case;
  for (const CsvRecord& record : earlier) by_case[key_of(record, columns)].push_back(time_of(record, path));
  for (const CsvRecord& record : listed) {
    auto& repeats = by_case[key_of(record, columns)];
    baseline.times.push_back(repeats.empty() ? std::nullopt : repeats.front());
    if (repeats.empty()) continue;
    repeats.pop_front();
    --baseline.comparison.unmatched;
  }
  if (std::ranges::none_of(baseline.times, [](const auto& time) { return time.has_value(); })) {
    throw BadUsage(path +
                   " has a time for none of these cases: they must agree in set, sizes, types, format and layout");
  }
  return baseline;
}

}  // namespace lacuna::clients::bench
