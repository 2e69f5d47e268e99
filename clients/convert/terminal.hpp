// The table on standard output; progress and complaints on standard error.
#pragma once

#include <lacuna/io.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace lacuna::convert {

void complain(const std::string& message);

// Such as "bf16", or "u8" for a dtype that is no lacuna_type.
std::string type_text(const lacuna_tensor_info& tensor);

class Terminal {
 public:
  explicit Terminal(const std::vector<lacuna_tensor_info>& tensors);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  // Before each tensor, and before the commit.
  void show_progress(const std::string& next);
  void print_row(const lacuna_tensor_info& tensor, int64_t bytes_after, double kept, const std::string& result);
  void print_total(const std::string& summary) const;

 private:
  void hide_progress() const;
  template <class Bytes>
  void print_line(const std::string& name, const std::string& shape, const Bytes& before, const Bytes& after,
                  const std::string& kept, const std::string& result) const;

  bool on_terminal_;
  size_t name_width_ = 6;
  size_t shape_width_ = 5;
  int64_t all_bytes_ = 0;
  int64_t bytes_before_ = 0;
  int64_t bytes_after_ = 0;
  int shown_tenth_ = -1;
};

}  // namespace lacuna::convert
