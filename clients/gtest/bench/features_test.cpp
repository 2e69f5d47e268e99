// Bitmaps, codes, experts, gates and the products of training, in size files and on the command line.
#include <gmock/gmock.h>

#include "bench/cases.hpp"
#include "bench/csv_reader.hpp"
#include "bench/rotation.hpp"
#include "bench_program.hpp"

namespace lacuna::clients::bench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class BenchFeatures : public BenchProgram {
 protected:
  static std::vector<std::string> column(const std::string& csv, const std::string& name) {
    std::vector<std::string> fields;
    for (const CsvRecord& record : parse_csv(csv, "the output")) fields.push_back(record.fields.at(name));
    return fields;
  }
};

TEST_F(BenchFeatures, ASizeFileRunsEachBesideTheDenseProduct) {
  write("sizes.yaml", R"(
defaults: {M: 24, N: 12, K: 192, type: bf16, order: col, transA: T}
sets:
  all:
    - {codes: [i4, e4m3]}
    - {codes: i8, group_size: 32, zero_points: true, f32_scales: true}
    - {format: bitmap, sparsity: 0.7, codes: [none, i8]}
    - {pattern: 6:8, gate: true, residual: true, activation: silu}
    - {experts: 5, codes: [none, i4], bias: true, beta: 1}
)");
  ASSERT_EQ(bench("sizes.yaml --device host --peers --csv times.csv"), 0) << out << err;
  const std::string csv = read("times.csv");
  EXPECT_THAT(column(csv, "details"),
              ElementsAre("codes=i4 group_size=128", "codes=e4m3", "codes=i8 group_size=32 zero_points f32_scales", "",
                          "codes=i8", "pattern=6:8 gate residual", "bias_type=bf16 experts=5",
                          "bias_type=bf16 codes=i4 group_size=128 experts=5"));
  EXPECT_THAT(column(csv, "sparsity"), ElementsAre("0.5", "0.5", "0.5", "0.7", "0.7", "0.25", "0.5", "0.5"));
  EXPECT_THAT(column(csv, "verified"), testing::Each("yes"));
  EXPECT_THAT(column(csv, "lacuna_dense_us"), testing::Each(testing::Ne("")));
  EXPECT_THAT(out, testing::Not(HasSubstr(" wrong ")));
}

TEST_F(BenchFeatures, TheProductsOfTrainingRunOnRandomAndNamedPatterns) {
  write("sizes.yaml", R"(
defaults: {M: 24, N: 12, K: 100, format: csr, sparsity: 0.5}
sets:
  all:
    - {sddmm: true, format: [csr, blocked-ell, 2:4]}
    - {reduce: max, winners: true}
    - {a_type: f32, no_values: [false, true]}
)");
  ASSERT_EQ(bench("sizes.yaml --device host --peers --csv times.csv"), 0) << out << err;
  const std::string csv = read("times.csv");
  EXPECT_THAT(column(csv, "task"), ElementsAre("sddmm", "sddmm", "sddmm", "multiply", "multiply", "multiply"));
  EXPECT_THAT(column(csv, "details"),
              ElementsAre("", "", "", "reduce=max winners", "b_type=f16", "b_type=f16 no_values"));
  EXPECT_THAT(column(csv, "verified"), testing::Each("yes"));
  EXPECT_THAT(out, testing::Not(HasSubstr(" wrong ")));
  for (const std::string flags : {"--sddmm", "--reduce mean --no-values", "--b_type bf16 --reduce min --winners"}) {
    EXPECT_EQ(bench("--matrix graph:2000:4 -n 8 --device host --peers " + flags), 0) << out << err;
    EXPECT_THAT(out, HasSubstr("1 row: 1 verified")) << flags;
  }
}

