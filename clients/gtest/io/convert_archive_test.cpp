// lacuna-convert on archives.
#include "archives.hpp"
#include "running.hpp"

namespace lacuna::clients {
namespace {

TEST_F(Convert, TakesTheMainMatrixOfAnArchive) {
  write("web.tar.gz", suitesparse_archive());
  ASSERT_EQ(convert("web.tar.gz web.mtx --to csr"), 0) << err;
  EXPECT_THAT(load(open("web.mtx")), ElementsAre(0, 0, 5, 7, 0, 0));
  ASSERT_EQ(convert("web.tar.gz b.npy --to dense --include web_b"), 0) << err;
  EXPECT_THAT(load(open("b.npy")), ElementsAre(8, 9));
  ASSERT_EQ(convert("web.tar.gz web.safetensors --to 2:4 --type f32"), 0) << err;
  EXPECT_THAT(sparse_tensors("web.safetensors"), ElementsAre("web"));
  EXPECT_THAT(load(open("web.safetensors"), "web_b"), ElementsAre(8, 9));
}

TEST_F(Convert, TakesSeveralArraysOfAnNpzFileAsAModel) {
  const std::string array = npy("{'descr': '<f4', 'fortran_order': False, 'shape': (2, 4)}", weights);
  write("in.npz", zip({{"embed.weight.npy", array}, {"layers.0.q_proj.weight.npy", array}}));
  ASSERT_EQ(convert("in.npz sparse.safetensors --to 2:4"), 0) << err;
  EXPECT_THAT(sparse_tensors("sparse.safetensors"), ElementsAre("layers.0.q_proj.weight"));
  ASSERT_EQ(convert("in.npz dense.safetensors --to dense"), 0) << err;
  EXPECT_EQ(tensor_names(open("dense.safetensors")).size(), 2);
}

TEST_F(Convert, WritesNothingUnderTheNameOfAnArchive) {
  write("model/model.safetensors", safetensors({matrix("layers.0.q_proj.weight")}));
  for (const char* arguments : {"model a.npz", "model a.tar.gz", "model/model.safetensors a.MTX.GZ"}) {
    EXPECT_EQ(convert(std::string(arguments) + " --to csr"), 2);
    EXPECT_THAT(err, HasSubstr("archives are read, but not written"));
  }
  EXPECT_THAT(names_in_folder(), ElementsAre("err", "model", "out"));
}

}  // namespace
}  // namespace lacuna::clients
