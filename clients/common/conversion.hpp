// A case that takes A alone: it is pruned, checked, compressed or expanded.
#pragma once

#include <lacuna/lacuna.h>

#include "common/case.hpp"
#include "common/device.hpp"
#include "common/matrix.hpp"
#include "common/output.hpp"

namespace lacuna::clients {

class Conversion {
 public:
  Conversion(Device& device, const Case& requested);

  // Stream-ordered, but for pruning with LACUNA_PRUNE_NONE. Throws if the library refuses.
  void run() const;
  // Of the last run. Compressing and expanding are judged by the round trip.
  Verdict verify() const;

 private:
  void compress() const;
  void expand() const;
  [[nodiscard]] int64_t* first_bad() const;

  Device* device_;
  Case product_;
  Matrix on_host_;
  Matrix dense_;
  Output pruned_;
  lacuna_2_4 arrays_;
  Output compressed_;
  Output first_bad_;
};

}  // namespace lacuna::clients
