// What lacuna-convert writes, and what it leaves alone: folders, shards, and an OUT that exists.
#include "running.hpp"

namespace lacuna::clients {
namespace {

namespace fs = std::filesystem;

const std::string first = "model-00001-of-00002.safetensors";
const std::string second = "model-00002-of-00002.safetensors";
const std::string index_name = "model.safetensors.index.json";

class Output : public Convert {
 protected:
  Output() {
    write("model/" + first, safetensors({matrix("embed.weight"), matrix("layers.0.up.weight")}, R"("format": "pt")"));
    write("model/" + second, safetensors({matrix("layers.1.up.weight")}, R"("format": "pt")"));
    write("model/" + index_name,
          R"({"metadata": {"total_size": 96, "note": "kept"}, "weight_map": {"embed.weight": ")" + first +
              R"(", "layers.0.up.weight": ")" + first + R"(", "layers.1.up.weight": ")" + second + "\"}}");
    write("model/config.json", R"({"model_type": "llama"})");
    write("model/tokenizer.json", "tokens");
  }
};

TEST_F(Output, AFolderBecomesAFolder) {
  write("model/pytorch_model.bin", "the same weights");
  write("model/.git/HEAD", "history");
  write("model/pooling/config.json", "{}");
  ASSERT_EQ(convert("model sparse/ --to 2:4"), 0) << err;
  EXPECT_THAT(out, HasSubstr("Left out pytorch_model.bin"));
  EXPECT_THAT(names_in_folder("sparse"),
              ElementsAre("config.json", first, second, index_name, "pooling", "tokenizer.json"));
  for (const std::string name : {"config.json", "tokenizer.json", "pooling/config.json"}) {
    EXPECT_EQ(read_file(path("sparse/" + name)), read_file(path("model/" + name)));
  }
  EXPECT_THAT(
      read_file(path("sparse/" + index_name)),
      AllOf(HasSubstr(R"("layers.1.up.weight": ")" + second), HasSubstr(R"("layers.0.up.weight.values": ")" + first),
            HasSubstr(R"("total_size": 68)"), HasSubstr(R"("note": "kept")")));
  EXPECT_EQ(load(open("sparse/" + index_name), "layers.0.up.weight"), pruned_weights);
  EXPECT_EQ(load(open("sparse/" + second)), pruned_weights);
  EXPECT_THAT(open("sparse/" + second).metadata(), ElementsAre(testing::Pair("format", "pt")));

  ASSERT_EQ(convert("sparse dense --to dense"), 0) << err;
  EXPECT_THAT(read_file(path("dense/" + index_name)), Not(HasSubstr("values")));
  EXPECT_EQ(load(open("dense/" + second)), pruned_weights);
  ASSERT_EQ(convert("model one.safetensors --to 2:4"), 0) << err;
  EXPECT_EQ(tensor_names(open("one.safetensors")).size(), 3U);
}

TEST_F(Output, ADryRunPrintsTheTableAndWritesNothing) {
  ASSERT_EQ(convert("model sparse --to 2:4"), 0) << err;
  const std::string table = out;
  for (const std::string target : {"", "new", "sparse", "new.safetensors"}) {
    ASSERT_EQ(convert("model " + target + " --to 2:4 --dry-run"), 0) << err;
    EXPECT_EQ(out, table + "This was a dry run, and nothing is written.\n");
    EXPECT_THAT(names_in_folder(), ElementsAre("err", "model", "out", "sparse"));
  }
}

TEST_F(Output, OnlyForceReplacesAFile) {
  const fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(write("old.safetensors", "old"), private_file);
  fs::create_symlink("old.safetensors", path("link.safetensors"));
  EXPECT_EQ(convert("model link.safetensors --to 2:4"), 2);
  EXPECT_THAT(err, HasSubstr("--force"));
  EXPECT_EQ(read_file(path("old.safetensors")), "old");
  ASSERT_EQ(convert("model link.safetensors --to 2:4 --force"), 0) << err;
  EXPECT_TRUE(fs::is_symlink(path("link.safetensors")));
  EXPECT_EQ(fs::status(path("old.safetensors")).permissions(), private_file);
  EXPECT_EQ(sparse_tensors("old.safetensors").size(), 2U);
}

TEST_F(Output, ForceReplacesAFoldersCheckpointAndKeepsItsOtherFiles) {
  write("sparse/model.safetensors", "earlier weights");
  write("sparse/notes.txt", "mine");
  EXPECT_EQ(convert("model sparse --to 2:4"), 2);
  EXPECT_EQ(convert("model sparse --to 2:4 --force --prune none"), 2);
  EXPECT_THAT(names_in_folder("sparse"), ElementsAre("model.safetensors", "notes.txt"));
  ASSERT_EQ(convert("model sparse --to 2:4 --force"), 0) << err;
  EXPECT_THAT(names_in_folder("sparse"),
              ElementsAre("config.json", first, second, index_name, "notes.txt", "tokenizer.json"));
}

TEST_F(Output, NotEvenForceReplacesTheInput) {
  const std::string shard = read_file(path("model/" + second));
  for (const std::string arguments :
       {"model/*.safetensors", "model/*.safetensors --force", "model ./model/ --force", "model model/*2-of* --force"}) {
    EXPECT_EQ(convert(arguments + " --to 2:4"), 2) << arguments;
    EXPECT_EQ(read_file(path("model/" + second)), shard);
  }
}

TEST_F(Output, NamesWhatAFolderLacks) {
  fs::remove(path("model/" + index_name));
  EXPECT_EQ(convert("model sparse --to 2:4"), 2);
  EXPECT_THAT(err, HasSubstr("it is a shard, but no index in its folder names it"));
  write("pickled/pytorch_model.bin", "weights");
  EXPECT_EQ(convert("pickled sparse --to 2:4"), 2);
  EXPECT_THAT(err, HasSubstr("save pytorch_model.bin as safetensors first"));
  EXPECT_FALSE(fs::exists(path("sparse")));
}

TEST_F(ConvertPublicFiles, ALanguageModelKeepsItsEmbeddingAndNorms) {
  const fs::path model = fs::path(LACUNA_TEST_DATA) / "models/stories260K";
  if (!fs::exists(model)) GTEST_SKIP() << "it needs " << model;
  ASSERT_EQ(convert("'" + model.string() + "' sparse --to 2:4"), 0) << err;
  const std::vector<std::string> layers = sparse_tensors("sparse/model.safetensors");
  EXPECT_EQ(layers.size(), 5U * 7);
  EXPECT_THAT(layers, testing::Each(testing::EndsWith("_proj.weight")));
  EXPECT_EQ(read_file(path("sparse/tokenizer.json")), read_file(model / "tokenizer.json"));
}

}  // namespace
}  // namespace lacuna::clients
