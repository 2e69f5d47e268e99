// --matrix on files as they are downloaded or saved.
#include <gmock/gmock.h>

#include "../io/archives.hpp"
#include "bench_program.hpp"

namespace lacuna::clients {
namespace {

using testing::HasSubstr;
using MatrixArchives = BenchProgram;

TEST_F(MatrixArchives, AllOfAFolderAreRead) {
  std::filesystem::create_directory(folder / "nets");
  write("nets/UP.MTX", two_by_three);
  write("nets/b.mtx.gz", gzipped(two_by_three));
  write("nets/web.tar.gz", suitesparse_archive());
  ASSERT_EQ(bench("--matrix nets -n 4 --list"), 0) << err;
  for (const std::string name : {"UP.MTX", "b.mtx.gz", "web.tar.gz"}) {
    EXPECT_THAT(out, HasSubstr("\nnets_" + name + ",2,4,3,"));
  }
}

TEST_F(MatrixArchives, TheMainMatrixNamesItsSetAndRuns) {
  write("web.tar.gz", suitesparse_archive());
  ASSERT_EQ(bench("--matrix web.tar.gz -n 4 --list"), 0) << err;
  EXPECT_THAT(out, HasSubstr("\nweb,2,4,3,"));
  EXPECT_EQ(bench("--matrix web.tar.gz -n 4 --verify"), 0) << err;
}

TEST_F(MatrixArchives, ADamagedOneIsNamedWithItsCause) {
  write("a.zip", zip({{"a.mtx", two_by_three}}).substr(0, 60));
  EXPECT_EQ(bench("--matrix a.zip"), 2);
  EXPECT_THAT(err, HasSubstr("a.zip: the archive is cut short or damaged"));
}

}  // namespace
}  // namespace lacuna::clients
