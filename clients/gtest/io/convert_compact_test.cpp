// lacuna-convert makes bitmaps, and quantises.
#include <algorithm>
#include <cmath>
#include <sstream>

#include "running.hpp"

namespace lacuna::clients {
namespace {

const std::string layer = "layers.0.mlp.up_proj.weight";
const std::string experts = "layers.0.mlp.experts.down_proj";
constexpr int64_t inputs = 64;

// It is 2:4, and the sizes in its groups of 32 columns differ tenfold.
float weight_at(int64_t row, int64_t col) {
  const float size = (1 + static_cast<float>((row * 11 + col * 7) % 23)) / (col < 32 ? 23.0F : 230.0F);
  return (row + col) % 2 == 0 && col / 4 % 2 == 0 ? size : (col % 4 > 1 && col / 4 % 2 == 1 ? -size / 2 : 0);
}

class ConvertCompact : public Convert {
 protected:
  // The layer is the experts' 6 rows together. Those are stored as [2, in, 3].
  ConvertCompact() {
    std::vector<float> matrix(6 * inputs);
    std::vector<float> stacked(matrix.size());
    for (int64_t i = 0; i < std::ssize(matrix); ++i) {
      const int64_t row = i / inputs;
      matrix[i] = stacked[(row / 3 * inputs + i % inputs) * 3 + row % 3] = weight_at(row, i % inputs);
    }
    exact.assign(matrix.begin(), matrix.end());
    write("in.safetensors", safetensors({{layer, "F32", "[6, 64]", bytes_of(matrix)},
                                         {experts, "F32", "[2, 64, 3]", bytes_of(stacked)},
                                         {"lm_head.weight", "F32", "[6, 64]", bytes_of(matrix)}}));
  }

  int run(const std::string& flags) { return convert("in.safetensors out.safetensors --force " + flags); }

