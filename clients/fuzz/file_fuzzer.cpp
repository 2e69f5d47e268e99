// A libFuzzer target for the reader of the files that end in LACUNA_EXTENSION. docs/files.md says how to run it.
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "fuzz/file_loader.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const lacuna::Handle host(LACUNA_DEVICE_HOST);
  // In the working folder, where the shards of an index can be put.
  const std::string path = std::to_string(getpid()).append(".fuzzed." LACUNA_EXTENSION);
  std::ofstream(path).write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
  const lacuna_status status = lacuna::clients::load_everything(host, path);
  std::filesystem::remove(path);
  if (status == LACUNA_INTERNAL_ERROR || status == LACUNA_OUT_OF_MEMORY) std::abort();
  return 0;
}
