// Reads edges from text, one on each line, as SNAP, Konect, OGB, NetworkX and spreadsheets save them.
#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "io/edges/listing.hpp"
#include "io/kinds.hpp"
#include "io/limits.hpp"
#include "io/scanner.hpp"

namespace lacuna::io {
namespace {

using Fields = std::vector<std::string_view>;
using Names = std::initializer_list<std::string_view>;

constexpr std::string_view blanks = " \t\r";
constexpr const char* name_columns = "name the columns of the source, the target and any weight (--columns)";

std::string_view without_padding(std::string_view field) {
  constexpr std::string_view padding = " \t\r\"";
  field.remove_prefix(std::min(field.find_first_not_of(padding), field.size()));
  return field.substr(0, field.find_last_not_of(padding) + 1);
}

// The sign that follows the first word separates all. Between commas or semicolons a field may be empty.
void split(std::string_view line, Fields& fields) {
  const size_t sign = line.find_first_not_of(blanks, line.find_first_of(" \t,;"));
  const bool has_sign = sign < line.size() && (line[sign] == ',' || line[sign] == ';');
  const std::string_view separators = has_sign ? line.substr(sign, 1) : blanks;
  fields.clear();
  bool is_quoted = false;
  for (size_t start = 0, at = 0; at <= line.size(); ++at) {
    const bool is_last = at == line.size() || (!is_quoted && line[at] == '#');
    if (is_last || (!is_quoted && separators.find(line[at]) != std::string_view::npos)) {
      if (has_sign || at > start) fields.push_back(without_padding(line.substr(start, at - start)));
      if (is_last) break;
      start = at + 1;
    } else if (line[at] == '"') {
      is_quoted = !is_quoted;
    }
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

bool starts_as_number(std::string_view field) { return field.find_first_of("0123456789+-.") == 0; }

// pandas leaves the title of its index empty, and numbers the columns that have no name.
bool is_header(const Fields& fields) {
  return std::ranges::none_of(fields, starts_as_number) || fields == Fields{"", "0", "1"} ||
         fields == Fields{"", "0", "1", "2"};
}

// From 1, and 0 if there is none. A name may go on, as in "source_id" and "FromNodeId".
int32_t find_column(const std::vector<std::string>& header, Names names) {
  const auto found = std::ranges::find_if(header, [&](const std::string& title) {
    return std::ranges::any_of(names, [&](std::string_view name) {
      if (!title.starts_with(name)) return false;
      const std::string rest = title.substr(std::min(title.find_first_not_of("_- ", name.size()), title.size()));
      return rest.empty() || rest == "id" || rest.starts_with("node");
    });
  });
  return found == header.end() ? 0 : static_cast<int32_t>(found - header.begin() + 1);
}

int32_t find_source(const std::vector<std::string>& header) { return find_column(header, {"source", "src", "from"}); }

int32_t find_target(const std::vector<std::string>& header) {
  return find_column(header, {"target", "dst", "dest", "destination", "to"});
}

class TextReader {
 public:
  TextReader(const Source& source, const lacuna_edge_list& options)
      : scanner_(source),
        options_(options),
        source_(options.source_column),
        target_(options.target_column),
        weight_(options.weight_column) {}

  Listing read() {
    while (scanner_.next_line()) read_line(scanner_.rest_of_line(limits::edge_line_bytes + 1));
    refuse_times();
    listing_.has_weights = weight_ != 0;
    listing_.form = "the sources are column " + std::to_string(std::max(source_, 1)) + ", and " +
                    (weight_ == 0 ? "there are no weights" : "the weights column " + std::to_string(weight_));
    return std::move(listing_);
  }

 private:
  void read_line(std::string_view line) {
    if (line.find_first_not_of(blanks, line.find('\r')) != std::string_view::npos) {
      scanner_.refuse("a carriage return alone ends a line: save the file with LF or CRLF");
    }
    if (line[0] == '#' || line[0] == '%') {
      if (listing_.edges.empty()) read_comment(line.substr(0, limits::word_bytes));
      return;
    }
    if (line.size() > limits::edge_line_bytes) {
      scanner_.refuse("it has more than the limit of ", limits::edge_line_bytes, " bytes, but a line holds one edge");
    }
    split(line, fields_);
    if (fields_.empty()) return;
    if (listing_.edges.empty() && is_header(fields_)) {
      if (!header_.empty()) {
        scanner_.refuse("it is the second line with no number: nodes must be numbers, and a remark must start with #");
      }
      for (const std::string_view title : fields_) header_.push_back(lower_case(title));
    } else {
      read_edge();
    }
  }

  // Konect starts with "% sym unweighted" and "% EDGES SOURCES TARGETS". SNAP has "# Nodes: NODES Edges: EDGES".
  void read_comment(std::string_view line) {
    const std::string text = lower_case(line.substr(1));
    if (text.starts_with("%matrixmarket") || text.starts_with("matrixmarket")) {
      scanner_.refuse("it starts a matrix in Matrix Market, and no list of edges");
    }
    Fields words;
    split(text, words);
    if (words.size() < 2) return;
    commented_titles_.assign(words.begin(), words.end());
    const auto count_in = [&](std::string_view word) -> int64_t {
      const bool is_count = !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
      return is_count ? whole_number(word, "the number of nodes") : 0;
    };
    if (line[0] == '%' && scanner_.line() == 1 && (words[0] == "sym" || words[0] == "asym" || words[0] == "bip")) {
      if (words[0] == "bip" && options_.graph != LACUNA_GRAPH_BIPARTITE) {
        scanner_.refuse("its sources and its targets are numbered apart: read it as bipartite (--edges bipartite)");
      }
      is_konect_ = true;
      listing_.first_id = 1;
    } else if (is_konect_ && scanner_.line() == 2 && words.size() == 3 && starts_as_number(words[0])) {
      listing_.source_nodes = count_in(words[1]);
      listing_.target_nodes = count_in(words[2]);
    } else if (words[0] == "nodes:" && options_.graph != LACUNA_GRAPH_BIPARTITE) {
      listing_.source_nodes = count_in(words[1]);
    }
  }

  void choose_columns() {
    const bool comment_has_titles = commented_titles_.size() == fields_.size() && find_source(commented_titles_) != 0 &&
                                    find_target(commented_titles_) != 0;
    if (header_.empty() && comment_has_titles) header_ = commented_titles_;
    const bool has_header = !header_.empty();
    const int32_t index_columns = !header_.empty() && header_[0].empty() ? 1 : 0;
    source_ = find_source(header_);
    target_ = find_target(header_);
    weight_ = find_column(header_, {"weight", "weights", "edge_weight", "w", "value"});
    if ((source_ != 0 || target_ != 0 || weight_ != 0 || index_columns != 0) && header_.size() != fields_.size()) {
      scanner_.refuse("it has ", fields_.size(), " columns, but the header has ", header_.size(), ": ", name_columns);
    }
    if (source_ != 0 && target_ != 0 && weight_ != 0) return;

    const int64_t columns = std::ssize(fields_) - index_columns;
    if (columns < 2) scanner_.refuse(quote(fields_.back()), " is no edge, which has a source and a target");
    if (weight_ == 0 && ((columns == 3 && !has_header) || (columns > 2 && is_konect_))) weight_ = 3;
    if (columns > (weight_ == 0 ? 2 : 3) && !is_konect_) {
      scanner_.refuse("it has ", fields_.size(),
                      " columns for one edge, and the file does not say what all mean: ", name_columns);
    }
    for (int32_t* end : {&source_, &target_}) {
      int32_t column = index_columns + 1;
      while (column == source_ || column == target_ || column == weight_) ++column;
      if (*end == 0) *end = column;
    }
  }

  void read_edge() {
    if (source_ == 0) {
      choose_columns();
      columns_ = fields_.size();
    }
    if (columns_ != 0 && fields_.size() != columns_) {
      scanner_.refuse("it has ", fields_.size(), " columns, but line ", listing_.edges[0].place, " has ", columns_);
    }
    const int64_t source = whole_number(field(source_, "the source"), "the source");
    const int64_t target = whole_number(field(target_, "the target"), "the target");
    listing_.edges.push_back({target, source, weight_ == 0 ? 1 : weight(), scanner_.line()});
  }

  [[nodiscard]] std::string_view field(size_t column, const char* what) const {
    if (column > fields_.size() || fields_[column - 1].empty()) scanner_.refuse(what, " is missing");
    if (fields_[column - 1].size() > limits::word_bytes) {
      scanner_.refuse(what, " has more than the limit of ", limits::word_bytes, " bytes");
    }
    return fields_[column - 1];
  }

  // By default numpy.savetxt writes integers as reals.
  [[nodiscard]] int64_t whole_number(std::string_view text, const char* what) const {
    const double number = scanner_.real_in(text, what);
    if (number != std::floor(number) || number < 0 || number >= static_cast<double>(limits::extent)) {
      scanner_.refuse(what, " is ", quote(text), ", but must be an integer from 0 to ", limits::extent - 1);
    }
    return static_cast<int64_t>(number);
  }

  [[nodiscard]] double weight() const {
    const std::string_view text = field(weight_, "the weight");
    if (!starts_as_number(text)) scanner_.refuse("the weight is ", quote(text), ": if it is none, ", name_columns);
    const double number = scanner_.real_in(text, "the weight");
    if (!std::isfinite(number)) scanner_.refuse("the weight is ", quote(text), ", which is not finite");
    return number;
  }

  // SNAP's temporal graphs have seconds since 1970 where others have weights.
  void refuse_times() const {
    const auto may_be_time = [](const Edge& edge) { return edge.value >= 1e8; };
    const bool is_assumed = options_.source_column == 0 && header_.empty() && !is_konect_;
    if (is_assumed && !listing_.edges.empty() && std::ranges::all_of(listing_.edges, may_be_time)) {
      listing_.refuse(listing_.edges[0].place, "column 3 looks like times, and not like weights: ", name_columns);
    }
  }

  Scanner scanner_;
  const lacuna_edge_list& options_;
  int32_t source_;  // these three count the columns from 1
  int32_t target_;
  int32_t weight_;
  size_t columns_ = 0;  // that every line must have, unless the caller has named some
  bool is_konect_ = false;
  std::vector<std::string> header_;
  std::vector<std::string> commented_titles_;  // the words of the last comment before the edges
  Fields fields_;
  Listing listing_;
};

}  // namespace

Contents read_edge_text(const Source& source, const lacuna_edge_list& options) {
  return adjacency_matrix(TextReader(source, options).read(), options);
}

}  // namespace lacuna::io
