// Files that declare more than they hold, or are damaged.
#include <sstream>

#include "files.hpp"
#include "fuzz/file_loader.hpp"
#include "robustness/heap.hpp"

namespace lacuna::clients {
namespace {

class Limits : public Files {
 protected:
  void expect_refusal(const std::string& name, const std::string& bytes, const std::string& cause, int64_t most_bytes) {
    const heap::Cost cost = heap::cost_of(
        [&] { EXPECT_THAT(outcome_of(name, bytes), AllOf(HasSubstr("LACUNA_BAD_FILE"), HasSubstr(cause))); });
    EXPECT_LT(cost.peak_bytes, most_bytes) << cause;
  }
};

TEST_F(Limits, AHeaderAloneClaimsNoMemory) {
  const std::string banner = "%%MatrixMarket matrix ";
  const std::vector<std::array<std::string, 3>> files{
      {"a.mtx", banner + "coordinate real general\n9 9 9000000000000000000\n1 1 1\n", "ends after 1 of"},
      {"a.mtx", banner + "coordinate real general\n100000000000 9 1\n1 1 1\n", "rows for 1 stored values"},
      {"a.mtx", banner + "coordinate real general\n9 2000000000000 0\n", "must be from 0 to 1099511627776"},
      {"a.mtx", banner + "array real symmetric\n100000000 100000000\n1\n", "ends after 1 of"},
      {"a.mtx", banner + "array real general\n1000000000000 1000000000000\n", "line 2: the shape"},
      {"a.mtx", banner + std::string(300, 'x'), "more than the limit of 256 bytes"},
      {"a.smtx", "1000000000000, 9, 1000000000000\n0 1\n", "has 2 offsets"},
      {"a.npy", npy("{'descr': '<f8', 'fortran_order': True, 'shape': (99999999, 99999999)}", ""), "the data has 0"},
      {"a.npy", std::string("\x93NUMPY\2") + '\0' + "\xff\xff\xff\xff", "the limit is 65535"},
      {"a.safetensors", std::string(9, '\xff'), "it is cut short"},
      {"a.safetensors", safetensors({{"a", "F32", "[4294967296, 4294967296]", ""}}), "more elements than"},
      {"a.safetensors", safetensors({{"a", "F32", "[1000000000000, 0]", ""}}), "rows for 0 stored values"},
      {"a.safetensors", with_length("{\"a\":" + std::string(100'000, '[')), "deeper than the limit of 16"}};
  for (const auto& [name, bytes, cause] : files) expect_refusal(name, bytes, cause, 1 << 20);
}

TEST_F(Limits, JsonHasALimitOfBytesAndOfMembers) {
  constexpr uint64_t too_long = (32 << 20) + 1;
  std::filesystem::resize_file(write("a.safetensors", bytes_of<uint64_t>({too_long})), 8 + too_long);
  EXPECT_THAT(outcome_of_path(path("a.safetensors")), HasSubstr("but the limit is 33554432"));
  std::string zeros;
  for (int i = 0; i < 250'000; ++i) zeros += "0,";
  expect_refusal("a.json", "{\"a\": [" + zeros + "0]}", "limit of 250000 members", 256'000'000);
  expect_refusal("a.json", "{" + std::string(5 << 20, '\n'), "a gap of more than the limit", 256'000'000);
}

TEST_F(Limits, TenTimesTheInputTakesAboutTenTimesTheMemory) {
  std::map<std::string, std::vector<heap::Cost>> costs;
  for (const size_t count : {200, 2000}) {
    const std::string side = std::to_string(count);
    std::ostringstream entries;
    std::ostringstream offsets;
    std::ostringstream columns;
    std::ostringstream index;
    std::vector<RawArray> arrays;
    entries << "%%MatrixMarket matrix coordinate real symmetric\n" << side << ' ' << side << ' ' << side << '\n';
    offsets << side << ", " << side << ", " << side << "\n0";
    for (size_t i = 1; i <= count; ++i) {
      entries << i << " 1 0.5\n";
      offsets << ' ' << i;
      columns << ' ' << count - i;
      arrays.push_back({"t" + std::to_string(i), "F32", "[1]", "1234"});
      index << (i == 1 ? R"({"weight_map": {)" : ", ") << "\"t" << i << R"(": "a.safetensors")";
    }
    const std::string numpy = "{'descr': '>i2', 'fortran_order': True, 'shape': (" + side + ", 2)}";
    for (const auto& file : {std::pair{"a.mtx", entries.str()},
                             {"a.smtx", offsets.str() + '\n' + columns.str()},
                             {"a.npy", npy(numpy, std::string(4 * count, 'x'))},
                             {"a.safetensors", safetensors(arrays)},
                             {"a.json", index.str() + "}}"}}) {
      costs[file.first].push_back(heap::cost_of([&] { EXPECT_EQ(outcome_of(file.first, file.second), "ok"); }));
    }
  }
  for (const auto& [name, cost] : costs) EXPECT_LT(heap::growth(cost[0], cost[1]), heap::most_tenfold_growth) << name;
}

TEST_F(Limits, AFileThatCouldNotBeReadIsNotWritten) {
  const Writer writer(path("a.safetensors"));
  check(lacuna_writer_add_metadata(writer.get(), "note", std::string(5 << 20, 'x').c_str()));
  EXPECT_THAT(outcome(lacuna_writer_commit(writer.get())), HasSubstr("past a limit"));
  EXPECT_THAT(names_in_folder(), testing::IsEmpty());
}

TEST_F(Limits, AWideMatrixCostsOnlyItsEntries) {
  const File file(
      write("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 1000000000000 1\n2 1000000000000 7\n"));
  EXPECT_TRUE(load_sparse(file, nullptr));
  const lacuna_shard last = lacuna_col_shard(999'999'999'999, LACUNA_TO_END);
  EXPECT_THAT(load(file, nullptr, &last), ElementsAre(0, 7));
}

TEST_F(Limits, ADamagedFileIsReadOrRefused) {
  const std::vector<std::pair<std::string, std::string>> files{
      {"a.safetensors", read_file(LACUNA_VERSION_1_FILE)},
      {"b.safetensors", read_file(LACUNA_VERSION_2_FILE)},
      {"a.npy", npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 2)}", "12345678")},
      {"a.mtx", "%%MatrixMarket matrix coordinate complex hermitian\n3 3 2\n2 1 1e3 -2\n3 3 4 0\n"},
      {"a.smtx", "2, 3, 3\n0 2 3\n0 2 1\n"}};
  const auto read_or_refused = testing::AnyOf(LACUNA_SUCCESS, LACUNA_BAD_FILE, LACUNA_NOT_SUPPORTED);
  for (const auto& [name, bytes] : files) {
    ASSERT_EQ(outcome(load_everything(device, write(name, bytes))), "ok");
    for (size_t at = 0; at < bytes.size(); ++at) {
      std::string changed = bytes;
      changed[at] ^= static_cast<char>(1 << at % 4);
      EXPECT_THAT(load_everything(device, write(name, changed)), read_or_refused) << name << ' ' << at;
      if (at % 4 == 0) {
        EXPECT_EQ(load_everything(device, write(name, bytes.substr(0, at))), LACUNA_BAD_FILE) << name << ' ' << at;
      }
    }
  }
}

}  // namespace
}  // namespace lacuna::clients
