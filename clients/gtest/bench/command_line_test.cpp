// lacuna-bench as a user runs it: its streams, its files and its exit statuses.
#include <gmock/gmock.h>

#include <algorithm>

#include "bench/csv_reader.hpp"
#include "bench_program.hpp"
#include "common/operands.hpp"

namespace lacuna::clients {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* two_families = R"(version: 1
sets:
  net_fwd: [{M: 32, N: 8, K: 64, transB: T, ldb: 72}]
  net_bwd: [{M: 17, N: 9, K: 33}]
  large: [{M: 1000, N: 1000, K: 1000}]
)";

class CommandLine : public BenchProgram {
 protected:
  void SetUp() override {
    BenchProgram::SetUp();
    write("sizes.yaml", two_families);
  }
};

TEST_F(CommandLine, ListsTheSetsThatStartWithAName) {
  ASSERT_EQ(bench("--set net sizes.yaml --list"), 0) << err;
  EXPECT_EQ(out,
            "set,M,N,K,transA,transB,type,format,batch,order,out_type,lda,ldb,ldd,task,category,sparse,sparsity,block,"
            "alpha,beta,name,count,optimize,bias,activation,details\n"
            "net_fwd,32,8,64,N,T,f16,2:4,1,row,f16,64,72,8,multiply,,A,0.5,,1,0,,1,no,none,none,\n"
            "net_bwd,17,9,33,N,N,f16,2:4,1,row,f16,33,9,9,multiply,,A,0.5,,1,0,,1,no,none,none,\n");
  EXPECT_EQ(err, "");
}

TEST_F(CommandLine, FlagsOverrideTheRows) {
  ASSERT_EQ(bench("sizes.yaml --list --set net_f --set large --type i8 --format dense --transposeA T --transposeB N"),
            0);
  EXPECT_THAT(out,
              AllOf(HasSubstr("net_fwd,32,8,64,T,N,i8,dense,1,row,i32,32,8,8,multiply,,A,0,,1,0,,1,no,none,none,\n"),
                    HasSubstr("large,"), Not(HasSubstr("net_bwd"))));
}

TEST_F(CommandLine, AVerifiedSweepWritesItsTableAndFiles) {
  ASSERT_EQ(bench("sizes.yaml --device host --max-gflop 1 --verify --peers --csv t.csv --report r.html --chart c.svg"),
            0)
      << out << err;
  EXPECT_THAT(out, AllOf(HasSubstr(" on host: "), HasSubstr("TFLOP/s"), HasSubstr("net_*"),
                         HasSubstr("left out 1 row, of up to 2 GFLOP"), HasSubstr("large: 1000x1000x1000 NN"),
                         HasSubstr("2 rows: 2 verified, 0 wrong, 0 could not run.")));
  EXPECT_THAT(err, AllOf(HasSubstr("[2/2] net_bwd\n"), Not(HasSubstr("\r"))));
  const std::string csv = read("t.csv");
  EXPECT_EQ(std::ranges::count(csv, '\n'), 3);
  EXPECT_THAT(csv, HasSubstr("net_bwd,17,9,33,N,N,f16,2:4,1,row,f16,33,9,9,multiply,,A,0.5,,1,0,ok,"));
  EXPECT_THAT(read("r.html"), AllOf(StartsWith("<!DOCTYPE html>"), HasSubstr("measured copy bandwidth")));
  EXPECT_THAT(read("c.svg"), StartsWith("<svg"));
}

TEST_F(CommandLine, TheExampleRunsOnTheDefaultDevice) {
  EXPECT_EQ(bench("'" LACUNA_MATRICES "/example.yaml' --verify --peers"), 0) << out << err;
  EXPECT_THAT(out, HasSubstr("9 rows: 9 verified"));
}

TEST_F(CommandLine, EveryKindOfProductIsVerified) {
  for (const std::string flags :
       {"--type bf16", "--type i8 --out-type i8", "--type f8_e4m3", "--format dense --type f32",
        "--format dense --type c64 --transposeA C", "--format csr --sparsity 0.7",
        "--format blocked-ell --block 4 --sparsity 0.5 --type f32 --optimize"}) {
    EXPECT_EQ(bench("sizes.yaml --device host --set net --verify --peers " + flags), 0) << flags << out << err;
    EXPECT_THAT(out, AllOf(HasSubstr("2 verified"), Not(HasSubstr("error bound")))) << flags;
  }
}

