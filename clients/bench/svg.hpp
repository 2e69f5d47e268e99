// Just enough SVG for the charts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lacuna::clients::bench {

// For text and attribute values, in HTML and in SVG.
std::string escaped(std::string_view text);

struct Point {
  double x;
  double y;
};

class LogAxis {
 public:
  // It covers the values, which are positive, and runs between these pixels.
  LogAxis(const std::vector<double>& values, double first_pixel, double last_pixel);

  [[nodiscard]] double pixel(double value) const;
  [[nodiscard]] double low() const { return low_; }
  [[nodiscard]] double high() const { return high_; }
  [[nodiscard]] std::vector<double> ticks() const;

 private:
  double low_;
  double high_;
  double first_pixel_;
  double last_pixel_;
};

class Svg {
 public:
  Svg(double width, double height, std::string_view title, std::string_view subtitle);

  // attributes are SVG's own, and never a user's text.
  void line(Point from, Point to, std::string_view attributes);
  void text(Point at, std::string_view content, std::string_view attributes = "");
  void bar(Point corner, Point opposite, std::string_view colour);
  void dot(Point at, double radius, std::string_view colour, std::string_view tooltip = "");

  [[nodiscard]] std::string finished() const { return markup_ + "</svg>\n"; }

 private:
  std::string markup_;
};

}  // namespace lacuna::clients::bench
