// A folder whose files are written apart, and take their places only when all are whole.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lacuna::convert {

// Whether it holds nothing but what an OutputFolder is writing.
bool is_unused_folder(const std::filesystem::path& folder);

class OutputFolder {
 public:
  explicit OutputFolder(const std::filesystem::path& destination);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();  // removes what has not been committed

  [[nodiscard]] const std::filesystem::path& partial() const { return partial_; }
  // Where to write the file that is to have this place in the folder.
  std::filesystem::path add(const std::filesystem::path& place);
  void add_copy(const std::filesystem::path& place, const std::filesystem::path& original);
  void add_text(const std::filesystem::path& place, const std::string& text);

  // In a folder that exists, it replaces the files of the same names, removes the other shards and indices of the
  // checkpoints that it replaces, and leaves all else.
  void commit();

 private:
  void remove_stale_shards(const std::filesystem::path& checkpoint) const;

  std::filesystem::path destination_;
  std::filesystem::path partial_;
  std::vector<std::filesystem::path> places_;
};

}  // namespace lacuna::convert
