// Writing files, and loading them again, whole and in shards.
#include <algorithm>
#include <thread>

#include "common/numbers.hpp"
#include "files.hpp"

namespace lacuna::clients {
namespace {

using testing::IsEmpty;
using testing::Pair;

// Each way to be 2:4, with empty rows and blocks, and with whole numbers that every type holds.
Values pattern(int64_t rows, int64_t cols) {
  constexpr std::array masks{0b0011, 0b0101, 0b1001, 0b0110, 0b1010, 0b1100};
  Values values(rows * cols);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t col = 0; col < cols; ++col) {
      const bool is_kept = (masks[(row + col / 4) % masks.size()] >> col % 4 & 1) != 0;
      if (is_kept && row % 7 != 5 && col / 4 != row / 4 && col / 4 != row / 4 * 4)
        values[row * cols + col] = (row + 3 * col) % 9 - 4;
    }
  }
  return values;
}

std::vector<std::byte> elements_of(const Values& values, lacuna_type type) {
  std::vector<std::byte> elements(values.size() * element_bytes(type));
  for (size_t i = 0; i < values.size(); ++i) store(type, &elements[i * element_bytes(type)], values[i]);
  return elements;
}

class Writing : public Files {
 protected:
  static void add(lacuna_handle on, const Writer& writer, const char* name, const lacuna_dense& dense,
                  lacuna_format format, const std::vector<int64_t>& shape = {}) {
    const int64_t* extents = shape.empty() ? nullptr : shape.data();
    if (format == LACUNA_FORMAT_DENSE) {
      return check(lacuna_writer_add_dense(on, writer.get(), name, &dense, shape.size(), extents));
    }
    lacuna_conversion conversion = lacuna_default_conversion(format);
    conversion.block_size = format == LACUNA_FORMAT_BLOCKED_ELL ? 4 : 0;
    lacuna_sparse sparse = nullptr;
    check(lacuna_sparse_convert_dense(on, &dense, &conversion, &sparse));
    check(lacuna_writer_add_sparse(on, writer.get(), name, Sparse(sparse).get(), shape.size(), extents));
  }

  void add(const Writer& writer, const char* name, int64_t rows, int64_t cols, lacuna_type type, lacuna_format format,
           const std::vector<int64_t>& shape = {}) {
    const std::vector<std::byte> elements = elements_of(pattern(rows, cols), type);
    add(handle, writer, name, lacuna_row_major(elements.data(), type, rows, cols, cols), format, shape);
  }

  File save(const std::string& name, int64_t rows, int64_t cols, lacuna_type type, lacuna_format format) {
    const Writer writer(path(name));
    add(writer, "w", rows, cols, type, format);
    return commit(writer, name);
  }

  File commit(const Writer& writer, const std::string& name) {
    check(lacuna_writer_commit(writer.get()));
    return File(path(name));
  }

  Values expand(const Sparse& sparse) {
    lacuna_sparse_info info = lacuna_empty_sparse_info();
    check(lacuna_sparse_get_info(sparse.get(), &info));
    Values values(info.rows * info.cols);
    const lacuna_dense dense = lacuna_row_major(values.data(), LACUNA_F64, info.rows, info.cols, info.cols);
    check(lacuna_sparse_to_dense(handle, sparse.get(), &dense));
    return values;
  }
};

constexpr std::array formats{LACUNA_FORMAT_DENSE, LACUNA_FORMAT_2_4, LACUNA_FORMAT_CSR, LACUNA_FORMAT_BLOCKED_ELL};

TEST_F(Writing, EveryTypeAndFormatComesBack) {
  const Writer writer(path("a.safetensors"));
  std::map<std::string, std::pair<lacuna_type, lacuna_format>> written;
  for (const lacuna_type type : all_types) {
    for (const lacuna_format format : formats) {
      if (type == LACUNA_COMPLEX_F64 || (type == LACUNA_I32 && format != LACUNA_FORMAT_DENSE)) continue;
      const std::string name = lacuna_type_name(type) + std::to_string(format);
      add(writer, name.c_str(), 9, 21, type, format, {9, 7, 3});
      written[name] = {type, format};
    }
  }
  const File file = commit(writer, "a.safetensors");
  EXPECT_EQ(tensor_names(file).size(), written.size());
  for (const auto& [name, stored] : written) {
    const lacuna_tensor_info info = file.tensor(name.c_str());
    EXPECT_THAT(stored, Pair(info.type, info.format));
    EXPECT_THAT(std::vector(info.shape, info.shape + info.rank), ElementsAre(9, 7, 3));
    EXPECT_EQ(load(file, name.c_str()), pattern(9, 21)) << name;
    EXPECT_EQ(expand(load_sparse(file, name.c_str(), LACUNA_F64)), pattern(9, 21)) << name;
  }
}

