// Program binaries that users have stored.

#include <CL/cl_ext.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <numeric>

#include "clq/binary/program.hpp"
#include "scenario.hpp"

// The binaries are inside the program, so that it runs wherever it is copied to.
#define EMBED(name, file)                                                                      \
  asm(".pushsection .rodata\n" #name "_begin:\n.incbin \"" STORED_FOLDER "/" file "\"\n" #name \
      "_end:\n"                                                                                \
      ".popsection");                                                                          \
  extern "C" const char name##_begin[], name##_end[];                                          \
  std::string name() { return {name##_begin, name##_end}; }

namespace process_test {

EMBED(for_host, "format1/host-x86_64.bin")
EMBED(for_sm_50, "format1/sm_50.bin")
EMBED(for_sm_90, "format1/sm_90.bin")
EMBED(second_for_host, "format2/host-x86_64.bin")
EMBED(second_for_sm_50, "format2/sm_50.bin")
EMBED(second_for_sm_90, "format2/sm_90.bin")

namespace {

using testing::ElementsAre;

struct Format {
  std::string (*host)();
  std::string (*sm_50)();
  std::string (*sm_90)();
};

constexpr Format format_one{for_host, for_sm_50, for_sm_90};
constexpr Format format_two{second_for_host, second_for_sm_50, second_for_sm_90};

/// The binaries that this device must run.
std::vector<std::string> suitable(const Session& session, const Format& format = format_one) {
  if (!session.on_gpu()) return {format.host()};
  if (info<cl_uint>(clGetDeviceInfo, session.device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) < 9)
    return {format.sm_50()};
  return {format.sm_50(), format.sm_90()};
}

cl_program adopt(Session& session, const std::string& binary) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const size_t size = binary.size();
  return session.make(clCreateProgramWithBinary, session.context, 1, &session.device, &size, &bytes, nullptr);
}

bool is_refused(const Session& session, std::string_view binary) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const size_t size = binary.size();
  cl_int status = CL_SUCCESS;
  return refusal(clCreateProgramWithBinary, session.context, 1, &session.device, &size, &bytes, &status) ==
             CL_INVALID_BINARY &&
         status == CL_INVALID_BINARY;
}

template <class T>
cl_mem buffer_with(Session& session, std::vector<T> values) {
  return session.make(clCreateBuffer, session.context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data());
}

/// Hands the named kernel of each suitable binary to `check`, in a process that has no compiler.
void with_stored_kernel(const Format& format, const char* name, void (*check)(Session&, cl_kernel)) {
  in_new_process([=] {
    setenv("CLQ_CC", (scratch() / "absent").c_str(), 1);
    Session session;
    for (const std::string& binary : suitable(session, format)) {
      SCOPED_TRACE(clq::binary::decode_program(binary).target);
      cl_program program = adopt(session, binary);
      ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
      check(session, session.make(clCreateKernel, program, name));
    }
  });
}

TEST(FormatOne, TakesEveryKindOfArgument) {
  with_stored_kernel(format_one, "arguments", [](Session& session, cl_kernel kernel) {
    struct Record {
      cl_char tag;
      cl_double weight;
      cl_short3 corner;
    };
    cl_double16 wide{};
    wide.s[15] = 9.5;
    cl_mem out = session.buffer(11 * sizeof(double));
    set_arguments(kernel, cl_char{-1}, cl_long{2} << 40, cl_ushort{60'003}, 4.5F, Record{5, 6.25, {{0, 0, -7}}},
                  cl_int3{{0, 0, 8}}, wide, buffer_with<cl_int>(session, {0, 10}), cl_mem{}, out);
    session.launch(session.ordered, kernel, {1});
    EXPECT_THAT(session.contents<double>(out), ElementsAre(-1, 0x2p40, 60'003, 4.5, 5, 6.25, -7, 8, 9.5, 10, 1));
  });
}

TEST(FormatOne, KnowsItsPlaceInARangeWithOffsets) {
  with_stored_kernel(format_one, "indices", [](Session& session, cl_kernel kernel) {
    const size_t offset[] = {size_t{1} << 33, 20, 300};
    const size_t size[] = {8, 6, 10};
    const size_t group[] = {4, 2, 1};
    std::vector<cl_ulong> expected;
    for (size_t place = 0; place < size[0] * size[1] * size[2]; ++place) {
      expected.push_back(3);
      for (size_t d = 0, rest = place; d < 3; rest /= size[d++]) {
        const size_t at = rest % size[d];
        expected.insert(expected.end(), {offset[d] + at, offset[d], size[d], at / group[d], size[d] / group[d],
                                         at % group[d], group[d]});
      }
    }
    cl_mem out = session.buffer(expected.size() * sizeof(cl_ulong));
    set_arguments(kernel, out);
    session.enqueue({}, clEnqueueNDRangeKernel, session.ordered, kernel, 3, offset, size, group);
    EXPECT_EQ(session.contents<cl_ulong>(out), expected);
  });
}

TEST(FormatOne, SharesLocalMemoryInGroupsOfItsRequiredSize) {
  with_stored_kernel(format_one, "locals", [](Session& session, cl_kernel kernel) {
    cl_mem out = session.buffer(8 * sizeof(cl_long));
    ok(clSetKernelArg(kernel, 0, 4, nullptr));
    ok(clSetKernelArg(kernel, 1, 4 * sizeof(cl_long16), nullptr));
    ok(clSetKernelArg(kernel, 2, sizeof(cl_mem), &out));
    session.launch(session.ordered, kernel, {8});
    EXPECT_THAT(session.contents<cl_long>(out), ElementsAre(344, 233, 122, 11, 744, 633, 522, 411));
  });
}

TEST(FormatOne, Prints) {
  with_stored_kernel(format_one, "prints", [](Session& session, cl_kernel kernel) {
    const fs::path output = write_file("output", "");
    dup2(open(output.c_str(), O_WRONLY), STDOUT_FILENO);
    set_arguments(kernel, 3, 0.25F);
    ok(wait({session.launch(session.ordered, kernel, {1})}));
    EXPECT_EQ(read_file(output), "stored 3 0.25 1,2,3\n0x300000000\n");
  });
}

TEST(FormatTwo, ReadsEveryTypeOfImage) {
  with_stored_kernel(format_two, "reads", [](Session& session, cl_kernel kernel) {
    std::vector<cl_ushort> pixels(std::size_t{2} * 2 * 3 * 4);
    std::iota(pixels.begin(), pixels.end(), 1000);
    const auto image = [&](const cl_image_desc& descriptor) {
      const cl_image_format format{CL_RG, CL_UNSIGNED_INT16};
      void* const contents = descriptor.buffer == nullptr ? pixels.data() : nullptr;
      return session.make(clCreateImage, session.context, contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0, &format,
                          &descriptor, contents);
    };
    cl_image_desc over_buffer{CL_MEM_OBJECT_IMAGE1D_BUFFER, 2};
    over_buffer.buffer = buffer_with<cl_ushort>(session, {1, 2, 3, 4});
    cl_mem out = session.buffer(7 * sizeof(cl_uint4));
    set_arguments(kernel, image({CL_MEM_OBJECT_IMAGE1D, 2}), image({CL_MEM_OBJECT_IMAGE1D_ARRAY, 3, 0, 0, 5}),
                  image(over_buffer), image({CL_MEM_OBJECT_IMAGE2D, 2, 3}),
                  image({CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, 2, 0, 2}), image({CL_MEM_OBJECT_IMAGE3D, 2, 3, 4}), out);
    session.launch(session.ordered, kernel, {1});
    Words expected;
    for (const cl_uint red : {1002, 1008, 3, 1006, 1014, 1018}) expected.insert(expected.end(), {red, red + 1, 0, 1});
    expected.insert(expected.end(), {3, 5, CL_RG, CL_UNSIGNED_INT16});
    EXPECT_EQ(session.contents<cl_uint>(out), expected);
  });
}

TEST(FormatTwo, SamplesInEachModeAndWrites) {
  with_stored_kernel(format_two, "samples", [](Session& session, cl_kernel kernel) {
    std::array<cl_uchar, 8> pixels{0, 0, 40, 255, 0, 0, 120, 255};
    const cl_image_format bgra{CL_BGRA, CL_UNORM_INT8}, red{CL_R, CL_FLOAT};
    const cl_image_desc pair{CL_MEM_OBJECT_IMAGE2D, 2, 1};
    cl_mem from = session.make(clCreateImage, session.context, CL_MEM_COPY_HOST_PTR, &bgra, &pair, pixels.data());
    cl_mem to = session.make(clCreateImage, session.context, 0, &red, &pair, nullptr);
    const auto sample = [&](cl_addressing_mode addressing, cl_filter_mode filter, float x) {
      cl_sampler sampler = create(clCreateSampler, session.context, CL_TRUE, addressing, filter);
      set_arguments(kernel, from, sampler, x, to);
      session.launch(session.ordered, kernel, {1});
      ok(clReleaseSampler(sampler));
      const size_t origin[] = {1, 0, 0}, one[] = {1, 1, 1};
      float share = -1;
      session.enqueue({}, clEnqueueReadImage, session.ordered, to, CL_TRUE, origin, one, 0, 0, &share);
      return std::lround(255 * share);
    };
    EXPECT_EQ(sample(CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, 2), 120);
    EXPECT_EQ(sample(CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, 2), 0);
    EXPECT_EQ(sample(CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, 0), 40);
    EXPECT_EQ(sample(CL_ADDRESS_CLAMP, CL_FILTER_LINEAR, 0), 20);
    EXPECT_EQ(sample(CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, 0), 80);
    EXPECT_EQ(sample(CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_LINEAR, 1.375F), 100);
  });
}

TEST(FormatTwo, HasPartialGroupsAndKeepsItsVariables) {
  with_stored_kernel(format_two, "partial", [](Session& session, cl_kernel kernel) {
    const size_t size = 6, group = 4;
    cl_mem out = session.buffer(size * sizeof(cl_uint));
    set_arguments(kernel, out);
    for (const cl_uint launches : {41, 42}) {
      session.enqueue({}, clEnqueueNDRangeKernel, session.ordered, kernel, 1, nullptr, &size, &group);
      EXPECT_THAT(session.contents<cl_uint>(out), ElementsAre(launches, 441, 442, 443, 420, 421));
    }
  });
}

TEST(StoredBinaries, AreReadForEveryTargetOnAnyMachine) {
  const auto kernels_of = [](const std::string& binary, const char* target) {
    const clq::binary::Program program = clq::binary::decode_program(binary);
    EXPECT_EQ(program.target, target);
    std::string names;
    for (const clq::binary::Kernel& kernel : program.kernels) names += kernel.name + ' ';
    return names;
  };
  for (const auto& [format, names] :
       {std::pair{format_one, "arguments indices locals prints "}, {format_two, "reads samples partial "}}) {
    EXPECT_EQ(kernels_of(format.host(), "host-x86_64"), names);
    EXPECT_EQ(kernels_of(format.sm_50(), "sm_50"), names);
    EXPECT_EQ(kernels_of(format.sm_90(), "sm_90"), names);
  }
}

TEST(StoredBinaries, ThatAreTruncatedExtendedOrAlteredAreInvalid) {
  in_new_process([] {
    const Session session;
    std::string binary = suitable(session).back();
    EXPECT_TRUE(is_refused(session, binary + '\0'));
    for (size_t at = 0; at < binary.size(); at += at < 64 ? 1 : 61) {
      EXPECT_TRUE(is_refused(session, std::string_view(binary).substr(0, std::max<size_t>(at, 1)))) << at;
      binary[at] ^= 4;
      EXPECT_TRUE(is_refused(session, binary)) << at;
      binary[at] ^= 4;
    }
  });
}

TEST(StoredBinaries, OfAnotherDriverOrDeviceAreInvalid) {
  in_new_process([] {
    const Session session;
    const std::string ptx = clq::binary::decode_program(for_sm_50()).code;  // What NVIDIA's driver stores.
    for (const std::string& foreign : {ptx, storing(7), std::string("\177ELF\2\1\1"), std::string("\3\2\43\7")}) {
      EXPECT_TRUE(is_refused(session, foreign));
      EXPECT_THAT(clGetLastErrorCLQ(nullptr), HasSubstr("not a clq program binary"));
    }
    EXPECT_TRUE(is_refused(session, session.on_gpu() ? for_host() : for_sm_50()));
    clq::binary::Program program = clq::binary::decode_program(suitable(session).back());
    for (const char* target : {"sm_9990", "sm_", "sm_50a", "host-x86_64-v9", "host-aarch64"}) {
      program.target = target;
      EXPECT_TRUE(is_refused(session, encode(program))) << target;
      EXPECT_THAT(clGetLastErrorCLQ(nullptr), HasSubstr(target));
    }
  });
}

TEST(StoredBinaries, WhoseCodeDoesNotLoadFailToBuildAndHarmNothing) {
  in_new_process([] {
    Session session;
    clq::binary::Program program = clq::binary::decode_program(suitable(session).back());
    program.code = "not code";
    for (const auto kind : {clq::binary::ProgramKind::executable, clq::binary::ProgramKind::object}) {
      program.kind = kind;
      cl_program adopted = adopt(session, encode(program));
      EXPECT_EQ(clBuildProgram(adopted, 0, nullptr, nullptr, nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
      EXPECT_THAT(text(clGetProgramBuildInfo, adopted, session.device, CL_PROGRAM_BUILD_LOG), HasSubstr("error: "));
    }
    EXPECT_TRUE(session.computes(7));
  });
}

}  // namespace
}  // namespace process_test
