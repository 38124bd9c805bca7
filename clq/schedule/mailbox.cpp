#include "clq/schedule/mailbox.hpp"

#include <clq/resident.h>

#include <cstring>

#include "clq/base/text.hpp"

namespace clq::schedule {
namespace {

using backend::pointer_to;

constexpr std::size_t alignment = 128;
constexpr std::size_t aligned(std::size_t bytes) { return bytes + -bytes % alignment; }

constexpr std::size_t report_offset = aligned(sizeof(clq_mail));
constexpr std::size_t image_offset = report_offset + aligned(sizeof(clq_box));

/// A reply shows in memory, but only the fence tells that the kernel has returned, and that costs a driver call.
constexpr unsigned polls_per_query = 32;

clq_word load(clq_word& word) { return std::atomic_ref(word).load(std::memory_order_acquire); }
void store(clq_word& word, clq_word value) { std::atomic_ref(word).store(value, std::memory_order_release); }

}  // namespace

Mailbox::Mailbox(backend::Device& device, Inbox& inbox, Launch launch, const Options& options)
    : inbox_(inbox),
      launch_(std::move(launch)),
      options_(options),
      box_bytes_(aligned(sizeof(clq_box) + launch_.range.groups() * sizeof(clq_seat))),
      pinned_(device.allocate_pinned(image_offset + box_bytes_)),
      memory_(device.allocate(box_bytes_ + options.state_bytes)),
      stream_(device.make_stream()),
      fence_(device.make_fence(false)) {
  std::memset(pointer_to(pinned_->address), 0, image_offset + box_bytes_);
  std::memcpy(launch_.arguments.data(), &memory_->address, sizeof(Address));
}

Mailbox::~Mailbox() {
  inbox_.discard(std::move(stream_));
  inbox_.discard(std::move(memory_), box_bytes_ + options_.state_bytes);
  inbox_.discard(std::move(pinned_));
}

clq_mail& Mailbox::mail() const { return *reinterpret_cast<clq_mail*>(pointer_to(pinned_->address)); }

void Mailbox::orphan() {
  orphaned_ = true;
  inbox_.post({Message::Kind::sweep, nullptr});
}

bool Mailbox::step(CommandGraph& graph, Time now) {
  bool moved = running_ && poll(graph);
  if (orphaned_ && state_ == State::paused) state_ = State::stopped;
  if (state_ != State::paused && !kept_.empty()) {
    letters_.insert(letters_.begin(), kept_.begin(), kept_.end());
    kept_.clear();
  }
  while (!posted_ && !letters_.empty() && (state_ == State::paused || kept_.empty()) && read_letter(graph))
    moved = true;
  if (orphaned_ && letters_.empty()) recall();
  if (moved) moved_at_ = now;
  return moved;
}

bool Mailbox::poll(CommandGraph& graph) {
  // In this order, since the kernel may reply and return at any moment.
  const bool returned = (recalled_ || ++polls_ % polls_per_query == 0) && fence_->reached();
  const clq_word low = load(mail().reply[0]);
  const clq_word high = load(mail().reply[1]);
  const auto number = static_cast<std::uint32_t>(answered_ + 1);
  const bool replied = posted_ && low >> 32 == number && high >> 32 == number;
  if (replied) {
    letters_.front()->reply = high << 32 | static_cast<std::uint32_t>(low);
    end_letter(graph);
  }
  if (!returned) return replied;

  running_ = recalled_ = false;
  const auto& report = *reinterpret_cast<const clq_box*>(pointer_to(pinned_->address + report_offset));
  if (posted_ && (started_late_ || report.taken != report.replies)) {
    end_letter(graph, misuse("returned without replying to a message"));
  }
  if (posted_) start(graph);
  return true;
}

// Says whether anything moved. A pause or a stop stays first until the kernel has returned.
bool Mailbox::read_letter(CommandGraph& graph) {
  Command& command = *letters_.front();
  const Letter& letter = std::get<Letter>(command.operation);
  if (letter.kind == Letter::Kind::pause || letter.kind == Letter::Kind::stop) {
    if (running_) {
      const bool news = !recalled_;
      recall();
      return news;
    }
    if (state_ != State::stopped) state_ = letter.kind == Letter::Kind::pause ? State::paused : State::stopped;
    end_letter(graph);
  } else if (state_ == State::stopped) {
    end_letter(graph, misuse("has been stopped"));
  } else if (letter.kind == Letter::Kind::resume) {
    state_ = State::serving;
    if (!running_) start(graph);
    if (running_) end_letter(graph);
  } else if (state_ == State::paused) {
    kept_.push_back(&command);
    letters_.pop_front();
  } else {
    post(letter.message);
    if (command.times) command.times->submitted = command.times->started = Clock::now();
    command.publish(Status::submitted);
    if (!running_) start(graph);
  }
  return true;
}

void Mailbox::post(std::uint64_t message) {
  const clq_word number = (answered_ + 1) << 32;
  store(mail().message[0], number | static_cast<std::uint32_t>(message));
  store(mail().message[1], number | message >> 32);
  posted_ = true;
  polls_ = 0;
}

// Launches the kernel for the first letter, or fails that letter.
void Mailbox::start(CommandGraph& graph) {
  const Address box = memory_->address;
  new (pointer_to(pinned_->address + image_offset))
      clq_box{.mail = pinned_->address,
              .state = box + box_bytes_,
              .answered = answered_,
              .idle_time = static_cast<clq_word>(options_.idle_time.count()),
              .longest_stay = static_cast<clq_word>(options_.longest_stay.count())};
  store(mail().recalled, 0);
  try {
    constexpr std::byte zero{};
    if (fresh_ && options_.state_bytes != 0)
      stream_->submit(backend::Fill{{box + box_bytes_}, {options_.state_bytes}, {&zero, 1}});
    fresh_ = false;
    stream_->submit(backend::Copy{{box}, {pinned_->address + image_offset}, {box_bytes_}});
    stream_->submit(launch_.work());
  } catch (const backend::Error& error) {
    if (error.kind() == backend::Error::Kind::fault) throw;
    return end_letter(graph, Failure::current("resident kernel " + launch_.code->name));
  }
  running_ = true;
  started_late_ = posted_;
  // As a kernel: on a copy engine, it would make other streams' copies wait for the resident kernel.
  const backend::Work report = backend::Copy{{pinned_->address + report_offset}, {box}, {sizeof(clq_box)}};
  stream_->submit_brief({&report, 1});
  stream_->record(*fence_);
}

void Mailbox::recall() {
  recalled_ = running_;
  store(mail().recalled, 1);
}

void Mailbox::end_letter(CommandGraph& graph, Ref<Failure> failure) {
  Command& command = *letters_.front();
  letters_.pop_front();
  answered_ += std::exchange(posted_, false) ? 1 : 0;
  started_late_ = false;
  failure ? graph.fail(command, std::move(failure)) : graph.finish(command);
}

Ref<Failure> Mailbox::misuse(const char* what) const {
  return make_ref<Failure>(Failure::Cause::misuse, concat("resident kernel ", launch_.code->name, " ", what));
}

void Mailbox::foresee(Outlook& outlook, Time now) const {
  outlook.on_device = outlook.on_device || running_;
  if (letters_.empty()) return;
  outlook.busy = outlook.busy || !running_;
  // Nothing is known of how long an answer takes, so it counts as due at once.
  const Duration overdue = moved_at_ - now;
  if (std::chrono::abs(overdue) < std::chrono::abs(outlook.next_awaited)) outlook.next_awaited = overdue;
}

void Mailbox::abandon(std::vector<Command*>& lost) {
  recall();
  lost.insert(lost.end(), kept_.begin(), kept_.end());
  lost.insert(lost.end(), letters_.begin(), letters_.end());
  kept_.clear();
  letters_.clear();
  posted_ = running_ = false;
  state_ = State::stopped;
}

}  // namespace clq::schedule