TEST_F(Writing, EveryKindOfFileComesBackEvenEmpty) {
  for (const auto& [rows, cols] : {std::pair(9, 21), {0, 5}, {5, 0}, {1, 1}, {1, 7}}) {
    for (const lacuna_format format : formats) {
      for (const std::string name : {"a.safetensors", "a.mtx", "a.npy"}) {
        if (name == "a.npy" && format != LACUNA_FORMAT_DENSE) continue;
        const File file = save(name, rows, cols, LACUNA_F16, format);
        EXPECT_EQ(file.tensor().cols, cols);
        EXPECT_EQ(load(file), pattern(rows, cols)) << name << ' ' << format;
        EXPECT_EQ(expand(load_sparse(file, nullptr, LACUNA_F64)), pattern(rows, cols)) << name << ' ' << format;
      }
    }
  }
}

TEST_F(Writing, AShardIsThatPartOfTheMatrix) {
  constexpr int64_t rows = 14;
  constexpr int64_t cols = 27;
  const Values all = pattern(rows, cols);
  const std::vector<std::array<int64_t, 4>> parts{{4, 8, 0, 27},  {12, 2, 0, 27}, {0, 14, 8, 8},
                                                  {8, 6, 16, 11}, {14, 0, 0, 27}, {0, 14, 27, 0}};
  for (const lacuna_format format : formats) {
    const File file = save("a.safetensors", rows, cols, LACUNA_BF16, format);
    for (const auto& [first_row, height, first_col, width] : parts) {
      Values expected;
      for (int64_t row = first_row; row < first_row + height; ++row) {
        std::copy_n(all.begin() + row * cols + first_col, width, std::back_inserter(expected));
      }
      const lacuna_shard shard{sizeof shard, first_row, height, first_col, width, 0, 0};
      EXPECT_EQ(load(file, "w", &shard), expected) << format << ' ' << first_row << ' ' << first_col;
      EXPECT_EQ(expand(load_sparse(file, "w", LACUNA_F64, &shard)), expected) << format << ' ' << first_row;
    }
  }
}

TEST_F(Writing, RefusesAShardThatTheTensorLacks) {
  const File file = save("a.safetensors", 4, 24, LACUNA_F32, LACUNA_FORMAT_2_4);
  const auto load_shard = [&](lacuna_shard shard) { return [&, shard] { load_sparse(file, "w", {}, &shard); }; };
  EXPECT_THAT(load_shard(lacuna_row_shard(2, 3)), fails_with("3 rows from 2 on, but there are 4"));
  EXPECT_THAT(load_shard(lacuna_col_shard(8, 4)), fails_with("cuts the columns at 12"));
  float element = 0;
  const lacuna_dense small = lacuna_row_major(&element, LACUNA_F32, 1, 1, 1);
  EXPECT_THAT(outcome(lacuna_load_dense(handle, file.get(), "w", nullptr, &small)), HasSubstr("must be 4 x 24"));
}

TEST_F(Writing, AMatrixOfManyChunksComesBack) {
  for (const lacuna_format format : {LACUNA_FORMAT_DENSE, LACUNA_FORMAT_2_4}) {
    EXPECT_TRUE(load(save("a.safetensors", 301, 1003, LACUNA_F32, format)) == pattern(301, 1003)) << format;
  }
}

TEST_F(Writing, ThreadsLoadTheirShardsFromOneFile) {
  constexpr int64_t height = 8;
  constexpr int64_t cols = 100;
  const File file = save("a.safetensors", 8 * height, cols, LACUNA_F16, LACUNA_FORMAT_2_4);
  Values values(8 * height * cols);
  std::vector<std::jthread> threads;
  for (int64_t row = 0; row < 8 * height; row += height) {
    threads.emplace_back([&, row] {
      const Device own(LACUNA_DEVICE_HOST);
      const lacuna_shard shard = lacuna_row_shard(row, height);
      const lacuna_dense dense = lacuna_row_major(&values[row * cols], LACUNA_F64, height, cols, cols);
      EXPECT_EQ(outcome(lacuna_load_dense(own.handle(), file.get(), "w", &shard, &dense)), "ok");
    });
  }
  threads.clear();
  EXPECT_EQ(values, pattern(8 * height, cols));
}

