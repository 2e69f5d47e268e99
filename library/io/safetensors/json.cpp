#include "io/safetensors/json.hpp"

#include <algorithm>
#include <istream>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "io/failure.hpp"
#include "io/limits.hpp"

namespace lacuna::io {
namespace {

using Kind = Json::Kind;

// Feeds the parser, which keeps all that it has read since the last string or number, and many times that on an error.
class Feed final : public std::streambuf {
 public:
  explicit Feed(const Source& source) : source_(source) {}

  void note_token() { token_start_ = position(); }

 private:
  [[nodiscard]] int64_t position() const { return consumed_ - (egptr() - gptr()); }

  int_type underflow() override {
    constexpr int64_t piece_bytes = 1 << 14;
    if (position() - token_start_ > limits::json_token_bytes) {
      bad_file("the JSON has a string or a gap of more than the limit of ", limits::json_token_bytes, " bytes");
    }
    piece_ = source_.text(consumed_, std::min(piece_bytes, source_.size - consumed_));
    consumed_ += std::ssize(piece_);
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_[0]);
  }

  const Source& source_;
  std::string piece_;
  int64_t consumed_ = 0;
  int64_t token_start_ = 0;
};

// Takes the parser's events. Its own trees have no limits, and those that keep order take quadratic time.
class Builder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  Builder(Feed& feed, const std::function<void(Json)>& visit) : feed_(feed), visit_(visit) {}

  bool null() override { return close(begin(Kind::null)); }
  bool boolean(bool) override { return close(begin(Kind::other)); }
  bool number_integer(int64_t) override { return close(begin(Kind::other)); }  // only negative ones come here
  bool number_float(double, const std::string&) override { return close(begin(Kind::other)); }
  bool binary(binary_t&) override { return close(begin(Kind::other)); }

  bool number_unsigned(uint64_t number) override {
    feed_.note_token();
    Json value = begin(number <= std::numeric_limits<int64_t>::max() ? Kind::count : Kind::other);
    value.number = static_cast<int64_t>(number);
    return close(std::move(value));
  }

  bool string(std::string& text) override {
    Json value = begin(Kind::text);
    value.letters = take(text);
    return close(std::move(value));
  }

  bool key(std::string& text) override {
    key_ = take(text);
    return true;
  }

  bool start_object(size_t) override { return open(Kind::object); }
  bool start_array(size_t) override { return open(Kind::list); }
  bool end_array() override { return end_object(); }

  bool end_object() override {
    Json value = std::move(open_.back());
    open_.pop_back();
    return open_.empty() || close(std::move(value));
  }

  bool parse_error(size_t position, const std::string& token, const nlohmann::json::exception&) override {
    constexpr size_t shown = 24;
    bad_file("the JSON is malformed at its byte ", position, ", after ",
             quote(std::string_view(token).substr(token.size() - std::min(token.size(), shown))));
  }

 private:
  std::string take(std::string& text) {
    feed_.note_token();
    if (text.find('\0') != std::string::npos) bad_file("the text ", quote(text), " holds a null character");
    return std::move(text);
  }

  Json begin(Kind kind) {
    if (open_.empty() && kind != Kind::object) bad_file("the JSON is not an object");
    if (open_.size() == 1) values_in_member_ = 0;
    if (++(open_.size() == 1 ? members_ : values_in_member_) > limits::json_members) {
      bad_file("the JSON has more than the limit of ", limits::json_members, " members in one place");
    }
    if (++values_ > limits::json_values)
      bad_file("the JSON has more than the limit of ", limits::json_values, " values");
    Json value;
    value.key = std::exchange(key_, {});
    value.kind = kind;
    return value;
  }

  bool open(Kind kind) {
    if (open_.size() == limits::json_depth) bad_file("the JSON nests deeper than the limit of ", limits::json_depth);
    open_.push_back(begin(kind));
    return true;
  }

  bool close(Json value) {
    if (open_.size() == 1) {
      visit_(std::move(value));
    } else {
      open_.back().items.push_back(std::move(value));
    }
    return true;
  }

  Feed& feed_;
  const std::function<void(Json)>& visit_;
  std::vector<Json> open_;
  std::string key_;
  size_t values_ = 0;
  size_t members_ = 0;
  size_t values_in_member_ = 0;
};

void require_kind(const Json& value, Kind kind, const char* wanted) {
  if (value.kind != kind) bad_file(quote(value.key), " is not ", wanted);
}

}  // namespace

int64_t Json::count() const {
  require_kind(*this, Kind::count, "a whole number from 0 to 2^63 - 1");
  return number;
}

const std::string& Json::text() const {
  require_kind(*this, Kind::text, "a string");
  return letters;
}

std::vector<int64_t> Json::counts() const {
  require_kind(*this, Kind::list, "a list");
  std::vector<int64_t> numbers;
  numbers.reserve(items.size());
  for (const Json& item : items) {
    if (item.kind != Kind::count) bad_file(quote(key), " must hold whole numbers from 0 to 2^63 - 1");
    numbers.push_back(item.number);
  }
  return numbers;
}

const std::vector<Json>& Json::members() const {
  require_kind(*this, Kind::object, "an object");
  return items;
}

const Json* Json::find(std::string_view name) const {
  const Json* found = nullptr;
  for (const Json& member : members()) {
    if (member.key != name) continue;
    if (found != nullptr) bad_file(quote(name), " is given twice");
    found = &member;
  }
  return found;
}

const Json& Json::at(std::string_view name) const {
  const Json* member = find(name);
  if (member == nullptr) bad_file(quote(name), " is missing");
  return *member;
}

void for_each_member(const Source& document, const std::function<void(Json)>& visit) {
  if (document.size > limits::json_bytes) {
    bad_file("the JSON has ", document.size, " bytes, but the limit is ", limits::json_bytes);
  }
  Feed feed(document);
  std::istream stream(&feed);
  Builder builder(feed, visit);
  nlohmann::json::sax_parse(stream, &builder);
}

Json parse_object(std::string_view document) {
  if (document.size() > limits::description_bytes) {
    bad_file("the JSON has ", document.size(), " bytes, but the limit is ", limits::description_bytes);
  }
  Json object;
  object.kind = Kind::object;
  for_each_member(memory_source(std::vector(document.begin(), document.end())),
                  [&](Json member) { object.items.push_back(std::move(member)); });
  return object;
}

std::string json_string(const std::string& text) { return nlohmann::json(text).dump(); }

}  // namespace lacuna::io
