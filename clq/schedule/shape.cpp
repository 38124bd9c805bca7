#include "clq/schedule/shape.hpp"

#include <boost/container_hash/hash.hpp>

#include <algorithm>

#include "backend/kernel_abi.hpp"

namespace clq::schedule {

void Shape::append(const Command& command) {
  constexpr std::size_t recent_codes = 16;
  constexpr std::size_t usual_size = 128;
  if (kinds_.empty()) {
    kinds_.reserve(usual_size);
    ends_.reserve(usual_size);
    distances_.reserve(2 * usual_size);
  }

  std::uintptr_t kind = copy;
  if (const auto* launch = std::get_if<Launch>(&command.operation)) {
    kind = reinterpret_cast<std::uintptr_t>(launch->code.get());
    const auto recent = std::span(codes_).last(std::min(codes_.size(), recent_codes));
    if (std::ranges::find(recent, launch->code) == recent.end()) codes_.push_back(launch->code);
  } else if (std::holds_alternative<Marker>(command.operation)) {
    kind = marker;
  } else if (std::holds_alternative<Fill>(command.operation)) {
    kind = fill;
  }

  const auto begin = static_cast<std::ptrdiff_t>(distances_.size());
  for (const Edge& edge : command.edges) {
    const std::uint64_t distance = command.number - edge.from->number;
    if (edge.from->sequence == command.sequence && distance <= size()) distances_.push_back(distance);
  }
  std::sort(distances_.begin() + begin, distances_.end());
  distances_.erase(std::unique(distances_.begin() + begin, distances_.end()), distances_.end());
  kinds_.push_back(kind);
  ends_.push_back(distances_.size());

  const std::span<const std::uint16_t> added = distances(size() - 1);
  roots_ += added.empty() ? 1 : 0;
  chain_ = chain_ && (size() == 1 || (!added.empty() && added.front() == 1));
  boost::hash_combine(hash_, kind);
  boost::hash_range(hash_, added.begin(), added.end());
}

std::span<const std::uint16_t> Shape::distances(std::size_t index) const {
  const std::size_t begin = index == 0 ? 0 : ends_[index - 1];
  return std::span(distances_).subspan(begin, ends_[index] - begin);
}

backend::Work Shape::placeholder(std::size_t index) const {
  static constexpr std::array<std::byte, abi::max_block_size> zeros{};
  if (kinds_[index] == marker) return {};
  if (kinds_[index] == copy) return backend::Copy{};
  if (kinds_[index] == fill) return backend::Fill{{}, {}, std::span(zeros).first(1)};
  const Code& code = *reinterpret_cast<const Code*>(kinds_[index]);
  const auto& [x, y, z] = code.valid_group;
  return backend::Launch{
      code.function, {.global = {x, y, z}, .local = code.valid_group}, std::span(zeros).first(code.argument_bytes)};
}

bool Shape::operator==(const Shape& other) const {
  return hash_ == other.hash_ && kinds_ == other.kinds_ && ends_ == other.ends_ && distances_ == other.distances_;
}

bool Shape::last_matches(const Shape& other) const {
  const std::size_t last = size() - 1;
  return last < other.size() && kinds_[last] == other.kinds_[last] &&
         std::ranges::equal(distances(last), other.distances(last));
}

std::size_t Shape::period() const {
  const auto half = std::span(kinds_).last(size() / 2);
  for (std::size_t length = 1; 2 * length <= half.size(); ++length) {
    if (std::ranges::equal(half.subspan(length), half.first(half.size() - length))) return length;
  }
  return 0;
}

bool Shape::is_obsolete() const {
  return std::ranges::any_of(codes_, [](const Ref<Code>& code) { return code->obsolete.load(); });
}

}  // namespace clq::schedule
