// Packs files as tar, zip and gzip do.
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

namespace lacuna::clients {

// Paths and contents. A content that starts with "-> " makes a symbolic link.
using Members = std::vector<std::pair<std::string, std::string>>;

inline std::string packed(const Members& members, int (*set_format)(archive*), int (*add_filter)(archive*),
                          const char* options = "") {
  std::string bytes;
  const auto append = [](archive*, void* to, const void* from, size_t size) -> la_ssize_t {
    static_cast<std::string*>(to)->append(static_cast<const char*>(from), size);
    return size;
  };
  archive* writer = archive_write_new();
  set_format(writer);
  add_filter(writer);
  EXPECT_EQ(archive_write_set_options(writer, options), ARCHIVE_OK);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open(writer, &bytes, nullptr, append, nullptr);
  for (const auto& [path, content] : members) {
    const bool is_link = content.starts_with("-> ");
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, path.c_str());
    archive_entry_set_filetype(entry, is_link ? AE_IFLNK : AE_IFREG);
    is_link ? archive_entry_set_symlink(entry, content.c_str() + 3) : archive_entry_set_size(entry, content.size());
    EXPECT_EQ(archive_write_header(writer, entry), ARCHIVE_OK);
    if (!is_link) archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes;
}

inline std::string gzipped(const std::string& bytes) {
  return packed({{"data", bytes}}, archive_write_set_format_raw, archive_write_add_filter_gzip);
}

inline std::string tar(const Members& members) {
  return packed(members, archive_write_set_format_ustar, archive_write_add_filter_none);
}

inline std::string zip(const Members& members, const char* options = "") {
  return packed(members, archive_write_set_format_zip, archive_write_add_filter_none, options);
}

inline const std::string two_by_three = "%%MatrixMarket matrix coordinate real general\n2 3 2\n1 3 5\n2 1 7\n";

// As the SuiteSparse Matrix Collection packs one, with the main matrix neither first nor last.
inline std::string suitesparse_archive() {
  return gzipped(tar({{"web/web_b.mtx", "%%MatrixMarket matrix array real general\n2 1\n8\n9\n"},
                      {"web/web.mtx", two_by_three},
                      {"web/._web.mtx", "attributes"},
                      {"web/web_nodename.txt", "a\nb\n"},
                      {"web/web_coord.mtx", "%%MatrixMarket matrix array real general\n1 1\n4\n"}}));
}

}  // namespace lacuna::clients
