#include "bench/svg.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/text.hpp"

namespace lacuna::clients::bench {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      result += letter;
    }
  }
  return result;
}

LogAxis::LogAxis(const std::vector<double>& values, double first_pixel, double last_pixel)
    : first_pixel_(first_pixel), last_pixel_(last_pixel) {
  const auto [least, most] = std::ranges::minmax(values);
  const double margin = std::max(1.15, std::pow(most / least, 0.04));
  low_ = least / margin;
  high_ = most * margin;
}

double LogAxis::pixel(double value) const {
  return std::lerp(first_pixel_, last_pixel_, std::log(value / low_) / std::log(high_ / low_));
}

// The coarsest round steps that give enough of them.
std::vector<double> LogAxis::ticks() const {
  std::vector<double> ticks;
  for (const std::vector<double>& steps :
       {std::vector<double>{1}, {1, 2, 5}, {1, 1.5, 2, 3, 5, 7}, {1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9}}) {
    ticks.clear();
    for (auto power = static_cast<int>(std::floor(std::log10(low_))); power <= std::log10(high_); ++power) {
      for (const double step : steps) {
        if (const double tick = step * std::pow(10, power); tick >= low_ && tick <= high_) ticks.push_back(tick);
      }
    }
    if (ticks.size() >= 4) break;
  }
  return ticks;
}

Svg::Svg(double width, double height, std::string_view title, std::string_view subtitle)
    : markup_(fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" )"
                          R"(role="img" aria-label="{2}" font-family="sans-serif" font-size="12" fill="#222">)"
                          "\n",
                          width, height, escaped(title))) {
  bar({0, 0}, {width, height}, "#fff");  // so that the file is legible on a dark page
  text({12, 24}, title, R"(font-size="16" font-weight="bold")");
  text({12, 43}, subtitle, R"(fill="#555")");
}

void Svg::line(Point from, Point to, std::string_view attributes) {
  markup_ += fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" {}/>{})", from.x, from.y, to.x, to.y,
                         attributes, '\n');
}

void Svg::text(Point at, std::string_view content, std::string_view attributes) {
  markup_ +=
      fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>{})", at.x, at.y, attributes, escaped(content), '\n');
}

void Svg::bar(Point corner, Point opposite, std::string_view colour) {
  markup_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>{})",
                         std::min(corner.x, opposite.x), std::min(corner.y, opposite.y),
                         std::abs(opposite.x - corner.x), std::abs(opposite.y - corner.y), colour, '\n');
}

void Svg::dot(Point at, double radius, std::string_view colour, std::string_view tooltip) {
  markup_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}" opacity=".7">{}</circle>{})", at.x, at.y,
                         radius, colour, tooltip.empty() ? "" : "<title>" + escaped(tooltip) + "</title>", '\n');
}

}  // namespace lacuna::clients::bench
