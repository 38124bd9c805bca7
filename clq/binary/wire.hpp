#pragma once

// How values become bytes (docs/program-binaries.md). A structure takes part by specialising `fields`, so that one
// list of members gives the order for both writing and reading.

#include <array>
#include <boost/endian/conversion.hpp>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "clq/base/text.hpp"
#include "clq/binary/envelope.hpp"
#include "clq/binary/program.hpp"

namespace clq::binary {

/// A tuple of pointers to the members of a structure, in their stored order.
template <class T>
inline constexpr std::nullptr_t fields = nullptr;

/// The members that follow those, except in an envelope of version 1.
template <class T>
inline constexpr auto fields_since_version_2 = std::tuple();

/// The highest enumerator of an enumeration that counts from zero.
template <class T>
inline constexpr std::nullptr_t last_enumerator = nullptr;

/// Throws a FormatError made of the parts unless the condition holds.
template <class... Parts>
void expect(bool condition, const Parts&... parts) {
  if (!condition) throw FormatError(concat(parts...));
}

/// Appends values to a string.
class Writer {
 public:
  explicit Writer(std::string& bytes) : bytes_(bytes) {}

  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (std::same_as<T, bool>) {
      put<std::uint8_t>(value);
    } else if constexpr (std::is_enum_v<T>) {
      put(static_cast<std::uint32_t>(value));
    } else if constexpr (std::integral<T>) {
      const T little = boost::endian::native_to_little(value);
      bytes_.append(reinterpret_cast<const char*>(&little), sizeof little);
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      put<std::uint64_t>(value.size());
      bytes_.append(value);
    } else {
      std::apply([&](auto... members) { (put(value.*members), ...); },
                 std::tuple_cat(fields<T>, fields_since_version_2<T>));
    }
  }

  template <class T, std::size_t Size>
  void put(const std::array<T, Size>& values) {
    for (const T& value : values) put(value);
  }

  template <class T>
  void put(const std::vector<T>& values) {
    put<std::uint64_t>(values.size());
    for (const T& value : values) put(value);
  }

  std::string& bytes_;
};

/// Takes values from the front of bytes that nobody vouches for. Throws FormatError.
class Reader {
 public:
  explicit Reader(std::string_view bytes, std::uint32_t version = 1) : rest_(bytes), version_(version) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  void finish() const { expect(rest_.empty(), rest_.size(), " stray bytes follow the end of the data"); }

 private:
  std::string_view take(std::uint64_t size) {
    expect(size <= rest_.size(), "the data is truncated: ", size, " bytes are due, and ", rest_.size(), " are left");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <std::integral T>
  T number() {
    const auto* bytes = reinterpret_cast<const unsigned char*>(take(sizeof(T)).data());
    return boost::endian::endian_load<T, sizeof(T), boost::endian::order::little>(bytes);
  }

  static std::uint32_t at_most(std::uint32_t value, std::uint32_t highest) {
    expect(value <= highest, "a field holds ", value, ", but its highest value is ", highest);
    return value;
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::same_as<T, bool>) {
      value = at_most(number<std::uint8_t>(), 1) == 1;
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(at_most(number<std::uint32_t>(), static_cast<std::uint32_t>(last_enumerator<T>)));
    } else if constexpr (std::integral<T>) {
      value = number<T>();
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      value = take(number<std::uint64_t>());
    } else {
      const auto get_all = [&](auto... members) { (get(value.*members), ...); };
      std::apply(get_all, fields<T>);
      if (version_ >= 2) std::apply(get_all, fields_since_version_2<T>);
    }
  }

  template <class T, std::size_t Size>
  void get(std::array<T, Size>& values) {
    for (T& value : values) get(value);
  }

  /// Grows as it reads, so that a false count runs out of bytes and not out of memory.
  template <class T>
  void get(std::vector<T>& values) {
    for (auto count = number<std::uint64_t>(); count > 0; --count) get(values.emplace_back());
  }

  std::string_view rest_;
  std::uint32_t version_;
};

template <class T>
std::string pack(const Envelope& envelope, const T& value) {
  std::string payload;
  Writer{payload}(value);
  return envelope.seal(payload);
}

/// Throws FormatError.
template <class T>
T unpack(const Envelope& envelope, std::string_view bytes) {
  const auto [version, payload] = envelope.open(bytes);
  Reader read(payload, version);
  T value;
  read(value);
  read.finish();
  return value;
}

}  // namespace clq::binary