TEST_F(CommandLine, ThePeersFlagsGiveOneCall) {
  ASSERT_EQ(bench("-f gemm -r f32_r --transposeA T -m 6 -n 5,7 -k 4 --lda 9 --alpha -1.5 --beta 1 -i 3 --list"), 0)
      << err;
  EXPECT_THAT(out, EndsWith("\ngemm,6,5,4,T,N,f32,dense,1,col,f32,9,4,6,multiply,,A,0,,-1.5,1,,1,no,none,none,"
                            "\ngemm,6,7,4,T,N,f32,dense,1,col,f32,9,4,6,multiply,,A,0,,-1.5,1,,1,no,none,none,\n"));
  for (const std::string call :
       {"-f gemm -r s -m 20 -n 9 -k 33 --alpha 2 --beta -1", "-f gemm_ex -r h -m 20 -n 9 -k 33 --beta 1 --ldd 24",
        "-f gemm_strided_batched -r z --transposeB C -m 5 -n 6 -k 7 --batch_count 3 --stride_a 0 --alphai 2 --betai 1",
        "-f gemv -r s --transposeA T -m 40 -n 30 --beta 1", "-f dot -r d -n 100 --incx 2",
        "-f axpy -r s -n 100 --alpha 3", "-f syrk -r s -n 12 -k 5",
        "-f spmm -r h --sparse_b 1 -m 16 -n 24 -k 32 --bias_vector --activation_type relu",
        "-f prune -m 16 -k 32 --prune_algo 0", "-f compress -r i8_r -m 16 -k 32 --batch_count 2"}) {
    EXPECT_EQ(bench(call + " -v 1 --device host --peers"), 0) << call << out << err;
    EXPECT_THAT(out, AllOf(HasSubstr("1 row: 1 verified"), Not(HasSubstr("error bound")), Not(HasSubstr("failed"))))
        << call;
  }
}

TEST_F(CommandLine, WhatIsNotRunIsCountedAndNamed) {
  write("tests.yaml", "Tests:\n- {name: small, function: [gemm, trsm], precision: s, M: [-1, 0, 4], N: 4, K: 4}\n");
  ASSERT_EQ(bench("tests.yaml --device host --verify"), 0) << err;
  EXPECT_THAT(out,
              AllOf(HasSubstr("Skipped 3 cases of small: Lacuna has no function 'trsm'."),
                    HasSubstr("Skipped 1 case of small: an empty result takes no time."),
                    HasSubstr("Skipped 1 case of small: such a call must be refused"), HasSubstr("1 row: 1 verified")));
}

TEST_F(CommandLine, MatricesComeFromFilesFoldersAndGenerators) {
  fs::create_directories(folder / "nets/deep");
  write("nets/a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n4 4 2\n1 1 5\n4 2 7\n");
  write("nets/deep/b.smtx", "2, 8, 4\n0 1 4\n7 0 1 2\n");
  ASSERT_EQ(bench("--matrix nets -n 3 --list"), 0) << err;
  EXPECT_THAT(
      out, EndsWith("\nnets_a.mtx,4,3,4,N,N,f32,csr,1,row,f32,4,3,3,multiply,,A,0.8125,,1,0,,1,no,none,none,"
                    "\nnets_deep/b.smtx,2,3,8,N,N,f32,csr,1,row,f32,8,3,3,multiply,,A,0.75,,1,0,,1,no,none,none,\n"));
  for (const std::string flags :
       {"", "--type c32 --order C", "--format blocked-ell --block 3 --type f16", "--optimize"}) {
    EXPECT_EQ(bench("--matrix nets --matrix stencil:4000 -n 1,5 --device host --verify --peers " + flags), 0)
        << out << err;
    EXPECT_THAT(out, AllOf(HasSubstr("6 rows: 6 verified"), Not(HasSubstr("error bound")), Not(HasSubstr("failed"))))
        << flags;
  }

  write("nets/bad.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 5\n");
  EXPECT_EQ(bench("--matrix nets -n 3 --device host --verify"), 1);
  EXPECT_THAT(err, HasSubstr("nets/bad.mtx: line 3: "));
  EXPECT_THAT(out, HasSubstr("2 rows: 2 verified"));
  EXPECT_EQ(bench("--matrix nets/bad.mtx"), 2);
}

TEST_F(CommandLine, AFusedProductIsTimedBesideThePlainOne) {
  ASSERT_EQ(bench("sizes.yaml --device host --set net --verify --bias --activation gelu --csv t.csv"), 0) << out << err;
  EXPECT_THAT(out, AllOf(HasSubstr("over plain"), HasSubstr("2 verified")));
  EXPECT_THAT(read("t.csv"), HasSubstr(",lacuna_us,plain_us,"));
}

