// gzip, tar and zip.
#include "archives.hpp"
#include "files.hpp"
#include "fuzz/file_loader.hpp"

namespace lacuna::clients {
namespace {

using Archives = Files;

const Values its_values{0, 0, 5, 7, 0, 0};

TEST_F(Archives, GzippedFilesAreRead) {
  EXPECT_EQ(values_in("a.mtx.gz", gzipped(two_by_three)), its_values);
  EXPECT_THAT(values_in("A.SMTX.GZ", gzipped("1, 2, 1\n0 1\n1\n")), ElementsAre(0, 1));
  EXPECT_THAT(values_in("a.safetensors.gz", gzipped(safetensors({{"a", "I8", "[1]", "\3"}}))), ElementsAre(3));
  const std::string joined = gzipped(two_by_three.substr(0, 20)) + gzipped(two_by_three.substr(20));
  EXPECT_EQ(values_in("a.mtx.gz", joined + std::string(100, 0)), its_values);
}

TEST_F(Archives, TheContentTellsTheKind) {
  EXPECT_EQ(values_in("a.mtx", gzipped(two_by_three)), its_values);
  EXPECT_EQ(values_in("a.mtx.gz", two_by_three), its_values);
  EXPECT_EQ(values_in("download", suitesparse_archive()), its_values);
  EXPECT_EQ(values_in("a.tar.gz", tar({{"a.mtx", two_by_three}})), its_values);
  EXPECT_EQ(values_in("a.zip", zip({{"in/a.mtx.gz", gzipped(two_by_three)}})), its_values);
}

TEST_F(Archives, LargeMembersKeepEveryByte) {
  Values values(100'000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = 1.0 / static_cast<double>(i + 1);
  const std::string array = npy("{'descr': '<f8', 'fortran_order': False, 'shape': (100000,)}", bytes_of(values));
  EXPECT_EQ(values_in("a.tgz", gzipped(tar({{"a.npy", array}}))), values);
  EXPECT_EQ(values_in("a.npz", zip({{"a.npy", array}}, "zip64")), values);
}

TEST_F(Archives, EachMatrixIsATensorAndNoNameFindsTheMainOne) {
  const File file(write("renamed.tar.gz", suitesparse_archive()));
  EXPECT_THAT(tensor_names(file), ElementsAre("web_b", "web", "web_coord"));
  EXPECT_EQ(load(file), its_values);
  EXPECT_THAT(load(file, "web_b"), ElementsAre(8, 9));

  const File two(write("two.tar", tar({{"./a/a.mtx", two_by_three}, {"./b/b.mtx", two_by_three}})));
  EXPECT_THAT(tensor_names(two), ElementsAre("a/a", "b/b"));
  EXPECT_THAT([&] { load(two); }, fails_with("has 2 tensors"));
}

TEST_F(Archives, NothingIsExtracted) {
  const std::string archive = tar({{"../up.mtx", two_by_three}, {path("absolute.mtx"), two_by_three}});
  EXPECT_EQ(outcome_of("in/a.tar", archive), "ok");
  EXPECT_THAT(names_in_folder(), ElementsAre("in"));
  EXPECT_THAT(names_in_folder("in"), ElementsAre("a.tar"));
}

TEST_F(Archives, ARefusalNamesTheCause) {
  const std::string good = gzipped(two_by_three);
  std::string wrong_checksum = good;
  wrong_checksum[good.size() - 8] ^= 1;
  std::string wrong_digit = zip({{"a.mtx", two_by_three}}, "compression=store");
  wrong_digit[wrong_digit.find("1 3 5") + 4] = '6';
  const Members files{
      {good.substr(0, good.size() - 1), "its gzip data is cut short"},
      {wrong_checksum, "its gzip data is damaged: incorrect data check"},
      {"PK\3\4 an archive", "the archive is cut short or damaged"},
      {wrong_digit, "member 'a.mtx': the archive is cut short or damaged"},
      {wrong_digit.substr(0, wrong_digit.size() - 30), "the archive is cut short or damaged"},
      {tar({{"a.mtx", two_by_three}}).substr(0, 520), "the archive is cut short or damaged"},
      {tar({{"a/a.mtx", two_by_three + "1 1 1\n"}}), "member 'a/a.mtx': line 5"},
      {tar({{"a.mtx", "-> b.mtx"}}), "member 'a.mtx': it is a link"},
      {tar({{"a.mtx", "version https://git-lfs"}}), "member 'a.mtx': it is a Git LFS pointer"},
      {tar({{"a.mtx", two_by_three}, {"a.mtx", two_by_three}}), "member 'a.mtx' is given twice"},
      {tar({{"a.mtx", two_by_three}, {"a.mtx.gz", good}}), "two of its members would be the tensor 'a'"},
      {tar({{"a/a.rb", "1"}}), "no .mtx, .smtx or .npy file, only others such as 'a/a.rb'"},
      {zip({{"model/data.pkl", "1"}}), "torch.save"},
      {"version https://git-lfs", "it is a Git LFS pointer"},
      {zip({}), "it is an empty zip archive"},
      {"<!DOCTYPE html>", "it is a web page"},
      {"BZh91AY", "it is compressed with bzip2"},
      {"Not Found", "it starts with 'Not Found'"},
      {"", "it is empty"}};
  for (const auto& [bytes, cause] : files) {
    EXPECT_THAT(outcome_of("a.tar.gz", bytes), AllOf(HasSubstr("LACUNA_BAD_FILE"), HasSubstr(cause)));
  }
}

TEST_F(Archives, TheUnpackedSizeHasOneLimitForAllMembers) {
  const std::string mebibyte = gzipped(std::string(1 << 20, 0));
  std::string hundred;
  for (int i = 0; i < 100; ++i) hundred += mebibyte;
  const auto past_the_limit = HasSubstr("unpack to more than the limit of 256 MiB and 64 times its size");
  EXPECT_THAT(outcome_of("a.mtx.gz", hundred + hundred + hundred), past_the_limit);
  EXPECT_THAT(outcome_of("a.zip", zip({{"a.mtx.gz", hundred}, {"b.mtx.gz", hundred}, {"c.mtx.gz", hundred}})),
              AllOf(HasSubstr("member 'c.mtx.gz'"), past_the_limit));
}

TEST_F(Archives, DamageNeverChangesAValue) {
  for (const std::string& bytes : {suitesparse_archive(), zip({{"a.mtx", two_by_three}}, "zip64")}) {
    for (size_t at = 0; at < bytes.size(); ++at) {
      EXPECT_EQ(load_everything(device, write("a", bytes.substr(0, at))), LACUNA_BAD_FILE) << at;
      std::string changed = bytes;
      changed[at] ^= static_cast<char>(1 << at % 8);
      const lacuna_status status = load_everything(device, write("a", changed));
      EXPECT_THAT(status, testing::AnyOf(LACUNA_SUCCESS, LACUNA_BAD_FILE, LACUNA_NOT_SUPPORTED)) << at;
      if (status == LACUNA_SUCCESS) {
        EXPECT_EQ(values_in("a", changed), its_values) << at;
      }
    }
  }
}

TEST_F(Archives, NoneIsWritten) {
  for (const char* name : {"a.mtx.gz", "a.npz", "a.tar"}) {
    EXPECT_THAT([&] { Writer(path(name)); }, fails_with("must end in .safetensors, .npy or .mtx"));
  }
}

}  // namespace
}  // namespace lacuna::clients
