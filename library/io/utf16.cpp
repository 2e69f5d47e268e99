#include "io/utf16.hpp"

#include <iconv.h>

#include <algorithm>

#include "io/failure.hpp"

namespace lacuna::io {

Source without_utf16(const Source& source) {
  const std::string mark = source.text(0, std::min<int64_t>(source.size, 2));
  if (mark != "\xff\xfe" && mark != "\xfe\xff") return source;
  std::string wide = source.text(0, source.size);
  std::vector<char> narrow(wide.size() / 2 * 3);
  char* from = wide.data();
  char* to = narrow.data();
  size_t unread = wide.size();
  size_t room = narrow.size();
  iconv_t decoder = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(decoder) == -1) bad_file("it is text in UTF-16, which this system cannot decode");
  iconv(decoder, &from, &unread, &to, &room);
  iconv_close(decoder);
  if (unread != 0) bad_file("it starts as UTF-16, but is not that at byte ", wide.size() - unread);
  narrow.resize(narrow.size() - room);
  return memory_source(std::move(narrow));
}

}  // namespace lacuna::io
