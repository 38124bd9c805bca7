#include "clq/binary/printf.hpp"

#include <algorithm>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <optional>
#include <span>

namespace clq::binary {
namespace {

constexpr std::size_t slot_size = 8;
constexpr std::size_t half_size = 2;

/// Bounds a width or precision, and with it the text of one conversion.
constexpr int widest_field = 65535;

/// One conversion specification: %[flags][width][.precision][vector][length]letter
struct Conversion {
  std::string_view flags;
  int width = 0;
  int precision = -1;  ///< As in C, negative stands for none.
  int lanes = 1;
  std::string_view length;
  char letter = '\0';
};

bool is_one_of(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

std::string_view take(std::string_view& text, std::size_t size) {
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view take_run(std::string_view& text, std::string_view letters) {
  return take(text, text.find_first_not_of(letters));
}

bool skip(std::string_view& text, char letter) { return !take(text, text.starts_with(letter) ? 1 : 0).empty(); }

/// No digits give 0, and too many give more than `widest_field`.
int take_number(std::string_view& text) {
  const std::string_view digits = take_run(text, "0123456789");
  int number = digits.empty() ? 0 : widest_field + 1;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

/// Takes what follows a percent sign.
Conversion take_conversion(std::string_view& text) {
  Conversion conversion;
  conversion.flags = take_run(text, "-+ #0");
  conversion.width = take_number(text);
  if (skip(text, '.')) conversion.precision = take_number(text);
  if (skip(text, 'v')) conversion.lanes = take_number(text);
  conversion.length = take_run(text, "hlz");
  if (!text.empty()) conversion.letter = take(text, 1).front();
  return conversion;
}

/// The size of each element of an argument, or 0 if the conversion is unknown or does not suit the argument.
std::size_t element_size(const Conversion& conversion, std::size_t argument_size) {
  if (conversion.lanes < 1 || conversion.lanes > 16) return 0;
  if (std::max(conversion.width, conversion.precision) > widest_field) return 0;
  const std::size_t room = conversion.lanes == 3 ? 4 : conversion.lanes;
  const std::size_t size = argument_size / room;
  if (size * room != argument_size || !std::has_single_bit(size) || size > slot_size) return 0;

  if (is_one_of(conversion.letter, "cdiouxX")) return size;
  if (is_one_of(conversion.letter, "aAeEfFgG") && size >= half_size) return size;
  return is_one_of(conversion.letter, "ps") && size == slot_size ? size : 0;
}

/// Up to eight bytes, as an unsigned number.
std::uint64_t load(std::string_view bytes) {
  unsigned char slot[slot_size] = {};
  std::ranges::copy(bytes, slot);
  return boost::endian::load_little_u64(slot);
}

template <class T>
std::string print(const Conversion& conversion, std::string_view type, T value) {
  const std::string format = std::string("%").append(conversion.flags).append("*.*").append(type);
  const int size = std::snprintf(nullptr, 0, format.c_str(), conversion.width, conversion.precision, value);
  std::string text(std::max(size, 0), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), conversion.width, conversion.precision, value);
  return text;
}

std::string print_integer(const Conversion& conversion, std::string_view bytes) {
  // A char or a short arrives promoted to an int, and its length modifier narrows it again.
  std::size_t size = conversion.length.empty() || conversion.length == "hl" ? 4 : 8;
  if (conversion.length == "h") size = 2;
  if (conversion.length == "hh") size = 1;
  bytes = bytes.substr(0, size);

  const std::string type{'l', 'l', conversion.letter};
  const unsigned long long bits = load(bytes);
  if (!is_one_of(conversion.letter, "di")) return print(conversion, type, bits);
  const std::size_t unused_bits = 8 * (slot_size - bytes.size());
  return print(conversion, type, static_cast<long long>(bits << unused_bits) >> unused_bits);
}

double value_of_half(std::uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return std::copysign(magnitude, bits >> 15 != 0 ? -1 : 1);
}

/// Empty for a string that the program does not have.
std::optional<std::string> print_element(const Program& program, const Conversion& conversion, std::string_view bytes) {
  const std::uint64_t bits = load(bytes);
  const std::string_view letter(&conversion.letter, 1);
  if (is_one_of(conversion.letter, "diouxX")) return print_integer(conversion, bytes);
  if (letter == "c") return print(conversion, letter, static_cast<int>(bits & 0xff));
  if (letter == "p") return print(conversion, letter, reinterpret_cast<void*>(bits));
  if (letter == "s") {
    if (bits >= program.strings.size()) return std::nullopt;
    return print(conversion, letter, program.strings[bits].c_str());
  }
  if (bytes.size() == half_size) return print(conversion, letter, value_of_half(bits));
  if (bytes.size() == sizeof(double)) return print(conversion, letter, std::bit_cast<double>(bits));
  return print(conversion, letter, double{std::bit_cast<float>(static_cast<std::uint32_t>(bits))});
}

/// A conversion that is unknown, or lacks an argument that suits it, is printed as it was written.
std::optional<std::string> print_call(const Program& program, std::string_view format,
                                      std::span<const std::string_view> arguments) {
  std::string text;
  while (true) {
    text += take(format, format.find('%'));
    const std::string_view start = format;
    if (!skip(format, '%')) return text;
    if (skip(format, '%')) {
      text += '%';
      continue;
    }

    const Conversion conversion = take_conversion(format);
    std::string_view argument;
    if (!arguments.empty()) {
      argument = arguments.front();
      arguments = arguments.subspan(1);
    }
    const std::size_t size = element_size(conversion, argument.size());
    if (size == 0) text += start.substr(0, start.size() - format.size());
    for (int lane = 0; size != 0 && lane < conversion.lanes; ++lane) {
      const std::optional<std::string> element = print_element(program, conversion, take(argument, size));
      if (!element) return std::nullopt;
      text.append(lane == 0 ? "" : ",").append(*element);
    }
  }
}

/// Takes one record and gives its text, or nothing if it makes no sense.
std::optional<std::string> take_record(const Program& program, std::string_view& records) {
  if (records.size() < slot_size) return std::nullopt;
  const std::uint64_t index = load(take(records, slot_size));
  if (index >= program.formats.size()) return std::nullopt;

  const PrintfFormat& format = program.formats[index];
  std::vector<std::string_view> arguments;
  for (const std::size_t size : format.argument_sizes) {
    const std::size_t padded = (size + slot_size - 1) / slot_size * slot_size;
    if (padded > records.size()) return std::nullopt;
    arguments.push_back(take(records, padded).substr(0, size));
  }
  return print_call(program, format.text, arguments);
}

}  // namespace

std::string format_printf_records(const Program& program, std::string_view records) {
  std::string text;
  while (const std::optional<std::string> record = take_record(program, records)) text += *record;
  return text;
}

}  // namespace clq::binary
