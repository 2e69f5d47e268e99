// A handle of Lacuna's serves one thread and one stream at a time, but hipSPARSELt's serves any number. So calls take
// turns, each for as long as it needs to enqueue its work, and the handle keeps no workspace that streams could share.
#pragma once

#include <hipsparselt/hipsparselt.h>
#include <lacuna/lacuna.h>

#include <map>
#include <mutex>

#include "compat/barrier.hpp"

namespace lacuna::compat {

class Context {
 public:
  Context();

  [[nodiscard]] bool is_host() const { return is_host_; }

  // On the thread's current GPU, since PyTorch keeps one handle for all of them.
  template <class Work>
  void on_stream(hipStream_t stream, const Work& work) {
    const std::scoped_lock turn(mutex_);
    lacuna_handle handle = current_handle();
    succeed(lacuna_set_stream(handle, stream));
    work(handle);
  }

 private:
  lacuna_handle current_handle();

  bool is_host_;  // where there is no GPU
  std::map<int, Owner<lacuna_handle_s>> handles_;
  std::mutex mutex_;
};

// Also the check of a handle that a call does not need.
Context& context_of(const hipsparseLtHandle_t* handle);

}  // namespace lacuna::compat
