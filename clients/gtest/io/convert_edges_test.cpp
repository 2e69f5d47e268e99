// lacuna-convert on edge lists.
#include "running.hpp"

namespace lacuna::clients {
namespace {

TEST_F(Convert, AsksWhetherTwoRowsOfIntegersAreEdges) {
  const std::string ids = bytes_of<int64_t>({0, 0, 2, 1, 2, 1});
  write("pairs.npy", npy("{'descr': '<i8', 'fortran_order': False, 'shape': (3, 2)}", ids));
  write("in.npy", npy("{'descr': '<i8', 'fortran_order': False, 'shape': (2, 3)}", ids));
  for (const std::string input : {"in.npy", "pairs.npy"}) {
    EXPECT_EQ(convert(input + " a.safetensors --to csr"), 2);
    EXPECT_THAT(err, AllOf(HasSubstr("--edges directed"), HasSubstr("--as-matrix")));
  }
  ASSERT_EQ(convert("in.npy a.safetensors --to csr --edges directed"), 0) << err;
  EXPECT_THAT(load(open("a.safetensors")), ElementsAre(0, 0, 0, 1, 0, 1, 1, 0, 0));
  EXPECT_THAT(out, AllOf(HasSubstr("Nodes: 3"), HasSubstr(open("a.safetensors").metadata().at("edge_list"))));
  ASSERT_EQ(convert("in.npy b.safetensors --to csr --as-matrix"), 0) << err;
  EXPECT_THAT(load(open("b.safetensors")), ElementsAre(0, 0, 2, 1, 2, 1));
}

TEST_F(Convert, ReadsAnEdgeListAsItsFlagsSay) {
  write("in.csv", "7,1,2\n7,2,1\n");
  EXPECT_EQ(convert("in.csv a.mtx --to csr"), 2);
  EXPECT_THAT(err, HasSubstr("--edges directed"));
  const std::string flags = " --columns 2,3,1 --first-id 1 --edges ";
  ASSERT_EQ(convert("in.csv.gz a.mtx --to csr --nodes 3 --repeats once" + flags + "undirected", "gzip -k in.csv;"), 0)
      << err;
  EXPECT_THAT(load(open("a.mtx")), ElementsAre(0, 7, 0, 7, 0, 0, 0, 0, 0));
  ASSERT_EQ(convert("in.csv a.npy --to dense --nodes 3,2" + flags + "bipartite"), 0) << err;
  EXPECT_THAT(load(open("a.npy")), ElementsAre(0, 7, 0, 7, 0, 0));
}

TEST_F(Convert, RefusesFlagsForEdgesThatMakeNoSense) {
  write("in.txt", "0 1\n");
  for (const auto& [flags, cause] : {std::pair{"--nodes 3", "--nodes requires --edges"},
                                     {"--edges directed --as-matrix", "excludes"},
                                     {"--edges directed --nodes 0", "takes integers from 1"},
                                     {"--edges directed --nodes 1,000", "takes one number"},
                                     {"--edges directed --columns 1", "must differ, and count from 1"},
                                     {"--edges directed --columns 1,2,3,4", "too many numbers"}}) {
    EXPECT_EQ(convert(std::string("in.txt a.mtx --to csr ") + flags), 2) << flags;
    EXPECT_THAT(err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace lacuna::clients