TEST_F(BenchFeatures, FlagsChangeAFilesRowsAndABaselineTellsThemApart) {
  write("sizes.yaml", "sets: {all: [{M: 8, N: 4, K: 64}, {M: 8, N: 4, K: 64, format: csr}]}");
  ASSERT_EQ(bench("sizes.yaml --device host --codes i4 --group-size 32 --zero-points --csv old.csv"), 0) << err;
  EXPECT_THAT(column(read("old.csv"), "details"), ElementsAre("codes=i4 group_size=32 zero_points"));
  EXPECT_THAT(out, HasSubstr("codes need 2:4 or a bitmap"));
  EXPECT_EQ(bench("sizes.yaml --device host --codes i4 --baseline old.csv"), 2);
  EXPECT_THAT(err, HasSubstr("has a time for none of these cases"));
}

TEST_F(BenchFeatures, ChoicesThatDoNotGoTogetherAreNamed) {
  for (const auto& [keys, cause] : std::vector<std::pair<std::string, std::string>>{
           {"codes: i3", "codes is 'i3', but must be one of"},
           {"codes: i4, format: bitmap", "a bitmap's codes are i8 or e4m3"},
           {"codes: i8, group_size: 48", "a power of two from 32 on"},
           {"codes: i8, type: i8", "need the type f16, bf16 or f32"},
           {"codes: e4m3, zero_points: true", "zero points need integer codes"},
           {"group_size: 64", "need codes"},
           {"pattern: 9:8", "pattern is '9:8', but must be such as 6:8"},
           {"pattern: 6:8, sparsity: 0.5", "6:8 must be 0.25"},
           {"experts: 4, batch: 2", "experts go with no batch"},
           {"experts: 100000000000", "at most 65536 experts"},
           {"reduce: max", "need CSR"},
           {"format: csr, reduce: mean, winners: true", "only max and min have winners"},
           {"format: bitmap, sddmm: true", "SDDMM samples CSR"}}) {
    write("sizes.yaml", "sets: {all: [{M: 8, N: 4, K: 64, " + keys + "}]}");
    EXPECT_EQ(bench("sizes.yaml --list"), 2) << keys;
    EXPECT_THAT(err, testing::AllOf(HasSubstr("sizes.yaml:1"), HasSubstr(cause)));
  }
  EXPECT_EQ(bench("-m 8 -n 4 -k 64 --format csr --experts 2 --list"), 2);
  EXPECT_THAT(err, HasSubstr("experts are 2:4 or bitmaps"));
}

TEST(BytesMoved, CountCodesScalesBitsAndOnlyTheExpertsThatRun) {
  constexpr double b_and_d = 2 * ((512 * 3) + (10 * 3));
  Case product{.m = 10, .n = 3, .k = 512, .quantization = {LACUNA_CODES_I4, 128, true}};
  const double int4 = 10 * (128 + 64 + (4 * 3));
  EXPECT_EQ(bytes_moved(product), int4 + b_and_d);
  product.gate = product.residual = Elementwise::separate;
  EXPECT_EQ(bytes_moved(product), int4 + b_and_d + (2 * 2 * 10 * 3));
  EXPECT_EQ(bytes_moved({.m = 10, .n = 3, .k = 512, .format = Format::bitmap, .sparsity = 0.75}),
            (10 * ((2 * 128) + 64 + (4 * 2))) + b_and_d);

  const Case one_token{.m = 10, .n = 1, .k = 512, .quantization = product.quantization, .experts = {8}};
  EXPECT_EQ(footprint_of(one_token).touched, int4 + (b_and_d / 3));
  EXPECT_EQ(footprint_of(one_token).allocated, (8 * int4) + (b_and_d / 3));
}

TEST(BytesMoved, CountTheEntriesOfSddmmAndTheWinners) {
  constexpr double entries = 10 * 16;
  constexpr double pattern = 4 * (entries + 10);
  Case product{.m = 10, .n = 3, .k = 64, .d_type = LACUNA_F32, .format = Format::csr, .sparsity = 0.75};
  product.task = Task::sddmm;
  EXPECT_EQ(bytes_moved(product), pattern + (4 * entries) + (2 * 3 * (10 + 64)));
  product.task = Task::multiply;
  product.has_values = false;
  product.winners = true;
  EXPECT_EQ(bytes_moved(product), pattern + (2 * 64 * 3) + ((4 + 4) * 10 * 3));
}

}  // namespace
}  // namespace lacuna::clients::bench
