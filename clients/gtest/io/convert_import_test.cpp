// lacuna-convert imports the quantised weights of compressed-tensors and of FP8 checkpoints.
#include <cmath>

#include "common/numbers.hpp"
#include "running.hpp"

namespace lacuna::clients {
namespace {

constexpr int64_t rows = 10;
constexpr int64_t cols = 192;

std::string shape_of(int64_t height, int64_t width) {
  return "[" + std::to_string(height) + "," + std::to_string(width) + "]";
}

RawArray array_of(const std::string& name, lacuna_type type, const std::string& shape, const Values& values) {
  const std::map<lacuna_type, std::string> dtypes{{LACUNA_F16, "F16"}, {LACUNA_BF16, "BF16"},
                                                  {LACUNA_F32, "F32"}, {LACUNA_I8, "I8"},
                                                  {LACUNA_I32, "I32"}, {LACUNA_F8_E4M3, "F8_E4M3"}};
  std::string bytes(values.size() * lacuna_type_size(type), '\0');
  for (size_t i = 0; i < values.size(); ++i) store(type, &bytes[i * lacuna_type_size(type)], values[i]);
  return {name, dtypes.at(type), shape, bytes};
}

enum class Storage : uint8_t { plain, packed, bitmask_2_4, bitmask };

// A layer as compressed-tensors 0.13 stores it.
struct Layer {
  std::string module = "layers.0.mlp.up_proj.";
  Storage storage = Storage::packed;
  lacuna_type type = LACUNA_I8;
  int bits = 4;
  lacuna_type scale_type = LACUNA_BF16;
  int64_t block_rows = 1;
  int64_t block_cols = 64;
  bool has_zero_points = false;
  bool is_2_4 = true;
  bool is_permuted = false;
  std::string scale_name = "weight_scale";

  [[nodiscard]] int64_t groups() const { return (cols + block_cols - 1) / block_cols; }
  [[nodiscard]] int64_t group_of(int64_t col) const { return is_permuted ? col % groups() : col / block_cols; }
  [[nodiscard]] double scale(int64_t block, int64_t group) const {
    return round_to(scale_type, 0.0107 * static_cast<double>(1 + block * 3 + group));
  }
  [[nodiscard]] double point(int64_t block, int64_t group) const {
    return has_zero_points ? static_cast<double>((block + 5 * group) % 16 - 8) : 0;
  }
  [[nodiscard]] bool is_stored(int64_t row, int64_t col) const {
    return is_2_4 ? (row + col + col / 4) % 4 < 2 : (row + col) % 5 > 0;
  }
  [[nodiscard]] double code(int64_t row, int64_t col) const {
    if (!is_stored(row, col)) return point(row / block_rows, group_of(col));
    return round_to(type, static_cast<double>((row * 37 + col * 11) % (1 << bits) - (1 << (bits - 1))));
  }

  [[nodiscard]] Values weights(lacuna_type rounded_to) const {
    Values all;
    for (int64_t i = 0; i < rows * cols; ++i) {
      const int64_t block = i / cols / block_rows;
      const int64_t group = group_of(i % cols);
      all.push_back(round_to(
          rounded_to, static_cast<float>((code(i / cols, i % cols) - point(block, group)) * scale(block, group))));
    }
    return all;
  }

  void pack(uint32_t& word, int64_t index, double value) const {
    word |= static_cast<uint32_t>(value + (1 << (bits - 1))) << (index % (32 / bits) * bits);
  }

  void add_codes(std::vector<RawArray>& all) const {
    std::vector<uint32_t> words(rows * cols * bits / 32);
    std::string mask(rows * cols / 8, '\0');
    std::vector<int64_t> row_offsets;
    Values codes;
    for (int64_t i = 0; i < rows * cols; ++i) {
      if (i % cols == 0) row_offsets.push_back(std::ssize(codes));
      if (storage == Storage::packed) pack(words[i * bits / 32], i, code(i / cols, i % cols));
      if (storage != Storage::plain && !is_stored(i / cols, i % cols)) continue;
      codes.push_back(code(i / cols, i % cols));
      mask[i / 8] |= static_cast<char>(1 << i % 8);
    }
    if (storage == Storage::plain) return all.push_back(array_of(module + "weight", type, shape_of(rows, cols), codes));
    all.push_back({module + (storage == Storage::packed ? "weight_shape" : "shape"), "I64", "[2]",
                   bytes_of<int64_t>({rows, cols})});
    if (storage == Storage::packed)
      return all.push_back({module + "weight_packed", "I32", shape_of(rows, cols * bits / 32), bytes_of(words)});
    const bool is_flat = storage == Storage::bitmask;
    all.push_back(array_of(module + "compressed", type,
                           is_flat ? "[" + std::to_string(codes.size()) + "]" : shape_of(rows, cols / 2), codes));
    all.push_back({module + "bitmask", "U8", shape_of(rows, cols / 8), mask});
    if (is_flat) all.push_back({module + "row_offsets", "I64", "[10]", bytes_of(row_offsets)});
  }

