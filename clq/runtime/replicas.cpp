#include "clq/runtime/replicas.hpp"

#include <bit>

namespace clq::runtime {

Replicas::Replicas(Context& context, std::size_t bytes, Allocator allocator)
    : context_(context),
      bytes_(bytes),
      allocator_(std::move(allocator)),
      copies_(context.devices.size()),
      valid_{{0, ~Devices{0}}, {bytes, 0}} {}

Replicas::~Replicas() {
  for (std::size_t device = 0; device < copies_.size(); ++device) {
    auto& [allocation, released] = copies_[device];
    if (allocation) context_.devices[device]->free(std::move(allocation), bytes_, released);
  }
}

schedule::Address Replicas::address_on(std::size_t device) {
  const std::lock_guard lock(copies_mutex_);
  std::unique_ptr<backend::Allocation>& allocation = copies_[device].allocation;
  if (!allocation) allocation = allocator_(*context_.devices[device]);
  return allocation->address;
}

void Replicas::note_released() {
  const std::lock_guard lock(copies_mutex_);
  for (std::size_t device = 0; device < copies_.size(); ++device) {
    auto& [allocation, released] = copies_[device];
    if (allocation && !std::exchange(released, true)) context_.devices[device]->note_released();
  }
}

bool Replicas::try_claim(std::size_t device, const schedule::Claim& wanted) {
  const std::lock_guard guard(valid_lock_);
  const bool meets_fetch = fetching_ && wanted.begin < fetching_->end && fetching_->begin < wanted.end;
  return !(wanted.writes && meets_fetch) && !grant(device, wanted);
}

void Replicas::claim(std::size_t device, const schedule::Claim& wanted) {
  const std::lock_guard one_at_a_time(fetch_mutex_);
  std::unique_lock guard(valid_lock_);
  while (const std::optional<Gap> gap = fetching_ = grant(device, wanted)) {
    guard.unlock();
    context_.devices[device]->courier().fetch(address_on(device) + gap->begin, context_.devices[gap->source]->courier(),
                                              address_on(gap->source) + gap->begin, gap->end - gap->begin);
    guard.lock();
    change(gap->begin, gap->end, ~Devices{0}, Devices{1} << device);
  }
}

std::optional<Replicas::Gap> Replicas::grant(std::size_t device, const schedule::Claim& wanted) {
  const Devices here = Devices{1} << device;
  bool shared = false;
  for (auto run = std::prev(valid_.upper_bound(wanted.begin)); run->first < wanted.end; ++run) {
    if (wanted.keeps && (run->second & here) == 0) {
      return Gap{std::max<std::size_t>(run->first, wanted.begin),
                 std::min<std::size_t>(std::next(run)->first, wanted.end),
                 static_cast<std::size_t>(std::countr_zero(run->second))};
    }
    shared = shared || run->second != here;
  }
  if (wanted.writes && shared) change(wanted.begin, wanted.end, 0, here);
  return std::nullopt;
}

void Replicas::change(std::size_t begin, std::size_t end, Devices kept, Devices added) {
  const auto cut = [this](std::size_t at) {
    return valid_.emplace(at, std::prev(valid_.upper_bound(at))->second).first;
  };
  const auto first = cut(begin);
  const auto last = cut(end);
  for (auto run = first; run != last; ++run) run->second = (run->second & kept) | added;
  for (auto run = begin == 0 ? std::next(first) : first; run != valid_.end() && run->first <= end;) {
    run = run->second == std::prev(run)->second ? valid_.erase(run) : std::next(run);
  }
}

}  // namespace clq::runtime
