// lacuna-bench --baseline. The earlier times are far beyond what any machine gives, so no test depends on a speed.
#include <gmock/gmock.h>

#include "bench_program.hpp"

namespace lacuna::clients {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Baseline : public BenchProgram {
 protected:
  int compare_with(const std::string& earlier, const std::string& flags = "") {
    write("old.csv", earlier);
    write("sizes.yaml", "sets: {'=s': [{M: 64, N: 8, K: 64}, {M: 64, N: 8, K: 64, format: csr, sparsity: 0.75}]}");
    return bench("sizes.yaml --device host --baseline old.csv " + flags);
  }

  const std::string header = "set,M,N,K,format,sparsity,status,lacuna_us,lacuna_spread,method\n";
  const std::string slow_2_4 = "'=s,64,8,64,2:4,0.5,ok,1e9,0,chained\n";
  const std::string quick_csr = "'=s,64,8,64,csr,0.75,ok,0.001,0,chained\n";
};

TEST_F(Baseline, ARegressionGivesStatus1AndIsNamedEverywhere) {
  EXPECT_EQ(compare_with(header + quick_csr + slow_2_4, "--csv new.csv --report r.html"), 1) << err;
  for (const std::string& text : {out, read("r.html")}) {
    EXPECT_THAT(text, AllOf(HasSubstr("1 row slower, 1 faster, 0 the same"), HasSubstr("Slower than the baseline"),
                            HasSubstr("64x8x64 NN csr sparsity")));
  }
  EXPECT_THAT(read("r.html"), HasSubstr("Speed-up of each set over the baseline"));
  EXPECT_THAT(read("new.csv"), AllOf(HasSubstr(",0.001,0.0000,slower,"), HasSubstr(",faster,")));
}

TEST_F(Baseline, TheThresholdAndTheEarlierSpreadAreAllowed) {
  EXPECT_EQ(compare_with(header + quick_csr, "--threshold 1e14"), 0) << out << err;
  EXPECT_EQ(compare_with(header + "'=s,64,8,64,csr,0.75,ok,0.001,1e12,chained\n"), 0) << out << err;
  EXPECT_THAT(out, HasSubstr("0 rows slower, 0 faster, 1 the same"));
}

TEST_F(Baseline, RowsWithoutAPartnerOrATimeAreCounted) {
  EXPECT_EQ(compare_with(header + slow_2_4 + "'=s,64,8,64,csr,0.75,wrong,0.001,0,chained\n" +
                         "'=s,64,8,64,csr,0.9,ok,0.001,0,chained\n"),
            0);
  EXPECT_THAT(out, HasSubstr("Not compared: 1 row of this run, and 1 row that only the baseline has."));
}

TEST_F(Baseline, EveryRowOfItsOwnFileFindsItsPartner) {
  const std::string sweep = "'" LACUNA_MATRICES "/example.yaml' --device host --bias ";
  ASSERT_EQ(bench(sweep + "--csv old.csv"), 0) << err;
  EXPECT_EQ(bench(sweep + "--baseline old.csv --threshold 1e14"), 0) << out << err;
  EXPECT_THAT(out, AllOf(HasSubstr("9 the same"), HasSubstr("from Lacuna 0."), Not(HasSubstr("Not compared"))));
}

TEST_F(Baseline, ReadsRelease01AndWhatASpreadsheetSaves) {
  for (const std::string text :
       {"set,M,N,K,transA,transB,type,format,batch,order,out_type,lda,ldb,ldd,task,category,sparse,sparsity,block,"
        "alpha,"
        "beta,status,kernel,splits,lacuna_us,verified,lacuna_setup_ms,fault\n"
        "'=s,64,8,64,N,N,f16,2:4,1,row,f16,64,8,8,multiply,,A,0.5,,1,0,ok,host,1,0.001,no,,\n",
        "\xef\xbb\xbfset;M;N;K;format;sparsity;lacuna_us\r\n=s;64;8;64;02:04;0,50;0,001\r\n;;;;;;\r\n",
        "\"M\"\t\"N\"\t\"K\"\t\"lacuna_us\"\t\"fault\"\r64.0\t8\t64\t1E-03\t\"two\r\"\"lines\"\"\""}) {
    EXPECT_EQ(compare_with(text), 1) << text << err;
    EXPECT_THAT(out, HasSubstr("1 row slower"));
  }
}

TEST_F(Baseline, WhatCannotBeComparedIsRefusedBeforeAnythingRuns) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"M,N,K\n1,2,3\n", "old.csv: it has no column lacuna_us"},
           {"M,lacuna_us\n64,3\n", "old.csv: it has no column N"},
           {header, "old.csv: it has no rows"},
           {header + slow_2_4 + "'=s,64,8", "old.csv:3: the line has 3 fields"},
           {header + "\"s,64", "old.csv:2: a quote is not closed"},
           {header + "s,64,8,64,2:4,0.5,ok,nan,0,chained\n", "old.csv:2: lacuna_us is 'nan'"},
           {header + "other,64,8,64,2:4,0.5,ok,1,0,chained\n", "has a time for none of these cases"},
           {header + "'=s,64,8,64,2:4,0.5,ok,1,0,apart\n", "add --launches apart"}}) {
    EXPECT_EQ(compare_with(text, "--csv new.csv"), 2) << text;
    EXPECT_THAT(err, HasSubstr(cause));
    EXPECT_EQ(out + read("new.csv"), "");
  }
  EXPECT_EQ(compare_with(header + slow_2_4, "--csv old.csv"), 2);
  EXPECT_EQ(read("old.csv"), header + slow_2_4);
}

}  // namespace
}  // namespace lacuna::clients
