// A file that a sweep writes as it goes, without harm to an earlier file of that name.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace lacuna::clients::bench {

// The file that a name leads to through any links, whether it exists or not.
std::filesystem::path resolved(const std::filesystem::path& name);

// Where the name holds an earlier file, the text goes to a draft beside it. Otherwise it goes to the name itself.
// All but the destructor throw std::system_error, and a failed write leaves the text as it was.
class OutputFile {
 public:
  explicit OutputFile(const std::string& name);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  // Removes a file that it made, if nothing has been written.
  ~OutputFile();

  // A pipe or a terminal cannot take anything back, so it gets only one call of replace.
  [[nodiscard]] bool is_stream() const { return is_stream_; }
  void append(std::string_view text);
  void replace(std::string_view text);

  // Puts a draft in the earlier file's place, which keeps its mode and its links.
  void commit();
  // Empty unless a draft with some text waits beside an earlier file.
  [[nodiscard]] std::string draft() const { return size_ > 0 && !earlier_.empty() ? made_.string() : ""; }

 private:
  void open_draft(mode_t mode, uid_t owner, gid_t group);
  void copy_over_earlier() const;
  void require(bool succeeded) const;

  std::string name_;
  std::filesystem::path earlier_;  // until the draft has replaced it
  std::filesystem::path made_;     // the draft, or the name itself if that was free
  int descriptor_ = -1;
  off_t size_ = 0;
  bool is_stream_ = false;
};

}  // namespace lacuna::clients::bench
