#include "formats/compact_job.hpp"
#include "kernels/convert/groups.hpp"
#include "kernels/convert/queue.hpp"

namespace lacuna {

void launch_compact_job(const CompactJob& job, void* stream) {
  gpu::for_each(job.steps(), stream, [=] __device__(int64_t step) {
    if (!job.run(step))
      atomicMin(reinterpret_cast<unsigned long long*>(job.first_bad), static_cast<unsigned long long>(step));
  });
}

}  // namespace lacuna
