#include "io/json.hpp"

#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "io/failure.hpp"
#include "io/limits.hpp"

namespace lacuna::io {
namespace {

using Kind = Json::Kind;

// Takes the parser's events. Its own trees have no limits, and those that keep order take quadratic time.
class Builder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit Builder(const std::function<void(Json)>& visit) : visit_(visit) {}

  bool null() override { return close(begin(Kind::null)); }
  bool boolean(bool) override { return close(begin(Kind::other)); }
  bool number_integer(int64_t) override { return close(begin(Kind::other)); }  // only negative ones come here
  bool number_float(double, const std::string&) override { return close(begin(Kind::other)); }
  bool binary(binary_t&) override { return close(begin(Kind::other)); }

  bool number_unsigned(uint64_t number) override {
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
  static std::string take(std::string& text) {
    if (text.find('\0') != std::string::npos) bad_file("the text ", quote(text), " holds a null character");
    return std::move(text);
  }

  Json begin(Kind kind) {
    if (open_.empty() && kind != Kind::object) bad_file("the JSON is not an object");
    if (open_.size() == 1) values_in_member_ = 0;
    if (++(open_.size() == 1 ? members_ : values_in_member_) > limits::json_members) {
      bad_file("the JSON has more than the limit of ", limits::json_members, " members in one place");
    }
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

  const std::function<void(Json)>& visit_;
  std::vector<Json> open_;
  std::string key_;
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

void for_each_member(std::string_view document, const std::function<void(Json)>& visit) {
  Builder builder(visit);
  nlohmann::json::sax_parse(document, &builder);
}

Json parse_object(std::string_view document) {
  if (document.size() > limits::description_bytes) {
    bad_file("the JSON has ", document.size(), " bytes, but the limit is ", limits::description_bytes);
  }
  Json object;
  object.kind = Kind::object;
  for_each_member(document, [&](Json member) { object.items.push_back(std::move(member)); });
  return object;
}

bool is_utf8(std::string_view text) {
  using Fault = nlohmann::json::error_handler_t;
  const nlohmann::json string(text);
  return string.dump(-1, ' ', false, Fault::ignore) == string.dump(-1, ' ', false, Fault::replace);
}

void require_utf8(std::string_view text) {
  if (!is_utf8(text)) fail(LACUNA_INVALID_VALUE, quote(text), " is not UTF-8");
}

std::string json_string(const std::string& text) { return nlohmann::json(text).dump(); }

std::string json_text(const Source& source, int64_t offset, uint64_t bytes) {
  if (bytes > limits::json_bytes) bad_file("the JSON has ", bytes, " bytes, but the limit is ", limits::json_bytes);
  return source.text(offset, bytes);
}

}  // namespace lacuna::io
