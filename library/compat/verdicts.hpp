// Whether the matrices that one device was asked to compress are 2:4. A call that a graph captures cannot wait for the
// answer, so its verdict stays on the device until a call that can wait reports it.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <vector>

#include "compat/matrix.hpp"

namespace lacuna::compat {

// Every member works on the handle's current stream.
class Verdicts {
 public:
  // On the device. Each member is the index of a bad group, as lacuna_2_4_check counts them, or -1.
  struct Slot {
    int64_t latest;
    int64_t partial;
    int64_t unreported;
  };

  Verdicts(lacuna_handle handle, bool has_graphs);
  Verdicts(const Verdicts&) = delete;
  Verdicts& operator=(const Verdicts&) = delete;
  ~Verdicts();

  // Waits, and throws an error that names the first bad group.
  void require_2_4(const Matrix& matrix, const void* dense);

  // For one captured call, which leaves its verdict in `latest` and then latches it.
  Slot* reserve(const Matrix& matrix);
  // Moves a bad verdict to `unreported`, where a later launch of the graph with a good matrix does not erase it.
  void latch(Slot* slot);
  // Waits if any call has been captured, and throws for one refusal that has not yet been reported.
  void report_captured();

 private:
  lacuna_handle handle_;
  size_t capacity_;        // for captured calls
  Slot* slots_ = nullptr;  // the last one serves the calls that wait
  std::vector<Matrix> captured_;
};

}  // namespace lacuna::compat
