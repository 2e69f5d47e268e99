#include <algorithm>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness.hpp"

namespace lacuna::clients {
namespace {

constexpr const char* usage =
    "lacuna-test [Google Test's flags] [--device host|ORDINAL]... [--small] [--kernel TEXT]\n"
    "  --device  test this device; without it, the host and every GPU\n"
    "  --small   every test, at sizes that suit a simulator or an emulator\n"
    "  --kernel  in EveryKernel, only the kernels whose names hold this text\n";

// Returns the arguments that are left for Google Test.
std::vector<char*> take_own_flags(int argc, char** argv) {
  std::vector<char*> rest{argv[0]};
  for (int i = 1; i < argc; ++i) {
    const std::string flag = argv[i];
    const auto value = [&] {
      if (++i == argc) throw std::invalid_argument(flag + " needs a value");
      return argv[i];
    };
    if (flag == "--small") {
      settings().small = true;
    } else if (flag == "--device") {
      settings().devices.push_back(parse_device(value()));
    } else if (flag == "--kernel") {
      settings().kernel_filter = value();
    } else if (flag == "--help" || flag.starts_with("--gtest_")) {
      if (flag == "--help") std::cout << usage << '\n';
      rest.push_back(argv[i]);
    } else {
      throw std::invalid_argument("unknown argument '" + flag + "'\n" + usage);
    }
  }
  return rest;
}

void choose_devices() {
  std::vector<int>& devices = settings().devices;
  if (devices.empty()) {
    int gpus = 0;
    require_success(lacuna_gpu_count(&gpus));
    devices.push_back(LACUNA_DEVICE_HOST);
    for (int ordinal = 0; ordinal < gpus; ++ordinal) devices.push_back(ordinal);
  }
  std::ranges::sort(devices);
  devices.erase(std::unique(devices.begin(), devices.end()), devices.end());
  for (const int ordinal : devices) {
    const Device device(ordinal);
    std::cerr << "Testing " << device.description() << (settings().small ? ", at small sizes\n" : "\n");
  }
}

}  // namespace
}  // namespace lacuna::clients

int main(int argc, char** argv) {
  try {
#ifdef LACUNA_WAVESIM
    lacuna::clients::settings().small = true;
#endif
    // Google Test instantiates the suites as it starts, so the devices must be known before.
    std::vector<char*> rest = lacuna::clients::take_own_flags(argc, argv);
    lacuna::clients::choose_devices();
    int count = static_cast<int>(rest.size());
    rest.push_back(nullptr);
    testing::InitGoogleTest(&count, rest.data());
    return RUN_ALL_TESTS();
  } catch (const std::exception& error) {
    std::cerr << "lacuna-test: " << error.what() << '\n';
    return 2;
  }
}
