// Bitmaps and quantised tensors in files.
#include <array>
#include <cmath>

#include "common/numbers.hpp"
#include "files.hpp"
#include "fuzz/file_loader.hpp"

namespace lacuna::clients {
namespace {

// The columns end within a segment, a group, a byte of the pattern and a group of four.
constexpr int64_t items = 2;
constexpr int64_t rows = 3;
constexpr int64_t cols = 555;

struct Kind {
  lacuna_format format;
  lacuna_type type;
  lacuna_codes codes = LACUNA_CODES_NONE;
  lacuna_type scale_type = type;
  int64_t group_size = 0;
  bool zero_points = false;
};

constexpr std::array<Kind, 7> kinds{{{LACUNA_FORMAT_2_4, LACUNA_BF16, LACUNA_CODES_I4, LACUNA_BF16, 32, true},
                                     {LACUNA_FORMAT_2_4, LACUNA_F16, LACUNA_CODES_I8, LACUNA_F32, 128},
                                     {LACUNA_FORMAT_2_4, LACUNA_F32, LACUNA_CODES_E4M3},
                                     {LACUNA_FORMAT_BITMAP, LACUNA_BF16},
                                     {LACUNA_FORMAT_BITMAP, LACUNA_F32},
                                     {LACUNA_FORMAT_BITMAP, LACUNA_F16, LACUNA_CODES_I8, LACUNA_F16, 64, true},
                                     {LACUNA_FORMAT_BITMAP, LACUNA_BF16, LACUNA_CODES_E4M3, LACUNA_F32}}};

void append(std::string& bytes, lacuna_type type, double value) {
  bytes.resize(bytes.size() + lacuna_type_size(type));
  store(type, &bytes[bytes.size() - lacuna_type_size(type)], value);
}

// Arrays that follow compact.h, and the weights that they stand for.
struct Sample {
  explicit Sample(const Kind& of)
      : kind(of), weights(items * rows * cols), pattern(items * rows * ((cols + 7) / 8), 0) {
    for (int64_t row = 0; row < items * rows; ++row) {
      for (int64_t col = 0; col < cols; ++col) {
        if (col % LACUNA_BITMAP_SEGMENT == 0) offsets.push_back(entries);
        if (kind.codes != LACUNA_CODES_NONE && (kind.group_size == 0 ? col : col % kind.group_size) == 0) {
          const int64_t number = row + col / 32;
          scale = round_to(kind.scale_type, 0.013 * static_cast<double>(1 + number));
          append(scales, kind.scale_type, scale);
          if (kind.zero_points) append(zero_points, LACUNA_I8, point = static_cast<int>(number % 15) - 8);
        }
        add_element(row, col);
      }
      if (kind.format == LACUNA_FORMAT_2_4) pattern[(row + 1) * ((cols + 7) / 8) - 1] |= '\x40';  // past the end
    }
    offsets.push_back(entries);
  }

  void add_element(int64_t row, int64_t col) {
    const bool is_bitmap = kind.format == LACUNA_FORMAT_BITMAP;
    const int64_t left_out = (row + col / 4) % 3;
    if (is_bitmap ? (row * 5 + col * col) % 7 < 3 : col % 4 == 3 || col % 4 == left_out) return;
    const int64_t place_in_byte = col / 4 % 2 * 2 + entries % 2;
    pattern[row * ((cols + 7) / 8) + col / 8] |=
        static_cast<char>(is_bitmap ? 1 << col % 8 : col % 4 << 2 * place_in_byte);
    const int code = static_cast<int>((row * 3 + col * 7) % 16) - 8;
    weights[row * cols + col] = round_to(kind.type, static_cast<float>((code - point) * scale));
    if (kind.codes != LACUNA_CODES_I4) {
      const lacuna_type byte = kind.codes == LACUNA_CODES_I8 ? LACUNA_I8 : LACUNA_F8_E4M3;
      append(values, kind.codes == LACUNA_CODES_NONE ? kind.type : byte, code);
    } else if (entries % 2 == 0) {
      values.push_back(static_cast<char>(code & 15));
    } else {
      values.back() |= static_cast<char>(code << 4);
    }
    ++entries;
  }

