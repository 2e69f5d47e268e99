// Which tensors lacuna-convert chooses, and along which axis it groups them.
#include <numeric>

#include "running.hpp"

namespace lacuna::clients {
namespace {

using Extents = std::vector<int64_t>;

template <class ValueAt>
RawArray tensor(const std::string& name, const Extents& shape, const ValueAt& value_at) {
  std::vector<float> values(std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()));
  for (int i = 0; i < std::ssize(values); ++i) values[i] = static_cast<float>(value_at(i));
  std::string extents;
  for (const int64_t extent : shape) extents += (extents.empty() ? "" : ",") + std::to_string(extent);
  return {name, "F32", "[" + extents + "]", bytes_of(values)};
}

// It has no zeros, and so no pattern.
RawArray full(const std::string& name, const Extents& shape) {
  return tensor(name, shape, [](int i) { return 1 + i % 7; });
}

// It is 2:4 along the axis that has this stride, and along no other.
RawArray pruned(const std::string& name, const Extents& shape, int stride) {
  return tensor(name, shape, [stride](int i) { return i / stride % 2 == 0 ? 1 + i % 7 : 0; });
}

const RawArray layer = full("model.layers.0.mlp.up_proj.weight", {8, 4});

class Choice : public Convert {
 protected:
  // The tensor of out.safetensors times a vector of ones, for each item of its batch.
  std::vector<float> times_ones(const std::string& name) {
    const File file = open("out.safetensors");
    const lacuna_tensor_info info = file.tensor(name.c_str());
    const std::vector<float> x(info.cols, 1);
    std::vector<float> y(info.batch_count * info.rows);
    const lacuna_dense b =
        lacuna_batched(lacuna_col_major(x.data(), LACUNA_F32, info.cols, 1, info.cols), info.batch_count, 0);
    const lacuna_dense d =
        lacuna_batched(lacuna_col_major(y.data(), LACUNA_F32, info.rows, 1, info.rows), info.batch_count, info.rows);
    check(lacuna_spmm(handle, load_sparse(file, info.name).get(), &b, &d, nullptr));
    return y;
  }

  std::vector<int32_t> axes_of(const std::string& name) {
    const File file = open("out.safetensors");
    const lacuna_tensor_info info = file.tensor(name.c_str());
    return info.axes == nullptr ? std::vector<int32_t>() : std::vector(info.axes, info.axes + info.rank);
  }

