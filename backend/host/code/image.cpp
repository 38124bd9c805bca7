#include "backend/host/code/image.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <map>
#include <stdexcept>
#include <system_error>
#include <vector>

#include "backend/host/code/imports.hpp"

namespace clq::backend::host {
namespace {

void require(bool condition, const char* fault) {
  if (!condition) throw std::runtime_error(std::string("the host image ") + fault);
}

/// Removes `count` records from the front of `bytes`.
template <class Record>
std::vector<Record> take(std::string_view& bytes, std::uint64_t count) {
  require(count <= bytes.size() / sizeof(Record), "is truncated");
  std::vector<Record> records(count);
  bytes.copy(reinterpret_cast<char*>(records.data()), count * sizeof(Record));
  bytes.remove_prefix(count * sizeof(Record));
  return records;
}

std::string name_at(const std::vector<char>& names, std::uint64_t offset) {
  require(offset < names.size() && names.back() == '\0', "has a name outside its pool");
  return &names[offset];
}

const void* import_address(const std::string& name) {
  const void* address = find_import(name);
  if (address == nullptr) throw std::runtime_error("the host image calls the unknown function " + name);
  return address;
}

struct Unmap {
  std::size_t size;
  void operator()(char* pages) const { ::munmap(pages, size); }
};
using Pages = std::unique_ptr<char, Unmap>;

Pages map_copy(std::string_view bytes) {
  const std::size_t size = std::max<std::size_t>(bytes.size(), 1);
  void* pages = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map a host image");
  std::ranges::copy(bytes, static_cast<char*>(pages));
  return Pages(static_cast<char*>(pages), Unmap{size});
}

}  // namespace

std::string target_name() {
#ifdef __x86_64__
  const bool level3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("f16c") && __builtin_cpu_supports("bmi2");
  return level3 ? "host-x86_64-v3" : "host-x86_64";
#elif defined(__aarch64__)
  return "host-aarch64";
#else
  return "host-unknown";
#endif
}

struct Image::State {
  Pages pages;
  std::map<std::string, Entry, std::less<>> entries;
};

Image::Image(std::string_view code) {
  const format::Header header = take<format::Header>(code, 1).front();
  require(header.magic == format::magic, "has an unknown format");
  const auto fixups = take<format::Fixup>(code, header.fixup_count);
  const auto exports = take<format::Export>(code, header.export_count);
  const auto names = take<char>(code, header.names_size);

  state_ = std::make_unique<State>(State{map_copy(code), {}});
  char* const base = state_->pages.get();
  for (const format::Fixup& fixup : fixups) {
    std::uint64_t word = 0;
    require(fixup.offset < code.size() && code.size() - fixup.offset >= sizeof word, "has a fixup past its end");
    const void* target = fixup.import == format::image_base ? base : import_address(name_at(names, fixup.import));
    std::memcpy(&word, base + fixup.offset, sizeof word);
    word += reinterpret_cast<std::uintptr_t>(target);
    std::memcpy(base + fixup.offset, &word, sizeof word);
  }

  const std::size_t code_size = std::min<std::size_t>(header.writable_offset, code.size());
  for (const format::Export& kernel : exports) {
    require(kernel.offset < code_size, "has an entry point outside its code");
    require(std::has_single_bit(kernel.needs.frame_alignment), "asks for an impossible alignment");
    state_->entries[name_at(names, kernel.name)] = {base + kernel.offset, kernel.needs};
  }
  if (::mprotect(base, code_size, PROT_READ | PROT_EXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a host image executable");
  }
  __builtin___clear_cache(base, base + code_size);
}

Image::~Image() = default;

Entry Image::entry(std::string_view symbol) const {
  const auto found = state_->entries.find(symbol);
  if (found == state_->entries.end()) throw std::runtime_error("the host image has no kernel " + std::string(symbol));
  return found->second;
}

}  // namespace clq::backend::host
