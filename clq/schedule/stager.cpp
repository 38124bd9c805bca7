#include "clq/schedule/stager.hpp"

#include <algorithm>

#include "clq/schedule/host_copy.hpp"

namespace clq::schedule {
namespace {

constexpr std::size_t slot_bytes = 1048576;
constexpr std::size_t slots_per_block = 2;
constexpr std::size_t slot_blocks = 16;
/// Pinning a byte costs as much as moving about this many, so the stock grows only with the traffic.
constexpr std::size_t pinning_cost = 16;

/// The engine copies chunks up to this size itself while it waits.
constexpr std::size_t engine_chunk_bytes = 262144;
/// With less than this to move, the engine would be done before a copier had woken.
constexpr std::size_t copier_bytes = 2097152;
/// Larger downloads would only flush the cache.
constexpr std::size_t streaming_bytes = 8388608;

/// A transfer is cut so that its two halves overlap, but each chunk costs the engine two driver calls.
std::size_t chunk_bytes(std::size_t bytes) {
  if (bytes >= streaming_bytes) return slot_bytes;
  return bytes < 4 * engine_chunk_bytes ? engine_chunk_bytes / 2 : engine_chunk_bytes;
}

Place advance(const Place& place, const Extent& whole, std::size_t begun) {
  const std::size_t rows = begun / whole.width;
  return {place.at(rows % whole.rows, rows / whole.rows) + begun % whole.width, place.row_pitch, place.slice_pitch};
}

}  // namespace

bool Stager::HostHalf::try_run() {
  if (claimed.load(std::memory_order_relaxed) || claimed.exchange(true)) return false;
  copy_on_host(copy, streaming);
  done = true;
  return true;
}

Stager::Stager(Direction direction, const Environment& environment, Fences& fences)
    : direction_(direction),
      environment_(environment),
      fences_(fences),
      slots_(environment.device, slot_bytes, slots_per_block, slot_blocks),
      stream_(environment.device.make_stream()) {}

void Stager::add(Command& command) {
  const std::size_t bytes = std::get<Transfer>(command.operation).extent.bytes();
  traffic_ += bytes;
  backlog_ += bytes;
  const auto added = jobs_.insert(jobs_.end(), Job{&command, bytes, backlog_ >= copier_bytes});
  if (next_ == jobs_.end()) next_ = added;
}

bool Stager::step(std::vector<Command*>& finished) {
  if (idle()) return false;
  bool moved = poll_device();
  moved = poll_host() || moved;
  while (begin_chunk()) moved = true;
  if (!moved) {
    moved = std::ranges::any_of(on_host_, [](const Chunk& chunk) {
      return chunk.on_device.extent.bytes() <= engine_chunk_bytes && chunk.on_host->try_run();
    });
    if (moved) poll_host();
  }
  for (auto job = jobs_.begin(); job != next_;) {
    if (job->open_chunks != 0) {
      ++job;
      continue;
    }
    finished.push_back(job->command);
    backlog_ -= job->bytes;
    job = jobs_.erase(job);
    moved = true;
  }
  return moved;
}

bool Stager::begin_chunk() {
  if (next_ == jobs_.end()) return false;
  Job& job = *next_;
  Address slot = 0;
  try {
    if (!job.command->cause) slot = slots_.take(traffic_ / pinning_cost);
  } catch (const backend::Error&) {
    job.command->cause = Failure::current(job.command->label());
  }
  if (job.command->cause) ++next_;
  if (slot == 0) return job.command->cause != nullptr;

  const Transfer& whole = std::get<Transfer>(job.command->operation);
  const Extent box = whole.extent.box_from(job.begun, chunk_bytes(job.bytes));
  const Place packed{slot, box.width, box.width * box.rows};
  const Place device = advance(whole.device, whole.extent, job.begun);
  const Place host = advance(whole.host, whole.extent, job.begun);
  const bool upload = direction_ == Direction::upload;

  Chunk chunk{&job, slot, upload ? backend::Copy{device, packed, box} : backend::Copy{packed, device, box},
              std::make_shared<HostHalf>()};
  chunk.on_host->copy = upload ? backend::Copy{packed, host, box} : backend::Copy{host, packed, box};
  chunk.on_host->streaming = upload || job.bytes >= streaming_bytes;
  ++job.open_chunks;
  job.begun += box.bytes();
  if (job.begun == job.bytes) ++next_;
  upload ? to_host(std::move(chunk)) : to_device(std::move(chunk));
  return true;
}

void Stager::to_host(Chunk chunk) {
  const Chunk& added = on_host_.emplace_back(std::move(chunk));
  if (added.job->shared) environment_.copiers.post([half = added.on_host] { half->try_run(); });
}

void Stager::to_device(Chunk chunk) {
  Command& command = *chunk.job->command;
  Chunk& added = on_device_.emplace_back(std::move(chunk));
  try {
    if (!command.cause) stream_->submit(added.on_device);
  } catch (const backend::Error& error) {
    if (error.kind() == backend::Error::Kind::fault) throw;
    command.cause = Failure::current(command.label());
  }
  added.fence = fences_.record(*stream_, false);
}

void Stager::end_chunk(const Chunk& chunk) {
  slots_.give_back(chunk.slot);
  --chunk.job->open_chunks;
}

bool Stager::poll_host() {
  bool moved = false;
  for (auto next = on_host_.begin(); next != on_host_.end();) {
    if (!next->on_host->done) {
      ++next;
      continue;
    }
    Chunk chunk = std::move(*next);
    next = on_host_.erase(next);
    direction_ == Direction::upload && !chunk.job->command->cause ? to_device(std::move(chunk)) : end_chunk(chunk);
    moved = true;
  }
  return moved;
}

bool Stager::poll_device() {
  bool moved = false;
  while (!on_device_.empty() && Fences::reached(*stream_, on_device_.front().fence.get())) {
    Chunk chunk = std::move(on_device_.front());
    on_device_.pop_front();
    fences_.give_back(std::move(chunk.fence), false);
    direction_ == Direction::download && !chunk.job->command->cause ? to_host(std::move(chunk)) : end_chunk(chunk);
    moved = true;
  }
  return moved;
}

void Stager::abandon(const Ref<Failure>& failure) {
  if (!on_device_.empty()) abandon_stream(*stream_);
  for (const Chunk& chunk : on_device_) end_chunk(chunk);
  on_device_.clear();
  for (const Job& job : jobs_) {
    if (!job.command->cause) job.command->cause = failure;
  }
  next_ = jobs_.end();
}

}  // namespace clq::schedule
