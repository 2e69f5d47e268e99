// The stream that one call works on, and memory that lasts for that call's work.
#pragma once

#include <hipsparselt/hipsparselt.h>
#include <lacuna/lacuna.h>

#include <cstddef>

namespace lacuna::compat {

// Throws the runtime's error.
void check_runtime(hipError_t error, const char* action);

struct Stream {
  lacuna_handle handle;  // already set to the stream
  hipStream_t id;
  bool is_host;

  // Whether work is being recorded in a graph, so that nothing may wait for it.
  [[nodiscard]] bool is_captured() const;
};

// On a GPU it is allocated and released in the stream's order, so it never waits and can be captured.
class Scratch {
 public:
  Scratch(const Stream& stream, size_t bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  // Null for no bytes.
  [[nodiscard]] void* get() const { return memory_; }

 private:
  Stream stream_;
  void* memory_ = nullptr;
};

}  // namespace lacuna::compat
