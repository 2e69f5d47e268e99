// A libFuzzer target for tuning files. Each input is tried alone, and under the header that this machine's must have.
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <lacuna/lacuna.hpp>
#include <sstream>
#include <string>

namespace {

const std::string path = std::to_string(getpid()).append(".fuzzed.txt");

std::string saved(const lacuna::Handle& host) {
  if (lacuna_save_tuning(host.get(), path.c_str()) != LACUNA_SUCCESS) std::abort();
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// What was read must be read again once it is saved.
void try_file(const lacuna::Handle& host, const std::string& text) {
  std::ofstream(path) << text;
  const lacuna_status status = lacuna_load_tuning(host.get(), path.c_str());
  if (status == LACUNA_BAD_FILE) return;
  if (status != LACUNA_SUCCESS) std::abort();
  const std::string first = saved(host);
  if (lacuna_load_tuning(host.get(), path.c_str()) != LACUNA_SUCCESS || saved(host) != first) std::abort();
}

// The files of other releases may name kernels that this one lacks.
std::string with_release(std::string header, const std::string& release) {
  const std::string own = lacuna_version();
  return header.replace(header.find(own), own.size(), release);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const lacuna::Handle host(LACUNA_DEVICE_HOST);
  static const std::string header = saved(host);
  const std::string text(reinterpret_cast<const char*>(data), size);
  try_file(host, text);
  try_file(host, header + text);
  try_file(host, with_release(header, "0.1.0") + text);
  std::filesystem::remove(path);
  return 0;
}
