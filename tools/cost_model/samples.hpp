// Timed candidates, as the cost model sees them.
#pragma once

#include <deque>
#include <istream>
#include <vector>

#include "kernels/family.hpp"
#include "published.hpp"

namespace lacuna::fit {

struct Sample {
  Candidate candidate;
  const Family* family;
  double measured_us;
  const Shape* expanded = nullptr;  // the whole product, if the candidate takes a panel of it

  [[nodiscard]] double estimated_us() const;
};

// The samples of one case, of which the selector takes one.
struct Contest {
  std::vector<size_t> samples;
  bool is_held_out;
  bool is_whole;  // else it has one family's alone, as a chip that runs no other has
};

// The samples point into it.
class Samples {
 public:
  // Reads the lines that measurements.py writes, and passes over the kernels that this release lacks.
  explicit Samples(std::istream& input);
  explicit Samples(const std::vector<PublishedTime>& times);
  Samples(const Samples&) = delete;
  Samples& operator=(const Samples&) = delete;

  std::vector<Sample> all;
  std::vector<Contest> contests;

 private:
  void read_case(std::istream& line);

  std::deque<DeviceTraits> devices_;
  std::deque<Shape> shapes_;
};

}  // namespace lacuna::fit
