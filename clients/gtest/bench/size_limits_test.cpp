// Size files that were saved in another way, that ask for too much, or whose names are not plain.
#include <gmock/gmock.h>
#include <zlib.h>

#include <lacuna/io.hpp>

#include "bench_program.hpp"
#include "common/sizes/log.hpp"
#include "common/sizes/size_file.hpp"
#include "common/text.hpp"
#include "robustness/heap.hpp"

namespace lacuna::clients {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string repeated(const std::string& text, size_t times) {
  std::string result;
  for (size_t i = 0; i < times; ++i) result += text;
  return result;
}

std::string replaced(const std::string& text, const std::string& from, const std::string& to) {
  const size_t at = text.find(from);
  return at == std::string::npos ? text : text.substr(0, at) + to + replaced(text.substr(at + from.size()), from, to);
}

std::string complaint(const std::string& text) {
  try {
    parse_size_file(text, "sizes");
  } catch (const BadSizeFile& error) {
    return error.what();
  }
  return "accepted";
}

void expect_cheap_refusal(const std::string& text, const std::string& cause) {
  EXPECT_LT(heap::cost_of([&] { EXPECT_THAT(complaint(text), HasSubstr(cause)); }).peak_bytes, 256'000'000) << cause;
}

TEST(EveryKind, IsReadHoweverItWasSaved) {
  // Each with its keywords in lower case, and in upper case.
  for (const auto& [text, upper] : std::vector<std::pair<std::string, std::string>>{
           {"sets:\n  s:\n  - {m: 1, n: 2, k: 3, transb: t, format: csr}\n",
            "SETS:\n  s:\n  - {M: 1, N: 2, K: 3, TRANSB: T, FORMAT: CSR}\n"},
           {"spmm matrix sizes:\n- &s\n  - {m: 1, n: 2, k: 3}\n", "SPMM MATRIX SIZES:\n- &s\n  - {M: 1, N: 2, K: 3}\n"},
           {"defaults:\n  k: 3\ntests:\n- function:\n    gemm: f64_r\n  m: 1..2\n",
            "DEFAULTS:\n  K: 3\nTESTS:\n- FUNCTION:\n    GEMM: F64_R\n  M: 1..2\n"},
           {"- {rocblas_function: rocblas_dgemm, m: 1}\n", "- {ROCBLAS_FUNCTION: ROCBLAS_DGEMM, M: 1}\n"},
           {"rocblas-bench -f gemm \\\n -r f64_r --transposeA t -m 1 -n 2 -k 3\n",
            "rocblas-bench -f GEMM \\\n -r F64_R --transposeA T -m 1 -n 2 -k 3\n"},
           {"starting\n- { function: matmul, m: 1, transa: t }\nhipblaslt-bench -m 2 -n 2 -k 2 --a_type bf16_r\n",
            "STARTING\n- { FUNCTION: MATMUL, M: 1, TRANSA: T }\nhipblaslt-bench -m 2 -n 2 -k 2 --a_type BF16_R\n"},
           {"{\n\"GEMM\": [\"m:2/n:3/k:4\"]\n}\n", "{\n\"GEMM\": [\"M:2/N:3/K:4\"]\n}\n"}}) {
    const std::vector<Case> cases = parse_size_file(text, "sizes").cases;
    ASSERT_FALSE(cases.empty());
    const std::string spaced = "\n \n" + replaced(replaced(text, "\n", "\n\n"), "\\\n\n", "\\\n");
    for (const std::string& saved :
         {"\xef\xbb\xbf" + text, replaced(text, "\n", "\r\n"), replaced(text, "\n", "\r"), spaced,
          "   " + replaced(text, "\n", "\n   "), replaced(text, "\n", " \n"), upper, text.substr(0, text.size() - 1)}) {
      EXPECT_EQ(parse_size_file(saved, "sizes").cases, cases) << saved;
    }
  }
}

TEST(SizeLimits, AreJudgedBeforeAnythingIsExpanded) {
  std::string laughs = "Definitions:\n- &a0 [1, 1]\n";
  for (int level = 1; level < 26; ++level) {
    laughs += "- &a" + std::to_string(level) + replaced(" [*a@, *a@]\n", "@", std::to_string(level - 1));
  }
  std::string wide = "Tests:\n- {function: spmm, M: 1..1000, N: 1..1000";
  for (int key = 0; key < 100; ++key) wide += ", k" + std::to_string(key) + ": [1]";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {repeated("# a comment\n", 100'000), "more than 1 MiB"},
           {"sets: " + std::string(40, '['), "more than 32 deep"},
           {"a: &a " + std::string(20, '[') + std::string(20, ']') + "\nb: " + std::string(20, '[') + "*a" +
                std::string(20, ']'),
            "more than 32 deep"},
           {"Tests: &t [*t]", "holds itself"},
           {laughs + "Arguments: *a25\nTests: []", "aliases expand to more than 10000000 values"},
           {"sets: {" + std::string(1000, 's') + ": [{M: " + std::string(2000, '1') + "}]}", "longer than 1024 bytes"},
           {wide + "}", "more than 100000000 values"},
           {"Tests:\n- {function: spmm, <<: [{M: 1..999}, {N: 1..999}, {K: 1..999}]}", "more than 1000000 cases"},
           {"Tests:\n- function: {1..999999999: f16}", "more than 1000000 cases"},
           {"sets: " + std::string(1'000'000, '['), "more than 150000 of YAML's marks"},
           {"Tests: [{M: {" + repeated("a,", 149'000) + "}}, {M: 1..9999999}]", "more than 1000000 cases"},
           {"lacuna-bench" + repeated(" -x", 1001), "more than 1000 words"},
           {"lacuna-bench -" + std::string(1024, 'x'), "longer than 1024 bytes"}}) {
    expect_cheap_refusal(text, cause);
  }
}

TEST(SizeLimits, TenTimesTheInputTakesAboutTenTimesTheMemory) {
  // Each @ becomes the row's number.
  for (const auto& [head, row, tail] : std::vector<std::array<std::string, 3>>{
           {"sets:\n", "  s@: [{M: @, N: 8, K: 8}]\n", ""},
           {"Spmm Matrix Sizes:\n", "- &s@ [{M: @, N: 8, K: 8}]\n", ""},
           {"Defaults: &d {K: 3}\nTests:\n", "- {<<: *d, function: spmm, M: @, N: [1, 2]}\n", ""},
           {"Tests:\n- function: spmm\n", "  key@: 1\n", ""},
           {"", "- {rocblas_function: rocblas_sgemm, M: @}\n", ""},
           {"", "rocblas-bench -f gemm -m @ -n 8 -k 8 --flag@\n", ""},
           {"{\"DOT\": [", "\"n:@\",\n", "\"n:1\"]}"}}) {
    std::vector<heap::Cost> costs;
    for (const int rows : {200, 2000}) {
      std::string text = head;
      for (int i = 1; i <= rows; ++i) text += replaced(row, "@", std::to_string(i));
      text += tail;
      costs.push_back(heap::cost_of([&] { parse_size_file(text, "sizes"); }));
    }
    EXPECT_LT(heap::growth(costs[0], costs[1]), heap::most_tenfold_growth) << row;
  }
}

using SizeFiles = BenchProgram;

TEST_F(SizeFiles, IncludesCountTowardsTheLimits) {
  write("empty.yaml", "");
  write("many.yaml", repeated("include: empty.yaml\n", 1001));
  EXPECT_THAT([&] { read_size_file(folder / "many.yaml"); },
              testing::ThrowsMessage<BadSizeFile>(HasSubstr("more than 1000 files")));
  write("blank.yaml", std::string(600'000, ' '));
  write("long.yaml", repeated("include: blank.yaml\n", 2));
  EXPECT_THAT([&] { read_size_file(folder / "long.yaml"); },
              testing::ThrowsMessage<BadSizeFile>(HasSubstr("the includes come to more than 1 MiB")));
  write("long.yaml", "");
  std::filesystem::resize_file(folder / "long.yaml", (32 << 20) + 1);
  EXPECT_THAT([&] { read_size_file(folder / "long.yaml"); },
              testing::ThrowsMessage<BadSizeFile>(HasSubstr("long.yaml:1: the line is longer than 32 MiB")));
}

// The file is read in pieces of a little over 1 MiB, whose ends fall in the calls and between CR and LF.
TEST_F(SizeFiles, ALogTakesMemoryOnlyForItsDistinctCalls) {
  const std::string output = std::string(999, '.') + "\r\n";
  const std::string calls =
      "rocblas-bench -f gemm_ex -m 8 -n 8 -k 16 --a_type f16_r\r\n- { function: matmul, M: 4, N: 4, K: 4 }\r\n";
  std::vector<heap::Cost> costs;
  for (const int64_t times : {5000, 10000}) {
    write("long.log", repeated(output + calls, times) + "rocblas-bench -f gemm -m 1");
    SizeFile file;
    costs.push_back(heap::cost_of([&] { file = read_size_file(folder / "long.log"); }));
    const auto is_counted = testing::Field(&Case::count, times);
    EXPECT_THAT(file.cases, testing::ElementsAre(is_counted, is_counted));
    EXPECT_THAT(file.warnings, testing::ElementsAre(HasSubstr("long.log:" + std::to_string(3 * times + 1) + ": "),
                                                    HasSubstr("its count: " + std::to_string(2 * times - 2))));
  }
  EXPECT_LT(costs[1].peak_bytes, costs[0].peak_bytes + 100'000);
}

TEST(SizeLimits, APieceOfALogMayEndAnywhere) {
  const std::string text = "a\r\nrocblas-bench -f dot \\\r\n -n 7\r\n\r\n- {function: matmul, M: x}\r\n";
  for (size_t cut = 0; cut <= text.size(); ++cut) {
    sizes::LogReader reader("log");
    reader.read(text.substr(0, cut));
    reader.read(text.substr(cut));
    const SizeFile file = reader.finish().file;
    EXPECT_THAT(file.cases, testing::ElementsAre(testing::Field(&Case::k, 7))) << cut;
    EXPECT_THAT(file.warnings, testing::ElementsAre("log:5: M is 'x', but must be a whole number")) << cut;
  }
}

TEST(SizeLimits, AProfileMayBeLongerThanYaml) {
  const std::string row = "- { function: matmul, M: @, N: 8, K: 8, kernel_name: " + std::string(1100, 'k') + " }\n";
  std::string text;
  for (int m = 1; m <= 1000; ++m) text += replaced(row, "@", std::to_string(m));
  EXPECT_EQ(parse_size_file(text, "sizes").cases.size(), 1000);
}

// The first line is so long that the end of a block falls between the halves of a character.
TEST_F(SizeFiles, AreReadInUtf16AndGzipped) {
  const auto bytes_of = [](const std::u16string& text, bool big_endian) {
    std::string bytes;
    for (const char16_t unit : text) {
      for (const bool upper : {big_endian, !big_endian}) bytes += static_cast<char>(upper ? unit >> 8 : unit);
    }
    return bytes;
  };
  const std::u16string comment = u"\uFEFF#" + std::u16string(32765, u'.') + u"\U0001F600\U0001F600\r\n";
  write("part.yaml", bytes_of(u"\uFEFFTests: [{function: gemm, M: 1, N: 2, K: 3}]\n", false));
  for (const std::u16string text : {u"rocblas-bench -f gemm -m 1 -n 2 -k 3\r\n", u"include: part.yaml\r\n",
                                    u"sets: {s: [{M: 1, N: 2, K: 3}]}\r\n"}) {
    for (const std::string& bytes :
         {bytes_of(comment + text, false), bytes_of(comment + text, true), bytes_of(text, false)}) {
      write("run.log", bytes);
      const std::vector<Case> cases = read_size_file(folder / "run.log").cases;
      EXPECT_THAT(cases, testing::ElementsAre(testing::Field(&Case::k, 3)));
      const std::filesystem::path packed = folder / "run.log.gz";
      gzFile file = gzopen(packed.c_str(), "wb");
      gzwrite(file, bytes.data(), bytes.size());
      ASSERT_EQ(gzclose(file), Z_OK);
      EXPECT_EQ(read_size_file(packed).cases, cases);
      std::filesystem::resize_file(packed, std::filesystem::file_size(packed) - 9);
      EXPECT_THAT([&] { read_size_file(packed); },
                  testing::ThrowsMessage<BadSizeFile>(HasSubstr("gzip data is damaged or cut off")));
    }
  }
}

TEST_F(SizeFiles, WhatIsNoSizeFileIsNamedForWhatItIs) {
  const std::string call = "rocblas-bench -f gemm -m 8 -n 8 -k 8\n";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"\xff\xfe\x01\xdc" + call, "sizes: it starts as UTF-16, but is damaged"},
           {"\x28\xb5\x2f\xfd" + call, "sizes: it is compressed with zstd"},
           {"run.log" + std::string(250, 0) + "ustar" + std::string(250, 0) + call, "sizes: it is a tar archive"},
           {"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "sizes: it is a Git LFS pointer"},
           {std::string("\x02\0\0\0\0\0\0\0{}", 10), "sizes: it is a safetensors checkpoint"},
           {"%%MatrixMarket matrix coordinate real general\n", "name it with --matrix"}}) {
    EXPECT_THAT(complaint(text), HasSubstr(cause));
  }
}

TEST_F(SizeFiles, EveryFileOfAFolderOfMatricesIsReadOrNamed) {
  std::filesystem::create_directory(folder / "nets");
  write("nets/UP.MTX", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n");
  write("nets/notes.txt", "");
  EXPECT_EQ(bench("--matrix nets --list"), 0);
  EXPECT_THAT(out, HasSubstr("\nnets_UP.MTX,2,"));
  EXPECT_THAT(err, HasSubstr("passed over: notes.txt"));
  write("nets/b.mtx.gz", "\x1f\x8b\x08");
  EXPECT_EQ(bench("--matrix nets --list"), 1);
  EXPECT_THAT(err, HasSubstr("nets/b.mtx.gz: "));
}

TEST_F(SizeFiles, WhatIsNoMatrixIsNamedForWhatItIs) {
  const std::string header = R"({"a":{"dtype":"I8","shape":[1],"data_offsets":[0,1]},)"
                             R"("b":{"dtype":"I8","shape":[1],"data_offsets":[1,2]}})";
  write("model.safetensors", static_cast<char>(header.size()) + std::string(7, 0) + header + "ab");
  EXPECT_EQ(bench("--matrix model.safetensors"), 2);
  EXPECT_THAT(err, HasSubstr("model.safetensors: it is a checkpoint of 2 tensors"));
  write("model.safetensors", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n");
  EXPECT_EQ(bench("--matrix model.safetensors"), 2);
  EXPECT_THAT(err, HasSubstr("model.safetensors: it is a Git LFS pointer"));
}

TEST_F(SizeFiles, ABatchOfMatricesIsRefused) {
  const Handle host(LACUNA_DEVICE_HOST);
  const std::vector<float> values{1, 0, 0, 2, /**/ 0, 3, 0, 0};
  for (const int64_t items : {1, 2}) {
    const lacuna_dense dense = lacuna_batched(lacuna_row_major(values.data(), LACUNA_F32, 2, 2, 2), items, 4);
    Writer writer(folder / "experts.safetensors");
    writer.add(host, "w", Sparse::from_dense(host, dense, LACUNA_FORMAT_CSR));
    writer.commit();
    EXPECT_EQ(bench("--matrix experts.safetensors --list"), items == 1 ? 0 : 2) << err;
  }
  EXPECT_THAT(err, HasSubstr("experts.safetensors: it is a batch of 2 matrices"));
}

TEST_F(SizeFiles, AMatrixInUtf16IsReadAndItsFaultsAreNamed) {
  const auto list = [&](const std::string& entry) {
    std::string text = "\xff\xfe";
    for (const char letter : "%%MatrixMarket matrix coordinate real general\r\n2 3 1\r\n" + entry) text += {letter, 0};
    write("wide.mtx", text);
    return bench("--matrix wide.mtx -n 5 --list");
  };
  EXPECT_EQ(list("1 1 5\r\n"), 0) << err;
  EXPECT_THAT(out, HasSubstr("\nwide,2,5,3,"));
  EXPECT_EQ(list("3 1 5\r\n"), 2);
  EXPECT_THAT(err, HasSubstr("wide.mtx: line 3: "));
}

TEST_F(SizeFiles, ListEveryFileThatWasRead) {
  write("top.yaml", "include: middle.yaml\n");
  write("middle.yaml", "sets:\ninclude: rows.yaml\n");
  write("rows.yaml", "  s: [{M: 8, N: 8, K: 8}]\n");
  write("calls.sh", "rocblas-bench -f gemm -m 8 -n 8 -k 8\n");
  EXPECT_THAT(read_size_file(folder / "top.yaml").sources,
              testing::ElementsAre(folder / "top.yaml", folder / "middle.yaml", folder / "rows.yaml"));
  EXPECT_THAT(read_size_file(folder / "calls.sh").sources, testing::ElementsAre(folder / "calls.sh"));
}

TEST(Printable, KeepsUtf8AndNothingThatSteers) {
  EXPECT_EQ(printable("a é € 😀"), "a é € 😀");
  EXPECT_EQ(printable(std::string("\x1b[J\n\x7f") + '\0'), "?[J???");
  EXPECT_EQ(printable("\xc2\x9b \x9b \xc0\xaf \xed\xa0\x80 \xef\xbf\xbf \xe2\x82"), "?? ? ?? ??? ??? ??");
}

TEST_F(SizeFiles, NamesStayTextInEveryOutput) {
  write("names.yaml", "sets: {\"=<i>é\\e[2J\\0\xc2\x9b\xff\": [{M: 8, N: 8, K: 8}]}");
  const auto is_plain =
      AllOf(HasSubstr("é?[2J?"), Not(HasSubstr("\x1b")), Not(HasSubstr("\x9b")), Not(HasSubstr("\xff")));
  ASSERT_EQ(bench("names.yaml --list"), 0) << err;
  EXPECT_THAT(out, AllOf(is_plain, HasSubstr("\n'=<i>")));
  ASSERT_EQ(bench("names.yaml --device host --csv t.csv --report r.html"), 0) << err;
  for (const std::string& text : {out, err, read("t.csv"), read("r.html")}) EXPECT_THAT(text, is_plain);
  EXPECT_THAT(read("r.html"), Not(HasSubstr("<i>")));
}

}  // namespace
}  // namespace lacuna::clients
