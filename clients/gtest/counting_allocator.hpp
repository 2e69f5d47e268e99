#pragma once

#include <gtest/gtest.h>
#include <lacuna/lacuna.h>

#include <cstdint>

namespace lacuna::clients {

// A caller's allocator, which takes its memory from another handle of the device.
struct CountingAllocator {
  lacuna_options options() {
    lacuna_options options = lacuna_default_options();
    options.allocator_context = this;
    options.allocate = [](void* context, size_t bytes) {
      auto& self = *static_cast<CountingAllocator*>(context);
      void* memory = nullptr;
      if (self.calls++ != self.failing_call && lacuna_allocate(self.source, bytes, &memory) == LACUNA_SUCCESS) {
        ++self.live;
        self.total_bytes += static_cast<int64_t>(bytes);
      }
      return memory;
    };
    options.release = [](void* context, void* memory) {
      auto& self = *static_cast<CountingAllocator*>(context);
      --self.live;
      EXPECT_EQ(lacuna_free(self.source, memory), LACUNA_SUCCESS);
    };
    return options;
  }

  lacuna_handle source;
  int64_t failing_call = -1;
  int64_t calls = 0;
  int64_t live = 0;
  int64_t total_bytes = 0;
};

}  // namespace lacuna::clients