  Values exact;
};

TEST_F(ConvertCompact, ABitmapKeepsTheNonZerosOrTheLargest) {
  ASSERT_EQ(run("--to bitmap"), 0) << err;
  EXPECT_THAT(out, ContainsRegex("up_proj.weight +6x64 +1536 +844 +100.00% +dense f32 -> bitmap f32\n"));
  EXPECT_EQ(open("out.safetensors").tensor(layer).stored_bytes, 844);
  EXPECT_THAT(sparse_tensors("out.safetensors"), UnorderedElementsAre(layer, experts));
  for (const std::string& name : {layer, experts}) EXPECT_EQ(load(open("out.safetensors"), name.c_str()), exact);
  ASSERT_EQ(convert("out.safetensors back.safetensors --to dense"), 0) << err;
  EXPECT_EQ(load(open("back.safetensors"), experts.c_str()), load(open("in.safetensors"), experts.c_str()));

  ASSERT_EQ(run("--to bitmap --sparsity 0.75"), 0) << err;
  const Values kept = load(open("out.safetensors"), layer.c_str());
  double least_kept = INFINITY;
  double most_dropped = 0;
  for (size_t i = 0; i < kept.size(); ++i) {
    EXPECT_THAT(kept[i], testing::AnyOf(0, exact[i]));
    if (kept[i] != 0) least_kept = std::min(least_kept, std::fabs(exact[i]));
    if (kept[i] == 0) most_dropped = std::max(most_dropped, std::fabs(exact[i]));
  }
  EXPECT_EQ(std::ranges::count(kept, 0), 288);
  EXPECT_GE(least_kept, most_dropped);
}

TEST_F(ConvertCompact, EachWeightIsWithinHalfAStepOfItsOwnGroup) {
  // The step is at most this share of the group's largest magnitude; the negative weights reach half as far.
  const std::vector<std::pair<std::string, double>> ways{{"--to 2:4 --codes i4", 1.0 / 7},
                                                         {"--to 2:4 --codes i4 --zero-points", 1.5 / 15},
                                                         {"--to bitmap --codes i8", 1.0 / 127},
                                                         {"--to 2:4 --codes e4m3", 32.0 / 448}};
  for (const auto& [flags, step] : ways) {
    ASSERT_EQ(run(flags + " --group-size 32"), 0) << err;
    const File file = open("out.safetensors");
    const Values rounded = load(file, layer.c_str());
    EXPECT_EQ(load(file, experts.c_str()), rounded);
    EXPECT_EQ(load(file, "lm_head.weight"), exact);
    double missed = 0;
    double all = 0;
    for (int64_t i = 0; i < std::ssize(exact); ++i) {
      EXPECT_NEAR(rounded[i], exact[i], exact[i] == 0 ? 0 : 0.5001 * step * (i % inputs < 32 ? 1 : 0.1)) << flags;
      missed += std::fabs(rounded[i] - exact[i]);
      all += std::fabs(exact[i]);
    }
    std::istringstream row(out.substr(out.find("6x64")));
    std::string shape;
    int64_t before = 0;
    int64_t after = 0;
    double kept = 0;
    row >> shape >> before >> after >> kept;
    EXPECT_EQ(after, file.tensor(layer).stored_bytes);
    EXPECT_NEAR(kept, 100 * (1 - missed / all), 0.006);
    EXPECT_THAT(out, AllOf(HasSubstr(", groups of 32"), HasSubstr("with no calibration")));
  }
}

TEST_F(ConvertCompact, CodesStayUnlessOthersAreAskedFor) {
  ASSERT_EQ(run("--to 2:4 --type bf16 --codes i4 --zero-points"), 0) << err;
  EXPECT_THAT(out, HasSubstr("dense f32 -> 2:4 bf16 (i4, groups of 128, zero points)"));
  const Values rounded = load(open("out.safetensors"), layer.c_str());
  const std::vector<std::pair<std::string, lacuna_codes>> ways{{"2:4", LACUNA_CODES_I4},
                                                               {"2:4 --codes i4", LACUNA_CODES_I4},
                                                               {"csr", LACUNA_CODES_NONE},
                                                               {"dense --type f64", LACUNA_CODES_NONE}};
  for (const auto& [flags, codes] : ways) {
    ASSERT_EQ(convert("out.safetensors again.safetensors --force --to " + flags), 0) << err;
    EXPECT_EQ(open("again.safetensors").tensor(layer).codes, codes);
    EXPECT_EQ(load(open("again.safetensors"), layer.c_str()), rounded) << flags;
  }
  ASSERT_EQ(convert("out.safetensors again.safetensors --force --to bitmap --codes i8"), 0) << err;
  EXPECT_EQ(open("again.safetensors").tensor(experts).codes, LACUNA_CODES_I8);
}

TEST_F(ConvertCompact, RefusesWhatNoMatrixCanBe) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"--to csr --codes i8", "--codes needs --to 2:4 or --to bitmap"},
      {"--to bitmap --codes i4", "a bitmap's codes have 8 bits"},
      {"--to 2:4 --codes e4m3 --zero-points", "--zero-points needs"},
      {"--to 2:4 --codes i4 --group-size 48", "a power of two"},
      {"--to 2:4 --group-size 32", "--codes"},
      {"--to 2:4 --codes i8 --type f64", "needs --type f16, bf16 or f32"},
      {"--to bitmap --type e4m3", "needs --type f16, bf16 or f32"}};
  for (const auto& [flags, cause] : faults) {
    EXPECT_EQ(run(flags), 2);
    EXPECT_THAT(err, HasSubstr(cause));
  }
  EXPECT_EQ(convert_arrays({{layer, "F32", "[1, 4]", bytes_of<float>({1, 0, NAN, 0})}}, "--codes i8"), 2);
  EXPECT_THAT(err, AllOf(HasSubstr(layer), HasSubstr("NaN")));
  EXPECT_THAT(names_in_folder(), ElementsAre("err", "in.safetensors", "out"));
}

}  // namespace
}  // namespace lacuna::clients
