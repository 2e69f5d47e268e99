// The size files that come from rocBLAS, hipBLASLt, hipSPARSELt and BLAS benchmarks.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "bench_program.hpp"
#include "common/names.hpp"
#include "common/sizes/size_file.hpp"

namespace lacuna::clients {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::StartsWith;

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

TEST(Script, AVariableMayHoldTheProgram) {
  const std::string arguments = " -f gemm -m 4 -n 5 -k 6\n";
  const std::vector<std::string> plain = described("rocblas-bench" + arguments);
  EXPECT_EQ(described("BENCH=./staging/rocblas-bench\n$BENCH" + arguments), plain);
  EXPECT_EQ(described("export B=\"${B:-rocblas-bench}\"\n\"${B}\"" + arguments), plain);
}

TEST(Script, MayLeaveSizesOutAndRepeatACall) {
  const std::string calls = "rocblas-bench -f gemm -m 4\nrocblas-bench -f gemm -m 4\n";
  for (const SizeFile& file : {parse_size_file(calls, "run.sh"), parse_size_file("#!/bin/sh\n" + calls, "run")}) {
    ASSERT_EQ(file.cases.size(), 2);
    EXPECT_EQ(file.cases[1].k, 128);
    EXPECT_THAT(file.warnings, testing::Each(HasSubstr("has no -n, so each size that it leaves out is 128")));
    EXPECT_EQ(file.warnings.size(), 2);
  }
  EXPECT_THAT(described("rocblas-bench -m 4 -f gemm\nrocblas-bench -f gemm -k 4\n"),
              ElementsAre(StartsWith("4x128x128"), StartsWith("128x128x4")));
  EXPECT_THAT(reading("#!/bin/sh\nrocblas-bench -f gemm -m 4"), is_refused("sizes:2: the call is cut off"));
}

TEST(Script, SeveralWidthsGiveACaseEach) {
  EXPECT_THAT(described("lacuna-bench -m 4 -n 1,2 -k 8\n"), ElementsAre(StartsWith("4x1x8"), StartsWith("4x2x8")));
}

TEST(Log, CallsOfEveryFormShareAFileWithOtherOutput) {
  const SizeFile file = parse_size_file(
      "Results:\n"
      "- { rocblas_function: \"rocblas_sgemm\", M: 1, N: 8, K: 8, call_count: 2 }\n"
      "{'loss': 0.5, 'function': 'mse'}\n"
      "     12 ./rocblas-bench -f gemm -r f32_r -m 2 -n 8 -k 8\n"
      "step #3 ...hipblaslt-bench --api_method c -m 3 -n 8 -k 8\n"
      "[rank0]: - { function: matmul, M: 4, N: 8, K: 8 }- { function: matmul, M: 5, N: 8, K: 8 }\n"
      "# - { function: matmul, M: 6, N: 8, K: 8 }\n",
      "log");
  std::vector<int64_t> rows(file.cases.size());
  std::ranges::transform(file.cases, rows.begin(), &Case::m);
  EXPECT_THAT(rows, ElementsAre(1, 2, 3, 4, 5));
  EXPECT_THAT(file.warnings, IsEmpty());
  EXPECT_THAT(file.skipped, IsEmpty());
}

TEST(Log, EqualCallsAddUpToOneCount) {
  const std::string row = "- { function: matmul, M: 4, N: 8, K: 8, call_count: ";
  const std::string command = "hipblaslt-bench -m 4 -n 8 -k 8 --solution_index 3\n";
  const SizeFile file = parse_size_file(row + "20 }\n" + command + row + "5 }\n", "log");
  EXPECT_THAT(file.cases, ElementsAre(testing::Field(&Case::count, 26)));
  EXPECT_THAT(file.warnings, ElementsAre("log: calls that repeat an earlier one, and add to its count: 2"));
  EXPECT_EQ(parse_size_file(row + "9223372036854775807 }\n" + command, "log").cases.at(0).count, INT64_MAX);
}

TEST(Log, ACallThatGivesNoCaseIsNamed) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"rocblas-bench -f gemm -r f32_r -m 1024", "log:1: the call is cut off: it has no -n"},
           {"hipblaslt-bench --api_method c", "log:1: the call is cut off: it has no -m"},
           {"rocblas-bench -f gemm -m 8 -n 8 -k", "log:1: -k has no value, so the call is cut off"},
           {"- { function: matmul, M: 10", "log:1: the row is cut off"},
           {"- { rocblas_func", "log:1: the row is cut off"},
           {"- { function: matmul, M: [1, 2] }", "log:1: in a log, a row must"},
           {"- rocblas_function: rocblas_sgemm", "log:1: in a log, a row must"},
           {"$BENCH -f gemm -r f32_r -m 8", "log:1: the program is none of"},
           {"run_one -m 8 -n 8 -k 8", "log:1: the program is none of"},
           {"rocsparse-bench -f csrmm", "log:1: the program is none of"},
           {"rocblas-bench $ARGS", "log:1: the arguments are in the variable $ARGS"},
           {"lacuna-bench sizes.yaml", "takes its cases from another file"},
           {"rocblas-bench --version", "gives no sizes"},
           {"rocblas_sgemm,N,N,8,8,8,1,0x1,8", "a trace is not read"},
           {"rocblas-bench -f trsm --side L --diag U -m 8 -n 8", "no function 'trsm'"},
           {"hipblaslt-bench --grouped_gemm -m 1 -n 1 -k 1 -m 2 -n 2 -k 2", "no grouped product"},
           {"- { function: matmul, grouped_gemm:  m: 1, n: 1, k: 1, m: 2, n: 2, k: 2 }", "no grouped product"},
           {"hipblaslt-bench -m 8 -n 8 -k 8 --scaleA 3", "not hipBLASLt's mode '3'"},
           {"hipblaslt-bench -m 8 -n 8 -k 8 --gradient", "no epilogue for gradients"},
           {"hipblaslt-bench -m 8 -n 8 -k 8 --use_e", "no second output"}}) {
    SizeFile file = parse_size_file(line + "\nrocblas-bench -f dot -n 7\n", "log");
    EXPECT_THAT(file.cases, ElementsAre(testing::Field(&Case::k, 7))) << line;
    EXPECT_THAT(file.skipped, ElementsAre(Pair(testing::_, 1))) << line;
    EXPECT_THAT(file.unread > 0 ? file.warnings : skip_notes(file.skipped), ElementsAre(HasSubstr(cause))) << line;
  }
}

