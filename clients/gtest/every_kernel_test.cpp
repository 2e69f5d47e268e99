// Forces each kernel of the device through products sized for it, and fails if one was never exercised,
// or if one that can split K never did.
#include <algorithm>
#include <iostream>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "harness.hpp"
#include "kernel_trials.hpp"

namespace lacuna::clients {
namespace {

struct TrialOperands {
  TrialOperands(Device& device, const Trial& trial) : host(device, trial.product), on_device(device, host) {
    const Case& product = trial.product;
    if (trial.is_optimised) {
      lacuna_optimization as_csr = lacuna_default_optimization();
      as_csr.route = LACUNA_ROUTE_CSR;
      on_device.a.optimize(device, as_csr);
    }
    if (trial.storage == Storage::library || product.format != Format::structured || product.is_quantized()) return;
    const lacuna_packing packing = trial.storage == Storage::wrapped ? LACUNA_PACKING_ALIGNED : LACUNA_PACKING_TIGHT;
    wrapped.emplace(device, on_device.pruned_a.view, packing, product.misalignment);
    on_device.a = std::move(wrapped->sparse);
  }

  HostOperands host;
  std::optional<WrappedMatrix> wrapped;
  DeviceOperands on_device;
};

struct Tally {
  int products = 0;
  int with_splits = 0;
  std::set<Format> split_formats;  // in which the current kernel has run with K split
};

std::string describe(const Trial& trial) {
  return describe(trial.product) + (trial.storage == Storage::library ? "" : ", A in the caller's memory");
}

bool is_wanted(std::string_view kernel) {
  const std::vector<std::string>& texts = settings().kernel_filters;
  return texts.empty() || std::ranges::any_of(texts, [&](const std::string& text) {
           return kernel.find(text) != std::string_view::npos;
         });
}

class EveryKernel : public DeviceTest {
 protected:
  std::vector<Inputs> all_inputs() {
    std::vector<Inputs> inputs = inputs_with_features();
    for (const TypePair types : input_pairs()) {
      for (const bool b_along_k : {true, false}) {
        for (const Storage storage : {Storage::library, Storage::wrapped, Storage::unaligned}) {
          inputs.push_back({types, b_along_k, storage});
          if (storage != Storage::wrapped) add_other_formats(inputs);
        }
      }
    }
    return inputs;
  }

  // Of the last one. Only 2:4 has kernels for mixed FP8 encodings alone, so the others make do with two such pairs.
  static void add_other_formats(std::vector<Inputs>& inputs) {
    const auto [types, b_along_k, storage] =
        std::tuple(inputs.back().types, inputs.back().b_along_k, inputs.back().storage);
    if (types.a != types.b && types != TypePair{LACUNA_F8_E4M3, LACUNA_F8_E5M2_FNUZ} &&
        types != TypePair{LACUNA_F8_E5M2, LACUNA_F8_E4M3_FNUZ}) {
      return;
    }
    for (const bool a_along_k : {true, false}) inputs.push_back({types, b_along_k, storage, Format::dense, a_along_k});
    inputs.push_back({types, b_along_k, storage, Format::csr});
    for (const int64_t size : {16, 64, 3, 32, 128}) {
      if (size == 3 || element_bytes(types.a) == 2 || types.a == LACUNA_I8) {
        inputs.push_back({types, b_along_k, storage, Format::blocked_ell, true, size});
      }
    }
  }

  // The inputs that each kernel takes, by its name.
  std::map<std::string, std::vector<Inputs>> survey() {
    std::map<std::string, std::vector<Inputs>> accepted;
    for (const Inputs& inputs : all_inputs()) {
      for (const lacuna_kernel& kernel : candidates_for(probe(inputs))) {
        if (kernel.splits == 1) accepted[kernel.name].push_back(inputs);
      }
    }
    return accepted;
  }