  void expect_whole(const RawArray& array) {
    ASSERT_EQ(convert("out.safetensors dense.safetensors --to dense --force"), 0) << err;
    const char* name = array.name.c_str();
    EXPECT_EQ(load(open("dense.safetensors"), name), load(open("in.safetensors"), name)) << name;
  }
};

TEST_F(Choice, WhatIsNoLinearLayerStaysExact) {
  const std::vector<std::pair<RawArray, std::string>> others{
      {full("model.layers.0.mlp.gate.weight", {2, 4}), "router"},
      {full("model.layers.0.mlp.shared_expert_gate.weight", {1, 4}), "router"},
      {full("model.layers.0.feed_forward.router.weight", {2, 4}), "router"},
      {full("image_mean", {1, 3, 1, 1}), "no weight of a layer"},
      {full("blocks.0.norm.gamma", {1, 16, 1, 1}), "norm"},
      {full("blocks.0.att.time_mix_k", {1, 1, 16}), "no weight of a layer"},
      {full("rotary.cos_cached", {16, 16}), "embedding or table"},
      {full("blocks.0.attn.relative_attention_bias.weight", {8, 4}), "embedding or table"},
      {full("blocks.0.mixer.conv1d.weight", {8, 1, 4}), "depthwise filter"},
      {full("blocks.0.deconv.weight", {8, 4, 2, 2}), "transposed convolution"},
      {full("blocks.0.conv.weight", {8, 3, 3, 3}), "its 3 input channels"},
      {full("blocks.0.mystery.weight", {8, 8}), "not known as a linear layer"},
      {full("qa_outputs.weight", {2, 4}), "output head"},
      {full("vocab_projector.weight", {8, 4}), "output head"},
      {full("regressor.weight", {2, 4}), "may be an output head"}};
  std::vector<RawArray> arrays{layer};
  for (const auto& other : others) arrays.push_back(other.first);
  ASSERT_EQ(convert_arrays(arrays), 0) << err;
  EXPECT_THAT(sparse_tensors("out.safetensors"), ElementsAre(layer.name));
  for (const auto& [array, reason] : others) {
    EXPECT_THAT(out, ContainsRegex(array.name + " [^\n]*copied: " + reason));
    EXPECT_EQ(load(open("out.safetensors"), array.name.c_str()), load(open("in.safetensors"), array.name.c_str()));
  }
  ASSERT_EQ(convert_arrays(arrays, "--include '*.gate.weight' --include 'rotary.*'"), 0) << err;
  EXPECT_THAT(sparse_tensors("out.safetensors"), UnorderedElementsAre(arrays[1].name, "rotary.cos_cached"));
}

TEST_F(Choice, TheLayersOfUsualModelsNeedNoFlag) {
  std::vector<RawArray> arrays;
  for (const std::string name :
       {"model.layers.0.self_attn.q_proj", "model.layers.0.mlp.gate_proj", "encoder.layer.0.attention.self.query",
        "encoder.layer.0.output.dense", "blocks.0.attn.qkv", "blocks.0.mlp.fc1", "block.0.layer.1.DenseReluDense.wi_0",
        "layers.0.block_sparse_moe.experts.3.w2", "layers.0.mlp.dense_h_to_4h", "blocks.0.attn1.to_out.0"}) {
    arrays.push_back(full(name + ".weight", {8, 8}));
  }
  ASSERT_EQ(convert_arrays(arrays), 0) << err;
  for (const RawArray& array : arrays) EXPECT_THAT(axes_of(array.name), ElementsAre(0, 1)) << array.name;
}

TEST_F(Choice, AnInOutWeightIsGroupedAlongItsInputs) {
  const RawArray weight =
      tensor("h.0.attn.c_attn.weight", {4, 12}, [](int i) { return i / 12 % 2 == 0 ? 1 + i % 4 + i / 12 * 2 : 0; });
  const RawArray square = full("h.0.attn.c_proj.weight", {4, 4});
  ASSERT_EQ(convert_arrays({weight, full("h.0.attn.c_attn.bias", {12}), square}), 0) << err;
  EXPECT_THAT(out, HasSubstr("as [in,out]"));
  EXPECT_THAT(times_ones(weight.name), ElementsAre(6, 8, 10, 12, 6, 8, 10, 12, 6, 8, 10, 12));
  EXPECT_THAT(axes_of(square.name), ElementsAre(1, 0));
  expect_whole(weight);
}

TEST_F(Choice, EachSignSettlesANameThatIsUsedBothWays) {
  const RawArray weight = full("h.0.mlp.c_fc.weight", {4, 8});
  EXPECT_EQ(convert_arrays({weight}), 2);
  EXPECT_THAT(err, HasSubstr("--layout 'h.*.mlp.c_fc.weight=in,out'"));
  const auto axes_with = [&](const std::vector<RawArray>& arrays, const std::string& flags = "") {
    EXPECT_EQ(convert_arrays(arrays, flags), 0) << err;
    return axes_of(weight.name);
  };
  EXPECT_THAT(axes_with({weight}, "--layout 'h.*.mlp.c_fc.weight=in,out'"), ElementsAre(1, 0));
  EXPECT_THAT(axes_with({weight}, "--layout out,in"), ElementsAre(0, 1));
  EXPECT_THAT(axes_with({weight, full("h.0.mlp.c_fc.bias", {8})}), ElementsAre(1, 0));
  EXPECT_THAT(axes_with({weight, full("h.0.mlp.c_fc.bias", {4})}), ElementsAre(0, 1));
  EXPECT_THAT(axes_with({pruned(weight.name, {4, 8}, 8)}), ElementsAre(1, 0));
  EXPECT_THAT(axes_with({pruned(weight.name, {4, 8}, 1)}), ElementsAre(0, 1));
  write("config.json", R"({"model_type": "gpt_bigcode"})");
  EXPECT_THAT(axes_with({weight}), ElementsAre(0, 1));
  write("config.json", "\xef\xbb\xbf{\"model_type\": \"gpt2\",\r\n\"limit\": Infinity}");
  EXPECT_THAT(axes_with({weight}), ElementsAre(1, 0));
}

TEST_F(Choice, RefusesSignsThatConflict) {
  EXPECT_EQ(convert_arrays({pruned("fc1.weight", {4, 8}, 8), full("fc1.bias", {4})}), 2);
  EXPECT_THAT(err,
              AllOf(HasSubstr("its bias says [out,in], but its 2:4 pattern says [in,out]"), HasSubstr("--layout")));
  EXPECT_EQ(convert_arrays({full("fc1.weight", {4, 8}), full("fc1.bias", {4}), full("fc2.weight", {4, 8}),
                            full("fc2.bias", {8}), full("fc3.weight", {4, 4})}),
            2);
  EXPECT_THAT(err, HasSubstr("'fc3.weight': its input axis is in doubt"));
}

TEST_F(Choice, AConvolutionIsGroupedAlongItsChannels) {
  const RawArray filter = tensor("conv.weight", {2, 4, 3, 3}, [](int i) { return i / 9 % 2 == 0 ? 1 + i % 9 : 0; });
  ASSERT_EQ(convert_arrays({filter}), 0) << err;
  EXPECT_THAT(axes_of(filter.name), ElementsAre(0, 2, 3, 1));
  EXPECT_THAT(times_ones(filter.name), ElementsAre(90, 90));
  expect_whole(filter);

  const RawArray flax = pruned("conv/kernel", {3, 3, 4, 2}, 2);
  ASSERT_EQ(convert_arrays({flax}), 0) << err;
  EXPECT_THAT(axes_of(flax.name), ElementsAre(3, 0, 1, 2));
  expect_whole(flax);
}

TEST_F(Choice, ExpertsInEitherOrderBecomeABatch) {
  const std::string name = "layers.0.mlp.experts.down_proj";
  const auto weight = [](int expert, int output, int input) { return input % 2 == 0 ? 10 * expert + output + 1 : 0; };
  for (const RawArray& experts : {tensor(name, {2, 4, 8}, [&](int i) { return weight(i / 32, i / 8 % 4, i % 8); }),
                                  tensor(name, {2, 8, 4}, [&](int i) { return weight(i / 32, i % 4, i / 4 % 8); })}) {
    ASSERT_EQ(convert_arrays({experts}), 0) << err;
    EXPECT_THAT(times_ones(name), ElementsAre(4, 8, 12, 16, 44, 48, 52, 56));
    expect_whole(experts);
  }
  const std::vector<RawArray> both{full(name, {2, 4, 8}), full("layers.0.mlp.experts.gate_up_proj", {2, 8, 8})};
  EXPECT_EQ(convert_arrays(both), 2);
  EXPECT_THAT(err, HasSubstr("=batch,in,out'"));
  write("config.json", R"({"text_config": {"hidden_size": 8}})");
  ASSERT_EQ(convert_arrays(both), 0) << err;
  for (const RawArray& experts : both) EXPECT_THAT(axes_of(experts.name), ElementsAre(0, 2, 1));
}

TEST_F(Choice, AWeightStaysWithItsCompanions) {
  const RawArray bytes{"layers.0.w1.weight", "I8", "[1, 4]", "\x02\x10\x21\x13"};
  const RawArray weight = full(bytes.name, {4, 8});
  const std::vector<std::vector<RawArray>> groups{
      {bytes, {"layers.0.w1.scale", "F8_E8M0", "[1, 1]", "\x7f"}},
      {weight, full("layers.0.w1.weight_scale_inv", {1, 2})},
      {weight, full("layers.0.w1.weight_scale", {4, 1}), full("layers.0.w1.weight_zero_point", {4, 1})},
      {weight, full("layers.0.w1.mask", {4, 8})},
      {full("layers.0.w1.weight_orig", {4, 8}), full("layers.0.w1.weight_mask", {4, 8})},
      {full("layers.0.w1.weight_v", {4, 8}), full("layers.0.w1.weight_g", {4, 1})}};
  for (std::vector<RawArray> arrays : groups) {
    arrays.push_back(layer);
    for (const char* flags : {"", "--include '*'"}) {
      ASSERT_EQ(convert_arrays(arrays, flags), 0) << err;
      EXPECT_THAT(sparse_tensors("out.safetensors"), ElementsAre(layer.name)) << out;
    }
  }
  // A scale for each row leaves the order of magnitudes within a row alone.
  const std::vector<RawArray> scaled{weight, full("layers.0.w1.weight_scale", {4, 1}), layer};
  ASSERT_EQ(convert_arrays(scaled), 0) << err;
  EXPECT_THAT(sparse_tensors("out.safetensors"), UnorderedElementsAre(weight.name, layer.name));
  ASSERT_EQ(convert_arrays(scaled, "--prune tile"), 0) << err;
  EXPECT_THAT(out, HasSubstr("copied: its rows have different scales"));
}

TEST_F(Choice, RefusesAPackedFormByName) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> forms{
      {{"compressed", "bitmask", "shape", "row_offsets"}, "sparse-bitmask"},
      {{"weight_packed", "weight_scale", "weight_shape"}, "pack-quantized"},
      {{"weight_packed", "scale_packed", "meta"}, "marlin-24"},
      {{"qweight", "qzeros", "scales", "g_idx"}, "GPTQ"},
      {{"weight", "weight.absmax"}, "bitsandbytes"}};
  for (const auto& [leaves, form] : forms) {
    std::vector<RawArray> arrays{layer};
    for (const std::string& leaf : leaves) arrays.push_back({"layers.0.q_proj." + leaf, "I32", "[2, 4]", weights});
    EXPECT_EQ(convert_arrays(arrays), 2);
    EXPECT_THAT(err, HasSubstr(form));
  }
}

TEST_F(Choice, ConvertingNothingIsAnError) {
  EXPECT_EQ(convert_arrays({full("lm_head.weight", {4, 4}), full("norm.weight", {4})}), 2);
  EXPECT_THAT(err, HasSubstr("nothing would be converted: output head ('lm_head.weight')"));
  EXPECT_THAT(names_in_folder(), ElementsAre("err", "in.safetensors", "out"));
}

}  // namespace
}  // namespace lacuna::clients
