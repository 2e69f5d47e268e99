#pragma once

#include "common/peers/peer.hpp"

namespace lacuna::clients::bench {

// lacuna_gemm on the pruned matrix, run as a dense peer is. It tells what sparsity gains from what the kernels do.
class OwnDense final : public Peer {
 public:
  explicit OwnDense(const Device& device) : device_(&device) {}

  [[nodiscard]] std::string name() const override { return "dense"; }

  std::vector<Launch> prepare(const PeerProduct& product) override {
    return {[this, &product](size_t copy) {
      const auto& [a, b, d] = product.copies[copy];
      lacuna_epilogue epilogue = lacuna_default_epilogue();
      epilogue.alpha = product.alpha.real();
      epilogue.alpha_imag = product.alpha.imag();
      epilogue.beta = product.beta.real();
      epilogue.beta_imag = product.beta.imag();
      if (product.beta != 0.0) epilogue.c = &d;
      const lacuna_status status = lacuna_gemm(device_->handle(), &a, &b, &d, &epilogue);
      if (status == LACUNA_NOT_SUPPORTED) throw Refusal(lacuna_last_error());
      check(status);
    }};
  }

 private:
  const Device* device_;
};

}  // namespace lacuna::clients::bench
