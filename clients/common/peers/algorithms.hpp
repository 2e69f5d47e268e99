// The algorithms of a sparse library that accept a product.
#pragma once

#include <deque>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "common/peers/readings.hpp"
#include "common/peers/sparse_copies.hpp"

namespace lacuna::clients::peers {

class Algorithms {
 public:
  Algorithms(Device& device, const PeerProduct& product) : device_(&device), product_(&product) {}

  // Makes a Call(device, *a, product, copy, arguments...) for each copy, unless the library refuses or fails.
  template <class Call, class... Arguments>
  void offer(const std::shared_ptr<const SparseCopies>& a, const Arguments&... arguments) {
    const auto calls = std::make_shared<std::deque<Call>>();
    try {
      for (size_t copy = 0; copy < product_->copies.size(); ++copy) {
        // Some refusals come only with the product, and whatever a first call does must not fall into a capture.
        calls->emplace_back(*device_, *a, *product_, copy, arguments...).launch();
      }
      launches_.emplace_back([a, calls](size_t copy) { (*calls)[copy].launch(); });
    } catch (const Refusal& refusal) {
      refusal_ = refusal.what();
    } catch (const std::runtime_error&) {
      failure_ = std::current_exception();
    }
    device_->synchronize();
  }

  [[nodiscard]] bool empty() const { return launches_.empty(); }
  [[nodiscard]] std::vector<Launch> launches() const {
    if (empty() && failure_) std::rethrow_exception(failure_);
    if (empty()) throw Refusal(refusal_);
    return launches_;
  }

 private:
  Device* device_;
  const PeerProduct* product_;
  std::vector<Launch> launches_;
  std::string refusal_;
  std::exception_ptr failure_;
};

// A library's SDDMM, with each way to describe the factors.
template <class Call, class LibraryHandle>
std::vector<Launch> sddmm_launches(Device& device, const PeerProduct& product, LibraryHandle handle) {
  Algorithms algorithms(device, product);
  const auto pattern = SparseCopies::csr(device, product);
  for (const SddmmReading& reading : sddmm_readings(product.copies.front())) {
    algorithms.offer<Call>(pattern, handle, reading);
  }
  return algorithms.launches();
}

}  // namespace lacuna::clients::peers