TEST_F(Writing, ViewsMayBeColumnMajorAndPaddedOnEveryDevice) {
  std::vector<int> devices = served_gpus();
  devices.push_back(LACUNA_DEVICE_HOST);
  for (const int ordinal : devices) {
    Device other(ordinal);
    for (const lacuna_format format : {LACUNA_FORMAT_DENSE, LACUNA_FORMAT_2_4}) {
      for (const lacuna_type type : {LACUNA_F32, LACUNA_F8_E4M3}) {
        const File first = save("a.safetensors", 9, 21, type, format);
        const Buffer memory = other.allocate(12 * 24 * element_bytes(type));
        const Writer writer(path("b.safetensors"));
        for (const lacuna_dense& view :
             {lacuna_col_major(memory.get(), type, 9, 21, 12), lacuna_row_major(memory.get(), type, 9, 21, 24)}) {
          check(lacuna_load_dense(other.handle(), first.get(), "w", nullptr, &view));
          add(other.handle(), writer, view.row_stride == 1 ? "columns" : "rows", view, format);
        }
        const lacuna_conversion to_2_4 = lacuna_default_conversion(LACUNA_FORMAT_2_4);
        lacuna_sparse sparse = nullptr;
        check(lacuna_load_sparse(other.handle(), first.get(), "w", nullptr, type, &to_2_4, &sparse));
        check(lacuna_writer_add_sparse(other.handle(), writer.get(), "2:4", Sparse(sparse).get(), 0, nullptr));
        const File second = commit(writer, "b.safetensors");
        for (const char* name : {"columns", "rows", "2:4"}) {
          EXPECT_EQ(second.tensor(name).type, type);
          EXPECT_EQ(load(second, name), pattern(9, 21)) << other.description() << ' ' << name;
        }
      }
    }
  }
}

TEST_F(Writing, WrappedArraysBecomePlain) {
  const std::vector<int32_t> offsets{2, 5};
  const std::vector<int32_t> indices{9, 3, 1, 3};
  lacuna_csr csr = lacuna_csr_shape(LACUNA_F32, 1, 3, 4);
  csr.base = 1;
  csr.offsets = offsets.data();
  csr.indices = indices.data();
  lacuna_sparse sparse = nullptr;
  check(lacuna_sparse_wrap_csr(handle, &csr, &sparse));
  const Writer writer(path("a.safetensors"));
  check(lacuna_writer_add_sparse(handle, writer.get(), "w", Sparse(sparse).get(), 0, nullptr));
  EXPECT_THAT(load(commit(writer, "a.safetensors")), ElementsAre(1, 0, 2));
}

TEST_F(Writing, MatrixMarketKeepsEveryBit) {
  const Values values{0.1, -1e-310, 1.7976931348623157e308, 1.0 / 3};
  const Writer writer(path("a.mtx"));
  add(handle, writer, nullptr, lacuna_row_major(values.data(), LACUNA_COMPLEX_F64, 1, 2, 2), LACUNA_FORMAT_CSR);
  EXPECT_EQ(load(commit(writer, "a.mtx"), nullptr, nullptr, LACUNA_COMPLEX_F64), values);
}

TEST_F(Writing, AHeaderMayOutgrowItsRoom) {
  const std::string note(3 << 19, 'x');
  const Writer writer(path("a.safetensors"));
  check(lacuna_writer_add_metadata(writer.get(), "note", note.c_str()));
  add(writer, "w", 200, 1000, LACUNA_F64, LACUNA_FORMAT_DENSE);
  const File file = commit(writer, "a.safetensors");
  EXPECT_TRUE(file.metadata().at("note") == note);
  EXPECT_TRUE(load(file) == pattern(200, 1000));
}

TEST_F(Writing, NothingChangesBeforeTheCommit) {
  write("a.safetensors", "old");
  Writer writer(path("a.safetensors"));
  add(writer, "w", 3, 3, LACUNA_F16, LACUNA_FORMAT_CSR);
  writer = {};
  EXPECT_THAT(names_in_folder(), ElementsAre("a.safetensors"));
  EXPECT_EQ(read_file(path("a.safetensors")), "old");
}

