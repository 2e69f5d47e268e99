#include "bench/csv.hpp"

#include <fmt/core.h>

#include "bench/labels.hpp"
#include "bench/summary.hpp"
#include "common/names.hpp"
#include "common/text.hpp"

namespace lacuna::clients::bench {
namespace {

constexpr std::string_view case_columns =
    "set,M,N,K,transA,transB,type,format,batch,order,out_type,lda,ldb,ldd,task,category,sparse,sparsity,block,alpha,"
    "beta";

// Later columns stand at the end of a line, so that the earlier ones keep their places.
constexpr std::string_view more_case_columns = "name,count,optimize,bias,activation,details";
constexpr std::string_view origin_columns = "device,version,method";

std::string scalar_field(double real, double imaginary) {
  return imaginary == 0 ? scalar_text(real, 0) : csv_text(scalar_text(real, imaginary));
}

std::string case_fields(const Case& product) {
  return fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{:.6g},{},{},{}", csv_text(product.set),
                     product.m, product.n, product.k, transposition_letter(product.trans_a, product.conjugate_a),
                     transposition_letter(product.trans_b, product.conjugate_b), lacuna_type_name(product.a_type),
                     format_name(product.format), product.batch, product.order == Order::row_major ? "row" : "col",
                     lacuna_type_name(product.d_type),
                     leading_dimension(product, layout_of_a(product), product.trans_a),
                     leading_dimension(product, layout_of_b(product), product.trans_b),
                     leading_dimension(product, layout_of_d(product), false), task_name(product.task),
                     csv_text(product.test.category), product.sparse_b ? 'B' : 'A', sparsity_of(product),
                     product.format == Format::blocked_ell ? std::to_string(product.block) : "",
                     scalar_field(product.alpha, product.alpha_imag), scalar_field(product.beta, product.beta_imag));
}

const char* yes_or_no(bool truth) { return truth ? "yes" : "no"; }

std::string more_case_fields(const Case& product) {
  return fmt::format("{},{},{},{},{},{}", csv_text(product.name), product.count, yes_or_no(product.optimize),
                     bias_name(product.bias), activation_name(product.activation), details_text(product));
}

std::string origin_fields(const Sweep& sweep) {
  return fmt::format("{},{},{}", csv_text(sweep.device), lacuna_version(), launches_name(sweep.launches));
}

std::string number(std::optional<double> value, int decimals = 3) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "";
}

std::string spread_field(const Measurement& measured) { return ',' + number(measured.spread, 4); }

std::string rotation_fields(const Measurement& measured, bool cached) {
  return measured.us ? fmt::format("{},{}", measured.copies, yes_or_no(cached)) : ",";
}

std::string later_columns(const Sweep& sweep) {
  std::string columns = fmt::format("{},route,lacuna_spread,lacuna_dense_us,lacuna_dense_spread", more_case_columns);
  if (sweep.fused) columns += ",plain_spread";
  for (const std::string& peer : sweep.peers) columns += fmt::format(",{}_spread", peer);
  if (sweep.comparison) columns += ",baseline_us,baseline_spread,change";
  return fmt::format("{},{}", columns, origin_columns);
}

std::string later_fields(const Sweep& sweep, const Row& row) {
  const Measurement dense = row.dense.value_or(Measurement{});
  std::string fields = more_case_fields(row.product) + ',' + row.route + spread_field(row.lacuna.measured) + ',' +
                       number(dense.us) + spread_field(dense);
  if (sweep.fused) fields += spread_field(row.plain.value_or(Measurement{}));
  for (size_t i = 0; i < sweep.peers.size(); ++i) fields += i < row.peers.size() ? spread_field(row.peers[i]) : ",";
  if (sweep.comparison) {
    fields += row.baseline ? fmt::format(",{},{},", number(row.baseline->us), number(row.baseline->spread, 4)) : ",,,";
    fields += change_name(change_of(sweep, row));
  }
  return fields + ',' + origin_fields(sweep);
}

}  // namespace

std::string csv_text(std::string_view text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0;
  const bool quoted = text.find_first_of(",;\"\t\r\n") != std::string_view::npos;
  std::string field = formula ? "'" : "";
  for (const char letter : printable(text, "\t\r\n")) field.append(letter == '"' ? 2 : 1, letter);
  return quoted ? '"' + field + '"' : field;
}

