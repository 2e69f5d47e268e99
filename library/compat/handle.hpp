// A handle of Lacuna's has one stream and one workspace at a time, but each call of hipSPARSELt's brings its own. So
// calls take turns, each from setting those until its work is enqueued.
#pragma once

#include <hipsparselt/hipsparselt.h>
#include <lacuna/lacuna.h>

#include <map>
#include <mutex>

#include "compat/barrier.hpp"
#include "compat/stream.hpp"
#include "compat/verdicts.hpp"

namespace lacuna::compat {

// What a call may use during its turn.
struct Turn : Stream {
  Verdicts& verdicts;
};

class Context {
 public:
  Context();

  [[nodiscard]] bool is_host() const { return is_host_; }

  // On the thread's current GPU, since PyTorch keeps one handle for all of them. The turn starts with no workspace.
  template <class Work>
  void on_stream(hipStream_t stream, const Work& work) {
    const std::scoped_lock lock(mutex_);
    work(turn_on(current_device(), stream));
  }

  // Of every GPU that the handle has served.
  void report_captured();

 private:
  struct Device {
    explicit Device(int ordinal);

    Owner<lacuna_handle_s> handle;
    Verdicts verdicts;
  };

  Device& current_device();
  [[nodiscard]] Turn turn_on(Device& device, hipStream_t stream) const;

  bool is_host_;  // where there is no GPU
  std::map<int, Device> devices_;
  std::mutex mutex_;
};

// Also the check of a handle that a call does not need.
Context& context_of(const hipsparseLtHandle_t* handle);

}  // namespace lacuna::compat
