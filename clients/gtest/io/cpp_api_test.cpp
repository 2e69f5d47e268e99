// io.hpp's Writer. The other tests read their files through its File.
#include <lacuna/io.hpp>
#include <string>
#include <vector>

#include "files.hpp"

namespace lacuna::clients {
namespace {

using CppWriter = Files;

TEST_F(CppWriter, WritesDenseSparseAndCopiedTensors) {
  const DeviceArray<float> w(device, {1, 0, 2, 0, /**/ 0, 3, 0, 4});
  Writer first(path("a.safetensors"));
  first.add_metadata("note", "kept");
  first.add(device, "dense", w.row_major(2, 4), {2, 2, 2});
  first.add(device, std::string("sparse"), Sparse::from_dense(device, w.row_major(2, 4), LACUNA_FORMAT_2_4));
  first.commit();

  const File file(path("a.safetensors"));
  EXPECT_EQ(file.metadata().at("note"), "kept");
  EXPECT_THAT(tensor_names(file), ElementsAre("dense", "sparse"));
  EXPECT_EQ(file.tensor("dense").rank, 3);
  EXPECT_THAT(load(file, "dense"), ElementsAre(1, 0, 2, 0, 0, 3, 0, 4));

  Writer second(path("b.safetensors"));
  second.copy_tensor(file, "sparse");
  second.commit();
  const File copy(path("b.safetensors"));
  EXPECT_EQ(copy.load_sparse(device).info().format, LACUNA_FORMAT_2_4);
  EXPECT_THAT(load(copy), ElementsAre(1, 0, 2, 0, 0, 3, 0, 4));
}

TEST_F(CppWriter, AnExceptionLeavesThePathAsItWas) {
  write("a.safetensors", "old");
  const auto write_twice = [&] {
    const DeviceArray<float> w(device, {1, 2});
    Writer writer(path("a.safetensors"));
    for (int time = 0; time < 2; ++time) writer.add(device, "twice", w.row_major(1, 2));
    writer.commit();
  };
  EXPECT_THAT(write_twice, fails_with("twice"));
  EXPECT_THAT(names_in_folder(), ElementsAre("a.safetensors"));
  EXPECT_EQ(read_file(path("a.safetensors")), "old");
}

}  // namespace
}  // namespace lacuna::clients
