#pragma once

#include <cstdint>

namespace lacuna::clients {

constexpr int64_t pieces(int64_t count, int64_t piece) { return (count + piece - 1) / piece; }

// Calls task(i), which must not throw, for each i below tasks. All of them together touch about this many elements:
// waking the threads for few costs more than it saves.
template <class Task>
void parallel_for(int64_t tasks, int64_t elements, const Task& task) {
#pragma omp parallel for schedule(guided) if (tasks > 1 && elements > 100'000)
  for (int64_t i = 0; i < tasks; ++i) task(i);
}

}  // namespace lacuna::clients
