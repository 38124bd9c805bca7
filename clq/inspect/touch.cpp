#include "clq/inspect/touch.hpp"

#include <algorithm>
#include <numeric>

#include "clq/schedule/mailbox.hpp"

namespace clq::inspect {
namespace {

using namespace schedule;
using Touches = std::optional<std::vector<Touch>>;

Touch all_of(const Memory& memory, bool writes) {
  return touch_of(memory, {memory.address}, {memory.size}, writes, false);
}

Touches declared_touches(const Declaration* declared) {
  if (declared == nullptr || declared->accesses.empty()) return std::nullopt;
  std::vector<Touch> touches;
  auto buffer = declared->buffers.begin();
  for (const Access& access : declared->accesses) {
    if (!access.on_host) {
      touches.push_back(all_of(**buffer++, access.writes));
    } else if (access.begin < access.end) {
      touches.push_back({nullptr, {access.begin}, {access.end - access.begin}, access.writes});
    }
  }
  return touches;
}

struct Toucher {
  Touches operator()(const Marker& /*marker*/) const { return std::vector<Touch>(); }
  Touches operator()(const Gate& /*gate*/) const { return std::vector<Touch>(); }
  Touches operator()(const PieceRun& /*run*/) const { return std::nullopt; }  // The check has graphs run unjoined.
  Touches operator()(const HostTask& task) const { return declared_touches(task.declared.get()); }

  Touches operator()(const StreamWork& work) const {
    const bool is_ours = work.body && !work.declared;
    return is_ours ? std::vector<Touch>() : declared_touches(work.declared.get());
  }

  Touches operator()(const Launch& launch) const {
    if (launch.code->foreign && launch.uses.empty()) return std::nullopt;
    std::vector<Touch> touches;
    for (const Use& use : launch.uses) {
      if ((use.reads || use.writes) && !use.memory->is_flag) touches.push_back(all_of(*use.memory, use.writes));
    }
    return touches;
  }

  Touches operator()(const Copy& copy) const {
    return std::vector{touch_of(*copy.source, copy.box.from, copy.box.extent, false, true),
                       touch_of(*copy.target, copy.box.to, copy.box.extent, true, true)};
  }

  Touches operator()(const Fill& fill) const {
    return std::vector{touch_of(*fill.target, fill.to, fill.extent, true, true)};
  }

  Touches operator()(const Transfer& transfer) const {
    const bool upload = transfer.direction == Direction::upload;
    return std::vector{touch_of(*transfer.memory, transfer.device, transfer.extent, upload, true),
                       Touch{nullptr, transfer.host, transfer.extent, !upload}};
  }

  Touches operator()(const Letter& letter) const {
    if (letter.kind != Letter::Kind::send) return std::vector<Touch>();
    Touches touches = (*this)(letter.box->launch());
    if (!touches) return touches;
    for (Touch& touch : *touches) touch.party = letter.box.get();
    return touches;
  }
};

Bytes row(const Touch& touch, std::size_t index) {
  const Address begin = touch.place.at(index % touch.extent.rows, index / touch.extent.rows);
  return {begin, begin + touch.extent.width};
}

/// The first row that ends after `address`, or one past the last.
std::size_t row_reaching(const Touch& touch, Address address) {
  const auto& [width, rows, slices] = touch.extent;
  const auto first_reaching = [address](Address end, std::size_t pitch, std::size_t count) -> std::size_t {
    if (address < end) return 0;
    return count == 1 ? 1 : std::min<std::size_t>((address - end) / pitch + 1, count);
  };
  const std::size_t slice = first_reaching(touch.place.at(rows - 1, 0) + width, touch.place.slice_pitch, slices);
  if (slice == slices) return rows * slices;
  return slice * rows + first_reaching(touch.place.at(0, slice) + width, touch.place.row_pitch, rows);
}

/// Whether two runs of bytes never meet, however often each is repeated with this period.
bool interleave(Bytes one, Bytes other, std::size_t period) {
  if (other.begin < one.begin) std::swap(one, other);
  const std::size_t shift = (other.begin - one.begin) % period;
  return shift >= one.end - one.begin && shift + (other.end - other.begin) <= period;
}

/// Whether the boxes lie side by side in their rows or in their slices.
bool lie_abreast(const Touch& one, const Touch& other) {
  if (one.extent.linear() || other.extent.linear()) return false;
  if (interleave(row(one, 0), row(other, 0), std::gcd(one.place.row_pitch, other.place.row_pitch))) return true;
  const auto slice = [](const Touch& touch) { return Bytes{touch.begin(), row(touch, touch.extent.rows - 1).end}; };
  return one.extent.slices > 1 && other.extent.slices > 1 &&
         interleave(slice(one), slice(other), std::gcd(one.place.slice_pitch, other.place.slice_pitch));
}

bool covers(const Touch& outer, const Touch& inner) {
  return outer.exact && outer.end() - outer.begin() == outer.extent.bytes() && outer.begin() <= inner.begin() &&
         inner.end() <= outer.end();
}

}  // namespace

bool Touch::operator==(const Touch& other) const {
  const auto parts = [](const Touch& one) {
    return std::tie(one.buffer, one.place.address, one.place.row_pitch, one.place.slice_pitch, one.extent.width,
                    one.extent.rows, one.extent.slices, one.writes, one.exact, one.party, one.mapping, one.copy);
  };
  return parts(*this) == parts(other);
}

Touch touch_of(const Memory& memory, const Place& place, const Extent& extent, bool writes, bool exact) {
  const Place on_any_device{place.address - memory.base, place.row_pitch, place.slice_pitch};
  return {
      static_cast<const BufferMemo*>(memory.memo.get()), on_any_device, extent, writes, exact, nullptr, 0, memory.base};
}

Touches touches_of(const Operation& operation) { return std::visit(Toucher{}, operation); }

// Each box's rows are in rising order, so one pass over both finds any two that meet.
std::optional<Bytes> overlap(const Touch& one, const Touch& other) {
  if (one.end() <= other.begin() || other.end() <= one.begin()) return std::nullopt;
  if (one.copy != other.copy) return Bytes{std::max(one.begin(), other.begin()), std::min(one.end(), other.end())};
  if (lie_abreast(one, other)) return std::nullopt;
  const auto rows = [](const Touch& touch) { return touch.extent.rows * touch.extent.slices; };
  for (std::size_t i = 0, j = 0; i < rows(one) && j < rows(other);) {
    const Bytes first = row(one, i);
    const Bytes second = row(other, j);
    const Bytes both{std::max(first.begin, second.begin), std::min(first.end, second.end)};
    if (both.begin < both.end) return both;
    if (first.end < second.end) {
      i = std::max(i + 1, row_reaching(one, second.begin));
    } else {
      j = std::max(j + 1, row_reaching(other, first.begin));
    }
  }
  return std::nullopt;
}

bool surely_meet(const Touch& one, const Touch& other) {
  return (one.exact && other.exact) || covers(one, other) || covers(other, one);
}

}  // namespace clq::inspect
