#include "convert/output_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <random>
#include <stdexcept>

#include "convert/failure.hpp"
#include "convert/input_folder.hpp"

namespace lacuna::convert {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view partial_mark = ".partial-";

// The folder that a symbolic link names need not exist yet.
fs::path behind_links(const fs::path& path) {
  const fs::path plain = path.has_filename() ? path : path.parent_path();
  return fs::exists(plain) || !fs::is_symlink(plain) ? plain
                                                     : behind_links(plain.parent_path() / fs::read_symlink(plain));
}

[[noreturn]] void fail_to_write(const fs::path& path) {
  throw std::runtime_error(fmt::format("{}: cannot write it: {}", path.string(), std::strerror(errno)));
}

void flush(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_flushed = file >= 0 && fsync(file) == 0;
  if (file >= 0) close(file);
  if (!is_flushed) fail_to_write(path);
}

}  // namespace

bool is_unused_folder(const fs::path& folder) {
  return std::all_of(fs::directory_iterator(folder), {}, [](const fs::directory_entry& entry) {
    return entry.path().filename().string().starts_with(partial_mark);
  });
}

OutputFolder::OutputFolder(const fs::path& destination) : destination_(behind_links(destination)) {
  // Within a folder that exists, the files are as private as that folder, and on its disk.
  const std::string ending = fmt::format("{}{}", partial_mark, std::random_device()());
  partial_ = fs::exists(destination_) ? destination_ / ending : fs::path(destination_).concat(ending);
  std::error_code error;
  if (!fs::create_directory(partial_, error)) {
    refuse(fmt::format("{}: cannot create it: {}", destination.string(), error.message()));
  }
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  fs::remove_all(partial_, ignored);
}

fs::path OutputFolder::add(const fs::path& place) {
  fs::create_directories((partial_ / place).parent_path());
  return partial_ / places_.emplace_back(place.lexically_normal());
}

void OutputFolder::add_copy(const fs::path& place, const fs::path& original) {
  const fs::path copy = add(place);
  fs::copy_file(original, copy);
  fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);  // a download cache keeps its files read-only
  flush(copy);
}

void OutputFolder::add_text(const fs::path& place, const std::string& text) {
  const fs::path path = add(place);
  if (!(std::ofstream(path) << text << std::flush)) fail_to_write(destination_ / place);
  flush(path);
}

void OutputFolder::commit() {
  if (partial_.parent_path() != destination_) return fs::rename(partial_, destination_);
  for (const fs::path& place : places_) {
    const fs::path target = destination_ / place;
    if (fs::is_directory(target)) refuse(fmt::format("{}: it exists, and is not a file", target.string()));
    fs::create_directories(target.parent_path());
    if (fs::exists(target)) fs::permissions(partial_ / place, fs::status(target).permissions());
  }
  for (const fs::path& place : places_) fs::rename(partial_ / place, destination_ / place);
  for (const fs::path& place : places_) remove_stale_shards(place);
}

// A loader would take an earlier model.safetensors before the new shards.
void OutputFolder::remove_stale_shards(const fs::path& checkpoint) const {
  const std::string stem = checkpoint_stem(checkpoint);
  if (stem.empty()) return;
  for (const fs::directory_entry& entry : fs::directory_iterator((destination_ / checkpoint).parent_path())) {
    const fs::path place = checkpoint.parent_path() / entry.path().filename();
    if (checkpoint_stem(place) == stem && std::ranges::count(places_, place) == 0) fs::remove(entry);
  }
}

}  // namespace lacuna::convert
