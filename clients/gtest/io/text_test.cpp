// Matrix Market and .smtx.
#include <cmath>

#include "files.hpp"

namespace lacuna::clients {
namespace {

using MatrixMarket = Files;
using Smtx = Files;

std::string mtx(const std::string& rest) { return "%%MatrixMarket " + rest; }

TEST_F(MatrixMarket, ReadsEveryRealForm) {
  const std::vector<std::pair<std::string, Values>> forms{
      {"matrix coordinate real general\n2 3 3\n2 3 -1.5\n1 2 2e1\n2 3 +.5\n", {0, 20, 0, 0, 0, -1}},
      {"matrix coordinate double general\n1 2 2\n1 1 1.5D+2\n1 2 1e-999\n", {150, 0}},
      {"matrix coordinate integer general\n1 1 1\n1 1 -8589934592\n", {-8589934592.0}},
      {"matrix coordinate pattern general\n2 2 3\n1 2\n2 1\n1 2\n", {0, 2, 1, 0}},
      {"matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", {1, 1, 1, 0}},
      {"matrix coordinate real symmetric\n3 3 3\n1 2 4\n3 2 5\n3 3 6\n", {0, 4, 0, 4, 0, 5, 0, 5, 6}},
      {"matrix coordinate real hermitian\n2 2 1\n2 1 4\n", {0, 4, 4, 0}},
      {"matrix coordinate real skew-symmetric\n2 2 1\n2 1 4\n", {0, -4, 4, 0}},
      {"matrix coordinate real general\n1 2 0\n", {0, 0}},
      {"matrix coordinate real general\n0 0 0\n", {}},
      {"matrix array real general\n2 3\n1\n2\n3\n4\n5\n6\n", {1, 3, 5, 2, 4, 6}},
      {"matrix array integer symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", {1, 2, 3, 2, 4, 5, 3, 5, 6}},
      {"matrix array real skew-symmetric\n3 3\n1\n2\n3\n", {0, -1, -2, 1, 0, -3, 2, 3, 0}},
      {"matrix array real general\n3 0\n", {}},
      {"vector array real general\n2\n7\n8\n", {7, 8}},
      {"vector coordinate real general\n3 2\n3 7\n3 1\n", {0, 0, 8}}};
  for (const auto& [text, expected] : forms) EXPECT_EQ(values_in("a.mtx", mtx(text)), expected) << text;
}

TEST_F(MatrixMarket, ReadsEveryComplexForm) {
  const std::vector<std::pair<std::string, Values>> forms{
      {"matrix coordinate complex hermitian\n2 2 2\n1 1 3 0\n2 1 1 2\n", {3, 0, 1, -2, 1, 2, 0, 0}},
      {"matrix coordinate complex symmetric\n2 2 1\n2 1 1 2\n", {0, 0, 1, 2, 1, 2, 0, 0}},
      {"matrix coordinate complex skew-symmetric\n2 2 1\n2 1 1 2\n", {0, 0, -1, -2, 1, 2, 0, 0}},
      {"matrix array complex hermitian\n2 2\n1 0\n2 3\n4 0\n", {1, 0, 2, -3, 2, 3, 4, 0}}};
  for (const auto& [text, expected] : forms) {
    EXPECT_EQ(values_in("a.mtx", mtx(text), LACUNA_COMPLEX_F64), expected) << text;
  }
}

TEST_F(MatrixMarket, ReadsAFileAsPeopleSaveIt) {
  for (const char* text : {"\xef\xbb\xbf%%MatrixMarket matrix coordinate real general\r\n2 2 2\r\n1 1 3\r\n2 2 4\r\n",
                           "\n  %%MATRIXMARKET\tMatrix  COORDINATE Real GENERAL \n\n\t2 2 2\n\n 1\t1 3 \n2 2 4",
                           "%MatrixMarket matrix coordinate real general\n % \xe9\n2 2 2\n%\n1 1 3\n2 2 4\n% end"}) {
    EXPECT_THAT(values_in("A.MTX", text), ElementsAre(3, 0, 0, 4)) << text;
  }
}

TEST_F(MatrixMarket, ReadsUtf16InEitherOrderOfBytes) {
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char letter : mtx("matrix coordinate real general\r\n% \xe9\r\n1 2 1\r\n1 2 4\r\n")) {
    little += {letter, '\0'};
    big += {'\0', letter};
  }
  EXPECT_THAT(values_in("a.mtx", little), ElementsAre(0, 4));
  EXPECT_THAT(values_in("a.mtx", big), ElementsAre(0, 4));
  EXPECT_THAT(outcome_of("a.mtx", little + "x"), HasSubstr("it starts as UTF-16, but is not that at byte"));
}

TEST_F(MatrixMarket, GivesSortedCsrThatKeepsStoredZeros) {
  const File file(write("a.mtx", mtx("matrix coordinate real general\n3 4 3\n3 4 1\n1 2 0\n3 1 inf\n")));
  const Sparse sparse = load_sparse(file, nullptr, LACUNA_F32);
  lacuna_csr csr = lacuna_empty_csr();
  ASSERT_EQ(outcome(lacuna_sparse_get_csr(sparse.get(), &csr)), "ok");
  ASSERT_EQ(csr.entries, 3);
  const auto* offsets = static_cast<const int32_t*>(csr.offsets);
  const auto* indices = static_cast<const int32_t*>(csr.indices);
  const auto* values = static_cast<const float*>(csr.values);
  EXPECT_THAT(std::vector(offsets, offsets + 4), ElementsAre(0, 1, 1, 3));
  EXPECT_THAT(std::vector(indices, indices + 3), ElementsAre(1, 0, 3));
  EXPECT_THAT(std::vector(values, values + 3), ElementsAre(0, INFINITY, 1));
}

TEST_F(MatrixMarket, NamesTheLineAndTheCause) {
  const std::string real = "matrix coordinate real general\n";
  const std::vector<std::pair<std::string, std::string>> faults{
      {real + "2 2 3\n1 1 1\n", "line 3: the file ends after 1 of the 3 entries"},
      {real + "2 2 1\n1 1 1\n\n2 2 1\n", "line 5: the file has more than the 1 entries"},
      {real + "2 2 1\n1 3 1\n", "line 3: the column is 3, but must be from 1 to 2"},
      {real + "2 2 1\n1 1 1,5\n", "line 3: the value is '1,5', which is no number"},
      {real + "2 2 1\n1 1 1 0\n", "line 3: '0' is more than the line should hold"},
      {real + "2 2 1\n1 1\n", "line 3: the value is missing"},
      {real + "2 2 1\n1 1 -1e999\n", "line 3: the value is -1e999, which is too large for f64"},
      {real + "2 2 1\n1 1 \x1b[2J\n", R"(line 3: the value is '\x1b[2J')"},
      {"matrix coordinate integer general\n1 1 1\n1 1 9007199254740993\n", "line 3: the value is 9007199254740993"},
      {"matrix array integer general\n1 1\n-9007199254740993\n", "which f64 cannot hold exactly"},
      {"matrix coordinate integer general\n1 1 2\n1 1 9007199254740992\n1 1 1\n", "add up to too much for f64"},
      {real + "1 1 2\n1 1 1e308\n1 1 1e308\n", "row 1 and column 1 add up to too much"},
      {"matrix array real skew-symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", "line 6: the file has more than the 3 entries"},
      {"matrix coordinate real skew-symmetric\n2 2 1\n1 1 1\n", "line 3: the diagonal"},
      {"matrix coordinate real symmetric\n2 3 0\n", "line 2: the matrix is 2 x 3"},
      {"matrix coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "lists both (1, 2) and (2, 1)"},
      {"matrix array pattern general\n1 1\n", "line 1: an array cannot be a pattern"}};
  for (const auto& [text, cause] : faults) {
    EXPECT_THAT(outcome_of("a.mtx", mtx(text)),
                AllOf(HasSubstr("LACUNA_BAD_FILE: " + path("a.mtx")), HasSubstr(cause)));
  }
  EXPECT_THAT(outcome_of("a.mtx", ""), HasSubstr("line 1: the file is empty"));
}

TEST_F(Smtx, ReadsOnes) {
  EXPECT_THAT(values_in("a.smtx", "3, 2, 3\n0 2 2 3 \n1 0 1 \n"), ElementsAre(1, 1, 0, 0, 0, 1));
  EXPECT_THAT(values_in("a.smtx", "\xef\xbb\xbf 1,2,2\r\n\r\n0 2\r\n1 1"), ElementsAre(0, 2));
  EXPECT_THAT(values_in("a.smtx", "1, 2, 0\n0 0\n"), ElementsAre(0, 0));
}

TEST_F(Smtx, NamesTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"2, 2\n", "line 1: the number of entries is missing"},
      {"2, 2, 2\n0 2\n0 1\n", "line 2: the line has 2 offsets, but must have 3"},
      {"2, 2, 2\n0 2 1\n0 1\n", "line 2: an offset is 1, but must be from 2 to 2"},
      {"2, 2, 2\n0 1 1\n0 1\n", "line 2: the last offset is 1"},
      {"2, 2, 2\n0 1 2\n0 2\n", "line 3: a column is 2"},
      {"2, 2, 2\n0 1 2\n", "line 2: the file ends before its line of columns"},
      {"2, 2, 2\n0 1 2\n0 1\n1\n", "line 4: the file goes on"}};
  for (const auto& [text, cause] : faults) EXPECT_THAT(outcome_of("a.smtx", text), HasSubstr(cause));
}

