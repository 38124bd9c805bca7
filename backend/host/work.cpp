#include "backend/host/work.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>
#include <thread>

#include "backend/launch_header.hpp"

namespace clq::backend::host {
namespace {

using namespace std::chrono_literals;

/// Starting a thread costs tens of microseconds, so a launch gets help only once it has run this long.
constexpr auto solo_time = 200us;

void run_launch(const Launch& launch, const std::byte* block) {
  static const unsigned cores = std::max(1U, std::thread::hardware_concurrency());
  const Entry entry = static_cast<const HostFunction*>(launch.function)->entry;
  const std::uint64_t groups = launch.range.groups();
  const std::uint64_t share = std::max<std::uint64_t>(1, groups / (std::uint64_t{64} * cores));

  std::atomic<std::uint64_t> next = 0;
  const auto run_share = [&] {
    const std::uint64_t first = next.fetch_add(share);
    if (first < groups) run_groups(entry, block, launch.local_bytes, first, std::min(share, groups - first));
    return first + share < groups;
  };
  const auto run_rest = [&] {
    while (run_share()) continue;
  };

  const auto deadline = std::chrono::steady_clock::now() + solo_time;
  do {
    if (!run_share()) return;
  } while (std::chrono::steady_clock::now() < deadline);

  std::vector<std::future<void>> helpers;
  for (unsigned i = 1; i < cores && i < groups; ++i) helpers.push_back(std::async(std::launch::async, run_rest));
  run_rest();
  for (std::future<void>& helper : helpers) helper.get();
}

void run_copy(const Copy& copy) {
  for (std::size_t slice = 0; slice < copy.extent.slices; ++slice) {
    for (std::size_t row = 0; row < copy.extent.rows; ++row) {
      std::memmove(pointer_to(copy.to.at(row, slice)), pointer_to(copy.from.at(row, slice)), copy.extent.width);
    }
  }
}

void run_fill(const Fill& fill, const std::vector<std::byte>& pattern) {
  constexpr std::size_t cached_bytes = 16384;
  const std::size_t width = fill.extent.width;
  if (width == 0) return;
  for (std::size_t row = 0; row < fill.extent.rows * fill.extent.slices; ++row) {
    std::byte* const to = pointer_to(fill.to.at(row % fill.extent.rows, row / fill.extent.rows));
    std::ranges::copy(pattern, to);
    for (std::size_t done = pattern.size(); done < width;) {
      const std::size_t step = std::min({done, cached_bytes, width - done});
      std::memcpy(to + done, to, step);
      done += step;
    }
  }
}

}  // namespace

StoredWork::StoredWork(const Work& work) : work_(work) {
  if (const auto* launch = std::get_if<Launch>(&work)) {
    const abi::LaunchHeader header = launch_header(*launch);
    bytes_.resize(sizeof header + launch->arguments.size());
    std::memcpy(bytes_.data(), &header, sizeof header);
    std::ranges::copy(launch->arguments, bytes_.data() + sizeof header);
  } else if (const auto* fill = std::get_if<Fill>(&work)) {
    bytes_.assign(fill->pattern.begin(), fill->pattern.end());
  }
}

void StoredWork::run() const {
  if (const auto* launch = std::get_if<Launch>(&work_)) run_launch(*launch, bytes_.data());
  if (const auto* copy = std::get_if<Copy>(&work_)) run_copy(*copy);
  if (const auto* fill = std::get_if<Fill>(&work_)) run_fill(*fill, bytes_);
}

}  // namespace clq::backend::host