  [[nodiscard]] lacuna_compact arrays() {
    lacuna_compact all = lacuna_compact_shape(kind.format, kind.type, rows, cols);
    all.batch_count = items;
    all.codes = kind.codes;
    all.scale_type = kind.scale_type;
    all.group_size = kind.group_size;
    all.entries = entries;
    all.values = values.data();
    all.pattern = reinterpret_cast<uint8_t*>(pattern.data());
    all.offsets = offsets.data();
    all.scales = scales.empty() ? nullptr : scales.data();
    all.zero_points = kind.zero_points ? reinterpret_cast<int8_t*>(zero_points.data()) : nullptr;
    return all;
  }

  Kind kind;
  Values weights;
  std::string values;
  std::string pattern;
  std::vector<int32_t> offsets;
  std::string scales;
  std::string zero_points;
  int32_t entries = 0;
  double scale = 1;
  int point = 0;
};

const lacuna_shard inner{sizeof inner, 1, 2, 128, LACUNA_TO_END, 1, 1};

Values inner_part(const Values& weights) {
  Values part;
  for (int64_t i = (rows + 1) * cols; i < std::ssize(weights); ++i) {
    if (i % cols >= inner.first_col) part.push_back(weights[i]);
  }
  return part;
}

Values weights_of(const Handle& handle, const Sparse& sparse) {
  const lacuna_sparse_info info = sparse.info();
  Values weights(info.batch_count * info.rows * info.cols);
  std::vector<std::byte> bytes(weights.size() * lacuna_type_size(info.type));
  const DeviceArray<std::byte> dense(handle, bytes.size());
  sparse.to_dense(handle, lacuna_batched(lacuna_row_major(dense.data(), info.type, info.rows, info.cols, info.cols),
                                         info.batch_count, info.rows * info.cols));
  handle.copy(bytes.data(), dense.data(), bytes.size());
  load_run(info.type, bytes.data(), 1, std::ssize(weights), weights.data());
  return weights;
}

class Compact : public Files {
 protected:
  File save(const Handle& on, const Sparse& sparse, const std::string& name = "a.safetensors") {
    Writer writer(path(name));
    writer.add(on, "w", sparse);
    writer.commit();
    return File(path(name));
  }
  File save(Sample& sample) { return save(device, Sparse::wrap(device, sample.arrays())); }
};

TEST_F(Compact, AFileHoldsTheArraysAsTheyAre) {
  for (const Kind& kind : kinds) {
    Sample sample(kind);
    const File file = save(sample);
    const lacuna_tensor_info info = file.tensor("w");
    EXPECT_EQ(std::tuple(info.format, info.type, info.codes, info.group_size, info.zero_points != 0, info.batch_count),
              std::tuple(kind.format, kind.type, kind.codes, kind.group_size, kind.zero_points, items));
    EXPECT_EQ(info.scale_type, kind.codes == LACUNA_CODES_NONE ? lacuna_type{} : kind.scale_type);
    const std::string offsets = kind.format == LACUNA_FORMAT_BITMAP ? bytes_of(sample.offsets) : "";
    const std::string stored = read_file(path("a.safetensors"));
    int64_t bytes = 0;
    for (const std::string& array : {sample.values, sample.pattern, offsets, sample.scales, sample.zero_points}) {
      EXPECT_NE(stored.find(array), std::string::npos);
      bytes += std::ssize(array);
    }
    EXPECT_EQ(info.stored_bytes, bytes);
  }
}

TEST_F(Compact, TheHeaderIsTheDocumentedOne) {
  Sample quantized(kinds[0]);
  save(quantized);
  EXPECT_THAT(
      read_file(path("a.safetensors")),
      AllOf(HasSubstr(R"(\"codes\":\"i4\",\"type\":\"bf16\",\"group_size\":32,\"zero_points\":1})"),
            HasSubstr(R"("w":{"dtype":"BF16","shape":[0])"), HasSubstr(R"("w.values":{"dtype":"U8","shape":[2,3,139])"),
            HasSubstr(R"("w.positions":{"dtype":"U8","shape":[2,3,70])"),
            HasSubstr(R"("w.scales":{"dtype":"BF16","shape":[2,3,18])"),
            HasSubstr(R"("w.zero_points":{"dtype":"I8","shape":[2,3,18])")));
  Sample bitmap(kinds[3]);
  save(bitmap);
  EXPECT_THAT(read_file(path("a.safetensors")),
              AllOf(HasSubstr(R"({\"format\":\"bitmap\",\"shape\":[2,3,555],\"batch_rank\":1})"),
                    HasSubstr(R"("w.mask":{"dtype":"U8","shape":[2,3,70])"),
                    HasSubstr(R"("w.offsets":{"dtype":"I32","shape":[19])")));
}

TEST_F(Compact, LoadsWholeAndInShardsInEveryFormOnEveryDevice) {
  std::vector<int> devices = served_gpus();
  devices.push_back(LACUNA_DEVICE_HOST);
  const lacuna_conversion to_csr = lacuna_default_conversion(LACUNA_FORMAT_CSR);
  for (const int ordinal : devices) {
    const Handle other(ordinal);
    for (const Kind& kind : kinds) {
      Sample sample(kind);
      const File file = save(sample);
      const Sparse whole = file.load_sparse(other, "w");
      EXPECT_EQ(std::pair(whole.info().format, whole.info().codes), std::pair(kind.format, kind.codes));
      EXPECT_EQ(weights_of(other, whole), sample.weights);
      EXPECT_EQ(load(save(other, whole, "b.safetensors")), sample.weights);
      const Values part = inner_part(sample.weights);
      EXPECT_EQ(load(file, "w", &inner), part);
      EXPECT_EQ(weights_of(other, file.load_sparse(other, "w", {}, nullptr, &inner)), part);
      EXPECT_EQ(weights_of(other, file.load_sparse(other, "w", LACUNA_F64, &to_csr, &inner)), part);
    }
  }
}

TEST_F(Compact, LoadsIntoTheCallersArrays) {
  for (const Kind& kind : kinds) {
    Sample sample(kind);
    const File file = save(sample);
    lacuna_compact arrays = file.compact("w", {}, &inner);
    EXPECT_THAT((std::array{arrays.batch_count, arrays.rows, arrays.cols}), ElementsAre(1, 2, cols - 128));
    std::array<std::array<int64_t, cols>, 5> memory{};
    arrays.offset_type = LACUNA_INDEX_I64;
    arrays.values = memory[0].data();
    arrays.pattern = reinterpret_cast<uint8_t*>(memory[1].data());
    arrays.offsets = memory[2].data();
    if (kind.codes != LACUNA_CODES_NONE) arrays.scales = memory[3].data();
    const auto load_with = [&](const lacuna_compact& given) { file.load_compact(device, "w", given, &inner); };
    if (kind.zero_points) {
      EXPECT_THAT([&] { load_with(arrays); }, fails_with("arrays.zero_points is NULL"));
      arrays.zero_points = reinterpret_cast<int8_t*>(memory[4].data());
    }
    lacuna_compact wrong = arrays;
    (kind.format == LACUNA_FORMAT_BITMAP ? wrong.entries : wrong.group_size) += 32;
    EXPECT_THAT([&] { load_with(wrong); }, fails_with(", but must be "));
    EXPECT_EQ(memory, decltype(memory){});
    load_with(arrays);
    EXPECT_EQ(weights_of(device, Sparse::wrap(device, arrays)), inner_part(sample.weights));
  }
}

TEST_F(Compact, AnotherTypeKeepsTheCodesAndTheScalesExact) {
  Sample sample(kinds[0]);
  const File file = save(sample);
  EXPECT_EQ(file.compact("w", LACUNA_F16).scale_type, LACUNA_F32);
  Values wide = weights_of(device, load_sparse(file, "w", LACUNA_F32));
  EXPECT_NE(wide, sample.weights);
  for (double& weight : wide) weight = round_to(LACUNA_BF16, weight);
  EXPECT_EQ(wide, sample.weights);
  EXPECT_THAT([&] { load_sparse(file, "w", LACUNA_F64); }, fails_with("ask for f16, bf16 or f32"));
  const lacuna_shard within_group = lacuna_col_shard(8, 24);
  EXPECT_THAT([&] { load_sparse(file, "w", {}, &within_group); }, fails_with("needs a multiple of 32"));
  const lacuna_2_4 plain = lacuna_empty_2_4();
  EXPECT_THAT(outcome(lacuna_load_2_4(handle, file.get(), "w", nullptr, &plain)), HasSubstr("lacuna_load_compact"));

  store(LACUNA_BF16, sample.scales.data(), 1e5);
  EXPECT_THAT([&] { load_sparse(save(sample), "w", LACUNA_F16); }, fails_with("weights that f16 cannot hold"));
}

TEST_F(Compact, WritesNothingThatItCouldNotRead) {
  Sample quantized(kinds[1]);
  store(LACUNA_F32, &quantized.scales[4 * 11], NAN);
  EXPECT_THAT([&] { save(quantized); }, fails_with("a scale in row 2 is not finite"));
  Sample bitmap(kinds[3]);
  bitmap.pattern[0] ^= 1;
  EXPECT_THROW(save(bitmap), Error);
  EXPECT_THAT(names_in_folder(), testing::IsEmpty());
}

TEST_F(Compact, SomeRowsOfABitmapAreWrittenAlone) {
  Sample sample(kinds[4]);
  lacuna_compact second_row = sample.arrays();
  second_row.batch_count = second_row.rows = 1;
  second_row.pattern += (cols + 7) / 8;
  second_row.offsets = &sample.offsets[3];
  for (const char* name : {"a.safetensors", "a.mtx"}) {
    EXPECT_EQ(load(save(device, Sparse::wrap(device, second_row), name)),
              Values(&sample.weights[cols], &sample.weights[2 * cols]));
  }
}

TEST_F(Compact, AnEmptyMatrixIsStoredToo) {
  for (const auto& [height, width] : {std::pair(0, 40), std::pair(3, 0), std::pair(3, 40)}) {
    const std::vector<float> zeros(height * width);
    const Sparse plain = Sparse::from_dense(device, lacuna_row_major(zeros.data(), LACUNA_F32, height, width, width),
                                            LACUNA_FORMAT_BITMAP);
    const Sparse quantized = plain.quantized(device, lacuna_default_quantization(LACUNA_CODES_I8));
    for (const File& file : {save(device, quantized), save(device, plain, "b.safetensors")}) {
      EXPECT_EQ(load(file), Values(zeros.size()));
      EXPECT_EQ(load_sparse(file, "w").info().cols, width);
    }
  }
}

// The 2 x 5 bitmap 2 0 6 0 0, 0 0 0 0 -12, with some of its arrays replaced.
std::string small_bitmap(const std::vector<RawArray>& changes, const std::string& members = "",
                         const char* codes = "i8") {
  std::vector<RawArray> arrays{{"w.values", "I8", "[3]", "\2\4\xfe"},
                               {"w.mask", "U8", "[2, 1]", "\x05\x10"},
                               {"w.offsets", "I32", "[3]", bytes_of<int32_t>({0, 2, 3})},
                               {"w.scales", "F32", "[2, 1]", bytes_of<float>({2, 3})},
                               {"w.zero_points", "I8", "[2, 1]", "\1\2"}};
  for (const RawArray& change : changes) *std::ranges::find(arrays, change.name, &RawArray::name) = change;
  return safetensors(arrays,
                     R"("lacuna.version": "2", "lacuna.tensor.w": "{\"format\": \"bitmap\", \"shape\": [2, 5], )"
                     R"(\"type\": \"f16\", \"zero_points\": 1, \"codes\": \")" +
                         std::string(codes) + "\\\"" + members + "}\"");
}

TEST_F(Compact, NamesTheFaultOfADamagedFile) {
  EXPECT_THAT(values_in("a.safetensors", small_bitmap({})), ElementsAre(2, 0, 6, 0, 0, 0, 0, 0, 0, -12));
  const auto offsets = [](const std::vector<int32_t>& given) {
    return RawArray{"w.offsets", "I32", "[3]", bytes_of(given)};
  };
  const std::vector<std::pair<std::string, std::string>> faults{
      {small_bitmap({{"w.mask", "U8", "[2, 1]", "\x07\x10"}}),
       "row 0: its mask sets 3 bits in columns 0 to 4, but its offsets count 2"},
      {small_bitmap({{"w.mask", "U8", "[2, 1]", "\x05\x20"}}), "row 1: its mask sets a bit past the last column"},
      {small_bitmap({{"w.mask", "U8", "[2]", "\x05\x10"}}), "'w.mask' has the shape [2]"},
      {small_bitmap({offsets({1, 2, 3})}), "must begin with 0"},
      {small_bitmap({offsets({0, 9, 3})}), "the offset 9, but there are 3 values"},
      {small_bitmap({offsets({0, 2, 2})}), "ends with 2, but there are 3 values"},
      {small_bitmap({{"w.values", "U8", "[3]", "abc"}}), "'w.values' is U8, but must be I8"},
      {small_bitmap({{"w.scales", "F32", "[2, 1]", bytes_of<float>({2, INFINITY})}}), "a scale in row 1 is not finite"},
      {small_bitmap({{"w.scales", "BF16", "[2, 1]", "abcd"}}), "'w.scales' is BF16, but must be F16"},
      {small_bitmap({{"w.zero_points", "I8", "[1, 1]", "a"}}), "'w.zero_points' has the shape [1,1]"},
      {small_bitmap({}, R"(, \"group_size\": 48)"), "'group_size' is 48"},
      {small_bitmap({}, "", "i4"), "its codes are i4, which no bitmap matrix has"},
      {small_bitmap({}, "", "e4m3"), "'zero_points' is 1"},
      {small_bitmap({}, "", "e2m1"), "its codes are 'e2m1', which are not known"}};
  for (const auto& [bytes, cause] : faults) {
    EXPECT_THAT([&] { values_in("a.safetensors", bytes); }, fails_with(cause));
  }
}

// The 2 x 300 matrix that has 1 and 2 at the ends of its first row, and 3 in column 8 of its second.
std::string sparse_bitmask(const RawArray& values, int64_t second_row = 2) {
  std::string mask(76, '\0');
  mask[0] = mask[39] = 1;
  mask[37] = 8;
  return safetensors({values,
                      {"fc.bitmask", "U8", "[2, 38]", mask},
                      {"fc.shape", "I64", "[2]", bytes_of<int64_t>({2, 300})},
                      {"fc.row_offsets", "I64", "[2]", bytes_of<int64_t>({0, second_row})}});
}

const RawArray bitmask_values{"fc.compressed", "F32", "[3]", bytes_of<float>({1, 2, 3})};

TEST_F(Compact, ReadsTheSparseBitmaskOfCompressedTensors) {
  Values expected(600);
  expected[0] = 1;
  expected[299] = 2;
  expected[308] = 3;
  for (const RawArray& values : {bitmask_values, RawArray{"fc.compressed", "F8_E4M3", "[3]", "\x38\x40\x44"}}) {
    const File file(write("a.safetensors", sparse_bitmask(values)));
    EXPECT_EQ(file.tensor("fc.weight").format, LACUNA_FORMAT_BITMAP);
    EXPECT_EQ(load(file), expected);
    EXPECT_EQ(weights_of(device, load_sparse(file, "fc.weight", LACUNA_BF16)), expected);
    const lacuna_shard corner{sizeof corner, 0, 1, 296, 4, 0, 0};
    EXPECT_THAT(load(file, nullptr, &corner), ElementsAre(0, 0, 0, 2));
  }
  EXPECT_THAT([&] { values_in("a.safetensors", sparse_bitmask(bitmask_values, 1)); },
              fails_with("its offsets count 0"));
  EXPECT_THAT([&] { values_in("a.safetensors", sparse_bitmask(bitmask_values, -1)); },
              fails_with("'fc.row_offsets' is -1"));
}

TEST_F(Compact, AnyChangedByteIsReadOrRefused) {
  const std::string quantized_2_4 = safetensors(
      {{"w.values", "U8", "[1, 2]", "\x38\x40"},
       {"w.positions", "U8", "[1, 1]", "\x44"},
       {"w.scales", "F16", "[1, 1]", "<<"}},
      R"("lacuna.version": "2", "lacuna.tensor.w": "{\"format\": \"2:4\", \"shape\": [1, 4], \"type\": \"f16\", )"
      R"(\"codes\": \"e4m3\", \"group_size\": 32}")");
  for (const std::string& bytes : {small_bitmap({}), sparse_bitmask(bitmask_values), quantized_2_4}) {
    ASSERT_EQ(outcome(load_everything(device, write("a.safetensors", bytes))), "ok");
    for (size_t at = 0; at < bytes.size(); ++at) {
      std::string changed = bytes;
      changed[at] ^= static_cast<char>(1 << at % 4);
      EXPECT_THAT(load_everything(device, write("a.safetensors", changed)),
                  testing::AnyOf(LACUNA_SUCCESS, LACUNA_BAD_FILE, LACUNA_NOT_SUPPORTED))
          << at << ' ' << lacuna_last_error();
    }
  }
}

}  // namespace
}  // namespace lacuna::clients
