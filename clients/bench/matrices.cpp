#include "bench/matrices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <lacuna/lacuna.hpp>
#include <map>
#include <set>

#include "common/pattern.hpp"
#include "common/text.hpp"

namespace lacuna::clients::bench {
namespace {

namespace fs = std::filesystem;

// Archives go to the library too, which reads them or says why not.
bool may_hold_a_matrix(const fs::path& path) {
  constexpr std::array endings{".mtx", ".smtx", ".gz", ".tgz", ".tar", ".bz2", ".xz", ".zst", ".zip", ".npz"};
  return std::ranges::count(endings, lower_case(path.extension().string())) != 0;
}

std::string stem_of(const fs::path& path) {
  return (lower_case(path.extension().string()) == ".gz" ? path.stem() : path).stem();
}

// By the names of their sets. A folder's name is their family.
std::map<std::string, std::string> matrices_in(const std::string& name, std::vector<std::string>& warnings) {
  if (names_a_generator(name)) return {{name, name}};
  if (!fs::is_directory(name)) return {{stem_of(name), name}};
  std::map<std::string, std::string> found;
  std::set<std::string> passed_over;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(name)) {
    if (entry.is_directory() && !entry.is_symlink()) continue;
    const std::string below = entry.path().lexically_relative(name);
    if (may_hold_a_matrix(entry.path())) {
      found.emplace(fs::canonical(name).filename().string() + '_' + below, entry.path());
    } else {
      passed_over.insert(below);
    }
  }
  const std::string others = fmt::format("{}", fmt::join(passed_over, ", "));
  if (found.empty()) {
    throw BadSizeFile(name + ": the folder has no .mtx or .smtx file and no archive" +
                      (others.empty() ? "" : ", only " + others));
  }
  if (!others.empty()) warnings.push_back(name + ": not named as matrices, and so passed over: " + others);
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
    for (const auto& [set, matrix] : matrices_in(name, file.warnings)) {
      if (!names_a_generator(matrix)) file.sources.emplace_back(matrix);
      try {
        add_cases(file, set, matrix, options);
      } catch (const std::invalid_argument& error) {
        throw BadUsage(error.what());
      } catch (const Error& error) {
        file.warnings.emplace_back(error.what());
        ++file.unread;
      }
    }
  }
  if (file.unread > 0 && file.cases.empty()) throw BadSizeFile(fmt::format("{}", fmt::join(file.warnings, "; ")));
  return file;
}

}  // namespace lacuna::clients::bench
