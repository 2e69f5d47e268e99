// What the fit minimises, as a function of the logarithms of the samples' estimates.
#pragma once

#include <Eigen/Core>

#include "samples.hpp"

namespace lacuna::fit {

// A row for each sample, and a column for the logarithm of each constant.
using Jacobian = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Score {
  int cases = 0;
  double mean_loss = 0;   // the chosen kernel's time over the fastest's, less 1, in the geometric mean
  double worst_loss = 0;  // likewise
  double error = 0;       // of the chosen kernel's estimate, relative to its time, in the root mean square
};

// The selector must rank a case's candidates rightly, and routes compare estimates across formats. So the loss is the
// time that a slightly uncertain selector would waste, plus the squared error of the estimates of the fast candidates.
class Objective {
 public:
  Objective(const Samples& samples, bool of_held_out);

  // The gradient is by the estimates.
  double loss(const Eigen::VectorXd& estimates, Eigen::VectorXd* gradient = nullptr) const;
  // Gauss and Newton's approximation, by the constants.
  [[nodiscard]] Eigen::MatrixXd curvature(const Eigen::VectorXd& estimates, const Jacobian& jacobian) const;
  [[nodiscard]] Score score(const Eigen::VectorXd& estimates) const;

  double weight_of_ranking = 1;

 private:
  struct Term {
    const Contest* contest;
    double weight;
    Eigen::ArrayXd times;    // their logarithms
    Eigen::ArrayXd excess;   // over the least of them
    Eigen::ArrayXd weights;  // of the errors
  };
  std::vector<Term> terms_;
};

}  // namespace lacuna::fit