  void add_to(std::vector<RawArray>& all) const {
    add_codes(all);
    const int64_t blocks = (rows + block_rows - 1) / block_rows;
    const int64_t word_rows = (blocks * bits + 31) / 32;
    Values scales;
    Values points;
    std::vector<uint32_t> words(word_rows * groups());
    for (int64_t i = 0; i < blocks * groups(); ++i) {
      scales.push_back(scale(i / groups(), i % groups()));
      points.push_back(point(i / groups(), i % groups()));
      pack(words[i / groups() * bits / 32 * groups() + i % groups()], i / groups(), points.back());
    }
    const std::string shape = scales.size() == 1 ? "[1]" : shape_of(blocks, groups());
    all.push_back(array_of(module + scale_name, scale_type, shape, scales));
    if (has_zero_points) {
      all.push_back(storage == Storage::packed
                        ? RawArray{module + "weight_zero_point", "I32", shape_of(word_rows, groups()), bytes_of(words)}
                        : array_of(module + "weight_zero_point", type, shape, points));
    }
    if (storage != Storage::packed) return;
    Values indices;
    for (int64_t col = 0; col < cols; ++col) indices.push_back(static_cast<double>(group_of(col)));
    all.push_back(array_of(module + "weight_g_idx", LACUNA_I32, "[192]", indices));
  }

  [[nodiscard]] std::string name() const { return module + "weight"; }

  [[nodiscard]] std::string config() const {
    const std::string block = block_rows == 1 ? R"("group_size": )" + std::to_string(block_cols)
                                              : R"("block_structure": )" + shape_of(block_rows, block_cols);
    return R"({"torch_dtype": "bfloat16", "quantization_config": {"quant_method": "compressed-tensors", )"
           R"("transform_config": {}, "config_groups": {"0": {"weights": {"num_bits": )" +
           std::to_string(bits) + ", " + block + "}}}}}";
  }
};

class Import : public Convert {
 protected:
  void write_model(const std::vector<Layer>& layers, std::vector<RawArray> arrays = {}) {
    for (const Layer& layer : layers) layer.add_to(arrays);
    write("in/model.safetensors", safetensors(arrays));
    write("in/config.json", layers[0].config());
  }

  int run(const std::string& flags) {
    std::filesystem::remove_all(path("sparse"));
    return convert("in sparse " + flags);
  }

  [[nodiscard]] File result() const { return open("sparse/model.safetensors"); }

