// Stands for gpu_device.cpp in a build for the host alone.
#include "common/error.hpp"
#include "runtime/device.hpp"

namespace lacuna {

int gpu_count() { return 0; }
int default_device() { return LACUNA_DEVICE_HOST; }

std::unique_ptr<Device> open_gpu(int ordinal, const lacuna_options& /*options*/) {
  fail(LACUNA_INVALID_VALUE, "device is ", ordinal, ", but this build of Lacuna has no GPU back end");
}

}  // namespace lacuna
