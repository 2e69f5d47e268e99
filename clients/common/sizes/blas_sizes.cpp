#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "common/sizes/call.hpp"
#include "common/sizes/extent.hpp"
#include "common/sizes/readers.hpp"
#include "common/text.hpp"

namespace lacuna::clients::sizes {
namespace {

// The sizes that each product needs; all else is a solver.
std::string_view sizes_of(const std::string& routine) {
  static const std::map<std::string_view, std::string_view> sizes{
      {"gemm", "mnk"}, {"gemv", "mn"}, {"dot", "n"}, {"axpy", "n"}, {"syrk", "nk"}};
  const auto found = sizes.find(routine);
  return found == sizes.end() ? "" : found->second;
}

Call call_of(const Document& document, const Entry& routine, const YAML::Node& row) {
  Call call;
  call.name = routine.key.Scalar();
  call.function = routine.name;
  std::string missing(sizes_of(routine.name));
  const std::string rule = fmt::format("'{}' must give each of {} once, as in \"m:8/n:4\"", row.Scalar(), missing);
  std::istringstream parts(lower_case(row.Scalar()));
  for (std::string part; std::getline(parts, part, '/');) {
    std::erase(part, ' ');
    if (part.find(':') != 1 || std::erase(missing, part[0]) == 0) document.fail(row, rule);
    try {
      assign(call, *key_named(part.substr(0, 1)), part.substr(2));
    } catch (const std::invalid_argument&) {
      document.fail(row, rule);
    }
  }
  if (!missing.empty()) document.fail(row, rule);
  return call;
}

}  // namespace

bool is_blas_sizes(const Document& document) {
  const YAML::Node& root = document.root();
  return root.IsMap() && std::any_of(root.begin(), root.end(), [](const auto& pair) {
           return !sizes_of(lower_case(pair.first.Scalar())).empty();
         });
}

SizeFile read_blas_sizes(const Document& document) {
  SizeFile file;
  Budget budget(document);
  for (const Entry& routine : document.entries(document.root(), "the file")) {
    if (!routine.value.IsSequence()) document.reject(routine, "a list of sizes");
    budget.spend(routine.value);
    for (const YAML::Node& row : routine.value) {
      if (sizes_of(routine.name).empty()) {
        ++file.skipped[{routine.key.Scalar(), "",
                        "of these routines only GEMM, GEMV, DOT, AXPY and SYRK are products"}];
      } else {
        add_call(file, call_of(document, routine, row), Dialect::test);
      }
    }
  }
  return file;
}

}  // namespace lacuna::clients::sizes
