// The size files that come from rocBLAS, hipSPARSELt and BLAS benchmarks.
#include <gmock/gmock.h>

#include <map>

#include "bench_program.hpp"
#include "common/names.hpp"
#include "common/sizes/size_file.hpp"

namespace lacuna::clients {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

const std::string test_data = LACUNA_TEST_DATA;

std::vector<std::string> described(const std::string& text) {
  std::vector<std::string> lines;
  for (const Case& product : parse_size_file(text, "sizes").cases) lines.push_back(describe(product));
  return lines;
}

auto is_refused(const std::string& message) { return testing::ThrowsMessage<BadSizeFile>(HasSubstr(message)); }
auto reading(const std::string& text) {
  return [text] { parse_size_file(text, "sizes"); };
}

TEST(LogLines, TheFunctionsNameGivesTheType) {
  EXPECT_THAT(
      described("- { rocblas_function: \"rocblas_dgemm\", transA: 'T', transB: 'N', M: 4, N: 5, K: 6, alpha: -1.0, "
                "lda: 8, ldb: 6, beta: 1.0, ldc: 4, call_count: 20 }\n"),
      ElementsAre("4x5x6 TN column-major f64*f64->f64, dense, lda 8, alpha -1, beta 1, in place"));
}

TEST(Script, OnlyTheBenchCallsCount) {
  const std::vector<std::string> plain = described("rocblas-bench -f gemm -r f32_r -m 4 -n 5 -k 6 --alpha -2\n");
  EXPECT_THAT(plain, ElementsAre("4x5x6 NN column-major f32*f32->f32, dense, alpha -2, in place"));
  EXPECT_EQ(
      described("\xef\xbb\xbf#!/bin/sh\r\n1\r\n# rocblas-bench -m 1\r\nrm -r build\r\n"
                "12\xc2\xa0./staging/rocblas-bench -f gemm -r 'f32_r' \\\r\n  -m 4 --sizen=5 -k 6 --alpha -2 2>log"),
      plain);
}

TEST(Script, WhatIsChangedOrIgnoredIsSaid) {
  const SizeFile file = parse_size_file("\nrocblas-bench -f gemm -m 8 -n 8 -k 8 --lda 2 --shiny 1\n", "run.sh");
  EXPECT_THAT(file.warnings, ElementsAre("run.sh:2: the flag '--shiny' is ignored",
                                         "run.sh:2: too small, and so taken as packed: lda"));
  EXPECT_THAT(reading("echo\nrocblas-bench -f gemm -m $M\n"),
              is_refused("sizes:2: -m is '$M', but must be a whole number"));
  EXPECT_THAT(reading("rocblas-bench -f gemm -m\n"), is_refused("sizes:1: -m has no value"));
}

TEST(BlasSizes, EachRoutineIsTheProductThatItIs) {
  const SizeFile file = parse_size_file(
      "{\n\t\"GEMM\": [\"m:2/n:3/k:4\"],\n\t\"GEMV\": [\"m:5/n:6\"],\n\t\"DOT\": [\"n:7\"],\n\t\"AXPY\": [\"n:8\"],\n"
      "\t\"SYRK\": [\"n:9/k:2\"],\n\t\"POTRF\": [\"n:3\", \"n:4\"]\n}",
      "sizes.json");
  std::vector<std::tuple<int64_t, int64_t, int64_t, double, RightFactor>> seen;
  seen.reserve(file.cases.size());
  for (const Case& one : file.cases) seen.emplace_back(one.m, one.n, one.k, one.beta, one.right_factor);
  EXPECT_THAT(seen, ElementsAre(std::tuple(2, 3, 4, 0, RightFactor::free), std::tuple(5, 1, 6, 0, RightFactor::free),
                                std::tuple(1, 1, 7, 0, RightFactor::free), std::tuple(8, 1, 1, 1, RightFactor::ones),
                                std::tuple(9, 9, 2, 0, RightFactor::a_transposed)));
  EXPECT_THAT(skip_notes(file.skipped), ElementsAre(HasSubstr("Skipped 2 cases of POTRF")));
  EXPECT_THAT(reading("{\"GEMM\": [\n\"m:2/n:3\"]}"), is_refused("sizes:2: 'm:2/n:3' must give each of mnk once"));
}

TEST(TestGrammar, ListsRangesAndMapsMultiplyOverTheDefaults) {
  EXPECT_THAT(described(R"(
Defaults: {K: 3, alpha: 2, beta: 0}
Tests:
- name: t
  function: {gemm: {a_type: f64_r}}
  M: [4..8..4, 4]
  alpha_beta: [{alpha: .NaN}]
  matrix_size: [{N: 1}, {N: 2, K: 5}]
)"),
              testing::UnorderedElementsAre("4x1x3 NN column-major f64*f64->f64, dense, alpha 0, in place",
                                            "8x1x3 NN column-major f64*f64->f64, dense, alpha 0, in place",
                                            "4x2x5 NN column-major f64*f64->f64, dense, alpha 0, in place",
                                            "8x2x5 NN column-major f64*f64->f64, dense, alpha 0, in place"));
}

TEST(TestGrammar, FaultsAreNamedByTheirLine) {
  EXPECT_THAT(parse_size_file("Tests:\n- function: spmm\n  shiny: 1\n", "t.yaml").warnings,
              ElementsAre("t.yaml:3: the key 'shiny' is ignored"));
  EXPECT_THAT(reading("Tests:\n- function: spmm\n  M: big\n"),
              is_refused("sizes:3: M is 'big', but must be a whole number"));
  EXPECT_THAT(reading("Tests:\n- M: 4\n"), is_refused("sizes:2: the test names no function"));
  EXPECT_THAT(reading("Tests:\n- {function: spmm, M: 1..2000, N: 1..2000}\n"), is_refused("more than 1000000 cases"));
  EXPECT_THAT(reading("--- include: a.yaml Tests: - name: t function: spmm"),
              is_refused("the line breaks are missing"));
}

using Includes = BenchProgram;

TEST_F(Includes, AreFoundBesideTheFileOrInAFolderThatIsNamed) {
  std::filesystem::create_directory(folder / "common");
  write("common/sizes.yaml", "Definitions:\n- &sizes [{M: 1}, {M: x}]\n");
  write("t.yaml", "include: sizes.yaml\nTests:\n- {function: spmm, matrix_size: *sizes}\n");
  write("loop.yaml", "include: loop.yaml\n");
  EXPECT_THAT([&] { read_size_file(folder / "t.yaml"); }, is_refused("t.yaml:1: "));
  EXPECT_THAT([&] { read_size_file(folder / "t.yaml", {folder / "common"}); },
              is_refused("common/sizes.yaml:2: M is 'x'"));
  EXPECT_THAT([&] { read_size_file(folder / "loop.yaml"); }, is_refused("loop.yaml:1: "));
}

TEST(RealFiles, GiveTheCasesThatTheyAreKnownToHold) {
  if (test_data.empty()) GTEST_SKIP() << "LACUNA_TEST_DATA is not set";
  const std::string sizes = test_data + "/sizes/";
  EXPECT_EQ(read_size_file(sizes + "sgemm_log.yaml").cases.size(), 50);
  EXPECT_EQ(read_size_file(sizes + "sgemm_bench_pasted.sh").cases.size(), 289);
  EXPECT_EQ(read_size_file(sizes + "blas_sizes.json").cases.size(), 211);
  EXPECT_THAT([&] { read_size_file(sizes + "gemm_strided_batched_flattened.yaml"); },
              is_refused("the line breaks are missing"));

  const SizeFile file = read_size_file(sizes + "gemm_strided_batched.yaml", {test_data + "/peer_tests/rocblas"});
  std::map<std::string, int64_t> tiers;
  int64_t skipped = 0;
  for (const Case& product : file.cases) ++tiers[product.test.category];
  for (const auto& [skip, count] : file.skipped) {
    tiers[skip.category] += count;
    skipped += count;
  }
  EXPECT_THAT(tiers,
              ElementsAre(Pair("nightly", 800), Pair("pre_checkin", 2560), Pair("quick", 22049), Pair("stress", 175)));
  EXPECT_EQ(skipped, 1584);
}

}  // namespace
}  // namespace lacuna::clients
