#include "clq/schedule/recorder.hpp"

#include <algorithm>
#include <bit>

namespace clq::schedule {
namespace {

/// Fewer commands are as quick on a lane.
constexpr std::size_t least_batch_size = 3;
/// A long chain that repeats is cut into pieces of at least this size.
constexpr std::size_t chain_piece = 256;

/// An in-order queue's first commands go in pieces that double from this size, up to a `chain_piece`, so that the
/// device starts while the program is still enqueueing.
constexpr std::size_t first_lead = 12;

/// A graph needs all of its slots at once, and the next should be patched while it runs.
constexpr double most_slot_share = 0.25;

constexpr std::size_t remembered_batches = 1024;
constexpr std::size_t most_patterns = 128;
constexpr std::size_t most_nodes = 32768;
/// A pattern used within so many batches is never evicted: a cycle too large for the cache must not rebuild for ever.
constexpr std::uint64_t recent_batches = 256;

Batch& start_batch(Sequence& sequence) {
  sequence.batch = make_ref<Batch>();
  return *sequence.batch;
}

}  // namespace

bool Recorder::can_replay(const Command& command, const Task& task) const {
  if (command.after_ends || (command.times && command.times->profiled)) return false;
  const auto* transfer = std::get_if<Transfer>(&command.operation);
  if (transfer != nullptr ? !transfer->through({}).plain() : !is_node(command.operation, device_)) return false;
  return runs_kernels(task.kind) && task.cost.value_or(brief_time) <= brief_time;
}

void Recorder::add(Command& command) {
  Sequence& sequence = *command.sequence;
  const Task task = router_.task(command);
  if (!can_replay(command, task)) {
    cut(sequence);
    return;
  }
  if (!sequence.batch || sequence.batch->closed) start_batch(sequence).lead = sequence.in_order() ? first_lead : 0;
  Batch& batch = *sequence.batch;
  batch.work += task.cost.value_or(brief_time);
  batch.slot_share += router_.slot_share(command);
  if (batch.shape.size() == 0) batch.first_number = command.number;
  batch.shape.append(command);
  if (batch.shape.size() == 1) {
    std::ranges::copy_if(patterns_, std::back_inserter(batch.candidates),
                         [&batch](const Ref<Pattern>& one) { return batch.shape.last_matches(one->shape); });
  } else {
    std::erase_if(batch.candidates,
                  [&batch](const Ref<Pattern>& one) { return !batch.shape.last_matches(one->shape); });
  }
  if (!batch.decided) {
    batch.members.push_back(&command);
    command.batch = &batch;
  }
  cut_if_long(sequence);
}

void Recorder::cut_if_long(Sequence& sequence) {
  const Ref<Batch> batch = sequence.batch;
  const std::size_t size = batch->shape.size();
  const std::uint64_t hash = batch->shape.hash();
  std::size_t limit = 0;
  if (size == batch->limit) {
    if (batch->previous_hash == 0 || batch->previous_hash == hash) limit = size;
  } else if (batch->limit == 0 && size >= chain_piece && std::has_single_bit(size) && batch->shape.is_chain()) {
    const std::size_t period = batch->shape.period();
    if (period != 0) limit = (chain_piece + period - 1) / period * period;
  }
  const bool awaited =
      std::ranges::any_of(batch->candidates, [size](const Ref<Pattern>& one) { return one->cut_after == size; });
  const bool full = size == most_batch_size || batch->slot_share >= most_slot_share;
  if (limit == 0 && size != batch->limit && size != batch->lead && !full && !awaited) return;
  cut(sequence);
  if (size == batch->lead) {
    start_batch(sequence).lead = 2 * size < chain_piece ? 2 * size : 0;
  } else if (limit != 0) {
    start_batch(sequence).limit = limit;
    sequence.batch->previous_hash = size == batch->limit ? hash : 0;
  }
}

void Recorder::cut(Sequence& sequence) {
  if (const Ref<Batch> batch = std::exchange(sequence.batch, {})) close(*batch);
}

// A graph's commands complete together. So if the program waits for one in the middle, later repeats are cut there.
void Recorder::cut_for(const Command& awaited) {
  const Ref<Batch> batch = awaited.sequence->batch;
  if (!batch || batch->shape.size() == 0 || awaited.number < batch->first_number) return;
  const std::size_t count = awaited.number - batch->first_number + 1;
  const std::size_t size = batch->shape.size();
  cut(*awaited.sequence);
  if (batch->pattern && count + least_batch_size <= size) batch->pattern->cut_after = count;
}

void Recorder::close(Batch& batch) {
  if (std::exchange(batch.closed, true)) return;
  const std::size_t size = batch.shape.size();
  if (size >= least_batch_size) {
    const auto same =
        std::ranges::find_if(batch.candidates, [size](const Ref<Pattern>& one) { return one->shape.size() == size; });
    batch.pattern = same != batch.candidates.end() ? *same : remember(batch);
    ++closed_;
  }
  if (batch.pattern) batch.pattern->last_use = closed_;
  batch.candidates.clear();
  batch.shape = {};
}

Ref<Pattern> Recorder::remember(Batch& batch) {
  // Another sequence may have added the pattern since this batch chose its candidates.
  const auto known =
      std::ranges::find_if(patterns_, [&batch](const Ref<Pattern>& one) { return one->shape == batch.shape; });
  if (known != patterns_.end()) return *known;

  if (!recurs(batch.shape.hash()) || batch.shape.is_obsolete() || !make_room(batch.shape.size())) return {};
  const bool piece = batch.limit == batch.shape.size() || batch.lead == batch.shape.size();
  patterns_.push_back(make_ref<Pattern>(std::move(batch.shape), batch.work, piece, inbox_));
  patterns_.back()->grow(environment_);
  return patterns_.back();
}

bool Recorder::recurs(std::uint64_t hash) {
  if (seen_.size() == remembered_batches) seen_before_ = std::exchange(seen_, {});
  return !seen_.insert(hash).second || seen_before_.contains(hash);
}

bool Recorder::make_room(std::size_t nodes) {
  for (const Ref<Pattern>& pattern : patterns_) nodes += pattern->shape.size();
  while (patterns_.size() >= most_patterns || nodes > most_nodes) {
    const auto oldest = std::ranges::min_element(patterns_, {}, [](const Ref<Pattern>& one) { return one->last_use; });
    if ((*oldest)->last_use + recent_batches > closed_) return false;
    nodes -= (*oldest)->shape.size();
    patterns_.erase(oldest);
  }
  return true;
}

void Recorder::sweep() {
  std::erase_if(patterns_, [](const Ref<Pattern>& one) { return one->shape.is_obsolete(); });
}

}  // namespace clq::schedule
