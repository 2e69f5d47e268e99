// What a product must give: computed once, and checked against any number of outputs, of any type and layout.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <memory>

#include "common/output.hpp"
#include "common/reference.hpp"

namespace lacuna::clients {

enum class Method : uint8_t {
  automatic,    // the first of these that suits the size and the epilogue
  full,         // every element against the reference
  projections,  // every element through a random projection of its block, and some rows in full; linear epilogues only
  samples       // a row and a column in every 128 in full, and no element may be NaN
};

class Expected {
 public:
  // The product's data must outlive this. d_type only guides the choice of method.
  Expected(const HostProduct& product, lacuna_type d_type, Method method = Method::automatic);

  [[nodiscard]] Method method() const;

  // Downloads the output, and checks its guard bytes and its elements.
  Verdict check(const Output& output) const;
  Verdict check_on_host(const lacuna_dense& result) const;
  // The same for the winners of max or min, whose type is the carrier of their own.
  Verdict check_winners(const Output& winners) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace lacuna::clients
