// Reads and writes tuning files. docs/api.md has the format.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <fstream>
#include <limits>
#include <sstream>
#include <utility>

#include "common/enums.hpp"
#include "common/files.hpp"
#include "common/text.hpp"
#include "runtime/tuning.hpp"

namespace lacuna {
namespace {

constexpr std::string_view file_version = "1";
constexpr std::string_view blanks = " \t\r";

constexpr const char* dense_along_m = "dense-along-m";

// The words for false and for true.
using Alternatives = std::array<const char*, 2>;
constexpr Alternatives layout_words = {"along_n", "along_k"};
constexpr Alternatives alignment_words = {"unaligned", "aligned"};
constexpr Alternatives epilogue_words = {"full", "light"};
constexpr Alternatives activation_words = {"simple", "smooth"};

constexpr std::pair<Operation, const char*> operation_names[] = {
    {Operation::multiply_groups, "grouped"}, {Operation::reduce, "reduce"}, {Operation::sample, "sddmm"}};

// Takes a slash and one of the names off the end of the word, if they are there.
template <class Enum, size_t Count>
void take_suffix(std::string& word, const std::pair<Enum, const char*> (&names)[Count], Enum& value) {
  for (const auto& [known, name] : names) {
    if (!word.ends_with(std::string("/") + name)) continue;
    word.resize(word.rfind('/'));
    value = known;
    return;
  }
}

const char* word_for(bool value, const Alternatives& words) { return words[value ? 1 : 0]; }

std::string_view trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(blanks);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::string device_line(const Device& device) {
  const lacuna_device_info& info = device.info();
  return std::string(trimmed(std::string(info.architecture) + " " + info.name));
}

std::string system_reason(int error) { return std::generic_category().message(error); }

// Hands out a file's words, line by line.
class Reader {
 public:
  explicit Reader(const std::string& path) : path_(path), file_(path, std::ios::binary) {
    if (!file_) fail(LACUNA_BAD_FILE, "cannot read ", path, ": ", system_reason(errno));
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(LACUNA_BAD_FILE, path_, ", line ", line_number_, ": ", parts...);
  }

  // Passes over blank lines and comments.
  bool next_line() {
    do {
      ++line_number_;
      if (!file_.getline(line_.data(), static_cast<std::streamsize>(line_.size()))) {
        if (file_.bad()) fail(LACUNA_BAD_FILE, "cannot read ", path_, ": ", system_reason(errno));
        if (!file_.eof()) refuse("the line has more than ", line_.size() - 1, " characters");
        return false;
      }
      rest_ = std::string_view(line_.data(), file_.gcount() - (file_.eof() ? 0 : 1));
      if (line_number_ == 1 && rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
      rest_ = trimmed(rest_);
    } while (rest_.empty() || rest_.starts_with('#'));
    return true;
  }

  // The rest of the next line, which begins with this key.
  std::string_view header(std::string_view key) {
    if (!next_line()) refuse("the file ends before its '", key, "' line");
    if (lower_case(word("a key")) != key) refuse("this is no tuning file: the line should begin with '", key, "'");
    return rest_;
  }

  std::string_view word(const char* what) {
    if (rest_.empty()) refuse("the line ends before ", what);
    const std::string_view first = rest_.substr(0, rest_.find_first_of(blanks));
    rest_ = trimmed(rest_.substr(first.size()));
    return first;
  }

  template <class Integer>
  Integer number(const char* what, Integer least) {
    const std::string_view text = word(what);
    Integer value = 0;
    const auto [end, error] = std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), value);
    if (error != std::errc() || end != std::to_address(text.end()) || value < least) {
      refuse(what, " is '", text, "', but must be a number from ", least, " to ", std::numeric_limits<Integer>::max());
    }
    return value;
  }

  bool either(const char* what, const Alternatives& words) {
    const std::string_view text = word(what);
    if (lower_case(text) == words[1]) return true;
    if (lower_case(text) != words[0]) refuse(what, " is '", text, "', not ", words[0], " or ", words[1]);
    return false;
  }

  lacuna_type type(const char* what) {
    const std::string_view text = word(what);
    for (const auto& [type, name] : type_names) {
      if (lower_case(text) == name) return type;
    }
    refuse(what, " is '", text, "', which is no type");
  }

  void format(Shape& shape) {
    const std::string_view text = word("the format");
    shape.a_along_k = lower_case(text) != dense_along_m;
    std::string wanted = shape.a_along_k ? lower_case(text) : format_of(LACUNA_FORMAT_DENSE).word;
    take_suffix(wanted, operation_names, shape.operation);
    take_suffix(wanted, codes_names, shape.codes);
    std::string known;
    for (const Format& format : all_formats) {
      shape.route = format.route;
      if (wanted == format.word) return;
      known.append(known.empty() ? "" : ", ").append(format.word);
    }
    refuse("the format is '", text, "', but must be ", known, " or ", dense_along_m);
  }

