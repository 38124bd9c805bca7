#include "clq/toolchain/locate.hpp"

#include <dlfcn.h>

#include "fixture.hpp"

namespace clq::toolchain {
namespace {

class Locate : public ToolchainTest {
 protected:
  /// Whether the toolchain, in a library that was loaded by a relative path, finds this compiler.
  void expect_found(const fs::path& library, const fs::path& compiler) const {
    copy(TOOLCHAIN_PLUGIN, library);
    const fs::path expected = copy(FAKE_COMPILER, compiler);
    expect_in_child([&] {
      fs::current_path(folder);
      void* plugin = dlopen(library.c_str(), RTLD_NOW);
      fs::current_path("/");
      fs::path found;
      reinterpret_cast<void (*)(fs::path&)>(dlsym(plugin, "find_compiler"))(found);
      return found == expected;
    });
  }
};

TEST_F(Locate, WrongSettingIsNamedAndNoOtherCompilerIsTried) {
  EXPECT_TRUE(compiler_available(chosen));
  for (const fs::path& wrong : {folder / "absent", folder, write("plain", "text")}) {
    chosen.compiler = wrong;
    EXPECT_FALSE(compiler_available(chosen));
    const Outcome outcome = build({});
    EXPECT_EQ(outcome.verdict, Verdict::no_compiler);
    EXPECT_THAT(outcome.log, AllOf(HasSubstr("clq-cc"), HasSubstr("CLQ_CC is '" + chosen.compiler + "'")));
  }
}

TEST_F(Locate, LooksBesideTheProgramFirstAndInTheAbsoluteFoldersOfPathLast) {
  expect_in_child([] {
    setenv("PATH", "/one::relative:/one:.:/two/", 1);
    const std::vector<fs::path> places = compiler_candidates({});
    return places.front() == fs::canonical("/proc/self/exe").replace_filename("clq-cc") &&
           places.end()[-2] == "/one/clq-cc" && places.back() == "/two/clq-cc";
  });
}

TEST_F(Locate, FindsTheCompilerOfAMovedInstallation) {
  expect_found("a/lib/libclq_icd.so", "a/bin/clq-cc");
  expect_found("b/lib/clq/libOpenCL.so.1", "b/bin/clq-cc");
  expect_found("c/libclq_icd.so", "c/clq-cc");
}

TEST_F(Locate, MissingCompilerLogListsThePlacesSearched) {
  EXPECT_THAT(explain_absence({}, {"/one/clq-cc", "/two/clq-cc"}),
              AllOf(HasSubstr("cannot find clq-cc"), HasSubstr("/one/clq-cc\n  /two/clq-cc\n")));
}

}  // namespace
}  // namespace clq::toolchain
