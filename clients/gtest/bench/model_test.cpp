// lacuna-bench on a model's folder.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>

#include "bench/csv_reader.hpp"
#include "bench_program.hpp"

namespace lacuna::clients {
namespace {

using bench::CsvRecord;
using bench::parse_csv;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Shapes = std::map<std::string, std::vector<int64_t>>;

class Model : public BenchProgram {
 protected:
  // In bf16. The values are a hole in the file, so it may be of any size.
  void save(const std::string& name, const Shapes& tensors) const {
    std::string header;
    int64_t end = 0;
    for (const auto& [tensor, shape] : tensors) {
      std::string extents;
      int64_t bytes = 2;
      for (const int64_t extent : shape) {
        extents += fmt::format("{}{}", extents.empty() ? "" : ",", extent);
        bytes *= extent;
      }
      header += fmt::format(R"({}"{}":{{"dtype":"BF16","shape":[{}],"data_offsets":[{},{}]}})", end == 0 ? '{' : ',',
                            tensor, extents, end, end + bytes);
      end += bytes;
    }
    header += '}';
    const uint64_t length = header.size();
    std::filesystem::create_directories((folder / name).parent_path());
    write(name, std::string(reinterpret_cast<const char*>(&length), sizeof length) + header);
    std::filesystem::resize_file(folder / name, sizeof length + length + end);
  }

  static Shapes block(int number, int64_t hidden) {
    const std::string start = fmt::format("model.layers.{}.", number);
    return {{start + "self_attn.q_proj.weight", {hidden, hidden}},
            {start + "self_attn.o_proj.weight", {hidden, hidden}},
            {start + "mlp.up_proj.weight", {3 * hidden, hidden}},
            {start + "mlp.up_proj.bias", {3 * hidden}},
            {start + "input_layernorm.weight", {hidden}}};
  }

  void save_sharded(int64_t hidden) const {
    std::array shards{block(0, hidden), block(1, hidden)};
    shards[0]["model.embed_tokens.weight"] = shards[1]["lm_head.weight"] = {100, hidden};
    std::string places;
    for (size_t i = 0; i < shards.size(); ++i) {
      const std::string file = fmt::format("model-0000{}-of-00002.safetensors", i + 1);
      save("net/" + file, shards[i]);
      for (const auto& [tensor, shape] : shards[i])
        places += fmt::format(R"({}"{}":"{}")", places.empty() ? "" : ",", tensor, file);
    }
    write("net/model.safetensors.index.json", R"({"weight_map":{)" + places + "}}");
  }

  std::vector<std::string> listed(const std::string& arguments) {
    EXPECT_EQ(bench(arguments + " --list"), 0) << err;
    std::vector<std::string> rows;
    for (const CsvRecord& row : parse_csv(out, "the list")) {
      std::string& text = rows.emplace_back();
      for (const char* column : {"set", "name", "count", "M", "N", "K", "order", "transA", "type", "bias"}) {
        text += (text.empty() ? "" : " ") + row.fields.at(column);
      }
    }
    return rows;
  }
};

TEST_F(Model, TakesTheLayersFromTheHeadersAndCountsRepeats) {
  save_sharded(65536);  // 86 GB
  EXPECT_THAT(listed("net/ -n 1,16"), ElementsAre("net up_proj 2 196608 1 65536 col T bf16 row",
                                                  "net o_proj+q_proj 4 65536 1 65536 col T bf16 none",
                                                  "net up_proj 2 196608 16 65536 col T bf16 row",
                                                  "net o_proj+q_proj 4 65536 16 65536 col T bf16 none"));
  EXPECT_THAT(err, AllOf(HasSubstr("output head ('lm_head.weight')"), HasSubstr("'model.embed_tokens.weight'")));
  EXPECT_EQ(listed("net/model.safetensors.index.json --type f16").size(), 6);
}

TEST_F(Model, KnowsWeightsThatAreStoredInputFirstAndStacksOfExperts) {
  save("gpt/model.safetensors", {{"h.0.attn.c_attn.weight", {8, 24}}, {"h.0.attn.c_attn.bias", {24}}});
  EXPECT_THAT(listed("gpt -n 2"), ElementsAre("gpt c_attn 1 24 2 8 col N bf16 row"));
  save("moe/model.safetensors", {{"layers.0.mlp.experts.down_proj", {4, 8, 32}}});
  EXPECT_THAT(listed("moe -n 2"), ElementsAre("moe down_proj 4 8 2 32 col T bf16 none"));
  EXPECT_THAT(err, HasSubstr("All weights are taken as [out, in]"));
}

TEST_F(Model, PrintsTheTimeOfAllLayersTogether) {
  save_sharded(32);
  ASSERT_EQ(bench("net -n 3 --device host --peers --csv t.csv --report r.html"), 0) << out << err;
  double total = 0;
  for (const CsvRecord& row : parse_csv(read("t.csv"), "t.csv")) {
    total += std::stod(row.fields.at("count")) * std::stod(row.fields.at("lacuna_us"));
  }
  std::istringstream table(out.substr(out.find("\n  net", out.find("All layers together"))));
  std::string set;
  int tokens = 0;
  int products = 0;
  double printed = 0;
  table >> set >> tokens >> products >> printed;
  EXPECT_EQ(tokens, 3);
  EXPECT_EQ(products, 6);
  EXPECT_NEAR(printed, total, 0.06);
  EXPECT_THAT(read("r.html"), AllOf(HasSubstr("All layers together"), HasSubstr("o_proj+q_proj")));
}

TEST_F(Model, RefusesWithTheCauseAndKeepsTheModel) {
  save_sharded(32);
  save("table/model.safetensors", {{"embed_tokens.weight", {8, 8}}, {"norm.weight", {8}}});
  write("pointer.safetensors", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n");
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"net -m 8", "--sizem describes one call"},
           {"net -n 0", "at least 1 token"},
           {"net --csv net/model-00002-of-00002.safetensors", "and so does the model"},
           {"table", "embedding or table"},
           {"pointer.safetensors", "Git LFS"}}) {
    EXPECT_EQ(bench(arguments), 2) << arguments;
    EXPECT_THAT(err, HasSubstr(cause));
  }
  EXPECT_EQ(listed("net").size(), 6);
}

}  // namespace
}  // namespace lacuna::clients