  void end_of_line() const {
    if (!rest_.empty()) refuse("'", rest_, "' follows the last field");
  }

 private:
  std::string path_;
  std::ifstream file_;
  std::array<char, 1024> line_{};
  std::string_view rest_;
  int64_t line_number_ = 0;
};

struct Header {
  std::string library;
  std::string device;
};

Header read_header(Reader& reader) {
  if (const auto version = reader.header("lacuna-tuning"); version != file_version) {
    reader.refuse("the file's format is version ", version, ", but this library reads version ", file_version);
  }
  Header header;
  header.library = reader.header("library");
  header.device = reader.header("device");
  return header;
}

Shape read_shape(Reader& reader) {
  Shape shape;
  reader.format(shape);
  shape.a_type = reader.type("A's type");
  shape.b_type = reader.type("B's type");
  shape.d_type = reader.type("D's type");
  shape.b_along_k = reader.either("B's layout", layout_words);
  shape.values_aligned = shape.positions_aligned = shape.b_aligned = reader.either("the alignment", alignment_words);
  shape.register_epilogue = reader.either("the epilogue", epilogue_words);
  shape.smooth_activation = reader.either("the activation", activation_words);
  shape.block_size = reader.number<int64_t>("the block size", 0);
  shape.terms = reader.number<int64_t>("the number of stored values", 0);
  shape.batch = reader.number<int64_t>("the batch count", 1);
  shape.m = reader.number<int64_t>("M", 1);
  shape.n = reader.number<int64_t>("N", 1);
  shape.k = reader.number<int64_t>("K", 0);
  return shape;
}

// Another release may have had kernels that this one lacks. In a file of this release, such a name is a mistake.
std::optional<Choice> read_choice(Reader& reader, const Device& device, const Header& header) {
  const std::string_view name = reader.word("the kernel");
  const std::optional<int> kernel = kernel_named(device, name);
  if (!kernel && header.library == lacuna_version()) reader.refuse("this device has no kernel '", name, "'");
  const int splits = reader.number<int>("the number of splits", 1);
  if (!kernel) return std::nullopt;
  return Choice{.kernel = *kernel, .splits = splits};
}

void replace_file(const std::string& path, std::string_view text) try {
  if (struct stat earlier{}; stat(path.c_str(), &earlier) == 0) {
    if (!S_ISREG(earlier.st_mode)) fail(LACUNA_BAD_FILE, "cannot write ", path, ": it is not a regular file");
    if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) throw FileError("write it");
  }
  AtomicFile file(path);
  file.write(0, std::ssize(text), text.data());
  file.commit(std::ssize(text));
} catch (const FileError& error) {
  fail(LACUNA_BAD_FILE, "cannot write ", path, ": ", error.cause.message());
}

}  // namespace

Tuning Tuning::load(const std::string& path, const Device& device, OtherDevice other_device) {
  Reader reader(path);
  const Header header = read_header(reader);
  Tuning tuning;
  if (header.device != device_line(device)) {
    if (other_device == OtherDevice::pass_over) return tuning;
    reader.refuse("the file is for the device '", header.device, "', but this is '", device_line(device), "'");
  }
  while (reader.next_line()) {
    const Shape shape = read_shape(reader);
    if (const auto choice = read_choice(reader, device, header)) tuning.add(shape, *choice);
    reader.end_of_line();
  }
  return tuning;
}

void Tuning::save(const std::string& path, const Device& device) const {
  std::ostringstream text;
  text.exceptions(std::ios::badbit);  // or a lack of memory would cut the file short
  text.imbue(std::locale::classic());
  text << "lacuna-tuning " << file_version << "\nlibrary " << lacuna_version() << "\ndevice " << device_line(device)
       << "\n# format A B D layout alignment epilogue activation block stored batch M N K kernel splits\n";
  for (const auto& [family, by_sizes] : entries_) {
    const auto& [route, codes, operation, a_along_k, a_type, b_type, d_type, b_along_k, aligned, light, smooth, block,
                 batch, m, k] = family;
    for (const auto& [sizes, choice] : by_sizes) {
      const auto [n, terms] = sizes;
      text << (a_along_k ? format_of(route).word : dense_along_m);
      if (codes != LACUNA_CODES_NONE) text << '/' << name_in(codes_names, codes);
      if (operation != Operation::multiply) text << '/' << name_in(operation_names, operation);
      text << ' ' << lacuna_type_name(a_type) << ' ' << lacuna_type_name(b_type) << ' ' << lacuna_type_name(d_type)
           << ' ' << word_for(b_along_k, layout_words) << ' ' << word_for(aligned, alignment_words) << ' '
           << word_for(light, epilogue_words) << ' ' << word_for(smooth, activation_words) << ' ' << block << ' '
           << terms << ' ' << batch << ' ' << m << ' ' << n << ' ' << k << ' ' << device.kernel_name(choice.kernel)
           << ' ' << choice.splits << '\n';
    }
  }
  replace_file(path, text.str());
}

}  // namespace lacuna