  void expect_refusal(const std::string& flags, const std::string& cause) {
    EXPECT_EQ(run(flags), 2);
    EXPECT_THAT(err, HasSubstr(cause));
    EXPECT_THAT(names_in_folder(), ElementsAre("err", "in", "out"));
  }
};

TEST_F(Import, KeepsEveryCodeAndScale) {
  constexpr lacuna_type fp8 = LACUNA_F8_E4M3;
  const std::vector<std::pair<Layer, int64_t>> layers{
      {{}, 64},
      {{.scale_type = LACUNA_F16, .block_cols = 32, .has_zero_points = true}, 32},
      {{.block_cols = 96}, 32},
      {{.bits = 8, .block_cols = cols, .has_zero_points = true}, 0},
      {{.storage = Storage::plain, .bits = 8, .has_zero_points = true}, 64},
      {{.storage = Storage::plain,
        .type = fp8,
        .bits = 8,
        .scale_type = LACUNA_F32,
        .block_rows = rows,
        .block_cols = cols},
       0},
      {{.storage = Storage::plain,
        .type = fp8,
        .bits = 8,
        .scale_type = LACUNA_F32,
        .block_rows = 8,
        .block_cols = 128,
        .scale_name = "weight_scale_inv"},
       128},
      {{.storage = Storage::bitmask_2_4, .type = fp8, .bits = 8, .block_cols = cols}, 0},
      {{.storage = Storage::bitmask, .bits = 8}, 64}};
  for (const auto& [layer, group_size] : layers) {
    write_model({layer});
    for (const std::string format : {"2:4", "bitmap"}) {
      ASSERT_EQ(run("--to " + format), 0) << layer.config() << err;
      const File file = result();
      ASSERT_THAT(tensor_names(file), ElementsAre(layer.name()));
      const lacuna_tensor_info info = file.tensor();
      const lacuna_codes integers = layer.bits == 4 && format == "2:4" ? LACUNA_CODES_I4 : LACUNA_CODES_I8;
      EXPECT_EQ(std::tuple(info.codes, info.group_size, info.scale_type),
                std::tuple(layer.type == fp8 ? LACUNA_CODES_E4M3 : integers, group_size, layer.scale_type));
      EXPECT_EQ(load(file), layer.weights(layer.scale_type == LACUNA_F16 ? LACUNA_F16 : LACUNA_BF16)) << out;
      // In f32 no two codes give the same weight.
      std::vector<float> wide(rows * cols);
      load_sparse(file, nullptr, LACUNA_F32)
          .to_dense(device, lacuna_row_major(wide.data(), LACUNA_F32, rows, cols, cols));
      EXPECT_EQ(Values(wide.begin(), wide.end()), layer.weights(LACUNA_F32)) << out;
      EXPECT_THAT(out, HasSubstr(" " + std::to_string(info.stored_bytes) + "  100.00%"));
      EXPECT_THAT(read_file(path("sparse/config.json")),
                  AllOf(HasSubstr(R"("original_quantization_config")"), Not(HasSubstr(R"("quantization_config")"))));
    }
  }
}

TEST_F(Import, AWeightThatIsNot24IsPrunedOnlyOnRequest) {
  const Layer layer{.has_zero_points = true, .is_2_4 = false};
  write_model({layer});
  expect_refusal("--to 2:4", "'" + layer.name() + "': ");
  EXPECT_THAT(err, HasSubstr("--to bitmap keeps any pattern"));
  const Values exact = layer.weights(LACUNA_BF16);
  ASSERT_EQ(run("--to bitmap"), 0) << err;
  EXPECT_EQ(load(result()), exact);

  ASSERT_EQ(run("--to 2:4 --prune strip"), 0) << err;
  EXPECT_THAT(out, HasSubstr("Pruning by magnitude dropped"));
  const Values pruned = load(result());
  for (size_t i = 0; i < exact.size(); ++i) {
    const auto is_ahead = [&](size_t other) {
      return std::pair(std::fabs(exact[other]), i) > std::pair(std::fabs(exact[i]), other);
    };
    const size_t first = i / 4 * 4;
    EXPECT_EQ(pruned[i],
              std::ranges::count_if(std::array{first, first + 1, first + 2, first + 3}, is_ahead) < 2 ? exact[i] : 0)
        << i;
  }
}

TEST_F(Import, WhatIsLeftOutOfAFolderIsExpanded) {
  const Layer good{};
  const Layer permuted{.module = "layers.0.mlp.down_proj.", .has_zero_points = true, .is_permuted = true};
  const Layer head{.module = "lm_head.", .is_2_4 = false};
  write_model({good, permuted, head}, {array_of(good.module + "input_scale", LACUNA_F32, "[1]", {2})});
  expect_refusal("--to 2:4", "down_proj.weight': its weight_g_idx permutes the groups");

  ASSERT_EQ(run("--to 2:4 --exclude '*.down_proj.weight'"), 0) << err;
  EXPECT_THAT(out, AllOf(HasSubstr("-> dense bf16, expanded: excluded"), HasSubstr("expanded: output head")));
  EXPECT_THAT(tensor_names(result()),
              UnorderedElementsAre(good.name(), permuted.name(), head.name(), good.module + "input_scale"));
  EXPECT_THAT(sparse_tensors("sparse/model.safetensors"), ElementsAre(good.name()));
  for (const Layer& layer : {good, permuted, head})
    EXPECT_EQ(load(result(), layer.name().c_str()), layer.weights(LACUNA_BF16));

  ASSERT_EQ(convert("in one.safetensors --to 2:4 --exclude '*.down_proj.weight'"), 0) << err;
  for (const char* part : {"weight_packed", "weight_scale", "weight_zero_point", "weight_g_idx", "weight_shape"}) {
    const std::string name = permuted.module + part;
    EXPECT_EQ(load(open("one.safetensors"), name.c_str()), load(open("in/model.safetensors"), name.c_str()));
  }
}

TEST_F(Import, RefusesWhatWouldLoadWrongly) {
  write_model({{.block_cols = 16}});
  expect_refusal("--to 2:4", "its groups of 16 columns are no multiple of 32");
  ASSERT_EQ(run("--to 2:4 --codes i4"), 0) << err;
  EXPECT_THAT(out, AllOf(HasSubstr("groups of 16) -> 2:4 bf16 (i4, groups of 128)"), HasSubstr("no calibration")));

  write_model({{.bits = 2}});
  expect_refusal("--to 2:4", "with codes of 4 or 8 bits");
  const Layer layer{};
  write_model({layer}, {array_of(layer.module + "weight_global_scale", LACUNA_F32, "[1]", {2})});
  expect_refusal("--to 2:4", "packed in compressed-tensors'");
  write_model({layer}, {array_of("layers.0.experts.up_proj", LACUNA_F8_E4M3, "[1,1,4]", {1, 0, 0, 1}),
                        array_of("layers.0.experts.up_proj_scale_inv", LACUNA_F32, "[1,1,1]", {2})});
  expect_refusal("--to 2:4", "experts.up_proj': it is quantised in a form that cannot be imported");

  write_model({layer});
  expect_refusal("--to 2:4 --layout in,out", "imported only as [out,in]");
  std::string config = layer.config();
  write("in/config.json", config.replace(config.find("{}"), 2, R"({"config_groups": {"u": {"type": "hadamard"}}})"));
  expect_refusal("--to 2:4", "transform_config");
  // Two scales for 192 columns may be for 96 each, or for 128 and 64.
  write_model({{.block_cols = 128}});
  std::filesystem::remove(path("in/config.json"));
  expect_refusal("--to 2:4", "the blocks of its 10x2 scales are in doubt");
  write("in/config.json", R"({"quantization_config": {"quant_method": "fp8", "weight_block_size": [1.0, 128.0]}})");
  ASSERT_EQ(run("--to 2:4"), 0) << err;
  EXPECT_EQ(load(result()), Layer{.block_cols = 128}.weights(LACUNA_BF16));
}

TEST_F(Import, OneFileKeepsAScaleForEachRowApart) {
  const Layer layer{.storage = Storage::plain, .type = LACUNA_F8_E4M3, .bits = 8, .block_cols = cols};
  write_model({layer});
  for (const char* flags : {"one.safetensors", "sparse --type e4m3"}) {
    ASSERT_EQ(convert(std::string("in --to 2:4 ") + flags), 0) << err;
    EXPECT_THAT(out, AllOf(HasSubstr("dense e4m3 -> 2:4 e4m3\n"), HasSubstr("copied: scale")));
  }
  EXPECT_EQ(read_file(path("sparse/config.json")), layer.config());
  ASSERT_EQ(convert("in one.safetensors --to 2:4 --codes e4m3 --force"), 0) << err;
  EXPECT_EQ(load(open("one.safetensors")), layer.weights(LACUNA_BF16));
}

TEST_F(Import, ASparseBitmaskBecomesABitmap) {
  const Layer layer{.storage = Storage::bitmask, .type = LACUNA_BF16, .bits = 8, .is_2_4 = false};
  std::vector<RawArray> arrays;
  layer.add_codes(arrays);
  write("in/model.safetensors", safetensors(arrays));
  write("in/config.json", R"({"quantization_config": {"sparsity_config": {"format": "sparse-bitmask"}}})");
  ASSERT_EQ(run("--to bitmap"), 0) << err;
  const Values values = load(result());
  for (int64_t i = 0; i < rows * cols; ++i) ASSERT_EQ(values[i], layer.code(i / cols, i % cols));
  EXPECT_THAT(read_file(path("sparse/model.safetensors")), AllOf(HasSubstr("weight.mask"), Not(HasSubstr("bitmask"))));
  EXPECT_THAT(read_file(path("sparse/config.json")), HasSubstr(R"("format": "dense")"));
}

}  // namespace
}  // namespace lacuna::clients
