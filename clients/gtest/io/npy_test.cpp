// NumPy's files, and the rounding that every load shares.
#include <cmath>

#include "files.hpp"

namespace lacuna::clients {
namespace {

using Npy = Files;

std::string header(const std::string& descr, const std::string& shape, bool fortran = false) {
  return "{'descr': '" + descr + "', 'fortran_order': " + (fortran ? "True" : "False") + ", 'shape': " + shape +
         ", }\n";
}

TEST_F(Npy, ReadsBothOrdersOfAxesAndOfBytes) {
  const std::string eight = bytes_of<int16_t>({0, 1, 2, 3, 4, 5, 6, 7});
  EXPECT_THAT(values_in("a.npy", npy(header("<i2", "(2, 4)"), eight)), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  EXPECT_THAT(values_in("a.npy", npy(header("<i2", "(2, 4)", true), eight)), ElementsAre(0, 2, 4, 6, 1, 3, 5, 7));
  EXPECT_THAT(values_in("a.npy", npy(header("<i2", "(2, 2, 2)", true), eight)), ElementsAre(0, 4, 2, 6, 1, 5, 3, 7));
  EXPECT_THAT(values_in("a.npy", npy(header(">i2", "(2L,)"), eight.substr(0, 4))), ElementsAre(0, 256));
  EXPECT_THAT(values_in("a.npy", npy(header("|b1", "()"), "\1")), ElementsAre(1));
  EXPECT_THAT(values_in("a.npy", npy(header(">c8", "(1,)"), bytes_of<uint32_t>({0x803f, 0x40})), LACUNA_COMPLEX_F64),
              ElementsAre(1, 2));
}

TEST_F(Npy, NamesTheCause) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {npy(header("<f4", "(2, 2)"), "1234"), "takes 16 bytes, but the data has 4"},
      {npy(header("|O", "(1,)"), "1234"), "its dtype is '|O'"},
      {npy(header("<f4", "(-1,)"), ""), "negative extent"},
      {npy("{'descr': [('a', '<f4')]}", ""), "records"},
      {npy("{'descr': '<f4', 'shape': ()}", "1234"), "lacks 'fortran_order'"}};
  for (const auto& [bytes, cause] : faults) EXPECT_THAT(outcome_of("a.npy", bytes), HasSubstr(cause));
}

class Rounding : public Files {
 protected:
  // The code of the value in the type, or the failure.
  std::string round(double value, lacuna_type type) {
    const File file(write("a.npy", npy(header("<f8", "()"), bytes_of<double>({value}))));
    uint64_t code = 0;
    const lacuna_dense dense = lacuna_row_major(&code, type, 1, 1, 1);
    const lacuna_status status = lacuna_load_dense(handle, file.get(), nullptr, nullptr, &dense);
    return status == LACUNA_SUCCESS ? std::to_string(code) : outcome(status);
  }
};

TEST_F(Rounding, RoundsOnceToNearestEven) {
  EXPECT_EQ(round(1 + 0x1p-11, LACUNA_F16), std::to_string(0x3c00));
  EXPECT_EQ(round(1 + 0x1p-11 + 0x1p-40, LACUNA_F16), std::to_string(0x3c01));  // by way of f32 it would be a tie
  EXPECT_EQ(round(1 + 0x1p-8 + 0x1p-40, LACUNA_BF16), std::to_string(0x3f81));
  EXPECT_EQ(round(65519, LACUNA_F16), std::to_string(0x7bff));
  EXPECT_EQ(round(1e-60, LACUNA_F16), "0");
  EXPECT_EQ(round(-INFINITY, LACUNA_F16), std::to_string(0xfc00));
  EXPECT_EQ(round(448, LACUNA_F8_E4M3), std::to_string(0x7e));
  EXPECT_EQ(round(-128, LACUNA_I8), "128");
}

TEST_F(Rounding, RefusesWhatTheTypeCannotHold) {
  const std::vector<std::pair<double, lacuna_type>> misfits{
      {65520, LACUNA_F16}, {1e39, LACUNA_F32}, {1e39, LACUNA_BF16},        {500, LACUNA_F8_E4M3},
      {128, LACUNA_I8},    {0.5, LACUNA_I8},   {INFINITY, LACUNA_F8_E4M3}, {NAN, LACUNA_I32}};
  for (const auto& [value, type] : misfits) {
    EXPECT_THAT(round(value, type), AllOf(HasSubstr("LACUNA_INVALID_VALUE"), HasSubstr("cannot hold"))) << value;
  }
  const File file(write("a.npy", npy(header("<c16", "()"), bytes_of<double>({1, 2}))));
  EXPECT_THAT([&] { load(file); }, fails_with("the imaginary part 2"));
}

TEST_F(PublicFiles, EveryNpyFileLoads) {
  const std::vector<std::string> names = find(".npy");
  ASSERT_FALSE(names.empty());
  for (const std::string& name : names) {
    EXPECT_EQ(outcome_of_path(matrices / name), "ok");
    if (name.ends_with("2x3_corder.npy")) {
      EXPECT_THAT(load(File(matrices / name)), ElementsAre(0, 1, 2, 3, 4, 5)) << name;
    } else if (name.ends_with("2x3_forder.npy")) {
      EXPECT_THAT(load(File(matrices / name)), ElementsAre(0, 2, 4, 1, 3, 5)) << name;
    }
  }
}

}  // namespace
}  // namespace lacuna::clients