TEST_F(Writing, ARefusedCallAddsNothing) {
  const Writer writer(path("a.safetensors"));
  add(writer, "w.values", 2, 4, LACUNA_F32, LACUNA_FORMAT_DENSE);
  EXPECT_THAT([&] { add(writer, "w", 2, 4, LACUNA_F32, LACUNA_FORMAT_2_4); }, fails_with("'w.values' is taken"));
  EXPECT_THAT([&] { add(writer, "\xff", 2, 4, LACUNA_F32, LACUNA_FORMAT_DENSE); }, fails_with("not UTF-8"));
  EXPECT_THAT([&] { add(writer, "x", 2, 4, LACUNA_F32, LACUNA_FORMAT_DENSE, {4, 2}); },
              fails_with("must flatten to [2,4]"));
  EXPECT_THAT([&] { add(writer, "x", 2, 4, LACUNA_COMPLEX_F64, LACUNA_FORMAT_CSR); }, fails_with("use c32"));
  EXPECT_THAT(outcome(lacuna_writer_add_metadata(writer.get(), "lacuna.version", "2")), HasSubstr("stored format"));

  std::array<float, 2> values{};
  uint8_t descending = 0xe1;
  lacuna_2_4 arrays = lacuna_2_4_shape(LACUNA_F32, 1, 4);
  arrays.values = values.data();
  arrays.positions = &descending;
  lacuna_sparse sparse = nullptr;
  check(lacuna_sparse_wrap_2_4(handle, &arrays, &sparse));
  EXPECT_THAT(outcome(lacuna_writer_add_sparse(handle, writer.get(), "x", Sparse(sparse).get(), 0, nullptr)),
              HasSubstr("do not ascend"));

  const File file = commit(writer, "a.safetensors");
  EXPECT_EQ(load(file), pattern(2, 4));
  EXPECT_THAT(file.metadata(), IsEmpty());
  EXPECT_THAT(outcome(lacuna_writer_commit(writer.get())), HasSubstr("has ended"));
  EXPECT_THAT([&] { Writer(path("a.smtx")); }, fails_with("must end in"));
  EXPECT_THAT([&] { save("a.npy", 2, 4, LACUNA_BF16, LACUNA_FORMAT_DENSE); }, fails_with("no dtype for BF16"));
  EXPECT_THAT(names_in_folder(), ElementsAre("a.safetensors"));
}

TEST_F(Writing, AReplacedFileKeepsItsPermissionsAndItsLinks) {
  namespace fs = std::filesystem;
  const fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  for (const std::string kind : {".safetensors", ".npy", ".mtx"}) {
    fs::permissions(write("store/a" + kind, "old"), private_file);
    fs::create_symlink("store/a" + kind, path("link" + kind));
    save("link" + kind, 2, 4, LACUNA_F32, LACUNA_FORMAT_DENSE);
    EXPECT_TRUE(fs::is_symlink(path("link" + kind)));
    EXPECT_EQ(fs::status(path("store/a" + kind)).permissions(), private_file);
    EXPECT_EQ(load(File(path("store/a" + kind))), pattern(2, 4));
  }
}

// Release 0.1.0 wrote the stored file, which is never to change.
TEST_F(Writing, Version1Opens) {
  const File pinned(LACUNA_VERSION_1_FILE);
  EXPECT_THAT(pinned.metadata(), ElementsAre(Pair("format", "pt")));
  EXPECT_THAT(tensor_names(pinned), ElementsAre("blocks", "csr", "structured", "dense"));
  for (const char* name : {"structured", "dense", "csr", "blocks"}) {
    EXPECT_EQ(load(pinned, name), pattern(7, 18)) << name;
    EXPECT_EQ(expand(load_sparse(pinned, name, LACUNA_F64)), pattern(7, 18)) << name;
  }
  const lacuna_tensor_info info = pinned.tensor("structured");
  EXPECT_THAT(std::vector(info.shape, info.shape + info.rank), ElementsAre(7, 6, 3));
  EXPECT_EQ(info.axes, nullptr);
  EXPECT_EQ(info.batch_count, 1);
}

}  // namespace
}  // namespace lacuna::clients
