#include "common/sizes/size_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

#include "common/numbers.hpp"
#include "common/sizes/readers.hpp"

namespace lacuna::clients {

SizeFile read_size_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw BadSizeFile(fmt::format("{}: {}", path, std::generic_category().message(errno)));
  if (std::filesystem::is_directory(path)) throw BadSizeFile(path + ": is a folder, not a size file");
  std::ostringstream text;
  text << file.rdbuf();
  return parse_size_file(text.str(), path);
}

SizeFile parse_size_file(const std::string& text, const std::string& path) {
  const sizes::Document document(text, path);
  if (sizes::is_hipsparselt_sizes(document)) return sizes::read_hipsparselt_sizes(document);
  if (sizes::is_lacuna_sizes(document)) return sizes::read_lacuna_sizes(document);
  document.fail(document.root(), "not a size file: it has neither 'sets:' nor hipSPARSELt's 'Spmm Matrix Sizes:'");
}

std::string without_f8_prefix(const std::string& type_name) {
  return type_name.starts_with("f8_e") ? type_name.substr(3) : type_name;
}

lacuna_type default_output_type(lacuna_type input) {
  if (input == LACUNA_I8) return LACUNA_I32;
  return is_fp8_type(input) ? LACUNA_F16 : input;
}

}  // namespace lacuna::clients
