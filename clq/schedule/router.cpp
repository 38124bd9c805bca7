#include "clq/schedule/router.hpp"

#include <algorithm>
#include <cstring>

#include "backend/kernel_abi.hpp"
#include "clq/base/log.hpp"
#include "clq/schedule/host_copy.hpp"
#include "clq/schedule/piece.hpp"
#include "clq/schedule/roaming.hpp"

namespace clq::schedule {
namespace {

using backend::pointer_to;

// Rough speeds in bytes a nanosecond. They only tell brief work from long.
constexpr std::size_t host_speed = 4;
constexpr std::size_t link_speed = 20;
constexpr std::size_t device_speed = 300;
constexpr Duration step_time = 3us;

/// The record of a printf call takes 16 bytes for one character.
constexpr std::uint64_t record_bytes = 16 * printf_bytes;

HostRanges::Range host_range(const Transfer& transfer) {
  return {transfer.host.address, transfer.host.end(transfer.extent)};
}

Duration time_for(std::size_t bytes, std::size_t speed) { return step_time + Duration(bytes / speed); }

}  // namespace

Router::Router(backend::Device& device)
    : device_(device),
      is_host_(device.info().is_host),
      transfer_slots_{Slots(device, 256, 1024, 8), Slots(device, 4096, 256, 8), Slots(device, 16384, 64, 16),
                      Slots(device, small_transfer_bytes, 32, 8)},
      printf_slots_(device, sizeof(abi::PrintfHeader) + record_bytes, 1, 8) {}

void Router::classify(Command& command) {
  if (const auto* launch = std::get_if<Launch>(&command.operation)) {
    // Printf slots are few, so only kernels that are about to run may hold one.
    if (launch->code->print) command.route = Route::slot;
    command.after_ends = command.route == Route::slot;
    if (launch->code->foreign) note_foreign(command);
  } else if (const auto* transfer = std::get_if<Transfer>(&command.operation)) {
    if (!is_host_) classify(command, *transfer);
  } else if (std::holds_alternative<HostTask>(command.operation)) {
    command.route = Route::worker;
    command.after_ends = true;
  } else if (std::holds_alternative<Letter>(command.operation)) {
    command.route = Route::mailbox;
    command.after_ends = true;
  } else if (const auto* run = std::get_if<PieceRun>(&command.operation)) {
    if (run->piece->foreign) note_foreign(command);
  } else if (const auto* work = std::get_if<StreamWork>(&command.operation)) {
    if (work->body) command.route = Route::loan;
    command.after_ends = work->declared && std::ranges::any_of(work->declared->accesses, &Access::on_host);
    note_foreign(command);
  }
}

void Router::note_foreign(Command& command) {
  foreign_code_ = true;
  slots_may_hide_pinned_ = slots_may_hide_pinned_ && !slot_reads_.empty();
  command.after_ends = command.after_ends || slots_may_hide_pinned_;
}

void Router::classify(Command& command, const Transfer& transfer) {
  const HostRanges::Range range = host_range(transfer);
  const bool upload = transfer.direction == Direction::upload;
  // The host's part of a slot transfer is out of device order: a write's comes early and a read's late. Where that
  // could cross a pending read of the same bytes, the later command waits for its predecessors to end.
  const bool small = transfer.extent.linear() && transfer.extent.width <= small_transfer_bytes;
  const bool direct = (!small || foreign_code_) && device_.reaches(range.first, range.second);
  if (small && !direct) {
    command.route = Route::slot;
    command.after_ends = upload && (slot_reads_.overlaps(range) || direct_reads_.overlaps(range));
  } else if (direct) {
    command.after_ends = slot_reads_.overlaps(range);
  } else {
    command.route = Route::stager;
    command.after_ends = true;
    return;
  }
  if (upload) return;
  command.landing = command.route == Route::slot ? Landing::at_its_end : Landing::in_device_order;
  reads(command.landing).add(range);
}

Slots& Router::slots_for(const Command& command) {
  const auto* transfer = std::get_if<Transfer>(&command.operation);
  if (transfer == nullptr) return printf_slots_;
  return *std::ranges::lower_bound(transfer_slots_, transfer->extent.width, {}, &Slots::size);
}

double Router::slot_share(const Command& command) {
  return command.route == Route::slot ? 1.0 / static_cast<double>(slots_for(command).most()) : 0.0;
}

bool Router::equip(Command& command) {
  if (command.route != Route::slot) return command.route == Route::lane;
  if (command.slot == 0) command.slot = slots_for(command).take();
  return command.slot != 0;
}

bool Router::try_equip(Command& command) {
  if (command.roams && !try_claim(command.operation, false)) return false;
  try {
    return equip(command);
  } catch (const backend::Error&) {
    return false;  // The command meets the error again when its own turn comes, and fails then.
  }
}

Task Router::task(const Command& command) const {
  Task task{.kind = command.priority ? LaneKind::priority : LaneKind::compute,
            .cost = step_time,
            .observed = command.observed.load(std::memory_order_relaxed),
            .timed = command.times != nullptr};
  if (const auto* launch = std::get_if<Launch>(&command.operation)) {
    task.cost = launch->open_ended ? std::nullopt : launch->cost().estimate();
  } else if (const auto* copy = std::get_if<Copy>(&command.operation)) {
    task.cost = time_for(copy->box.extent.bytes(), is_host_ ? host_speed : device_speed);
  } else if (const auto* fill = std::get_if<Fill>(&command.operation)) {
    task.cost = time_for(fill->extent.bytes(), is_host_ ? host_speed : device_speed);
  } else if (const auto* transfer = std::get_if<Transfer>(&command.operation)) {
    task.cost = time_for(transfer->extent.bytes(), is_host_ ? host_speed : link_speed);
    const LaneKind link = transfer->direction == Direction::upload ? LaneKind::upload : LaneKind::download;
    is_host_ || transfer->extent.bytes() <= small_transfer_bytes ? void(task.spare = link) : void(task.kind = link);
  } else if (const auto* run = std::get_if<PieceRun>(&command.operation)) {
    task.cost = run->piece->cost.estimate();
    task.steps = graph_steps(run->piece->nodes.size());
    task.plain = false;
  } else if (std::holds_alternative<StreamWork>(command.operation)) {
    task.cost.reset();
    task.plain = false;
  }
  return task;
}

backend::Work Router::work(const Command& command) const {
  if (const auto* launch = std::get_if<Launch>(&command.operation)) {
    if (command.slot != 0) new (pointer_to(command.slot)) abi::PrintfHeader{.used = 0, .capacity = record_bytes};
    return launch->work(command.slot);
  }
  if (const auto* transfer = std::get_if<Transfer>(&command.operation)) {
    if (command.slot == 0) return transfer->through(transfer->host);
    if (transfer->direction == Direction::upload) {
      copy_on_host({{command.slot}, transfer->host, transfer->extent}, true);
    }
    return transfer->through({command.slot});
  }
  return work_of(command.operation);
}

void Router::submit(const Command& command, backend::Stream& stream) const {
  if (const auto* run = std::get_if<PieceRun>(&command.operation)) return run->piece->launch(stream, run->variables);
  if (const auto* outside = std::get_if<StreamWork>(&command.operation)) return stream.wait(*outside->fence);
  stream.submit(work(command));
}

void Router::settle(Command& command) {
  const auto* transfer = std::get_if<Transfer>(&command.operation);
  if (command.landing != Landing::none) reads(command.landing).remove(host_range(*transfer));
  if (command.route != Route::slot || command.slot == 0) return;

  const std::byte* const slot = pointer_to(command.slot);
  slots_for(command).give_back(std::exchange(command.slot, 0));
  if (!command.cause && transfer != nullptr && transfer->direction == Direction::download) {
    std::memcpy(pointer_to(transfer->host.address), slot, transfer->extent.width);
  }
}

std::string_view Router::printed(const Command& command) {
  if (command.route != Route::slot || !std::holds_alternative<Launch>(command.operation)) return {};
  const auto* header = reinterpret_cast<const abi::PrintfHeader*>(command.slot);
  if (header->used > record_bytes) log(LogLevel::error, command.label(), " printed too much, and the rest is lost");
  return {reinterpret_cast<const char*>(header + 1), std::min({header->used, header->capacity, record_bytes})};
}

}  // namespace clq::schedule