TEST_F(CommandLine, ASparseRowHasItsDenseTimeItsRouteAndItsMethod) {
  for (const std::string method : {"apart", "chained"}) {
    ASSERT_EQ(bench("sizes.yaml --device host --set net_fwd --format csr --optimize --csv t.csv --launches " + method),
              0);
    const clients::bench::CsvRecord row = clients::bench::parse_csv(read("t.csv"), "t.csv").at(0);
    EXPECT_EQ(row.fields.at("method"), method);
    EXPECT_EQ(row.fields.at("version"), lacuna_version());
    EXPECT_THAT(row.fields.at("device"), StartsWith("host: "));
    EXPECT_THAT(row.fields.at("route"), testing::MatchesRegex("csr|dense|blocked-ell/[0-9]+"));
    EXPECT_GT(std::stod(row.fields.at("lacuna_dense_us")), 0);
    EXPECT_GE(std::stod(row.fields.at("lacuna_spread")), 0);
    EXPECT_THAT(out, AllOf(HasSubstr("timed " + method), HasSubstr("over dense"), HasSubstr(" route ")));
  }
}

TEST_F(CommandLine, TuningTimesTheCandidatesAndWritesAFileThatLoads) {
  ASSERT_EQ(bench("sizes.yaml --device host --set net --verify --tune t.txt --candidates c.csv"), 0) << out << err;
  EXPECT_THAT(out, HasSubstr("over the selector"));
  const Device host(LACUNA_DEVICE_HOST);
  EXPECT_EQ(lacuna_load_tuning(host.handle(), (folder / "t.txt").c_str()), LACUNA_SUCCESS) << lacuna_last_error();
  EXPECT_THAT(read("c.csv"),
              AllOf(HasSubstr(",kernel,splits,estimated_us,measured_us,status,fault,copies,cached,"),
                    HasSubstr("\nnet_fwd,32,8,64,"), HasSubstr(",ok,,1,"), HasSubstr("\nnet_bwd,17,9,33,")));
}

TEST_F(CommandLine, EveryCandidateIsTimedWithoutTuningAndAfterACaseThatFails) {
  write("two.yaml", "sets: {huge: [{M: 4000000000, N: 4000000000, K: 8}], s: [{M: 32, N: 8, K: 64}]}");
  EXPECT_EQ(bench("two.yaml --device host --verify --candidates c.csv"), 1);
  const std::string csv = read("c.csv");
  EXPECT_THAT(csv, HasSubstr(",,,,,failed,\"too large"));

  Device host(LACUNA_DEVICE_HOST);
  check(DeviceOperands(host, HostOperands(host, {.m = 32, .n = 8, .k = 64})).multiply());
  const std::vector<lacuna_kernel> candidates = host.last_candidates();
  EXPECT_EQ(std::ranges::count(csv, '\n'), 2 + std::ssize(candidates));
  for (const lacuna_kernel& kernel : candidates) {
    EXPECT_THAT(csv, testing::ContainsRegex(std::string(",") + kernel.name + ",[0-9]+,[0-9.]+,[0-9.]+,ok,"));
  }
}

TEST_F(CommandLine, PrintsTheFactsOfTheDevice) {
  ASSERT_EQ(bench("--device-info --device host"), 0) << err;
  const Device host(LACUNA_DEVICE_HOST);
  EXPECT_THAT(out, AllOf(StartsWith(std::string("version: ") + lacuna_version() + "\ndevice: host\n"),
                         HasSubstr("\ncache_bytes: " + std::to_string(host.info().cache_bytes) + "\n"),
                         testing::MatchesRegex("([a-z0-9_]+: [^\n]*\n)+")));
  EXPECT_EQ(bench("--device-info sizes.yaml"), 2);
}

TEST_F(CommandLine, PrintsWhatTheCostModelKnowsOfAGpu) {
  const std::vector<int> gpus = served_gpus();
  if (gpus.empty()) GTEST_SKIP() << "there is no GPU";
  ASSERT_EQ(bench("--device-info --device " + std::to_string(gpus[0])), 0) << err;
  for (const std::string key : {"clock_khz", "memory_clock_khz", "memory_bus_bits", "l2_bytes", "shared_bytes"}) {
    EXPECT_THAT(out, testing::ContainsRegex("\n" + key + ": [1-9][0-9]*\n"));
  }
}