  std::vector<lacuna_kernel> candidates_for(const Trial& trial) {
    const TrialOperands operands(device, trial);
    check(operands.on_device.multiply());
    EXPECT_TRUE(passes(operands.on_device.judged_by(expected_result(device, operands.host))))
        << device.last_kernel().name << ", chosen for " << describe(trial);
    return device.last_candidates();
  }

  void run(lacuna_kernel kernel, const Trial& trial, Tally& tally) {
    TrialOperands operands(device, trial);
    std::optional<Expected> expected;  // not needed if all are refused
    for (const int64_t splits : trial.splits) {
      SCOPED_TRACE(std::string(kernel.name) + " with " + std::to_string(splits) + " splits on " + describe(trial));
      kernel.splits = splits;
      lacuna_status status = lacuna_force_kernel(handle, &kernel);
      if (status == LACUNA_SUCCESS) status = operands.on_device.multiply();
      if (status == LACUNA_NOT_SUPPORTED && splits > 1) continue;
      ASSERT_TRUE(succeeds(status));
      ASSERT_STREQ(device.last_kernel().name, kernel.name);
      ASSERT_EQ(device.last_kernel().splits, splits);
      if (!expected) expected.emplace(expected_result(device, operands.host));
      ASSERT_TRUE(passes(operands.on_device.judged_by(*expected)));
      ++tally.products;
      if (splits > 1) {
        ++tally.with_splits;
        tally.split_formats.insert(trial.product.format);
      }
      if (!trial.every_split) return;
      operands.on_device.reset_d(operands.host);
    }
  }

  // A trial's splits may be refused. So for each format in which none ran, the library is asked whether the kernel
  // splits a product that invites it. The answer costs a product only if the test fails.
  void expect_no_untried_splits(const lacuna_kernel& kernel, const std::vector<Inputs>& accepted,
                                std::set<Format> settled) {
    for (const Inputs& inputs : accepted) {
      if (!settled.insert(inputs.format).second) continue;
      const Trial trial = split_probe(inputs);
      Tally answer;
      run(kernel, trial, answer);
      EXPECT_EQ(answer.with_splits, 0) << kernel.name << " splits K of " << describe(trial)
                                       << ", but no trial in that format ran it split";
    }
  }
};

TEST_P(EveryKernel, MatchesTheReference) {
  std::map<std::string, std::vector<Inputs>> accepted = survey();
  const std::vector<lacuna_kernel> kernels = device.list_kernels();
  ASSERT_FALSE(kernels.empty());

  Tally tally;
  int tested = 0;
  for (const lacuna_kernel& kernel : kernels) {
    std::vector<Inputs> plain;
    std::vector<Inputs> featured;
    for (const Inputs& inputs : accepted[kernel.name]) (inputs.is_plain() ? plain : featured).push_back(inputs);
    accepted.erase(kernel.name);
    if (!is_wanted(kernel.name)) continue;

    const int before = tally.products;
    for (const Trial& trial : trials_for(kernel.name, plain, device)) run(kernel, trial, tally);
    for (const Trial& trial : (plain.empty() ? feature_trials_for : detour_trials_for)(kernel.name, featured)) {
      run(kernel, trial, tally);
    }
    EXPECT_GT(tally.products, before) << kernel.name << " is listed, but no product exercised it";
    expect_no_untried_splits(kernel, plain.empty() ? featured : plain, std::exchange(tally.split_formats, {}));
    ++tested;
  }
  EXPECT_GT(tested, 0) << "no kernel's name holds a text of --kernel";
  for (const auto& [name, inputs] : accepted) ADD_FAILURE() << name << " is a candidate, but is not listed";
  std::cout << device.description() << ": " << tested << " of " << kernels.size() << " kernels, " << tally.products
            << " products verified, " << tally.with_splits << " of them with K split\n";
}

LACUNA_TEST_ON_EACH_DEVICE(EveryKernel);

}  // namespace
}  // namespace lacuna::clients
