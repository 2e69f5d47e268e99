// Choosing among the kernels that can run a product, by name or by timing them.
#pragma once

#include <lacuna/lacuna.h>

#include <functional>
#include <string>
#include <vector>

#include "bench/results.hpp"
#include "bench/timer.hpp"

namespace lacuna::clients::bench {

// Those whose names start with one of the prefixes, in their order; all if there is no prefix.
std::vector<lacuna_kernel> named(std::vector<lacuna_kernel> kernels, const std::vector<std::string>& prefixes);

using MeasureKernel = std::function<Measurement(const lacuna_kernel&, Repeats)>;

// The first candidate is the favourite, and took favourite_us. Those with a hopeless estimate are timed only on
// request.
Tuning tune(const std::vector<lacuna_kernel>& candidates, double favourite_us, bool hopeless_too,
            const MeasureKernel& measure);

}  // namespace lacuna::clients::bench
