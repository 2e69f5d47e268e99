#include <algorithm>
#include <charconv>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/text.hpp"
#include "file_tests.hpp"
#include "harness.hpp"
#include "robustness/effort.hpp"

namespace lacuna::clients {
namespace {

constexpr const char* usage =
    "lacuna-test [Google Test's flags] [--device host|ORDINAL]... [--small] [--kernel TEXT]... [--long] [--seed N]\n"
    "            [--yaml FILE]... [-I FOLDER]... [--category NAME]... [--sample N]\n"
    "  --device    test this device; without it, the host and every GPU that this build serves\n"
    "  --small     every test, at sizes that suit a simulator or an emulator\n"
    "  --kernel    in EveryKernel, only the kernels whose names hold one of these texts\n"
    "  --long      fifty times the seeds, 100,000 cycles, and results of over 2^31 elements in every layout\n"
    "  --seed      in Property, only this seed\n"
    "  --yaml      the cases of a size file of any kind, in place of Lacuna's own tests\n"
    "  -I          look there for the files that it includes\n"
    "  --category  only the tests of this tier, such as quick\n"
    "  --sample    only so many of each file's cases, the same ones every time\n";

int64_t parse_count(const std::string& flag, const std::string& text) {
  int64_t count = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 1) {
    throw std::invalid_argument(flag + " is '" + text + "', but must be a whole number of at least 1");
  }
  return count;
}

// Returns the arguments that are left for Google Test.
std::vector<char*> take_own_flags(int argc, char** argv, FileChoice& files) {
  std::vector<char*> rest{argv[0]};
  for (int i = 1; i < argc; ++i) {
    const std::string flag = argv[i];
    const auto value = [&] {
      if (++i == argc) throw std::invalid_argument(flag + " needs a value");
      return argv[i];
    };
    if (flag == "--small") {
      settings().small = true;
    } else if (flag == "--long") {
      effort().at_length = true;
    } else if (flag == "--seed") {
      effort().seed = parse_count(flag, value());
    } else if (flag == "--device") {
      settings().devices.push_back(parse_device(value()));
    } else if (flag == "--kernel") {
      settings().kernel_filters.emplace_back(value());
    } else if (flag == "--yaml") {
      files.paths.emplace_back(value());
    } else if (flag.starts_with("-I")) {
      files.include_folders.push_back(flag == "-I" ? value() : flag.substr(2));
    } else if (flag == "--category") {
      files.categories.emplace_back(value());
    } else if (flag == "--sample") {
      files.sample = parse_count(flag, value());
    } else if (flag == "--help" || flag.starts_with("--gtest_")) {
      if (flag == "--help") std::cout << usage << '\n';
      rest.push_back(argv[i]);
    } else {
      throw std::invalid_argument("unknown argument '" + flag + "'\n" + usage);
    }
  }
  if (files.paths.empty() && (files.sample || !files.categories.empty())) {
    throw std::invalid_argument("--category and --sample need --yaml");
  }
  return rest;
}

void choose_devices() {
  std::vector<int>& devices = settings().devices;
  if (devices.empty()) {
    const int gpus = gpu_count();
    devices = served_gpus();
    for (int ordinal = 0; ordinal < gpus; ++ordinal) {
      if (std::ranges::count(devices, ordinal) == 0) {
        std::cerr << "Skipping GPU " << ordinal << ", for which this build has no kernels\n";
      }
    }
    devices.push_back(LACUNA_DEVICE_HOST);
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
    lacuna::clients::FileChoice files;
    std::vector<char*> rest = lacuna::clients::take_own_flags(argc, argv, files);
    lacuna::clients::choose_devices();
    int count = static_cast<int>(rest.size());
    rest.push_back(nullptr);
    testing::InitGoogleTest(&count, rest.data());
    lacuna::clients::register_file_tests(files, lacuna::clients::settings().devices);
    if (!files.paths.empty() && testing::GTEST_FLAG(filter) == "*") {
      testing::GTEST_FLAG(filter) = std::string(lacuna::clients::file_suite_prefix) + '*';
    }
    return RUN_ALL_TESTS();
  } catch (const std::exception& error) {
    std::cerr << "lacuna-test: " << lacuna::clients::printable(error.what(), "\n") << '\n';
    return 2;
  }
}
