#include "clq/compiler/options.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <utility>

#include "clq/compiler/error.hpp"

namespace clq::compiler {
namespace {

using llvm::StringRef;

/// An option without a value.
struct Flag {
  StringRef name;
  bool for_clang;  ///< Whether Clang takes it, under the same name.
  bool for_link;   ///< Whether clLinkProgram takes it too.
  bool CodeOptions::* sets = nullptr;
};

constexpr Flag flags[] = {
    {"-cl-denorms-are-zero", false, true, &CodeOptions::flush_subnormals},
    {"-cl-fast-relaxed-math", true, true, &CodeOptions::relaxed_math},
    {"-cl-finite-math-only", true, true},
    {"-cl-fp32-correctly-rounded-divide-sqrt", true, false, &CodeOptions::exact_divide_sqrt},
    {"-cl-kernel-arg-info", false, true},
    {"-cl-mad-enable", true, false},
    {"-cl-no-signed-zeroes", false, true},
    {"-cl-no-signed-zeros", true, true},
    {"-cl-no-subgroup-ifp", false, true},
    {"-cl-nv-verbose", false, true},
    {"-cl-opt-disable", false, false, &CodeOptions::unoptimised},
    {"-cl-single-precision-constant", true, false},
    {"-cl-strict-aliasing", false, false},
    {"-cl-unsafe-math-optimizations", true, true},
    {"-g", false, true},
    {"-w", true, false},
};

constexpr StringRef standards[] = {"CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"};

/// Splits at white space that is neither quoted nor escaped. LLVM's tokenizer would drop an empty word, so that in
/// `-I "" -DX` the definition became the folder.
std::vector<std::string> split(const std::string& text) {
  std::vector<std::string> words;
  bool in_word = false;
  std::optional<char> quote;
  for (auto at = text.begin(); at != text.end(); ++at) {
    const bool was_in_word = std::exchange(in_word, quote || !StringRef(" \t\r\n").contains(*at));
    if (!in_word) continue;
    if (!was_in_word) words.emplace_back();
    if (*at == '\\' && at + 1 != text.end()) {
      words.back() += *++at;
    } else if (*at == quote) {
      quote.reset();
    } else if (!quote && (*at == '"' || *at == '\'')) {
      quote = *at;
    } else {
      words.back() += *at;
    }
  }
  return words;
}

/// The words of an option string, and how many have been taken.
class Words {
 public:
  explicit Words(const std::string& text) : words_(split(text)) {}

  bool done() const { return next_ == words_.size(); }
  StringRef peek() const { return words_[next_]; }

  bool take(StringRef name) {
    if (peek() != name) return false;
    ++next_;
    return true;
  }

  /// The value of option `name`, which is either the next word or follows `joiner` in the same one.
  std::optional<std::string> take_value(StringRef name, StringRef joiner) {
    if (take(name)) {
      if (done()) throw OptionError("option '" + name.str() + "' needs a value");
      return words_[next_++];
    }
    StringRef word = peek();
    if (!word.consume_front(name) || !word.consume_front(joiner)) return std::nullopt;
    ++next_;
    return word.str();
  }

  std::optional<unsigned> take_number(StringRef name) {
    const auto value = take_value(name, "=");
    if (!value) return std::nullopt;
    unsigned number = 0;
    if (StringRef(*value).getAsInteger(10, number)) {
      throw OptionError("option '" + name.str() + "' needs a number, not '" + *value + "'");
    }
    return number;
  }

 private:
  std::vector<std::string> words_;
  std::size_t next_ = 0;
};

bool take_flag(Words& words, bool linking, Options& options) {
  for (const Flag& flag : flags) {
    if ((linking && !flag.for_link) || !words.take(flag.name)) continue;
    if (flag.for_clang) options.clang_arguments.push_back(flag.name.str());
    if (flag.sets != nullptr) options.code.*flag.sets = true;
    return true;
  }
  return false;
}

bool take_nvidia_option(Words& words, CodeOptions& code) {
  if (const auto count = words.take_number("-cl-nv-maxrregcount")) {
    code.max_registers = *count;
  } else if (const auto level = words.take_number("-cl-nv-opt-level")) {
    code.unoptimised = *level == 0;
  } else {
    return words.take_value("-cl-nv-arch", "=").has_value();  // The device decides the architecture.
  }
  return true;
}

bool take_source_option(Words& words, Options& options) {
  for (const char* name : {"-D", "-U", "-I"}) {
    if (const auto value = words.take_value(name, "")) {
      options.clang_arguments.insert(options.clang_arguments.end(), {name, *value});
      return true;
    }
  }
  for (const char* name : {"-cl-std", "-cl-nv-cstd"}) {
    if (const auto value = words.take_value(name, "=")) {
      options.standard = StringRef(*value).upper();
      if (!llvm::is_contained(standards, options.standard)) {
        throw OptionError("unknown OpenCL C version '" + *value + "': use CL1.1, CL1.2, CL2.0 or CL3.0");
      }
      return true;
    }
  }
  if (words.take("-Werror")) {
    options.warnings_are_errors = true;
  } else if (words.take("-cl-uniform-work-group-size")) {
    options.uniform_groups = true;
  } else {
    return false;
  }
  return true;
}

bool take_link_option(Words& words, Options& options) {
  if (words.take("-create-library")) {
    options.create_library = true;
  } else if (words.take("-enable-link-options")) {
    options.enable_link_options = true;
  } else {
    return false;
  }
  return true;
}

}  // namespace

Options parse_options(const std::string& text, binary::Action action) {
  const bool linking = action == binary::Action::link;
  Options options;
  for (Words words(text); !words.done();) {
    const bool known = words.take("") || take_flag(words, linking, options) ||
                       take_nvidia_option(words, options.code) ||
                       (linking ? take_link_option(words, options) : take_source_option(words, options));
    if (!known) throw OptionError((linking ? "unknown link option '" : "unknown option '") + words.peek().str() + "'");
  }
  if (options.enable_link_options && !options.create_library) {
    throw OptionError("option '-enable-link-options' needs '-create-library'");
  }
  options.code.partial_groups = options.standard >= "CL2.0" && !options.uniform_groups;
  return options;
}

}  // namespace clq::compiler
