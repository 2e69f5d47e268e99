// The formats, types and kinds of file that lacuna-convert goes among, and its failures.
#include <algorithm>
#include <cmath>
#include <csignal>
#include <numeric>

#include "common/strip_prune.hpp"
#include "running.hpp"

namespace lacuna::clients {
namespace {

TEST_F(Convert, PrunesTheWeightsAndCopiesTheRest) {
  std::vector<RawArray> arrays{{"conv.weight", "F32", "[2, 4, 1]", weights},
                               {"conv.bias", "F32", "[2]", weights.substr(0, 8)},
                               {"q.table", "I32", "[2, 4]", weights},
                               {"steps", "I64", "[]", bytes_of<int64_t>({1234})}};
  for (const char* name : {"upscale.weight", "layer.output.dense.weight", "shared_expert.up.weight", "q.weight_scale",
                           "q.weight_scale_inv", "q.weight_zero_point", "model.embed_tokens.weight", "wte.weight",
                           "lm_head.weight", "output.weight"}) {
    arrays.push_back(matrix(name));
  }
  write("in.safetensors", safetensors(arrays, R"("format": "pt", "note": "a \"b\"")"));
  ASSERT_EQ(convert("in.safetensors out.safetensors --to 2:4 --type f16"), 0) << err;
  EXPECT_THAT(out, ContainsRegex("conv.weight +2x4x1 +32 +10 +85.00%  dense f32 -> 2:4 f16"));
  EXPECT_THAT(out, HasSubstr("dropped 8 non-zeros. That ruins a language model"));
  EXPECT_THAT(err, HasSubstr("[100%]"));
  EXPECT_THAT(
      sparse_tensors("out.safetensors"),
      UnorderedElementsAre("conv.weight", "upscale.weight", "layer.output.dense.weight", "shared_expert.up.weight"));
  const File before = open("in.safetensors");
  const File after = open("out.safetensors");
  EXPECT_EQ(after.metadata(), before.metadata());
  for (const RawArray& array : arrays) {
    const lacuna_tensor_info info = after.tensor(array.name.c_str());
    EXPECT_EQ(info.dtype, info.format == LACUNA_FORMAT_DENSE ? array.dtype : "F16");
    EXPECT_EQ(load(after, info.name), info.format == LACUNA_FORMAT_DENSE ? load(before, info.name) : pruned_weights)
        << info.name;
  }

  ASSERT_EQ(convert("in.safetensors out.safetensors --to 2:4 --include 'lm_*' --include 'q.*' --include 'conv.*' "
                    "--exclude conv.weight --force"),
            0)
      << err;
  EXPECT_THAT(sparse_tensors("out.safetensors"), ElementsAre("lm_head.weight"));
}

TEST_F(Convert, RefusesAGlobThatMatchesNothing) {
  for (const std::string flag : {"--exclude up", "--include up", "--layout up=in,out"}) {
    EXPECT_EQ(convert_arrays({matrix("mlp.up.weight")}, flag), 2);
    EXPECT_THAT(err, AllOf(HasSubstr("'up' matches no tensor"), HasSubstr("as '*up*' does")));
  }
}

TEST_F(Convert, CountsWhatUnderflowsAndRefusesMuchOfIt) {
  const auto row = [](const std::vector<float>& values) { return RawArray{"w", "F32", "[1, 4]", bytes_of(values)}; };
  EXPECT_EQ(convert_arrays({row({1e-9, 2e-9, 0, 0})}, "--type f16"), 2);
  EXPECT_THAT(err, HasSubstr("100.00% of its magnitude would underflow to zero in f16"));
  EXPECT_EQ(convert_arrays({row({0x1p-11, 63 * 0x1p-11, 0, 0})}, "--type e4m3"), 2);
  EXPECT_THAT(err, HasSubstr("1.56% of its magnitude"));
  EXPECT_EQ(convert("in.safetensors out.safetensors --to dense --type e4m3"), 2);
  EXPECT_THAT(err, HasSubstr("1.56% of its magnitude"));
  ASSERT_EQ(convert_arrays({row({0x1p-11, 199 * 0x1p-11, 0, 0})}, "--type e4m3"), 0) << err;
  EXPECT_THAT(out, AllOf(HasSubstr("99.50%"), Not(HasSubstr("ruins"))));
}

TEST_F(Convert, RefusesAHeaderPastTheLimitBeforeAnyWork) {
  std::vector<RawArray> arrays;
  arrays.reserve(4000);
  for (int i = 0; i < 4000; ++i)
    arrays.push_back(matrix(std::string(2500, 'x') + "." + std::to_string(i) + ".fc.weight"));
  EXPECT_EQ(convert_arrays(arrays), 2);
  EXPECT_THAT(err, HasSubstr("its header would be past a limit"));
  EXPECT_EQ(out.size(), 0U);
}

TEST_F(Convert, ReadsVersion1) {
  ASSERT_EQ(convert("'" LACUNA_VERSION_1_FILE "' out.safetensors --to 2:4"), 0) << err;
  ASSERT_EQ(convert("out.safetensors dense.safetensors --to dense"), 0) << err;
  for (const char* name : {"structured", "dense", "csr", "blocks"}) {
    EXPECT_EQ(load(open("dense.safetensors"), name), load(File(LACUNA_VERSION_1_FILE), name)) << name;
  }
}

TEST_F(Convert, DenseRestoresThePrunedBits) {
  const std::string bits = bytes_of<uint16_t>({0x7e01, 0, 0, 0x0001, 0, 0xfc00, 0, 0});
  write("in.safetensors", safetensors({{"w", "F16", "[2, 1, 4]", bits}}, R"("k": "v")"));
  for (const std::string format : {"2:4", "csr", "blocked-ell"}) {
    ASSERT_EQ(convert("in.safetensors sparse.safetensors --include w --force --prune none --to " + format), 0) << err;
    ASSERT_EQ(convert("sparse.safetensors out.safetensors --to dense --force"), 0) << err;
    EXPECT_THAT(read_file(path("out.safetensors")),
                AllOf(testing::EndsWith(bits), HasSubstr("[2,1,4]"), HasSubstr(R"("__metadata__":{"k":"v"})")));
  }
}

TEST_F(Convert, DropsTheLightestBlocks) {
  write("in.safetensors", safetensors({matrix("w")}));
  ASSERT_EQ(convert("in.safetensors out.safetensors --to blocked-ell --block 2 --sparsity 0.5"), 0) << err;
  EXPECT_THAT(out, HasSubstr("75.00%"));
  EXPECT_THAT(load(open("out.safetensors")), ElementsAre(0, 0, 3, 2, 0, 0, 0, 10));
  ASSERT_EQ(convert("out.safetensors out.npy --to dense --sparsity 0.75"), 0) << err;
  EXPECT_THAT(out, HasSubstr("86.67%"));
  EXPECT_THAT(load(open("out.npy")), ElementsAre(0, 0, 3, 0, 0, 0, 0, 10));
}

TEST_F(Convert, ImportsAShardedBitmaskCheckpoint) {
  write("1.safetensors", safetensors({{"q.compressed", "F8_E4M3", "[1, 2]", "\x38\xc0"}, matrix("q.weight_scale")}));
  write("2.safetensors",
        safetensors({{"q.bitmask", "U8", "[1, 1]", "\x06"}, {"q.shape", "I64", "[2, 1]", bytes_of<int64_t>({1, 4})}}));
  write("index.json", R"({"weight_map": {"q.compressed": "1.safetensors", "q.bitmask": "2.safetensors"}})");
  ASSERT_EQ(convert("index.json out.safetensors --to 2:4"), 0) << err;
  EXPECT_THAT(read_file(path("out.safetensors")), AllOf(HasSubstr("q.weight.positions"), Not(HasSubstr("bitmask"))));
  EXPECT_THAT(load(open("out.safetensors"), "q.weight"), ElementsAre(0, 1, -2, 0));

  write("3.safetensors", safetensors({matrix("k.weight")}));
  write("index.json", R"({"weight_map": {"q.compressed": "1.safetensors", "q.bitmask": "2.safetensors", )"
                      R"("k.weight": "3.safetensors"}})");
  ASSERT_EQ(convert("index.json out.safetensors --to 2:4 --exclude q.weight --force"), 0) << err;
  EXPECT_THAT(read_file(path("out.safetensors")), HasSubstr("q.bitmask"));
  EXPECT_THAT(load(open("out.safetensors"), "q.weight"), ElementsAre(0, 1, -2, 0));

  EXPECT_EQ(convert("index.json ./2.safetensors --to 2:4"), 2);
  EXPECT_THAT(err, HasSubstr("OUT is the input"));
}

TEST_F(Convert, GoesAmongTheKindsOfFile) {
  write("in.npy", npy("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 4)}", "\1\5\2\6\3\7\4\1"));
  ASSERT_EQ(convert("in.npy a.mtx --to 2:4 --as-matrix"), 0) << err;
  EXPECT_EQ(read_file(path("a.mtx")),
            "%%MatrixMarket matrix coordinate real general\n2 4 4\n1 3 3\n1 4 4\n2 2 6\n2 3 7\n");
  ASSERT_EQ(convert("a.mtx b.safetensors --to csr --type i8"), 0) << err;
  ASSERT_EQ(convert("b.safetensors c.npy --to dense"), 0) << err;
  EXPECT_EQ(open("c.npy").tensor().type, LACUNA_I8);
  EXPECT_THAT(load(open("c.npy")), ElementsAre(0, 0, 3, 4, 0, 6, 7, 0));

  write("two.safetensors", safetensors({matrix("a"), matrix("b")}));
  ASSERT_EQ(convert("two.safetensors d.npy --to dense --prune strip --include b"), 0) << err;
  EXPECT_EQ(load(open("d.npy")), pruned_weights);
}

TEST_F(Convert, AFailureNamesItsCauseAndLeavesTheOutputAsItWas) {
  write("in.safetensors",
        safetensors({{"up.weight", "F32", "[1, 2]", bytes_of<float>({1e9, 0})}, matrix(R"(\u001b[2J.fc1.weight)")}));
  write("old.safetensors", "old");
  const std::vector<std::pair<std::string, std::string>> faults{
      {"in.safetensors old.safetensors --to 2:4 --prune none", "not 2:4: row 0, group 0"},
      {"in.safetensors old.safetensors --to 2:4 --type f16", "tensor 'up.weight': it has the value 1000000000"},
      {"in.safetensors in.safetensors --to 2:4", "OUT is the input"},
      {"in.safetensors old.safetensors --to 3:4", "--to"},
      {"in.safetensors old.safetensors --to csr --sparsity 2", "--sparsity"},
      {"in.safetensors --to 2:4", "IN and OUT are required"},
      {"in.safetensors old.safetensors --to dense", "nothing would be converted: already dense"},
      {"in.safetensors a.npy --to 2:4 --include up.weight", ".npy holds only dense"},
      {"in.safetensors a.mtx --to csr", "name one with --include"},
      {"in.safetensors absent/a.safetensors --to csr", "cannot create it"},
      {"old.safetensors a.safetensors --to csr", "it ends after 3 bytes"}};
  for (const auto& [arguments, cause] : faults) {
    EXPECT_EQ(convert(arguments + " --force"), 2) << arguments;
    EXPECT_THAT(err, HasSubstr(cause));
    EXPECT_THAT(out + err, Not(HasSubstr("\x1b")));
  }
  // A limit on the size of files stands in for a full disk.
  EXPECT_EQ(convert("in.safetensors old.safetensors --to csr --force", "ulimit -f 8;"), 1);
  EXPECT_THAT(err, HasSubstr("cannot write it"));
  EXPECT_EQ(read_file(path("old.safetensors")), "old");
  EXPECT_THAT(names_in_folder(), ElementsAre("err", "in.safetensors", "old.safetensors", "out"));
}

TEST_F(Convert, AnInterruptionLeavesNothingBehind) {
  std::vector<RawArray> arrays;
  arrays.reserve(200);
  for (int i = 0; i < 200; ++i) arrays.push_back(matrix(std::string(2000, 'w') + std::to_string(i) + ".fc1.weight"));
  write("in.safetensors", safetensors(arrays));
  // The table is more than a pipe holds, so the program cannot end before the signal is sent.
  const std::string script = "mkfifo rows; " LACUNA_CONVERT
                             " in.safetensors out.safetensors --to 2:4 >rows 2>log & "
                             "{ read heading; kill $!; cat; } <rows; wait $!; exit $?";
  EXPECT_EQ(convert("", "{ " + script + "; } >out 2>err;"), 128 + SIGTERM);
  EXPECT_THAT(read_file(path("log")), HasSubstr("interrupted"));
  EXPECT_THAT(names_in_folder(), ElementsAre("err", "in.safetensors", "log", "out", "rows"));
}

TEST_F(ConvertPublicFiles, SileroVadConvertsLoadsAndMultiplies) {
  const std::string original = matrices / "tensors/silero-vad/silero_vad_16k.safetensors";
  ASSERT_EQ(convert("'" + original + "' out.safetensors --to 2:4"), 0) << err;
  const File before(original);
  const File after = open("out.safetensors");
  const std::vector<std::string> layers = sparse_tensors("out.safetensors");
  EXPECT_THAT(layers, UnorderedElementsAre("conv2.weight", "conv3.weight", "conv4.weight", "lstm_cell.weight_ih",
                                           "lstm_cell.weight_hh"));
  for (const std::string& name : layers) {
    const lacuna_tensor_info info = after.tensor(name.c_str());
    const Values stored = load(before, info.name);
    const int64_t channels = info.shape[1];
    const int64_t taps = info.cols / channels;
    Values reference(stored.size());
    for (int64_t i = 0; i < std::ssize(stored); ++i) {
      reference[i / info.cols * info.cols + i % taps * channels + i / taps % channels] = stored[i];
    }
    strip_prune(lacuna_row_major(reference.data(), LACUNA_F64, info.rows, info.cols, info.cols));
    EXPECT_TRUE(load(after, info.name) == reference) << name;

    std::vector<float> x(info.cols);
    for (int64_t col = 0; col < info.cols; ++col) x[col] = std::sin(static_cast<float>(col));
    std::vector<float> y(info.rows);
    const lacuna_dense b = lacuna_col_major(x.data(), LACUNA_F32, info.cols, 1, info.cols);
    const lacuna_dense d = lacuna_col_major(y.data(), LACUNA_F32, info.rows, 1, info.rows);
    ASSERT_EQ(outcome(lacuna_spmm(handle, load_sparse(after, info.name).get(), &b, &d, nullptr)), "ok");
    for (int64_t row = 0; row < info.rows; ++row) {
      const double* a = &reference[row * info.cols];
      const double size =
          std::accumulate(a, a + info.cols, 0.0, [](double sum, double w) { return sum + std::abs(w); });
      EXPECT_NEAR(y[row], std::inner_product(x.begin(), x.end(), a, 0.0), 0x1p-20 * size) << name << ' ' << row;
    }
  }
}

}  // namespace
}  // namespace lacuna::clients
