#include "common/sizes/size_file.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <tuple>

namespace lacuna::clients {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string matrices = LACUNA_MATRICES;
const std::string test_data = LACUNA_TEST_DATA;

std::vector<Case> parsed(const std::string& text) { return parse_size_file(text, "sizes.yaml").cases; }

std::string complaint(const std::string& text) {
  try {
    parsed(text);
  } catch (const BadSizeFile& error) {
    return error.what();
  }
  return "accepted";
}

std::string with_row(const std::string& row) { return "version: 1\nsets:\n  s:\n    - " + row + "\n"; }

TEST(OwnSchema, OnlyTheSizesAreRequired) {
  EXPECT_THAT(parsed("sets: {s: [{M: 1, N: 2, K: 3}]}"), ElementsAre(Case{.set = "s", .m = 1, .n = 2, .k = 3}));
}

TEST(OwnSchema, ReadsEveryKey) {
  const Case expected{.set = "s",
                      .m = 4,
                      .n = 5,
                      .k = 6,
                      .trans_a = true,
                      .trans_b = true,
                      .order = Order::col_major,
                      .lda = 7,
                      .ldb = 8,
                      .ldd = 9,
                      .a_type = LACUNA_BF16,
                      .b_type = LACUNA_BF16,
                      .d_type = LACUNA_F32,
                      .format = Format::dense,
                      .batch = 3};
  EXPECT_THAT(parsed(with_row("{M: 4, N: 5, K: 6, transA: T, transB: T, order: col, lda: 7, ldb: 8, ldd: 9, "
                              "out_type: f32, type: bf16, format: dense, sparsity: 0, batch: 3}")),
              ElementsAre(expected));
}

TEST(OwnSchema, ListsMultiplyWithTheLastKeyFastest) {
  std::vector<std::tuple<int64_t, lacuna_type, lacuna_type>> seen;
  for (const Case& product : parsed(with_row("{M: 8, K: 8, N: [1, 2], format: [2:4], type: [i8, f8_e4m3]}"))) {
    seen.emplace_back(product.n, product.a_type, product.d_type);
  }
  EXPECT_THAT(seen, ElementsAre(std::tuple(1, LACUNA_I8, LACUNA_I32), std::tuple(1, LACUNA_F8_E4M3, LACUNA_F16),
                                std::tuple(2, LACUNA_I8, LACUNA_I32), std::tuple(2, LACUNA_F8_E4M3, LACUNA_F16)));
}

TEST(OwnSchema, DefaultsLieUnderEveryRow) {
  EXPECT_THAT(parsed("sets: {s: [{M: 1}, {M: 2, K: 5, beta: 0}]}\ndefaults: {N: 3, K: 4, beta: -1}"),
              ElementsAre(Case{.set = "s", .m = 1, .n = 3, .k = 4, .beta = -1, .in_place = true},
                          Case{.set = "s", .m = 2, .n = 3, .k = 5}));
}

TEST(OwnSchema, HowTheFileWasTypedChangesNothing) {
  const std::vector<Case> plain = parsed(with_row("{M: 10, N: 2, K: 3, transB: T, type: bf16}"));
  EXPECT_EQ(parsed("\xef\xbb\xbfVERSION: 1\r\n\r\nSets:\r\n  s:\r\n  - m: 010\r\n    n: '2'\r\n    k: 3  # depth\r\n"
                   "    TRANSB: t\r\n    type: BF16"),
            plain);
  EXPECT_EQ(parsed(R"({"sets": {"s": [{"M": 10, "N": 2, "K": 3, "transB": "T", "type": "bf16"}]}})"), plain);
}

TEST(OwnSchema, ABadRowIsNamedByFileAndLine) {
  for (const auto& [row, message] : std::vector<std::pair<std::string, std::string>>{
           {"{M: 1, N: 2, K: 3, colour: red}", "unknown key 'colour'"},
           {"{M: 1, N: 2}", "the row has no K"},
           {"{M: 0, N: 2, K: 3}", "M is '0', but must be a whole number of at least 1"},
           {"{M: 1.5, N: 2, K: 3}", "M is '1.5'"},
           {"{M: 99999999999999999999, N: 2, K: 3}", "M is '99999999999999999999'"},
           {"{M: 1,024, N: 2, K: 3}", "unknown key '024'"},
           {"{M: , N: 2, K: 3}", "M must be a single value"},
           {"{M: [], N: 2, K: 3}", "M must be a value, or a list of at least one"},
           {"{M: [[1]], N: 2, K: 3}", "M must be a single value"},
           {"{M: 1, m: 1, N: 2, K: 3}", "'m' is repeated"},
           {"{M: 1, N: 16, K: 3, ldb: 8}", "ldb is 8, but must be at least 16"},
           {"{M: 9, N: 2, K: 3, order: col, lda: 3}", "lda is 3, but must be at least 9"},
           {"{M: 1, N: 2, K: 3, transA: X}", "transA is 'X', but must be N or T"},
           {"{M: 1, N: 2, K: 3, type: f17}", "type is 'f17', but must be one of f16 bf16"},
           {"{M: 1, N: 2, K: 3, format: coo}", "format is 'coo', but must be 2:4, csr, blocked-ell, bitmap or dense"},
           {"{M: 1, N: 2, K: 3, sparsity: 0.9}", "the sparsity of the format 2:4 must be 0.5"},
           {"[1, 2, 3]", "a row must be a map"}}) {
    EXPECT_THAT(complaint(with_row(row)), HasSubstr("sizes.yaml:4: " + message));
  }
}

TEST(OwnSchema, ABadFileIsExplained) {
  const std::string good = with_row("{M: 1, N: 2, K: 3}");
  EXPECT_THAT(complaint(""), HasSubstr("sizes.yaml: the file is empty"));
  EXPECT_THAT(complaint("M,N,K\n1,2,3\n"), HasSubstr("sizes.yaml:1: not a size file"));
  EXPECT_THAT(complaint("version: 1\n"), HasSubstr("the file has no 'sets:'"));
  EXPECT_THAT(complaint("novelty: 1\nversion: 2\n"), HasSubstr("sizes.yaml:2: version is '2', but must be 1"));
  EXPECT_THAT(complaint(good + "set: 1\n"), HasSubstr("sizes.yaml:5: unknown key 'set'"));
  EXPECT_THAT(complaint(good + "  s: []\n"), HasSubstr("sizes.yaml:5: 's' is repeated"));
  EXPECT_THAT(complaint(good + "  t:\n"), HasSubstr("sizes.yaml:5: t must be a list of rows"));
  EXPECT_THAT(complaint(good + "    - {M: 1]\n"), HasSubstr("sizes.yaml:5: not valid YAML"));
  EXPECT_THAT(complaint("version: 1\nsets:\u00a0{s: [{M: 1, N: 2, K: 3}]}\n"),
              HasSubstr("sizes.yaml:2 has a no-break space"));
  EXPECT_THAT(complaint(good + "---\n" + good), HasSubstr("one YAML document"));
}

TEST(OwnSchema, ARowMayBeALayer) {
  const std::string sizes = "{M: 1, N: 2, K: 3, ";
  const std::vector<Case> cases =
      parsed(with_row(sizes + "name: Up Proj, count: 32, type: bf16, bias: [true, col, false], activation: SiLU}"));
  ASSERT_EQ(cases.size(), 3);
  EXPECT_EQ(cases[0].name, "Up Proj");
  EXPECT_EQ(cases[0].count, 32);
  EXPECT_EQ(cases[0].activation, LACUNA_ACTIVATION_SILU);
  EXPECT_EQ(cases[0].bias, Bias::per_row);
  EXPECT_EQ(cases[0].bias_type, LACUNA_BF16);
  EXPECT_EQ(cases[1].bias, Bias::per_col);
  EXPECT_EQ(cases[2].bias, Bias::none);
  EXPECT_EQ(parsed(with_row(sizes + "activation: none}")), parsed(with_row(sizes + "count: 1}")));
  EXPECT_THAT(complaint(with_row(sizes + "count: 0}")), HasSubstr("count is '0'"));
  EXPECT_THAT(complaint(with_row(sizes + "bias: 0.5}")), HasSubstr("true, false, row"));
  EXPECT_THAT(complaint(with_row(sizes + "activation: softmax}")), HasSubstr("none, relu"));
}

TEST(OwnSchema, ACommandThatTheFileMentionsIsNoCase) {
  const std::string good = with_row("{M: 1, N: 2, K: 3}");
  for (const std::string command : {"lacuna-bench --verify", "lacuna-bench -m 8 -n 8 -k 8"}) {
    const std::string mention = "description: run with " + command + "\n";
    EXPECT_THAT(complaint(mention + good), HasSubstr("sizes.yaml:1: unknown key 'description'"));
    EXPECT_THAT(complaint(mention + good + "    - {M: 1]\n"), HasSubstr("sizes.yaml:6: not valid YAML"));
    EXPECT_THAT(parsed(mention + "Spmm Matrix Sizes:\n- &s\n  - {M: 1, N: 2, K: 3}\n"), parsed(good));
  }
}

TEST(OwnSchema, ListsCannotExpandWithoutLimit) {
  std::string list = "[1";
  for (int value = 2; value <= 101; ++value) list += ", " + std::to_string(value);
  EXPECT_THAT(complaint(with_row("{M: &all " + list + "], N: *all, K: *all}")), HasSubstr("more than 1000000 cases"));
}

TEST(HipsparseltSizes, TranspositionsFollowFromLeadingDimensionsOrTheName) {
  const std::vector<Case> cases = parsed(R"(Spmm Matrix Sizes:
- &padded
  - {M: 8, N: 24, K: 16, lda: 16, ldb: 24, ldc: 24, ldd: 24}
  - {M: 32, N: 8, K: 16, lda: 32, ldb: 16, ldc: 8, ldd: 8}
  - {M: 8, N: 24, K: 16, lda: 20, ldb: 20, ldc: 30, ldd: 30}
  - {M: 8, N: 8, K: 8, lda: 8, ldb: 8, transB: T}
- &bert_nt_sizes
  - {M: 8, N: 24, K: 16}
)");
  EXPECT_THAT(
      cases,
      ElementsAre(Case{.set = "padded", .m = 8, .n = 24, .k = 16},
                  Case{.set = "padded", .m = 32, .n = 8, .k = 16, .trans_a = true, .trans_b = true},
                  Case{.set = "padded", .m = 8, .n = 24, .k = 16, .trans_b = true, .lda = 20, .ldb = 20, .ldd = 30},
                  Case{.set = "padded", .m = 8, .n = 8, .k = 8, .trans_b = true},
                  Case{.set = "bert_nt_sizes", .m = 8, .n = 24, .k = 16, .trans_b = true}));
}

TEST(HipsparseltSizes, AnUnknownKeyIsOneWarning) {
  const SizeFile file = parse_size_file(
      "Spmm Matrix Sizes:\n- &s\n  - {M: 1, N: 2, K: 3, HMM: 1}\n  - {M: 2, N: 2, K: 3, HMM: 0}\n", "sizes.yaml");
  EXPECT_EQ(file.cases.size(), 2);
  EXPECT_THAT(file.warnings, ElementsAre("sizes.yaml:3: the key 'HMM' is ignored"));
}

TEST(HipsparseltSizes, BadRowsAreErrors) {
  const std::string start = "Spmm Matrix Sizes:\n- &s\n  - ";
  EXPECT_THAT(complaint(start + "{M: 1,024, N: 2, K: 3}"), HasSubstr("sizes.yaml:3: '024' has no value"));
  EXPECT_THAT(complaint(start + "{M: 8, N: 8, K: 16, lda: 4}"), HasSubstr("sizes.yaml:3: lda is 4"));
  EXPECT_THAT(complaint("Spmm Matrix Sizes:\n- - {M: 1, N: 2, K: 3}"),
              HasSubstr("sizes.yaml:2: a set must be '- &name'"));
}

TEST(HipsparseltSizes, TheRealFileAgreesWithThePeersTimesAndWithOurCopy) {
  if (test_data.empty()) GTEST_SKIP() << "LACUNA_TEST_DATA is not set";
  const SizeFile file = read_size_file(test_data + "/sizes/spmm_matrix_sizes.yaml");
  ASSERT_EQ(file.cases.size(), 435);
  EXPECT_TRUE(file.warnings.empty());
  EXPECT_EQ(file.cases, read_size_file(matrices + "/spmm.yaml").cases);

  std::ifstream times(test_data + "/peers/structured_f16_h100.csv");
  std::string line;
  std::getline(times, line);
  for (const Case& product : file.cases) {
    std::ostringstream start;
    start << product.set << ',' << product.m << ',' << product.n << ',' << product.k << ','
          << (product.trans_a ? "T," : "N,") << (product.trans_b ? "T," : "N,");
    std::getline(times, line);
    EXPECT_THAT(line, testing::StartsWith(start.str()));
  }
}

// The published totals, less the embeddings, the head and the norms, which are no sparse layers.
TEST(ShippedSizes, TheLanguageModelsHaveTheirParameters) {
  std::map<std::string, int64_t> parameters;
  for (const Case& layer : read_size_file(matrices + "/llm.yaml").cases) {
    if (layer.n == 1) parameters[layer.set] += layer.count * layer.m * (layer.k + (layer.bias == Bias::none ? 0 : 1));
  }
  const auto others = [](int64_t width, int64_t blocks, int64_t table_rows) {
    return width * (table_rows + 2 * blocks + 1);
  };
  EXPECT_EQ(parameters, (std::map<std::string, int64_t>{{"llama3_8b", 8'030'261'248 - others(4096, 32, 256'512)},
                                                        {"llama3_70b", 70'553'706'496 - others(8192, 80, 256'512)},
                                                        {"mistral_7b", 7'241'732'096 - others(4096, 32, 64'000)},
                                                        {"qwen2.5_0.5b", 494'032'768 - others(896, 24, 151'936)}}));
}

TEST(ShippedSizes, HoldWhatTheirCommentsSay) {
  EXPECT_EQ(read_size_file(matrices + "/spmm.yaml").cases.size(), 435);
  EXPECT_EQ(read_size_file(matrices + "/decode.yaml").cases.size(), 32);
  EXPECT_EQ(read_size_file(matrices + "/sgemm.yaml").cases.size(), 339);
  EXPECT_EQ(read_size_file(matrices + "/blas.yaml").cases.size(), 211);
  EXPECT_EQ(read_size_file(matrices + "/unstructured.yaml").cases.size(), 38);

  const std::vector<Case> random = read_size_file(matrices + "/random.yaml").cases;
  ASSERT_EQ(random.size(), 200);
  std::set<std::tuple<bool, bool, Order>> layouts;
  int ragged = 0;
  for (const Case& product : random) {
    layouts.emplace(product.trans_a, product.trans_b, product.order);
    ragged += product.m % 8 != 0 && product.n % 8 != 0 && product.k % 8 != 0 ? 1 : 0;
    EXPECT_GE(std::min({product.m, product.n, product.k}), 16);
    EXPECT_LE(std::max({product.m, product.n, product.k}), 16384);
  }
  EXPECT_EQ(layouts.size(), 8);
  EXPECT_EQ(ragged, 100);
}

}  // namespace
}  // namespace lacuna::clients
