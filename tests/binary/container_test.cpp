#include <gmock/gmock.h>

#include <boost/algorithm/hex.hpp>
#include <functional>

#include "clq/binary/envelope.hpp"
#include "clq/binary/job.hpp"
#include "clq/binary/program.hpp"
#include "clq/binary/target.hpp"

namespace clq::binary {
namespace {

using namespace std::string_literals;

constexpr Envelope program_envelope{"\211CLQ\r\n\032\n", 2, "program binary"};

Program sample() {
  const std::vector<Argument> arguments = {
      {ArgumentKind::global, 144, 8, 8, "in", "float*", true, true, false, true, false},
      {ArgumentKind::local, 152, 4, 16, "tile", "int4*", false, false, true, true, true},
      {ArgumentKind::value, 156, 2, 2, "n", "short"},
  };
  return {.target = "sm_90",
          .code = "a\0b"s,
          .kernels = {{"blur", "k_blur", "hint", arguments, 158, {8, 4, 1}, 512, true}},
          .formats = {{"%s %d", {8, 4}}},
          .strings = {"text"}};
}

auto refuses_with(const std::string& words) { return testing::ThrowsMessage<FormatError>(testing::HasSubstr(words)); }

auto decoding(const std::string& bytes) {
  return [bytes] { decode_program(bytes); };
}

TEST(Container, KeepsEveryField) {
  Program program = sample();
  program.kernels[0].allows_partial_groups = true;
  program.global_bytes = 40;
  EXPECT_EQ(decode_program(encode(program)), program);
}

TEST(Container, LoadsFormatVersionOne) {
  // Never regenerate these bytes: they stand for the binaries that users have stored.
  const std::string stored = boost::algorithm::unhex(
      std::string("89434c510d0a1a0a0100000098178a052601000000000000020000000500000000000000736d5f393003000000000000"
                  "0061006201000000000000000400000000000000626c757206000000000000006b5f626c757204000000000000006869"
                  "6e740300000000000000010000009000000008000000080000000200000000000000696e0600000000000000666c6f61"
                  "742a010100010003000000980000000400000010000000040000000000000074696c650500000000000000696e74342a"
                  "0000010101000000009c000000020000000200000001000000000000006e050000000000000073686f72740000000101"
                  "9e0000000800000004000000010000000002000001010000000000000005000000000000002573202564020000000000"
                  "000008000000040000000100000000000000040000000000000074657874"));
  EXPECT_EQ(decode_program(stored), sample());
}

TEST(Container, RefusesEveryTruncation) {
  const std::string bytes = encode(sample());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(decode_program(bytes.substr(0, size)), FormatError) << size;
  }
}

TEST(Container, RefusesEveryFlippedBit) {
  const std::string bytes = encode(sample());
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string altered = bytes;
    altered[bit / 8] = static_cast<char>(altered[bit / 8] ^ (1 << bit % 8));
    EXPECT_THROW(decode_program(altered), FormatError) << bit;
  }
}

TEST(Container, SaysWhyForeignBytesAreRefused) {
  EXPECT_THAT(decoding(".version 7.8\n.target sm_90\n"), refuses_with("not a clq program binary"));
  EXPECT_THAT(decoding(encode(Job{})), refuses_with("not a clq program binary"));
  EXPECT_THAT(decoding(encode(sample()) + "xy"), refuses_with("2 stray bytes"));
  EXPECT_THAT(decoding(Envelope{program_envelope.magic, 3}.seal("")), refuses_with("format version 3"));
}

TEST(Container, AlteredPayloadWithARightChecksumIsRefusedOrReadExactly) {
  const std::string bytes = encode(sample());
  const std::string payload(program_envelope.open(bytes).payload);
  for (std::size_t at = 0; at < payload.size(); ++at) {
    std::string altered = payload;
    altered[at] = '\xff';
    const std::string resealed = program_envelope.seal(altered);
    try {
      EXPECT_EQ(encode(decode_program(resealed)), resealed) << at;
    } catch (const FormatError& error) {
      EXPECT_THAT(error.what(), testing::Not(testing::HasSubstr("checksum"))) << at;
    }
  }
}

TEST(Container, RefusesInconsistentKernels) {
  const std::pair<const char*, std::function<void(Kernel&)>> faults[] = {
      {"has 4 bytes, but its kind takes 8", [](Kernel& kernel) { kernel.arguments[0].size = 4; }},
      {"has 8 bytes, but its kind takes 4", [](Kernel& kernel) { kernel.arguments[1].size = 8; }},
      {"starts at 136", [](Kernel& kernel) { kernel.arguments[0].offset = 136; }},
      {"starts at 148", [](Kernel& kernel) { kernel.arguments[1].offset = 148; }},
      {"ends at 159", [](Kernel& kernel) { kernel.arguments[2].size = 3; }},
      {"ends at 4294967297", [](Kernel& kernel) { kernel.arguments[2].offset = 0xffffffff; }},
      {"alignment 0", [](Kernel& kernel) { kernel.arguments[1].alignment = 0; }},
      {"block of 4097", [](Kernel& kernel) { kernel.block_size = 4097; }},
      {"block of 143", [](Kernel& kernel) { kernel.block_size = 143; }},
      {"8 x 0 x 1", [](Kernel& kernel) { kernel.required_group_size[1] = 0; }},
      {"lacks a name or a symbol", [](Kernel& kernel) { kernel.symbol.clear(); }},
  };
  for (const auto& [words, spoil] : faults) {
    Program program = sample();
    spoil(program.kernels[0]);
    EXPECT_THAT(decoding(encode(program)), refuses_with(words));
  }
}

TEST(Container, RefusesInconsistentPrograms) {
  Program program = sample();
  program.kernels.push_back(program.kernels[0]);
  EXPECT_THAT(decoding(encode(program)), refuses_with("two kernels are named 'blur'"));
  EXPECT_THAT(decoding(encode(Program{})), refuses_with("no target"));
}

TEST(Target, SuitsItselfAndNewerDevicesOfItsFamily) {
  EXPECT_TRUE(runs_on("sm_90", "sm_90") && runs_on("sm_90", "sm_100") && runs_on("host-x86_64", "host-x86_64-v3"));
  EXPECT_FALSE(runs_on("sm_100", "sm_90") || runs_on("host-x86_64-v3", "host-x86_64"));
  EXPECT_FALSE(runs_on("sm_50", "host-x86_64") || runs_on("host-x86_64", "sm_90"));
  EXPECT_FALSE(runs_on("sm_", "sm_90") || runs_on("sm_50a", "sm_90") || runs_on("sm_99999999999", "sm_90"));
}

TEST(Job, KeepsEveryField) {
  const Job job{Action::link, "sm_80", "-D A=\"b c\"", "kernel\0"s, {{"a.h", "text"}}, {"one", ""}};
  EXPECT_EQ(decode_job(encode(job)), job);
  EXPECT_THROW(decode_outcome(encode(job)), FormatError);
}

TEST(Outcome, KeepsEveryField) {
  const Outcome outcome{Verdict::invalid_options, "log", encode(sample()), {{"a.h", false, ""}, {"b.h", true, "b"}}};
  EXPECT_EQ(decode_outcome(encode(outcome)), outcome);
  EXPECT_THROW(decode_job(encode(outcome)), FormatError);
}

}  // namespace
}  // namespace clq::binary
