#include "clq/runtime/resident.hpp"

#include <mutex>
#include <set>

#include "clq/base/settings.hpp"
#include "clq/schedule/scheduler.hpp"

namespace clq::runtime {
namespace {

/// Module loads and cudaFree wait until the kernel has left the device, so a busy one leaves this often.
constexpr Duration longest_stay = 100ms;

struct Census {
  std::mutex mutex;
  std::set<const Resident*> residents;
};

Census& census() {
  static Census& only = *new Census;
  return only;
}

std::uint64_t part_of(std::uint64_t groups, double share) {
  constexpr double rounding = 1e-6;
  return static_cast<std::uint64_t>(std::max(0.0, static_cast<double>(groups) * share + rounding));
}

}  // namespace

// The caller holds the census's lock. The host device gives each launch a thread of its own.
double Resident::free_share(const Device& device) {
  double share = 1;
  for (const Resident* other : census().residents) {
    if (&other->context->first() == &device && !device.info().is_host && !other->box_->stopped())
      share -= other->share_;
  }
  return share;
}

std::uint64_t Resident::limit(Device& device, const schedule::Launch& launch) {
  const std::uint64_t alone = device.backend().resident_groups(launch.work());
  const std::lock_guard lock(census().mutex);
  return part_of(alone, free_share(device));
}

Resident::Resident(Context& its_context, schedule::Launch launch, std::size_t state_bytes, Duration idle_time)
    : context(&its_context) {
  Device& device = context->first();
  const std::uint64_t groups = launch.range.groups();
  const std::uint64_t alone = device.backend().resident_groups(launch.work());
  const auto check = [&, name = launch.code->name, size = launch.range.items() / groups](std::uint64_t most) {
    require(groups <= most, CL_INVALID_GLOBAL_WORK_SIZE, groups, " work-groups of ", name,
            " cannot all be resident: at most ", most, " of ", size, " work-items fit",
            most < alone ? " beside the other resident kernels" : "");
  };
  check(limit(device, launch));

  const Duration stay = settings().restart_residents ? Duration::zero() : std::max(longest_stay, idle_time);
  box_ = std::make_shared<schedule::Mailbox>(device.backend(), device.scheduler().inbox(), std::move(launch),
                                             schedule::Mailbox::Options{state_bytes, idle_time, stay});
  share_ = static_cast<double>(groups) / static_cast<double>(alone);
  const std::lock_guard lock(census().mutex);
  check(part_of(alone, free_share(device)));  // Another thread may have been quicker.
  census().residents.insert(this);
}

Resident::~Resident() {
  box_->orphan();
  const std::lock_guard lock(census().mutex);
  census().residents.erase(this);
}

// A resume keeps this object, so that messages kept by a pause fail only when nothing can resume the kernel.
schedule::Letter Resident::letter(schedule::Letter::Kind kind, std::uint64_t message) {
  return {box_, kind, message, kind == schedule::Letter::Kind::resume ? this : nullptr};
}

}  // namespace clq::runtime
