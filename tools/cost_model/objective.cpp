#include "objective.hpp"

#include <algorithm>
#include <cmath>

namespace lacuna::fit {
namespace {

using Eigen::ArrayXd;
using Eigen::VectorXd;

constexpr double uncertainty = 0.02;      // estimates this close count as a tie
constexpr double weight_of_family = 0.3;  // of its own contest, beside the whole one
constexpr double weight_of_error = 1.5;

ArrayXd chances_of(const ArrayXd& estimates) {
  const ArrayXd odds = ((estimates.minCoeff() - estimates) / uncertainty).exp();
  return odds / odds.sum();
}

}  // namespace

Objective::Objective(const Samples& samples, bool of_held_out) {
  double total = 0;
  for (const Contest& contest : samples.contests) {
    if (contest.is_held_out != of_held_out) continue;
    ArrayXd times(contest.samples.size());
    for (Eigen::Index i = 0; i < times.size(); ++i) times[i] = std::log(samples.all[contest.samples[i]].measured_us);
    const ArrayXd excess = times - times.minCoeff();
    const ArrayXd weights = (-2 * excess).exp();
    terms_.push_back(
        {&contest, contest.is_whole ? 1 : weight_of_family, times, excess, weight_of_error * weights / weights.sum()});
    total += terms_.back().weight;
  }
  for (Term& term : terms_) term.weight /= total;
}

double Objective::loss(const VectorXd& estimates, VectorXd* gradient) const {
  if (gradient != nullptr) gradient->setZero(estimates.size());
  double sum = 0;
  for (const auto& [contest, weight, times, excess, weights] : terms_) {
    const ArrayXd own = estimates(contest->samples);
    const ArrayXd chances = chances_of(own);
    const double waste = (chances * excess).sum();
    sum += weight * ((weight_of_ranking * waste) + (weights * (own - times).square()).sum());
    if (gradient == nullptr) continue;
    const ArrayXd slopes =
        (weight_of_ranking * chances * (waste - excess) / uncertainty) + (2 * weights * (own - times));
    (*gradient)(contest->samples) += weight * slopes.matrix();
  }
  return sum;
}

Eigen::MatrixXd Objective::curvature(const VectorXd& estimates, const Jacobian& jacobian) const {
  Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(jacobian.cols(), jacobian.cols());
  for (const auto& [contest, weight, times, excess, weights] : terms_) {
    const Eigen::MatrixXd own = jacobian(contest->samples, Eigen::all);
    const ArrayXd chances = chances_of(estimates(contest->samples));
    const ArrayXd stakes = weight_of_ranking * chances * (excess - (chances * excess).sum()).abs();
    const Eigen::MatrixXd centred = own.rowwise() - (chances.matrix().transpose() * own);
    Eigen::MatrixXd roots(2 * own.rows(), own.cols());
    roots << (stakes.sqrt() / uncertainty).matrix().asDiagonal() * centred,
        (2 * weights).sqrt().matrix().asDiagonal() * own;
    sum.selfadjointView<Eigen::Lower>().rankUpdate(roots.transpose(), weight);
  }
  return sum.selfadjointView<Eigen::Lower>();
}

Score Objective::score(const VectorXd& estimates) const {
  Score score;
  for (const Term& term : terms_) {
    if (!term.contest->is_whole) continue;
    Eigen::Index chosen = 0;
    const double estimate = VectorXd(estimates(term.contest->samples)).minCoeff(&chosen);
    ++score.cases;
    score.mean_loss += term.excess[chosen];
    score.worst_loss = std::max(score.worst_loss, term.excess[chosen]);
    score.error += std::pow(estimate - term.times[chosen], 2);
  }
  return {score.cases, std::expm1(score.mean_loss / score.cases), std::expm1(score.worst_loss),
          std::sqrt(score.error / score.cases)};
}

}  // namespace lacuna::fit
