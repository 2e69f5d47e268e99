#include "bench/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "bench/cases.hpp"
#include "bench/labels.hpp"
#include "bench/summary.hpp"
#include "bench/svg.hpp"

namespace lacuna::clients::bench {
namespace {

constexpr double width = 900;
constexpr double top = 64;

constexpr std::string_view grid_line = R"(stroke="#e4e4e4")";
constexpr std::string_view mark_line = R"(stroke="#222")";
constexpr std::string_view dashed_line = R"(stroke="#222" stroke-dasharray="5 4")";
constexpr std::string_view centred = R"(text-anchor="middle")";
constexpr std::string_view flush_right = R"(text-anchor="end")";

// Okabe and Ito's colours, which people with colour blindness can tell apart, and greys.
constexpr std::array palette{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777", "#000", "#bbb"};

std::string nothing_to_draw(std::string_view title, std::string_view why) {
  return Svg(width, top, title, why).finished();
}

std::string tip(const Row& row, double value, std::string_view unit) {
  return fmt::format("{} {}, {}: {:.3g}{}", where(row), lacuna_type_name(row.product.a_type), row.lacuna.label(), value,
                     unit);
}

struct Sample {
  const Row* row;
  double x;
  double y;
};

// Both axes are logarithmic, and each family of sets has a colour.
class Scatter {
 public:
  static constexpr double left = 72;
  static constexpr double right = width - 150;
  static constexpr double bottom = 410;

  Scatter(std::string_view title, std::string_view subtitle, const std::vector<Sample>& samples, double marked_y)
      : svg(width, bottom + 50, title, subtitle),
        x(values(samples, &Sample::x, samples.front().x), left, right),
        y(values(samples, &Sample::y, marked_y), bottom, top),
        samples_(&samples) {}

  void draw(std::string_view x_title, std::string_view y_title, std::string_view y_unit) {
    for (const double tick : x.ticks()) {
      svg.line({x.pixel(tick), top}, {x.pixel(tick), bottom}, grid_line);
      svg.text({x.pixel(tick), bottom + 16}, fmt::format("{:g}", tick), centred);
    }
    for (const double tick : y.ticks()) {
      svg.line({left, y.pixel(tick)}, {right, y.pixel(tick)}, grid_line);
      svg.text({left - 6, y.pixel(tick) + 4}, fmt::format("{:g}", tick), flush_right);
    }
    svg.text({(left + right) / 2, bottom + 38}, x_title, centred);
    svg.text({-(top + bottom) / 2, 20}, y_title, R"svg(text-anchor="middle" transform="rotate(-90)")svg");
    for (const Sample& sample : *samples_) {
      const Row& row = *sample.row;
      svg.dot(at(sample.x, sample.y), 3.5, colour_of(family_of(row.product.set)), tip(row, sample.y, y_unit));
    }
  }

  [[nodiscard]] Point at(double x_value, double y_value) const { return {x.pixel(x_value), y.pixel(y_value)}; }

  Svg svg;
  LogAxis x;
  LogAxis y;

 private:
  static std::vector<double> values(const std::vector<Sample>& samples, double Sample::* member, double extra) {
    std::vector<double> result{extra};
    for (const Sample& sample : samples) result.push_back(sample.*member);
    return result;
  }

  // A new family enters the legend; those that the palette has no colour for share its last.
  const char* colour_of(const std::string& family) {
    const size_t index = std::ranges::find(families_, family) - families_.begin();
    if (index == families_.size()) {
      families_.push_back(family);
      if (index < palette.size()) {
        const double baseline = top + 12 + (20.0 * index);
        svg.dot({right + 20, baseline - 4}, 5, palette[index]);
        svg.text({right + 31, baseline}, index + 1 == palette.size() ? "others" : fmt::format("{:.16}", family));
      }
    }
    return palette[std::min(index, palette.size() - 1)];
  }

  const std::vector<Sample>* samples_;
  std::vector<std::string> families_;
};

std::string against(const Sweep& sweep) {
  return fmt::format("{}; timed {}; against {}{}", sweep.device, launches_name(sweep.launches),
                     sweep.peers.size() > 1 ? "the fastest of " : "", fmt::join(sweep.peers, ", "));
}

// Over one rival.
struct Speedups {
  std::string_view rival;
  std::string subtitle;
  std::optional<double> (*of_row)(const Row&);
  GeometricMean Group::* of_group;
};

std::string chart_of_sets(const Sweep& sweep, const Speedups& over) {
  const std::string title = fmt::format("Speed-up of each set over {}", over.rival);
  constexpr double pitch = 22;
  constexpr double left = 210;
  constexpr double right = width - 64;

  std::vector<double> speedups{1};
  for (const Row& row : sweep.rows) {
    if (const auto speedup = over.of_row(row)) speedups.push_back(*speedup);
  }
  if (speedups.size() == 1)
    return nothing_to_draw(title, fmt::format("No row has a time for both Lacuna and {}.", over.rival));
  const LogAxis axis(speedups, left, right);
  const std::vector<Group> groups = summarise(sweep);
  const double bottom = top + (pitch * groups.size());

  Svg svg(width, bottom + 48, title, over.subtitle);
  for (const double tick : axis.ticks()) {
    svg.line({axis.pixel(tick), top}, {axis.pixel(tick), bottom}, grid_line);
    svg.text({axis.pixel(tick), bottom + 16}, fmt::format("{:g}×", tick), centred);
  }
  double middle = top - (pitch / 2);
  for (const Group& group : groups) {
    middle += pitch;
    const bool is_set = group.kind == Group::Kind::set;
    const std::string_view label = is_set ? flush_right : R"(text-anchor="end" font-weight="bold")";
    svg.text({left - 10, middle + 4}, fmt::format("{:.26} ({})", group.name, (group.*over.of_group).count()), label);
    const std::optional<double> mean = (group.*over.of_group).value();
    if (!mean) continue;
    svg.bar({axis.pixel(1), middle - 8}, {axis.pixel(*mean), middle + 8}, *mean >= 1 ? "#8fc3e6" : "#f0b088");
    svg.text({width - 14, middle + 4}, fmt::format("{:.2f}×", *mean), label);
    for (const Row& row : sweep.rows) {
      const std::optional<double> speedup = over.of_row(row);
      if (speedup && is_set && row.product.set == group.name)
        svg.dot({axis.pixel(*speedup), middle}, 2, "#333", tip(row, *speedup, "×"));
    }
  }
  svg.line({axis.pixel(1), top}, {axis.pixel(1), bottom}, mark_line);
  svg.text({(left + right) / 2, bottom + 38},
           "Bars are geometric means, and dots are rows. To the right of 1×, this run of Lacuna is faster.", centred);
  return svg.finished();
}

}  // namespace

std::string speedup_by_set_chart(const Sweep& sweep) {
  return chart_of_sets(sweep, {"the best peer", against(sweep), speedup_over_best_peer, &Group::over_best_peer});
}

std::string baseline_chart(const Sweep& sweep) {
  return chart_of_sets(sweep, {"the baseline", sweep.device, speedup_over_baseline, &Group::over_baseline});
}

std::string speedup_by_row_chart(const Sweep& sweep) {
  constexpr std::string_view title = "Speed-up of each row over the best peer";
  std::vector<Sample> samples;
  for (const Row& row : sweep.rows) {
    if (const auto speedup = speedup_over_best_peer(row)) {
      samples.push_back({.row = &row, .x = operations(row.product) * 1e-9, .y = *speedup});
    }
  }
  if (samples.empty()) return nothing_to_draw(title, "No row has a time for both Lacuna and a peer.");
  Scatter plot(title, against(sweep), samples, 1);
  plot.draw("Work (GFLOP of the dense product)", "The best peer's time over Lacuna's", "×");
  plot.svg.line(plot.at(plot.x.low(), 1), plot.at(plot.x.high(), 1), mark_line);
  return plot.svg.finished();
}

std::string roofline_chart(const Sweep& sweep) {
  constexpr std::string_view title = "Roofline";
  std::vector<Sample> samples;
  for (const Row& row : sweep.rows) {
    if (const auto rate = tflop_per_s(row)) {
      samples.push_back({.row = &row, .x = operations(row.product) / bytes_moved(row.product), .y = *rate});
    }
  }
  if (samples.empty()) return nothing_to_draw(title, "No row has a time.");
  const double best = std::ranges::max(samples, {}, &Sample::y).y;
  Scatter plot(title,
               fmt::format("Dashed: the best rate in this run, {:.4g} TFLOP/s, not the chip's peak.{}", best,
                           sweep.copy_gb_per_s
                               ? fmt::format(" Solid: the measured copy bandwidth, {:.4g} GB/s.", *sweep.copy_gb_per_s)
                               : ""),
               samples, best);
  plot.draw("Operations of the dense product for each byte moved", "TFLOP/s, dense-equivalent", " TFLOP/s");

  double ridge = plot.x.low();
  if (sweep.copy_gb_per_s) {
    const double slope = *sweep.copy_gb_per_s * 1e-3;
    const double start = std::max(plot.x.low(), plot.y.low() / slope);
    ridge = std::clamp(best / slope, plot.x.low(), plot.x.high());
    if (start < ridge) plot.svg.line(plot.at(start, start * slope), plot.at(ridge, ridge * slope), mark_line);
  }
  plot.svg.line(plot.at(ridge, best), plot.at(plot.x.high(), best), dashed_line);
  return plot.svg.finished();
}

}  // namespace lacuna::clients::bench
