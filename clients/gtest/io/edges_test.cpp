// Edge lists, as text and as arrays.
#include "files.hpp"
#include "fuzz/file_loader.hpp"
#include "robustness/heap.hpp"

namespace lacuna::clients {
namespace {

// The edges 0 -> 1, 0 -> 2 and 2 -> 1, with a row for each target.
const Values plain{0, 0, 0, 1, 0, 1, 1, 0, 0};
const Values weighted{0, 0, 0, 0.5, 0, 4, -2, 0, 0};

template <class T>
std::string integers(const std::string& descr, const std::string& shape, const std::vector<T>& ids,
                     const std::string& is_fortran = "False") {
  return npy("{'descr': '" + descr + "', 'fortran_order': " + is_fortran + ", 'shape': " + shape + "}", bytes_of(ids));
}

class Edges : public Files {
 protected:
  File open(const std::string& bytes) { return {write("graph", bytes), edges}; }
  Values matrix_of(const std::string& bytes) { return load(open(bytes)); }
  void expect_refusal(const std::string& bytes, const std::string& cause) {
    EXPECT_THAT([&] { open(bytes); }, fails_with(cause));
  }

  lacuna_edge_list edges = lacuna_default_edge_list(LACUNA_GRAPH_DIRECTED);
};

TEST_F(Edges, TextIsReadAsPeopleSaveIt) {
  for (const char* text : {
           "0 1\n0 2\n2 1",
           "# Directed graph\r\n# Nodes: 3 Edges: 3\r\n# FromNodeId\tToNodeId\r\n0\t1\r\n0\t2\r\n2\t1\r\n",
           "% asym unweighted\n% 3 3 3\n1 2 \n1\t3 \n3 2 \n",
           "\xef\xbb\xbfsource,target\n0,1\n\n0, 2\n2 ,1,\n,,\n",
           "\"dst\";\"src\"\n\"1\";\"0\"\n2;0\n1;2\n",
           "one end\tthe other\n  0   1 # a remark\n# and another\n0 2\n2 1\n",
           "# target source\n1 0\n2 0\n1 2\n",
           "id,from\n1,0\n2,0\n1,2\n",
           ",0,1\n0,0,1\n1,0,2\n2,2,1\n",
           "0.0e+00 1.0e+00\n0.0e+00 2.0e+00\n2.0e+00 1.0e+00\n",
       }) {
    EXPECT_EQ(matrix_of(text), plain) << text;
  }
  std::string utf16 = "\xff\xfe";
  for (const char letter : std::string("0 1\r\n0 2\r\n2 1\r\n")) utf16 += {letter, '\0'};
  EXPECT_EQ(matrix_of(utf16), plain);
}

TEST_F(Edges, WeightsAreTheThirdColumnOrTheOneSoCalled) {
  for (const char* text : {
           "0 1 .5\n0 2 -2\n2 1 4e0\n",
           "Weight,Source,Target\n0.5,0,1\n-2,0,2\n4,2,1\n",
           "Source,Target,Label,Weight\n0,1,\"a, #b\",0.5\n0,2,,-2\n2,1,c,4\n",
           ",a,b,weight\n0,0,1,0.5\n1,0,2,-2\n2,2,1,4\n",
           "% asym signed\n1 2 0.5 1200000000\n1 3 -2 1200000001\n3 2 4 1200000002\n",
       }) {
    EXPECT_EQ(matrix_of(text), weighted) << text;
  }
}

TEST_F(Edges, ColumnsOfUnknownMeaningMustBeNamed) {
  const std::vector<std::string> texts{"0 1 1082040961\n0 2 1082155839\n2 1 1082414391\n",
                                       "0 1 {}\n0 2 {'a': 1, 'b': 2}\n2 1 {}\n",
                                       "a,b,year\n0,1,1999\n0,2,2001\n2,1,2002\n", "0,1,5,7\n0,2,5,7\n2,1,5,7\n"};
  for (const std::string& text : texts) expect_refusal(text, "(--columns)");
  edges.source_column = 1;
  edges.target_column = 2;
  for (const std::string& text : texts) EXPECT_EQ(matrix_of(text), plain) << text;
  edges.source_column = 3;
  edges.weight_column = 1;
  EXPECT_EQ(matrix_of("0.5 1 0\n-2 2 0\n4 1 2\n"), weighted);
  edges.weight_column = 2;
  expect_refusal("0 1 2\n", "must differ");
}

TEST_F(Edges, AnArrayHasItsEndsInTwoRowsOrTwoColumns) {
  EXPECT_EQ(matrix_of(integers<int64_t>("<i8", "(2, 3)", {0, 0, 2, 1, 2, 1})), plain);
  EXPECT_EQ(matrix_of(integers<int32_t>("<i4", "(2, 3)", {0, 1, 0, 2, 2, 1}, "True")), plain);
  EXPECT_EQ(matrix_of(integers<uint8_t>("|u1", "(3, 2)", {0, 1, 0, 2, 2, 1})), plain);
  EXPECT_THAT(matrix_of(integers<int16_t>("<i2", "(2, 2)", {1, 1, 0, 1})), ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(matrix_of(integers<int16_t>("<i2", "(2, 1)", {1, 1})), ElementsAre(0, 0, 0, 1));
  const RawArray edge_index{"edge_index", "I64", "[2, 3]", bytes_of<int64_t>({0, 0, 2, 1, 2, 1})};
  EXPECT_EQ(matrix_of(safetensors({{"x", "F32", "[1]", "1234"}, edge_index})), plain);

  expect_refusal(integers<int16_t>("<i2", "(2, 2)", {0, 1, 1, -3}), "edge 1: it has node -3");
  expect_refusal(integers<uint64_t>("<u8", "(2, 1)", {0, ~uint64_t{0}}), "edge 0: it has node 18446744073709551615");
  expect_refusal(integers<float>("<f4", "(2, 1)", {0, 1}), "but edges are integers");
  expect_refusal(integers<int8_t>("|i1", "(3, 1)", {0, 1, 2}), "in the shape [3,1]");

  edges.source_column = 2;
  edges.target_column = 1;
  EXPECT_EQ(matrix_of(integers<int64_t>("<i8", "(2, 3)", {1, 2, 1, 0, 0, 2})), plain);
}

TEST_F(Edges, TheFirstIdIsNotGuessed) {
  expect_refusal("1 2\n1 3\n3 2\n", "(--first-id)");
  edges.first_id = 1;
  EXPECT_EQ(matrix_of("1 2\n1 3\n3 2\n"), plain);
  expect_refusal("1 2\n0 1\n", "line 2: it has node 0, but the ids count from 1");
  edges.first_id = 0;
  EXPECT_THAT(matrix_of("1 1\n"), ElementsAre(0, 0, 0, 1));
}

TEST_F(Edges, LastNodesMayBeIsolated) {
  EXPECT_EQ(open("# Nodes: 5 Edges: 1\n0 1\n").tensor().rows, 5);
  EXPECT_EQ(open("# Nodes: 2 Edges: 1\n0 6\n").tensor().cols, 7);
  EXPECT_EQ(open("% sym unweighted\n% 1 4 4\n1 2\n").tensor().rows, 4);
  expect_refusal("# nothing\n", "it has no edge");
  edges.nodes = 2;
  EXPECT_THAT(matrix_of("0 0\n"), ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(matrix_of("source,target\n"), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(matrix_of(integers<int64_t>("<i8", "(2, 0)", {})), ElementsAre(0, 0, 0, 0));
  expect_refusal("0 1\n2 0\n", "line 2: it has node 2, but the last of 2 nodes is 1");
}

TEST_F(Edges, RepeatsAddUpOrCountOnce) {
  EXPECT_THAT(matrix_of("0 1\n1 0\n0 1\n"), ElementsAre(0, 1, 2, 0));
  EXPECT_THAT(open("0 1\n1 0\n0 1\n").metadata().at("edge_list"), HasSubstr("Repeats: 1, added up"));
  expect_refusal("0 1 1\n0 0 1e308\n0 0 1e308\n", "line 3: it repeats line 2, and the sum is too large");
  edges.repeats = LACUNA_REPEATS_ONCE;
  EXPECT_THAT(matrix_of("0 1\n1 0\n0 1\n"), ElementsAre(0, 1, 1, 0));
  expect_refusal("0 1 2\n0 1 3\n", "line 2: it repeats line 1 with another weight");
}

TEST_F(Edges, AnUndirectedEdgeStandsForItsReverse) {
  edges.graph = LACUNA_GRAPH_UNDIRECTED;
  EXPECT_THAT(matrix_of("0 1 3\n1 1 5\n"), ElementsAre(0, 3, 3, 5));
  expect_refusal("0 1\n1 0\n", "line 2: it repeats line 1 in the other direction");
  edges.repeats = LACUNA_REPEATS_ONCE;
  EXPECT_THAT(matrix_of("0 1\n1 0\n"), ElementsAre(0, 1, 1, 0));
  edges.repeats = LACUNA_REPEATS_ADD;
  EXPECT_THAT(matrix_of("0 1 3\n1 0 4\n"), ElementsAre(0, 7, 7, 0));
}

TEST_F(Edges, ABipartiteGraphNeedNotBeSquare) {
  const std::string konect = "% bip unweighted\n% 2 3 2\n1 1\n2 1\n";
  expect_refusal(konect, "(--edges bipartite)");
  edges.graph = LACUNA_GRAPH_BIPARTITE;
  EXPECT_EQ(open(konect).tensor().rows, 2);
  EXPECT_THAT(matrix_of(konect), ElementsAre(1, 1, 0, 0, 0, 0));
  EXPECT_THAT(matrix_of("2 0\n"), ElementsAre(0, 0, 1));
}

TEST_F(Edges, BadTextNamesItsLineAndClaimsNoMemory) {
  const std::vector<std::pair<std::string, std::string>> texts{
      {"0 1\n\n-1 2\n", "line 3: the source is '-1', but must be an integer from 0"},
      {"0 1\n1 2.5\n", "line 2: the target is '2.5'"},
      {"0 1\n1 nan\n", "line 2: the target is 'nan'"},
      {"0 1\n1 116374117927631468606\n", "line 2: the target is '116374117927631468606'"},
      {"0 1\n1 99999999999\n", "line 2: with node 99999999999 it has 100000000000 rows"},
      {"# Nodes: 99999999999\n0 1\n", "99999999999 rows for 1 stored values"},
      {"ann bob\nbob cy\n", "line 2: it is the second line with no number"},
      {"target,source,weight\n0,1,\n", "line 2: it has 2 columns, but the header has 3"},
      {"x 1\n0 1\n", "line 1: the source is 'x'"},
      {"0,1,2\n1,,2\n", "line 2: the target is missing"},
      {",1,2\n0,1,2\n", "line 1: the source is missing"},
      {"0 1 2\n1 2\n", "line 2: it has 2 columns, but line 1 has 3"},
      {"0\n", "line 1: '0' is no edge"},
      {"0 1 -inf\n", "line 1: the weight is '-inf'"},
      {"0;1;0,5\n", "line 1: the weight is '0,5'"},
      {"# edges\r0 1\r1 2\r", "line 1: a carriage return alone"},
      {"0 1" + std::string(70'000, ' ') + "2\n", "line 1: it has more than the limit of 65536 bytes"},
      {"%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 1\n", "line 1: it starts a matrix"},
      {"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 1\n", "a sparse matrix already"},
      {"<!DOCTYPE html>\n<html>\n", "it is a web page"}};
  for (const auto& text : texts) {
    EXPECT_LT(heap::cost_of([&] { expect_refusal(text.first, text.second); }).peak_bytes, 1 << 20) << text.second;
  }
}

TEST_F(Edges, ADamagedListIsReadOrRefused) {
  for (const std::string& bytes : {std::string("% sym weighted\n% 2 3 3\n1 2 0.5\n3 3 1e3\n"),
                                   std::string("# Nodes: 3\n,\"src\",dst,w\n0,0,1,2\r\n1,2,1,3\n"),
                                   integers<int16_t>("<i2", "(2, 2)", {0, 1, 2, 1})}) {
    ASSERT_EQ(outcome(load_everything(device, write("a.edges", bytes))), "ok");
    for (size_t at = 0; at < bytes.size(); ++at) {
      std::string changed = bytes;
      changed[at] ^= static_cast<char>(1 << at % 4);
      for (const std::string& damaged : {changed, bytes.substr(0, at)}) {
        EXPECT_THAT(load_everything(device, write("a.edges", damaged)),
                    testing::AnyOf(LACUNA_SUCCESS, LACUNA_BAD_FILE, LACUNA_NOT_SUPPORTED))
            << damaged;
      }
    }
  }
}

}  // namespace
}  // namespace lacuna::clients
