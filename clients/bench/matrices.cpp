#include "bench/matrices.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "common/device.hpp"
#include "common/pattern.hpp"

namespace lacuna::clients::bench {
namespace {

namespace fs = std::filesystem;

// By the names of their sets. A folder's name is their family.
std::map<std::string, std::string> matrices_in(const std::string& name) {
  if (names_a_generator(name)) return {{name, name}};
  if (!fs::is_directory(name)) return {{fs::path(name).stem(), name}};
  std::map<std::string, std::string> found;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(name)) {
    const fs::path& path = entry.path();
    if (path.extension() != ".mtx" && path.extension() != ".smtx") continue;
    found.emplace(fs::canonical(name).filename().string() + '_' + path.lexically_relative(name).string(), path);
  }
  if (found.empty()) throw BadSizeFile(name + ": the folder has no .mtx or .smtx file");
  return found;
}

void add_cases(SizeFile& file, const std::string& set, const std::string& matrix, const Options& options) {
  const Pattern pattern = pattern_named(matrix);
  const double elements = static_cast<double>(pattern.rows) * static_cast<double>(pattern.cols);
  for (sizes::Call call : options.calls) {
    call.name = set;
    call.m = pattern.rows;
    call.k = pattern.cols;
    call.sparsity = pattern.entries() == 0 ? 1 : 1 - (static_cast<double>(pattern.entries()) / elements);
    const size_t earlier = file.cases.size();
    add_call(file, call, sizes::Dialect::bench);
    if (file.cases.size() > earlier) file.cases.back().matrix = {matrix, pattern.entries()};
  }
}

}  // namespace

SizeFile matrix_cases(const Options& options) {
  SizeFile file;
  for (const std::string& name : options.matrices) {
    for (const auto& [set, matrix] : matrices_in(name)) {
      if (!names_a_generator(matrix)) file.sources.emplace_back(matrix);
      try {
        add_cases(file, set, matrix, options);
      } catch (const std::invalid_argument& error) {
        throw BadUsage(error.what());
      } catch (const Failure& error) {
        file.warnings.emplace_back(error.what());
        ++file.unread;
      }
    }
  }
  if (file.unread > 0 && file.cases.empty()) throw BadSizeFile(fmt::format("{}", fmt::join(file.warnings, "; ")));
  return file;
}

}  // namespace lacuna::clients::bench