TEST_F(CommandLine, AComparisonIsAlwaysVerified) {
  ASSERT_EQ(bench("sizes.yaml --device host --set net --peers"), 0) << err;
  EXPECT_THAT(out, HasSubstr("2 rows: 2 verified"));
}

TEST_F(CommandLine, KernelsCanBeChosenByName) {
  const Device host(LACUNA_DEVICE_HOST);
  int chosen = 0;
  for (const lacuna_kernel& kernel : host.list_kernels()) {
    const std::string name = kernel.name;
    fs::remove(folder / "t.csv");
    const int status = bench("sizes.yaml --device host --set net_fwd --verify --csv t.csv --kernels " + name);
    chosen += status == 0 ? 1 : 0;
    EXPECT_THAT(read("t.csv"), HasSubstr(status == 0 ? ",ok," + name : "none of the kernels asked for can run it"));
  }
  EXPECT_GT(chosen, 0);
}

TEST_F(CommandLine, ACaseTooLargeIsReportedAndTheSweepGoesOn) {
  write("huge.yaml", "sets: {s: [{M: 4000000000, N: 4000000000, K: 8}, {M: 8, N: 8, K: 8}]}");
  EXPECT_EQ(bench("huge.yaml --device host --csv t.csv"), 1);
  EXPECT_THAT(out, AllOf(HasSubstr("failed: too large"), HasSubstr("1 ran unverified, 0 wrong, 1 could not run")));
  EXPECT_THAT(read("t.csv"), AllOf(HasSubstr(",failed,"), HasSubstr(",ok,")));
}

TEST_F(CommandLine, BadUsageOrABadFileWritesNothing) {
  write("bad.yaml", "sets:\n  s:\n    - {M: 8, N: 8, K: 8}\n    - {M: 8, N: 8, Q: 8}\n");
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"bad.yaml", "bad.yaml:4: unknown key 'Q'"},
           {"missing.yaml", "missing.yaml: No such file"},
           {".", "it holds no .safetensors file"},
           {"sizes.yaml --launches often", "--launches"},
           {"sizes.yaml --threshold 3", "--baseline"},
           {"", "name a size file"},
           {"sizes.yaml --colour", "--colour"},
           {"sizes.yaml --set bert", "no set's name starts with 'bert'; the file has large, net_bwd, net_fwd"},
           {"sizes.yaml --type f17", "--type is 'f17'"},
           {"sizes.yaml --sparsity 90", "--sparsity is '90', but must be from 0 to 1"},
           {"sizes.yaml -m 8", "--sizem describes one call, so it cannot go with a file"},
           {"-m eight", "--sizem is 'eight', but must be a whole number"},
           {"-f trsm -m 8", "Lacuna has no function 'trsm'"},
           {"-m -8", "such a call must be refused"},
           {"--matrix graph:many", "'graph:many' must be"},
           {"--matrix graph:8 -k 4", "--sizek cannot go with --matrix"},
           {"--matrix .", "the folder has no .mtx or .smtx file"},
           {"--matrix missing.mtx", "missing.mtx"},
           {"sizes.yaml --device gpu", "--device is 'gpu'"},
           {"sizes.yaml --device 99", "--device is 99"},
           {"sizes.yaml --max-gflop 0", "--max-gflop must be more than 0"},
           {"sizes.yaml --max-gflop 1e-9", "leaves out every row"},
           {"sizes.yaml --kernels nonesuch", "no kernel's name starts with 'nonesuch'"},
           {"sizes.yaml --report nowhere/r.html", "its folder does not exist"},
           {"sizes.yaml --report t.csv", "and so does --csv"},
           {"sizes.yaml --report ./sizes.yaml", "and so does the size file"}}) {
    EXPECT_EQ(bench(arguments + " --csv t.csv"), 2) << arguments;
    EXPECT_THAT(err, HasSubstr(message));
    EXPECT_EQ(out, "") << arguments;
    EXPECT_FALSE(fs::exists(folder / "t.csv")) << arguments;
  }
  EXPECT_EQ(read("sizes.yaml"), two_families);
  EXPECT_EQ(bench("--overheads --device host"), 2);
  EXPECT_THAT(err, HasSubstr("--overheads needs a GPU"));
}

TEST_F(CommandLine, HelpIsNoError) {
  EXPECT_EQ(bench("--help"), 0);
  EXPECT_THAT(out, HasSubstr("--verify"));
}

}  // namespace
}  // namespace lacuna::clients