TEST(Log, ALastLineThatIsCutAnywhereInventsNoCase) {
  const std::string first =
      "./rocblas-bench -f gemm -r f32_r -m 8 -n 8 -k 8 --alpha 1 --lda 8 --ldb 8 --beta 0 --ldc 8\n";
  for (const std::string last :
       {"./rocblas-bench -f gemm -r f64_r -m 1024 -n 256 -k 512 --alpha 1 --lda 1024 --ldb 512 --beta 1 --ldc ",
        "hipblaslt-bench --api_method c -m 1024 -n 256 -k 512 --lda 1024 --ldb 512 --ldc ",
        "- { function: matmul, M: 1024, N: 256, K: 512, a_type: \"f32_r\" "}) {
    for (size_t cut = 15; cut <= last.size(); ++cut) {
      const SizeFile file = parse_size_file(first + last.substr(0, cut), "log");
      EXPECT_EQ(file.cases.size(), 1) << last.substr(0, cut);
      EXPECT_THAT(file.warnings, ElementsAre(AllOf(StartsWith("log:2: "), HasSubstr("cut off"))))
          << last.substr(0, cut);
    }
  }
  EXPECT_EQ(
      described(first + "./rocblas-bench -f gemm -r f32_r -m 4 -n 8 -k 8 --alpha 1 --lda 4 --ldb 8 --beta 0 --ldc 4")
          .size(),
      2);
}

TEST(Log, AListOfTestsThatIsValidYamlMayUseAllOfIt) {
  EXPECT_THAT(
      described("- &first {function: gemm, M: 1, N: 8, K: 8}\n- {<<: *first, M: [2, 3]}\n- function: gemm\n  M: 4\n"),
      ElementsAre(StartsWith("1x8x8"), StartsWith("2x8x8"), StartsWith("3x8x8"), StartsWith("4x128x128")));
}

