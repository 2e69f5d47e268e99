// The numerical part of fit.py, which compiles it together with the selector. It reads the cases from standard input.
#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <iostream>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "constants.hpp"
#include "objective.hpp"

namespace lacuna::fit {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double inertia = 5e-4;        // keeps a constant where it is, if the times say little about it
constexpr double least_worth = 1.5e-3;  // of the held-out loss, for a constant to stay
constexpr int most_steps = 12;

// Levenberg and Marquardt's method, on the logarithms of the constants. One that is 0 or 1 has been dropped, and stays.
class Fitter {
 public:
  explicit Fitter(const Samples& samples) : samples_(&samples), training_(samples, false), held_out_(samples, true) {}

  // Errors come first, since the loss of a ranking is flat far from its minimum.
  void fit(bool from_afar) {
    for (const double weight : {0.0, 1.0}) {
      if (weight == 0 && !from_afar) continue;
      training_.weight_of_ranking = weight;
      for (int step = 0; step < most_steps; ++step) {
        linearise();
        if (!descend()) break;
      }
    }
  }

  // Sets each constant to 0 or 1 where, once the others have made up for it, the held-out sizes do not miss it.
  void drop() {
    linearise();
    for (Eigen::Index i = 0; i < jacobian_.cols(); ++i) {
      if (!is_free(i) || jacobian_.col(i).isZero()) continue;
      const VectorXd kept = values();
      const double allowed = held_out_.loss(estimates()) * (1 + least_worth);
      for (const double neutral : {0.0, 1.0}) {
        *constants_[i].value = neutral;
        for (int step = 0; step < 3 && descend();) ++step;
        if (held_out_.loss(estimates()) <= allowed) break;
        set(kept);
      }
    }
  }

  void print_scores(std::string_view stage) const {
    for (const Objective* objective : {&training_, &held_out_}) {
      const Score score = objective->score(estimates());
      std::cout << stage << ' ' << score.cases << ' ' << score.mean_loss << ' ' << score.worst_loss << ' '
                << score.error << '\n';
    }
  }

  // As they will stand in the source, so that the last scores are theirs.
  void round_and_print() {
    for (const Constant& constant : constants_) {
      const double unit = std::pow(10, std::floor(std::log10(*constant.value)) - 2);
      if (*constant.value != 0) *constant.value = std::round(*constant.value / unit) * unit;
      std::cout << "constant " << *constant.value << '\n';
    }
  }

 private:
  [[nodiscard]] bool is_free(Eigen::Index i) const { return *constants_[i].value != 0 && *constants_[i].value != 1; }

  [[nodiscard]] VectorXd values() const {
    return VectorXd::NullaryExpr(std::ssize(constants_), [&](Eigen::Index i) { return *constants_[i].value; });
  }

  void set(const VectorXd& to) {
    for (Eigen::Index i = 0; i < to.size(); ++i) *constants_[i].value = to[i];
  }

  [[nodiscard]] VectorXd estimates() const {
    return VectorXd::NullaryExpr(std::ssize(samples_->all), [&](Eigen::Index i) {
      const Sample& sample = samples_->all[i];
      return std::log(sample.estimated_us());
    });
  }

  // Of the logarithms from where they began.
  [[nodiscard]] VectorXd drift() const {
    return VectorXd::NullaryExpr(
        start_.size(), [&](Eigen::Index i) { return is_free(i) ? std::log(*constants_[i].value / start_[i]) : 0; });
  }

  void linearise() {
    constexpr double nudge = 1e-4;
    const VectorXd here = estimates();
    const VectorXd kept = values();
    jacobian_.setZero(here.size(), kept.size());
    for (Eigen::Index i = 0; i < kept.size(); ++i) {
      if (!is_free(i)) continue;
      *constants_[i].value *= 1 - nudge;
      jacobian_.col(i) = (here - estimates()) / nudge;
      set(kept);
    }
    curvature_ = training_.curvature(here, jacobian_);
  }

  // Whether it found a step that is worth another.
  bool descend() {
    VectorXd by_estimates;
    const double loss = training_.loss(estimates(), &by_estimates) + (inertia * drift().squaredNorm());
    if (!std::isfinite(loss)) return false;
    const VectorXd gradient = (jacobian_.transpose() * by_estimates) + (2 * inertia * drift());
    const VectorXd kept = values();
    for (const double damping : {1e-4, 1e-3, 1e-2, 1e-1, 1.0}) {
      MatrixXd system = curvature_;
      for (Eigen::Index i = 0; i < kept.size(); ++i) system(i, i) += is_free(i) ? damping : 1e12;
      const VectorXd step = system.ldlt().solve(-gradient);
      for (Eigen::Index i = 0; i < kept.size(); ++i) {
        if (is_free(i))
          *constants_[i].value = std::min(kept[i] * std::exp(std::clamp(step[i], -1.0, 1.0)), constants_[i].most);
      }
      const double after = training_.loss(estimates()) + (inertia * drift().squaredNorm());
      if (after < loss) return after < loss * (1 - 1e-3);
      set(kept);
    }
    return false;
  }

  const Samples* samples_;
  Objective training_;
  Objective held_out_;
  std::vector<Constant> constants_ = all_constants();
  VectorXd start_ = values();
  Jacobian jacobian_;
  MatrixXd curvature_;
};

}  // namespace
}  // namespace lacuna::fit

int main(int argc, char** argv) try {
  using namespace lacuna::fit;
  const std::vector<std::string> options(argv + 1, argv + argc);
  const bool is_published = std::ranges::count(options, "--published") != 0;  // its file comes last
  const Samples samples = is_published ? Samples(read_published(options.back())) : Samples(std::cin);
  for (const bool is_held_out : {false, true}) {
    if (std::ranges::count(samples.contests, is_held_out, &Contest::is_held_out) == 0) {
      throw std::runtime_error("too few sizes have a kernel of this release: some must be fitted, and some held out");
    }
  }
  Fitter fitter(samples);
  fitter.print_scores("before");
  fitter.fit(true);
  if (std::ranges::count(options, "--drop") != 0) {
    fitter.drop();
    fitter.fit(false);
  }
  fitter.round_and_print();
  fitter.print_scores("after");
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
