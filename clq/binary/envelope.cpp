#include "clq/binary/envelope.hpp"

#include <boost/crc.hpp>

#include "clq/binary/wire.hpp"

namespace clq::binary {
namespace {

std::uint32_t checksum(std::string_view bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

}  // namespace

std::string Envelope::seal(std::string_view payload) const {
  std::string bytes(magic);
  Writer{bytes}(version, checksum(payload), payload);
  return bytes;
}

Envelope::Opened Envelope::open(std::string_view bytes) const {
  expect(bytes.starts_with(magic), "these ", bytes.size(), " bytes are not a clq ", contents);
  Reader read(bytes.substr(magic.size()));

  std::uint32_t stored_version = 0;
  read(stored_version);
  expect(stored_version >= oldest_version && stored_version <= version, "the ", contents, " has format version ",
         stored_version, ", but clq " CLQ_VERSION " reads ", oldest_version == version ? "version " : "versions up to ",
         version);

  std::uint32_t stored_checksum = 0;
  std::string_view payload;
  read(stored_checksum, payload);
  read.finish();
  expect(stored_checksum == checksum(payload), "the ", contents, " is damaged: its checksum does not match");
  return {stored_version, payload};
}

}  // namespace clq::binary