TEST(Rocblas, BatchedAndExtendedFormsAreProducts) {
  EXPECT_THAT(
      described("rocblas-bench -f gemm_batched_ex --transposeA T -m 4 -n 5 -k 6 --a_type f16_r --lda 6 --b_type f16_r "
                "--ldb 6 --c_type f32_r --ldc 4 --d_type f32_r --ldd 4 --batch_count 3 --compute_type f32_r --flags 0\n"
                "- { rocblas_function: \"rocblas_dgemm_batched_64\", M: 4, N: 5, K: 6, batch_count: 2 }\n"
                "- { rocblas_function: \"rocblas_tssgemv_batched\", M: 4, N: 6, batch_count: 2 }\n"
                "rocblas-bench -f axpy_ex -n 9 --alpha 2 --a_type f32_r --b_type f16_r --c_type f16_r\n"
                "rocblas-bench -f dot_strided_batched_ex -n 9 --a_type bf16_r --b_type bf16_r --c_type bf16_r "
                "--batch_count 2\n"),
      ElementsAre(AllOf(StartsWith("4x5x6 TN column-major f16*f16->f32, dense"), HasSubstr("batch 3")),
                  AllOf(StartsWith("4x5x6 NN column-major f64*f64->f64, dense"), HasSubstr("batch 2")),
                  AllOf(StartsWith("4x1x6 NN column-major bf16*bf16->f32, dense"), HasSubstr("batch 2")),
                  StartsWith("9x1x1 NN column-major f16*f16->f16, dense"),
                  AllOf(StartsWith("1x1x9 TN column-major bf16*bf16->bf16, dense"), HasSubstr("batch 2"))));
}

TEST(Hipblaslt, ABenchLineAndAProfileRowGiveTheSameCase) {
  const Case expected{.set = "log",
                      .m = 24,
                      .n = 8,
                      .k = 40,
                      .trans_a = true,
                      .order = Order::col_major,
                      .ldb = 48,
                      .a_type = LACUNA_F8_E4M3_FNUZ,
                      .b_type = LACUNA_F8_E4M3_FNUZ,
                      .d_type = LACUNA_BF16,
                      .format = Format::dense,
                      .batch = 2,
                      .stride_a = 0,
                      .stride_b = 384,
                      .stride_d = 192,
                      .alpha_is_given = true,
                      .bias = Bias::per_row,
                      .bias_type = LACUNA_BF16,
                      .row_scale = true,
                      .col_scale = true,
                      .activation = LACUNA_ACTIVATION_GELU_TANH};
  for (const std::string text :
       {"hipblaslt-bench --api_method c -m 24 -n 8 -k 40 --lda 40 --ldb 48 --ldc 24 --ldd 24  --stride_a 0 "
        "--stride_b 384 --stride_c 192 --stride_d 192  --alpha 1.000000 --beta 0.000000 --transA T --transB N "
        "--batch_count 2 --scaleA 2 --scaleB 2  --bias_vector --bias_source d --a_type f8_fnuz_r --b_type f8_fnuz_r "
        "--c_type bf16_r --d_type bf16_r --scale_type f32_r --bias_type bf16_r   --compute_type f32_r "
        "--algo_method index --solution_index 7 --activation_type gelu --any_stride --rotating 0 --cold_iters 0 "
        "--iters 0\n",
        "- { function: matmul, M: 24, N: 8, K: 40, lda: 40, ldb: 48, ldc: 24, ldd: 24, stride_a: 0, stride_b: 384, "
        "stride_c: 192, stride_d: 192, alpha: 1.000000, beta: 0.000000, transA: T, transB: N, batch_count: 2, "
        "scaleA: 2, scaleB: 2, scaleC: 0, scaleD: 0, swizzleA: false, swizzleB: false, scaleAlpha_vector: false, "
        "gradient: false, use_e: false, bias_vector: true, bias_source: d, a_type: f8_fnuz_r, b_type: f8_fnuz_r, "
        "c_type: bf16_r, d_type: bf16_r, scale_type: f32_r, bias_type: bf16_r, aux_type: f32_r, compute_type: c_f32_r, "
        "activation_type: gelu, flush: false, any_stride: true, rotating: 0, cold_iters: 0, iters: 0, call_count: 1 "
        "}\n"}) {
    const SizeFile file = parse_size_file(text, "log");
    EXPECT_THAT(file.cases, ElementsAre(expected)) << text;
    EXPECT_THAT(file.warnings, IsEmpty());
  }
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

TEST(TestGrammar, ATestWithAnEmptyListIsSkipped) {
  const SizeFile file = parse_size_file(
      "Definitions:\n- &none\n#  - {M: 1}\n- &some [{M: 2}]\nTests:\n"
      "- {matrix_size: *none, name: empty, function: spmm, N: [1, 2]}\n- {function: spmm, matrix_size: *some}\n",
      "t.yaml");
  EXPECT_THAT(file.cases, ElementsAre(testing::Field(&Case::m, 2)));
  EXPECT_THAT(skip_notes(file.skipped), ElementsAre("Skipped 1 case of empty: 'matrix_size' is empty."));
  EXPECT_THAT(reading("Tests:\n- {function: spmm, M: 1,024}\n"), is_refused("sizes:2: '024' has no value"));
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
