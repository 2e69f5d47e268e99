// What the tests of files share: a folder of their own, and short ways to write and read one.
#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <filesystem>
#include <lacuna/io.hpp>
#include <string>
#include <vector>

#include "common/device.hpp"

namespace lacuna::clients {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Values = std::vector<double>;

// "ok", or the status and the message.
std::string outcome(lacuna_status status);

// Matches a call that throws the library's error.
inline auto fails_with(const std::string& cause) { return testing::ThrowsMessage<Error>(HasSubstr(cause)); }

template <class T>
std::string bytes_of(const std::vector<T>& elements) {
  return {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T)};
}

std::string read_file(const std::string& path);
std::vector<std::string> tensor_names(const File& file);

// These make files apart from the library's writers.
struct RawArray {
  std::string name;
  std::string dtype;
  std::string shape;
  std::string data;
};
std::string with_length(const std::string& header);
std::string safetensors(const std::vector<RawArray>& arrays, const std::string& metadata = "");
std::string npy(const std::string& header, const std::string& data);

class Files : public testing::Test {
 protected:
  Files();
  ~Files() override;

  [[nodiscard]] std::string path(const std::string& name) const { return folder / name; }
  // Returns the path.
  std::string write(const std::string& name, const std::string& bytes);
  [[nodiscard]] std::vector<std::string> names_in_folder(const std::string& within = "") const;

  // Item by item, and row by row; the complex type gives two for each element.
  Values load(const File& file, const char* name = nullptr, const lacuna_shard* shard = nullptr,
              lacuna_type type = LACUNA_F64);
  Values values_in(const std::string& name, const std::string& bytes, lacuna_type type = LACUNA_F64);
  Sparse load_sparse(const File& file, const char* name, lacuna_type type = {}, const lacuna_shard* shard = nullptr);
  // The outcome of opening a file and loading each tensor.
  std::string outcome_of_path(const std::string& path);
  std::string outcome_of(const std::string& name, const std::string& bytes);

  std::filesystem::path folder;
  Device device{LACUNA_DEVICE_HOST};
  lacuna_handle handle = device.handle();
};

// Skipped without the third-party files.
class PublicFiles : public Files {
 protected:
  void SetUp() override;

  // Those with this extension, sorted, and relative to the folder.
  [[nodiscard]] std::vector<std::string> find(const std::string& extension) const;

  std::filesystem::path matrices = std::filesystem::path(LACUNA_TEST_DATA) / "matrices";
};

}  // namespace lacuna::clients
