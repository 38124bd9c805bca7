#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace clq::binary {

/// The header that every encoded value begins with: magic, version, and the payload's checksum and size.
struct Envelope {
  std::string_view magic;  ///< Eight bytes.
  std::uint32_t version;
  std::string_view contents;               ///< What errors call the payload.
  std::uint32_t oldest_version = version;  ///< That `open` takes.

  struct Opened {
    std::uint32_t version;
    std::string_view payload;
  };

  std::string seal(std::string_view payload) const;

  /// Throws FormatError if `bytes` are foreign, truncated or altered.
  Opened open(std::string_view bytes) const;
};

}  // namespace clq::binary