TEST_F(PublicFiles, JustTheInvalidAndOverflowingMatricesAreRefused) {
  std::vector<std::string> names = find(".mtx");
  for (const std::string& name : find(".smtx")) names.push_back(name);
  ASSERT_GT(names.size(), 100U);
  for (const std::string& name : names) {
    const bool fits = name.ends_with("index_gt_int8.mtx") || name.ends_with("value_gt_int32.mtx");
    if (name.starts_with("format/invalid/") || (name.starts_with("format/overflow/") && !fits)) {
      EXPECT_THAT(outcome_of_path(matrices / name), testing::ContainsRegex("BAD_FILE: .*: line [1-9][0-9]*: ."));
    } else {
      EXPECT_EQ(outcome_of_path(matrices / name), "ok");
    }
  }
}

TEST_F(PublicFiles, AMatrixWithASymmetryEqualsItsGeneralForm) {
  int compared = 0;
  for (const std::string& name : find(".mtx")) {
    if (!name.ends_with("_general.mtx")) continue;
    const std::string symmetric = name.substr(0, name.rfind('_')) + ".mtx";
    EXPECT_EQ(load(File(matrices / symmetric), nullptr, nullptr, LACUNA_COMPLEX_F64),
              load(File(matrices / name), nullptr, nullptr, LACUNA_COMPLEX_F64))
        << name;
    ++compared;
  }
  EXPECT_GE(compared, 8);
}

}  // namespace
}  // namespace lacuna::clients