std::string list_header() { return fmt::format("{},{}\n", case_columns, more_case_columns); }

std::string list_line(const Case& product) { return case_fields(product) + ',' + more_case_fields(product) + '\n'; }

std::string results_header(const Sweep& sweep) {
  std::string line = fmt::format("{},status,kernel,splits,lacuna_us", case_columns);
  for (const std::string& peer : sweep.peers) line += fmt::format(",{}_us", peer);
  if (sweep.fused) line += ",plain_us";
  if (sweep.tuned) line += ",tuned_kernel,tuned_splits,tuned_gain";
  line += ",verified,lacuna_setup_ms";
  for (const std::string& peer : sweep.peers) line += fmt::format(",{0}_status,{0}_setup_ms", peer);
  return line + ",fault,copies,cached," + later_columns(sweep) + '\n';
}

std::string results_line(const Sweep& sweep, const Row& row) {
  const bool plain_is_at_fault =
      row.lacuna.measured.status == Status::ok && row.plain && row.plain->status != Status::ok;
  const Measurement& outcome = plain_is_at_fault ? *row.plain : row.lacuna.measured;
  std::string line =
      fmt::format("{},{},{},{},{}", case_fields(row.product), status_name(outcome.status), csv_text(row.lacuna.kernel),
                  row.lacuna.kernel.empty() ? "" : std::to_string(row.lacuna.splits), number(row.lacuna.measured.us));
  for (size_t i = 0; i < sweep.peers.size(); ++i) line += ',' + (i < row.peers.size() ? number(row.peers[i].us) : "");
  if (sweep.fused) line += ',' + (row.plain ? number(row.plain->us) : "");
  if (sweep.tuned) {
    line += row.tuning ? fmt::format(",{},{},{}", csv_text(row.tuning->winner.kernel), row.tuning->winner.splits,
                                     number(row.tuning->gain))
                       : ",,,";
  }
  line += fmt::format(",{},{}", yes_or_no(sweep.verified && outcome.status == Status::ok),
                      number(row.lacuna.measured.setup_ms));
  for (size_t i = 0; i < sweep.peers.size(); ++i) {
    line += i < row.peers.size()
                ? fmt::format(",{},{}", status_name(row.peers[i].status), number(row.peers[i].setup_ms))
                : ",,";
  }
  return line + ',' + csv_text(outcome.fault) + ',' + rotation_fields(row.lacuna.measured, is_cached(row)) + ',' +
         later_fields(sweep, row) + '\n';
}

std::string candidates_header(const Sweep& sweep) {
  std::string line =
      fmt::format("{},kernel,splits,estimated_us,measured_us,status,fault,copies,cached,{},{},architecture",
                  case_columns, more_case_columns, origin_columns);
  for (const auto& [key, value] : sweep.attributes) line += fmt::format(",{}", key);
  return line + '\n';
}

std::string candidates_lines(const Sweep& sweep, const Row& row) {
  const std::string start = case_fields(row.product);
  // All that the cost model knows of the device is in each line, so that files of several devices can be joined.
  std::string end =
      fmt::format("{},{},{}", more_case_fields(row.product), origin_fields(sweep), csv_text(sweep.architecture));
  for (const auto& [key, value] : sweep.attributes) end += fmt::format(",{}", value);
  // A conversion has no candidates, and a case that failed before them says why.
  if (!row.tuning) {
    const Measurement& measured = row.lacuna.measured;
    return measured.status == Status::failed
               ? fmt::format("{},,,,,failed,{},,,{}\n", start, csv_text(measured.fault), end)
               : "";
  }
  std::string lines;
  for (const Trial& trial : row.tuning->candidates) {
    const Measurement& measured = trial.measured;
    lines += fmt::format("{},{},{},{},{},{},{},{},{}\n", start, csv_text(trial.kernel), trial.splits,
                         number(trial.estimated_us), number(measured.us), status_name(measured.status),
                         csv_text(measured.fault), rotation_fields(measured, measured.cached), end);
  }
  return lines;
}

}  // namespace lacuna::clients::bench
