#include "clq/binary/printf.hpp"

#include <gtest/gtest.h>

#include <limits>

namespace clq::binary {
namespace {

/// What a kernel writes for one call.
template <class... Arguments>
std::string record(std::uint64_t format, const Arguments&... arguments) {
  std::string bytes;
  const auto append = [&](const auto& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    bytes.append((8 - sizeof value % 8) % 8, '\xee');
  };
  append(format);
  (append(arguments), ...);
  return bytes;
}

template <class... Arguments>
std::string printed(const std::string& format, const Arguments&... arguments) {
  const Program program{.formats = {{format, {sizeof(Arguments)...}}}, .strings = {"first", "second"}};
  return format_printf_records(program, record(0, arguments...));
}

TEST(Printf, PrintsIntegers) {
  EXPECT_EQ(printed("%d %i %u %o %x %X", -1, 2, -1, 8, 255, 255), "-1 2 4294967295 10 ff FF");
  EXPECT_EQ(printed("%ld %lu %lx", -5000000000L, -1L, 1L << 40), "-5000000000 18446744073709551615 10000000000");
}

TEST(Printf, LengthModifiersNarrowPromotedIntegers) {
  EXPECT_EQ(printed("%hhd %hhu %hd %hx", 200, -1, 40000, -1), "-56 255 -25536 ffff");
}

TEST(Printf, HonoursFlagsWidthAndPrecision) {
  EXPECT_EQ(printed("[%5d|%-5d|%05d|%+d|% d|%#x|%.3d|%.d]", 1, 2, 3, 4, 5, 6, 7, 0),
            "[    1|2    |00003|+4| 5|0x6|007|]");
  EXPECT_EQ(printed("%8.2f|%-+8.1e|%#.0f", 3.14159, 1250.5, 2.0), "    3.14|+1.3e+03|2.");
}

TEST(Printf, TakesFloatsAndDoubles) {
  EXPECT_EQ(printed("%f %f %g %a %.10f", 1.5F, 2.5, 1e-5F, 1.0F, 0.1F), "1.500000 2.500000 1e-05 0x1p+0 0.1000000015");
  EXPECT_EQ(printed("%f %F", std::numeric_limits<float>::infinity(), std::numeric_limits<double>::quiet_NaN()),
            "inf NAN");
}

TEST(Printf, PrintsCharactersStringsAndPointers) {
  EXPECT_EQ(printed("%c%3c %s %-7.3s| %p 100%%", 97, 98, 1L, 0L, 0xbeefL), "a  b second fir    | 0xbeef 100%");
}

TEST(Printf, SeparatesVectorElementsWithCommas) {
  EXPECT_EQ(printed("%2.2v4hlf", std::array{1.F, 2.F, 3.F, 4.F}), "1.00,2.00,3.00,4.00");
  EXPECT_EQ(printed("%#v2hhx %v2hhd", std::array<char, 2>{-6, 1}, std::array<char, 2>{-6, 1}), "0xfa,0x1 -6,1");
  EXPECT_EQ(printed("%v2hd %v2ld %v2lg", std::array<short, 2>{-1, 2}, std::array{-3L, 4L}, std::array{.5, 6.}),
            "-1,2 -3,4 0.5,6");
  EXPECT_EQ(printed("%v16hlu", std::array<int, 16>{1, 2}), "1,2,0,0,0,0,0,0,0,0,0,0,0,0,0,0");
}

TEST(Printf, TakesVectorsOfHalves) {
  EXPECT_EQ(printed("%v4hg", std::array<std::uint16_t, 4>{0x3e00, 0xfbff, 1, 0x7c00}), "1.5,-65504,5.96046e-08,inf");
}

TEST(Printf, VectorOfThreeTakesTheRoomOfFour) { EXPECT_EQ(printed("%v3hld %d", std::array{1, 2, 3, 9}, 4), "1,2,3 4"); }

TEST(Printf, ShowsAConversionThatCannotBeFollowedAsWritten) {
  EXPECT_EQ(printed("%n %d %d", 0L, 1), "%n 1 %d");
  EXPECT_EQ(printed("%s %d %v0d %v8f", 1, std::array{1, 2, 3, 4}, 1, 1.0), "%s %d %v0d %v8f");
  EXPECT_EQ(printed("%99999999999d %.70000f 5%", 1, 1.0, 1), "%99999999999d %.70000f 5%");
}

TEST(Printf, EndsAtTheFirstRecordThatMakesNoSense) {
  const Program program{.formats = {{"%d;", {4, 4}}, {"<%s>", {8}}}, .strings = {"only"}};
  const std::string good = record(0, 1, 2) + record(1, 0L);
  EXPECT_EQ(format_printf_records(program, good + good), "1;<only>1;<only>");
  EXPECT_EQ(format_printf_records(program, good + record(2) + good), "1;<only>");
  EXPECT_EQ(format_printf_records(program, good + record(1, 1L) + good), "1;<only>");
  EXPECT_EQ(format_printf_records(program, good + record(0, 1)), "1;<only>");
  EXPECT_EQ(format_printf_records(program, good + "abc"), "1;<only>");
  EXPECT_EQ(format_printf_records(program, ""), "");
}

}  // namespace
}  // namespace clq::binary
