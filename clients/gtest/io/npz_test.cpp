// The .npz files of NumPy and SciPy.
#include <map>

#include "archives.hpp"
#include "files.hpp"

namespace lacuna::clients {
namespace {

using Npz = Files;
using Arrays = std::map<std::string, std::string>;

std::string array(const std::string& descr, const std::string& shape, const std::string& data) {
  return npy("{'descr': '" + descr + "', 'fortran_order': False, 'shape': (" + shape + ")}", data);
}

std::string ints(const std::vector<int32_t>& all) { return array("<i4", std::to_string(all.size()), bytes_of(all)); }
std::string longs(const std::vector<int64_t>& all) { return array("<i8", std::to_string(all.size()), bytes_of(all)); }
std::string reals(const Values& all) { return array("<f8", std::to_string(all.size()), bytes_of(all)); }

// An array that is empty text is left out.
std::string npz(const Arrays& arrays) {
  Members members;
  for (const auto& [name, bytes] : arrays) {
    if (!bytes.empty()) members.emplace_back(name + ".npy", bytes);
  }
  return zip(members);
}

// What is not given is that of [[0, 0, 5], [7, 0, 0]] in CSR.
std::string sparse(const std::string& format, Arrays arrays = {}) {
  arrays.insert({{"format", array("|S3", "", format)}, {"shape", longs({2, 3})}, {"data", reals({5, 7})}});
  if (format == "csr") arrays.insert({{"indptr", ints({0, 1, 2})}, {"indices", ints({2, 0})}});
  return npz(arrays);
}

TEST_F(Npz, ReadsWhatSciPyWrote) {
  // save_npz(path, csc_array(numpy.float32([[0, 0, 5], [7, 0, 0]])))
  const File file(LACUNA_SCIPY_FILE);
  EXPECT_THAT(tensor_names(file), ElementsAre("matrix"));
  EXPECT_EQ(file.tensor().format, LACUNA_FORMAT_CSR);
  EXPECT_EQ(file.tensor().type, LACUNA_F32);
  EXPECT_THAT(load(file), ElementsAre(0, 0, 5, 7, 0, 0));
}

TEST_F(Npz, EveryFormatGivesTheSameMatrix) {
  const std::vector<std::string> files{
      sparse("csr"),
      sparse("csr", {{"format", array("<U3", "", bytes_of<char32_t>({'c', 's', 'r'}))}}),
      sparse("csr", {{"indptr", longs({0, 3, 4})}, {"indices", longs({2, 0, 2, 0})}, {"data", reals({1, 0, 4, 7})}}),
      sparse("csc", {{"indptr", ints({0, 1, 1, 2})}, {"indices", ints({1, 0})}, {"data", reals({7, 5})}}),
      sparse("coo", {{"row", ints({1, 0, 1})}, {"col", ints({0, 2, 0})}, {"data", reals({3, 5, 4})}}),
      sparse("coo", {{"coords", array("<i4", "2, 2", bytes_of<int32_t>({0, 1, 2, 0}))}}),
      sparse("bsr", {{"indptr", ints({0, 2})},
                     {"indices", ints({2, 0})},
                     {"data", array("<f8", "2, 2, 1", bytes_of<double>({5, 0, 0, 7}))}}),
      sparse("dia",
             {{"offsets", ints({2, -1})}, {"data", array("<f8", "2, 3", bytes_of<double>({9, 9, 5, 7, 9, 9}))}})};
  for (const std::string& file : files) {
    EXPECT_THAT(values_in("a.npz", file), ElementsAre(0, 0, 5, 7, 0, 0)) << &file - files.data();
  }
}

TEST_F(Npz, ASparseArrayKeepsItsAxes) {
  const File vector(write("a.npz", sparse("csr", {{"shape", longs({3})}, {"indptr", ints({0, 2})}})));
  EXPECT_EQ(vector.tensor().rows, 3);
  EXPECT_THAT(load(vector), ElementsAre(7, 0, 5));
  const std::string coords = array("<i8", "3, 2", bytes_of<int64_t>({0, 1, /**/ 1, 0, /**/ 0, 1}));
  const File cube(write("b.npz", sparse("coo", {{"shape", longs({2, 2, 2})}, {"coords", coords}})));
  EXPECT_EQ(cube.tensor().rank, 3);
  EXPECT_THAT(load(cube), ElementsAre(0, 0, 5, 0, 0, 7, 0, 0));
}

TEST_F(Npz, RepeatedTruthsAreOne) {
  const Arrays arrays{{"row", ints({0, 0})}, {"col", ints({1, 1})}, {"data", array("|b1", "2", "\1\1")}};
  EXPECT_THAT(values_in("a.npz", sparse("coo", arrays)), ElementsAre(0, 1, 0, 0, 0, 0));
}

TEST_F(Npz, OtherArraysAreDenseTensors) {
  const File dense(write("a.npz", npz({{"fc/bias", reals({1, 2})}, {"fc/kernel", ints({3})}, {"format", ints({4})}})));
  EXPECT_THAT(tensor_names(dense), ElementsAre("fc/bias", "fc/kernel", "format"));
  EXPECT_THAT(load(dense, "fc/bias"), ElementsAre(1, 2));
  const File both(write("b.npz", sparse("csr", {{"labels", ints({1, 2})}, {"_is_array", array("|b1", "", "\1")}})));
  EXPECT_THAT(tensor_names(both), ElementsAre("matrix", "labels"));
  EXPECT_STREQ(both.tensor().name, "matrix");
}

TEST_F(Npz, ARefusalNamesTheCause) {
  const Members files{
      {sparse("lil"), "its format is 'lil'"},
      {sparse("csr", {{"indices", ""}}), "lacks 'indices.npy'"},
      {sparse("csr", {{"indices", ints({3, 0})}}), "element 0 of 'indices' is 3, but must be from 0 to 2"},
      {sparse("csr", {{"indices", reals({2, 0})}}), "'indices' is F64"},
      {sparse("csr", {{"indptr", ints({0, 2, 1})}}), "element 2 of 'indptr' is 1"},
      {sparse("csr", {{"indptr", ints({0, 1, 1})}}), "'indptr' ends with 1, but 'indices' has 2"},
      {sparse("csr", {{"shape", longs({int64_t{1} << 39, 3})}}), "'indptr' has the shape [3]"},
      {sparse("csr", {{"shape", longs({2, -3})}}), "a negative extent"},
      {sparse("csr", {{"shape", longs({2, 3, 1})}}), "must have 2 axes"},
      {sparse("coo", {{"row", ints({0, -1})}, {"col", ints({0, 0})}}), "element 1 of 'row' is -1"},
      {sparse("coo", {{"shape", longs({int64_t{1} << 39, 3})}, {"row", ints({0, 0})}, {"col", ints({0, 0})}}),
       "rows for 2 stored values"},
      {sparse("bsr", {{"data", array("|i1", "1, 1, 2", "12")}}), "blocks of 1 x 2 do not tile the shape [2,3]"},
      {npz({{"names", array("|O", "1", "pickle")}}), "member 'names.npy': its dtype is '|O'"}};
  for (const auto& [bytes, cause] : files) EXPECT_THAT(outcome_of("a.npz", bytes), HasSubstr(cause));
}

}  // namespace
}  // namespace lacuna::clients
