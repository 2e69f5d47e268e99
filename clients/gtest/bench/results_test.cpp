// What is made of a sweep's times: means, CSV and the report.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "bench/cases.hpp"
#include "bench/charts.hpp"
#include "bench/csv.hpp"
#include "bench/labels.hpp"
#include "bench/notes.hpp"
#include "bench/report.hpp"
#include "bench/summary.hpp"
#include "bench/tables.hpp"

namespace lacuna::clients::bench {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Measurement took(double us) { return {.status = Status::ok, .us = us, .copies = 30}; }

const Measurement refusal{.status = Status::refused, .fault = "too thin"};

Row row_of(const std::string& set, const Measurement& lacuna, const std::vector<Measurement>& peers) {
  return {.product = {.set = set, .m = 64, .n = 8, .k = 256, .trans_b = true},
          .lacuna = {.kernel = "tiled", .splits = 2, .measured = lacuna},
          .peers = peers};
}

Sweep example() {
  return {
      .file = "sizes.yaml",
      .device = "a GPU",
      .peers = {"dense", "sparse"},
      .verified = true,
      .copy_gb_per_s = 100,
      .rows = {row_of("net_fwd", took(1), {took(4), took(2)}), row_of("net_fwd", took(2), {took(16), refusal}),
               row_of("net_bwd", took(4), {took(2), took(8)}),
               row_of("other", {.status = Status::wrong, .us = 0.1, .fault = "D(0, 1) is nan"}, {took(9), took(9)})}};
}

TEST(Work, CountsCWhereBetaIsAVector) {
  Case product{.m = 3, .n = 5, .k = 10};
  const double without_c = bytes_moved(product);
  product.beta_place = Scalar::per_row;
  EXPECT_EQ(bytes_moved(product) - without_c, 3 * 5 * 2);
}

TEST(Work, CountsTheDenseOperationsAndTheStoredBytes) {
  const Case product{.m = 3, .n = 5, .k = 10, .d_type = LACUNA_F32, .batch = 2};
  EXPECT_EQ(operations(product), 2 * 2 * 3 * 5 * 10);
  EXPECT_EQ(bytes_moved(product), 2 * ((3 * ((6 * 2) + 2)) + (10 * 5 * 2) + (3 * 5 * 4)));
}

TEST(Summary, MeansCoverSetsFamiliesAndAll) {
  const Sweep sweep = example();
  const std::vector<Group> groups = summarise(sweep);
  std::vector<Cells> ratios;
  for (const Group& group : groups) {
    Cells cells = group_cells(sweep, group);
    cells.erase(cells.begin() + 3, cells.begin() + 6);  // the rates
    ratios.push_back(cells);
  }
  // The wrong row's time counts nowhere, and a peer's mean covers only the rows that it ran.
  EXPECT_THAT(ratios, ElementsAre(Cells{"net_fwd", "2", "1.41", "5.66x", "(1) 2.00x", "4.00x", "2.00x"},
                                  Cells{"net_bwd", "1", "4.00", "0.50x", "2.00x", "0.50x", "0.50x"},
                                  Cells{"net_*", "3", "2.00", "2.52x", "(2) 2.00x", "2.00x", "0.50x"},
                                  Cells{"other", "1", "-", "-", "-", "-", "-"},
                                  Cells{"all", "4", "2.00", "(3) 2.52x", "(2) 2.00x", "(3) 2.00x", "0.50x"}));

  const std::vector<std::string> notes = closing_notes(sweep, groups.back());
  EXPECT_THAT(notes, Contains(HasSubstr("best peer is net_bwd 64x8x256 NT (tiled/2), at 0.50x")));
  EXPECT_THAT(notes, Contains("sparse refused 1 row, first net_fwd 64x8x256 NT: too thin."));
  EXPECT_THAT(notes, Contains("4 rows: 3 verified, 1 wrong, 0 could not run."));
}

TEST(Summary, PeersAreComparedWithThePlainProduct) {
  Row row = row_of("s", took(3), {took(8)});
  row.plain = took(2);
  EXPECT_EQ(speedup_over_best_peer(row), 4);
  EXPECT_EQ(fused_over_plain(row), 1.5);
}

TEST(Summary, ARowIsMarkedWhereEitherSideStayedInTheCache) {
  Sweep sweep = example();
  sweep.rows[0].lacuna.measured.cached = true;
  sweep.rows[1].peers[0].cached = true;
  for (const size_t row : {0, 1}) {
    EXPECT_THAT(row_cells(sweep, sweep.rows[row]), Contains("cached"));
    EXPECT_THAT(results_line(sweep, sweep.rows[row]), HasSubstr(",30,yes,"));
  }
  EXPECT_THAT(row_cells(sweep, sweep.rows[2]), Contains("cold"));
  EXPECT_THAT(html_report(sweep), testing::AllOf(HasSubstr(">cached</td>"), HasSubstr("In 2 rows marked cached")));
}

TEST(Summary, AChangeMustPassTheThresholdAndBothSpreads) {
  Sweep sweep = example();
  sweep.comparison = {.file = "old.csv", .threshold = 0.05};
  Row row = row_of("s", took(11.6), {});
  EXPECT_EQ(change_of(sweep, row), Change::unknown);
  row.baseline = {.us = 10, .spread = 0.1};
  EXPECT_EQ(change_of(sweep, row), Change::slower);
  row.lacuna.measured.spread = 0.02;
  EXPECT_EQ(change_of(sweep, row), Change::same);
  row.lacuna.measured.us = 8.5;
  EXPECT_EQ(change_of(sweep, row), Change::faster);
}

TEST(Totals, CountEachLayerAsOftenAsItOccursAndLackNoRow) {
  Sweep sweep = example();
  sweep.rows.pop_back();
  EXPECT_THAT(table_of_totals(sweep).lines, testing::IsEmpty());
  sweep.rows[0].product.count = 10;
  sweep.rows[1].product.name = "down";
  EXPECT_THAT(table_of_totals(sweep).lines,
              ElementsAre(Cells{"net_fwd", "8", "11", "12.0", "56.0 (4.67x)", "-", "36.0 (3.00x)"}));
  sweep.rows[1].product.n = 9;  // as in a log, whose calls are no layers for each number of tokens
  EXPECT_EQ(table_of_totals(sweep).lines.at(0).at(1), "all");
  sweep.left_out = {sweep.rows[0].product};
  EXPECT_THAT(table_of_totals(sweep).lines, ElementsAre(Cells{"net_fwd", "all", "21", "-", "-", "-", "-"}));
}

TEST(Labels, TellAllRowsApartAndSayNoMore) {
  const Case usual{.set = "s", .m = 512, .n = 32, .k = 512, .format = Format::csr};
  std::vector<Case> cases(9, usual);
  cases[1].sparsity = 0.5;
  cases[2].format = cases[3].format = Format::blocked_ell;
  cases[3].block = 16;
  cases[4].d_type = LACUNA_F32;
  cases[5].misalignment = 1;
  cases[7].n = 64;
  cases[8].name = "q_proj";
  EXPECT_THAT(
      variants_of(cases),
      ElementsAre("csr sparsity=0.9 to_f16", "csr sparsity=0.5 to_f16", "blocked-ell sparsity=0.9 block=32 to_f16",
                  "blocked-ell sparsity=0.9 block=16 to_f16", "csr sparsity=0.9 to_f32",
                  "csr sparsity=0.9 to_f16 misalignment=1", "csr sparsity=0.9 to_f16 #2", "", "q_proj"));
}

TEST(Csv, HasAFieldForEachColumn) {
  const Sweep sweep = example();
  EXPECT_EQ(results_header(sweep),
            "set,M,N,K,transA,transB,type,format,batch,order,out_type,lda,ldb,ldd,task,category,sparse,sparsity,block,"
            "alpha,beta,"
            "status,kernel,splits,lacuna_us,"
            "dense_us,sparse_us,verified,lacuna_setup_ms,dense_status,dense_setup_ms,sparse_status,sparse_setup_ms,"
            "fault,copies,cached,name,count,optimize,bias,activation,details,route,lacuna_spread,lacuna_dense_us,"
            "lacuna_dense_spread,dense_spread,sparse_spread,device,version,method\n");
  EXPECT_EQ(results_line(sweep, sweep.rows[1]),
            "net_fwd,64,8,256,N,T,f16,2:4,1,row,f16,256,256,8,multiply,,A,0.5,,1,0,ok,tiled,2,2.000,16.000,,yes,,ok,,"
            "refused,,,30,no,,1,no,none,none,,,,,,,,a GPU," +
                std::string(lacuna_version()) + ",chained\n");
  EXPECT_THAT(results_line(sweep, sweep.rows[3]),
              HasSubstr(",wrong,tiled,2,0.100,9.000,9.000,no,,ok,,ok,,\"D(0, 1) is nan\",0,no,"));
}

TEST(Csv, RowsThatFailedOrWereTunedKeepTheColumns) {
  Sweep sweep = example();
  sweep.fused = sweep.tuned = true;
  sweep.comparison = {.file = "old.csv"};
  sweep.attributes = {{"l2_bytes", 4096}};
  Row tuned = sweep.rows[0];
  tuned.plain = took(0.5);
  tuned.tuning = {.candidates = {tuned.lacuna}, .winner = {.kernel = "async"}, .gain = 1.25};
  const auto commas = [](const std::string& line) { return std::ranges::count(line, ','); };
  EXPECT_EQ(commas(results_line(sweep, Row{.product = tuned.product})), commas(results_header(sweep)));
  EXPECT_EQ(commas(results_line(sweep, tuned)), commas(results_header(sweep)));
  EXPECT_THAT(results_line(sweep, tuned), HasSubstr(",0.500,async,1,1.250,yes,"));
  EXPECT_THAT(
      candidates_lines(sweep, tuned),
      testing::AllOf(HasSubstr("multiply,,A,0.5,,1,0,tiled,2,0.000,1.000,ok,,30,no,"), testing::EndsWith(",4096\n")));
  EXPECT_EQ(commas(candidates_lines(sweep, tuned)), commas(candidates_header(sweep)));
  EXPECT_EQ(commas(candidates_lines(sweep, Row{.product = tuned.product})), commas(candidates_header(sweep)));
}

TEST(Csv, TextStaysText) {
  EXPECT_EQ(csv_text("bert-base"), "bert-base");
  EXPECT_EQ(csv_text("a,\"b\"\nc"), "\"a,\"\"b\"\"\nc\"");
  for (const std::string formula : {"=1+1", "+1", "-1", "@A1"}) EXPECT_EQ(csv_text(formula), "'" + formula);
  EXPECT_EQ(csv_text("=SUM(1,2)"), "\"'=SUM(1,2)\"");
}

TEST(Report, ShowsSetsRowsFaultsAndTheRoofline) {
  const Sweep sweep = example();
  const std::string html = html_report(sweep);
  for (const std::string& chart : {speedup_by_set_chart(sweep), speedup_by_row_chart(sweep), roofline_chart(sweep)}) {
    EXPECT_THAT(html, HasSubstr(chart));
    EXPECT_THAT(chart, testing::StartsWith("<svg xmlns="));
    EXPECT_THAT(chart, HasSubstr("<circle"));
    EXPECT_THAT(chart, Not(testing::ContainsRegex("\"-?(nan|inf)")));
  }
  EXPECT_THAT(speedup_by_set_chart(sweep), HasSubstr(">4.00×<"));
  EXPECT_THAT(html, HasSubstr("<td>refused</td>"));
  EXPECT_THAT(html, HasSubstr("wrong: D(0, 1) is nan"));
  EXPECT_THAT(html, Not(testing::ContainsRegex("<script|<link|src=|href=|url\\(")));
}

TEST(Report, NamesStayText) {
  Sweep sweep = example();
  sweep.file = sweep.device = sweep.rows[0].product.set = sweep.rows[3].lacuna.measured.fault = "<b>R&D";
  sweep.rows[0].variant = sweep.rows[0].product.name = sweep.file;
  sweep.longest_variant = sweep.file.size();
  sweep.comparison = {.file = sweep.file, .origin = sweep.file};
  sweep.rows[0].baseline = {.us = 0.1, .kernel = sweep.file};
  sweep.left_out = {sweep.rows[0].product};
  const std::string html = html_report(sweep);
  EXPECT_THAT(html, HasSubstr("&#60;b&#62;R&#38;D"));
  EXPECT_THAT(html, Not(HasSubstr("<b>")));
  EXPECT_THAT(html, Not(HasSubstr("R&D")));
}

TEST(Report, SaysWhenThereIsNothingToDraw) {
  Sweep sweep = example();
  sweep.rows = {Row{.product = sweep.rows[0].product}};
  EXPECT_THAT(html_report(sweep), HasSubstr("No row has a time"));
}

}  // namespace
}  // namespace lacuna::clients::bench
