#include "bench/csv.hpp"

#include <fmt/core.h>

#include "bench/summary.hpp"
#include "common/names.hpp"
#include "common/text.hpp"

namespace lacuna::clients::bench {
namespace {

constexpr std::string_view case_columns =
    "set,M,N,K,transA,transB,type,format,batch,order,out_type,lda,ldb,ldd,task,category,sparse,sparsity,block,alpha,"
    "beta";

std::string scalar_field(double real, double imaginary) {
  return imaginary == 0 ? fmt::format("{}", real) : csv_text(fmt::format("{}{:+}i", real, imaginary));
}

std::string case_fields(const Case& product) {
  const auto ld = [&](const lacuna_dense& view, bool transposed) {
    return (product.order == Order::row_major) != transposed ? view.row_stride : view.col_stride;
  };
  return fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{:.6g},{},{},{}", csv_text(product.set),
                     product.m, product.n, product.k, transposition_letter(product.trans_a, product.conjugate_a),
                     transposition_letter(product.trans_b, product.conjugate_b), lacuna_type_name(product.a_type),
                     format_name(product.format), product.batch, product.order == Order::row_major ? "row" : "col",
                     lacuna_type_name(product.d_type), ld(layout_of_a(product), product.trans_a),
                     ld(layout_of_b(product), product.trans_b), ld(layout_of_d(product), false),
                     task_name(product.task), csv_text(product.test.category), product.sparse_b ? 'B' : 'A',
                     sparsity_of(product), product.format == Format::blocked_ell ? std::to_string(product.block) : "",
                     scalar_field(product.alpha, product.alpha_imag), scalar_field(product.beta, product.beta_imag));
}

std::string number(std::optional<double> value) { return value ? fmt::format("{:.3f}", *value) : ""; }

std::string rotation_fields(const Measurement& measured, bool cached) {
  return measured.us ? fmt::format("{},{}", measured.copies, cached ? "yes" : "no") : ",";
}

}  // namespace

std::string csv_text(std::string_view text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0;
  const bool quoted = text.find_first_of(",;\"\t\r\n") != std::string_view::npos;
  std::string field = formula ? "'" : "";
  for (const char letter : printable(text, "\t\r\n")) field.append(letter == '"' ? 2 : 1, letter);
  return quoted ? '"' + field + '"' : field;
}

std::string list_header() { return fmt::format("{}\n", case_columns); }

std::string list_line(const Case& product) { return case_fields(product) + '\n'; }

std::string results_header(const Sweep& sweep) {
  std::string line = fmt::format("{},status,kernel,splits,lacuna_us", case_columns);
  for (const std::string& peer : sweep.peers) line += fmt::format(",{}_us", peer);
  if (sweep.fused) line += ",plain_us";
  if (sweep.tuned) line += ",tuned_kernel,tuned_splits,tuned_gain";
  line += ",verified,lacuna_setup_ms";
  for (const std::string& peer : sweep.peers) line += fmt::format(",{0}_status,{0}_setup_ms", peer);
  return line + ",fault,copies,cached\n";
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
  line += fmt::format(",{},{}", sweep.verified && outcome.status == Status::ok ? "yes" : "no",
                      number(row.lacuna.measured.setup_ms));
  for (size_t i = 0; i < sweep.peers.size(); ++i) {
    line += i < row.peers.size()
                ? fmt::format(",{},{}", status_name(row.peers[i].status), number(row.peers[i].setup_ms))
                : ",,";
  }
  return line + ',' + csv_text(outcome.fault) + ',' + rotation_fields(row.lacuna.measured, is_cached(row)) + '\n';
}

std::string candidates_header() {
  return fmt::format("{},kernel,splits,estimated_us,measured_us,status,fault,copies,cached\n", case_columns);
}

std::string candidates_lines(const Row& row) {
  const std::string fields = case_fields(row.product);
  // A conversion has no candidates, and a case that failed before them says why.
  if (!row.tuning) {
    const Measurement& measured = row.lacuna.measured;
    return measured.status == Status::failed ? fmt::format("{},,,,,failed,{},,\n", fields, csv_text(measured.fault))
                                             : "";
  }
  std::string lines;
  for (const Trial& trial : row.tuning->candidates) {
    const Measurement& measured = trial.measured;
    lines += fmt::format("{},{},{},{},{},{},{},{}\n", fields, csv_text(trial.kernel), trial.splits,
                         number(trial.estimated_us), number(measured.us), status_name(measured.status),
                         csv_text(measured.fault), rotation_fields(measured, measured.cached));
  }
  return lines;
}

}  // namespace lacuna::clients::bench
