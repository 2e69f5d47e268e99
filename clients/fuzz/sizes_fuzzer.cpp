// A libFuzzer target for size files of every kind. docs/testing.md says how to run it.
#include <cstdint>
#include <cstdlib>
#include <string>

#include "common/names.hpp"
#include "common/sizes/limits.hpp"
#include "common/sizes/size_file.hpp"
#include "common/sizes/source.hpp"
#include "common/text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lacuna::clients;
  const std::string text(reinterpret_cast<const char*>(data), size);
  // Includes stay within the working folder.
  if (text.find('/') != std::string::npos && lower_case(text).find("include") != std::string::npos) return -1;
  try {
    const SizeFile file = parse_size_file(text, "fuzzed");
    // A log may repeat a call, or fail to give one, any number of times.
    if (static_cast<double>(file.cases.size()) > sizes::most_cases) std::abort();
    if (file.cases.empty() && file.skipped.empty()) std::abort();
    skip_notes(file.skipped);
    for (const Case& product : file.cases) {
      if (has_valid_sizes(product) && describe(product).empty()) std::abort();
    }
  } catch (const BadSizeFile& refusal) {
    if (*refusal.what() == '\0') std::abort();
  }
  return 0;
}
