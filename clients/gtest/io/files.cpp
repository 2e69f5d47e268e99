#include "files.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace lacuna::clients {

namespace fs = std::filesystem;

std::string outcome(lacuna_status status) {
  return status == LACUNA_SUCCESS ? "ok" : std::string(lacuna_status_name(status)) + ": " + lacuna_last_error();
}

std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

std::vector<std::string> tensor_names(const File& file) {
  std::vector<std::string> names;
  for (const lacuna_tensor_info& tensor : file.tensors()) names.emplace_back(tensor.name);
  return names;
}

std::string with_length(const std::string& header) { return bytes_of<uint64_t>({header.size()}) + header; }

std::string safetensors(const std::vector<RawArray>& arrays, const std::string& metadata) {
  std::ostringstream header;
  std::string data;
  header << R"({"__metadata__": {)" << metadata << "}";
  for (const RawArray& array : arrays) {
    header << ", \"" << array.name << R"(": {"dtype": ")" << array.dtype << R"(", "shape": )" << array.shape
           << R"(, "data_offsets": [)" << data.size() << ", " << data.size() + array.data.size() << "]}";
    data += array.data;
  }
  return with_length(header.str() + "}") + data;
}

std::string npy(const std::string& header, const std::string& data) {
  return "\x93NUMPY" + bytes_of<uint16_t>({1, static_cast<uint16_t>(header.size())}) + header + data;
}

Files::Files() : folder(fs::path(testing::TempDir()) / ("lacuna-io-test-" + std::to_string(getpid()))) {
  fs::create_directories(folder);
}

Files::~Files() {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

std::string Files::write(const std::string& name, const std::string& bytes) {
  fs::create_directories(fs::path(path(name)).parent_path());
  fs::remove(path(name));  // some file systems flush a file that is overwritten
  std::ofstream(path(name)) << bytes;
  return path(name);
}

std::vector<std::string> Files::names_in_folder(const std::string& within) const {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / within))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

Values Files::load(const File& file, const char* name, const lacuna_shard* shard, lacuna_type type) {
  const lacuna_tensor_info info = file.tensor(name);
  const lacuna_shard window = shard != nullptr ? *shard : lacuna_row_shard(0, LACUNA_TO_END);
  const int64_t rows = window.rows == LACUNA_TO_END ? info.rows - window.first_row : window.rows;
  const int64_t cols = window.cols == LACUNA_TO_END ? info.cols - window.first_col : window.cols;
  const int64_t items = window.items > 0 ? window.items : info.batch_count - window.first_item;
  Values values(items * rows * cols * (type == LACUNA_F64 ? 1 : 2), -777);
  const lacuna_dense dense =
      lacuna_batched(lacuna_row_major(values.data(), type, rows, cols, cols), items, rows * cols);
  file.load_dense(device, name, dense, shard);
  return values;
}

Values Files::values_in(const std::string& name, const std::string& bytes, lacuna_type type) {
  return load(File(write(name, bytes)), nullptr, nullptr, type);
}

Sparse Files::load_sparse(const File& file, const char* name, lacuna_type type, const lacuna_shard* shard) {
  return file.load_sparse(device, name, type, nullptr, shard);
}

std::string Files::outcome_of_path(const std::string& path) {
  try {
    const File file(path);
    for (const std::string& name : tensor_names(file)) load_sparse(file, name.c_str(), LACUNA_COMPLEX_F64);
    return "ok";
  } catch (const Error& error) {
    return outcome(error.status());
  }
}

std::string Files::outcome_of(const std::string& name, const std::string& bytes) {
  return outcome_of_path(write(name, bytes));
}

void PublicFiles::SetUp() {
  if (std::string_view(LACUNA_TEST_DATA).empty()) GTEST_SKIP() << "it needs the files of LACUNA_TEST_DATA";
}

std::vector<std::string> PublicFiles::find(const std::string& extension) const {
  std::vector<std::string> found;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(matrices)) {
    if (entry.path().extension() == extension) found.push_back(entry.path().lexically_relative(matrices));
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace lacuna::clients
