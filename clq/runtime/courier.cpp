#include "clq/runtime/courier.hpp"

#include <algorithm>

#include "clq/schedule/fences.hpp"

namespace clq::runtime {

void Courier::meet(Courier& source) {
  const std::lock_guard lock(mutex_);
  if (!peers_.contains(&source) && source.device_.open_to(device_)) peers_.insert(&source);
}

void Courier::fetch(backend::Address to, Courier& source, backend::Address from, std::size_t bytes) {
  constexpr std::size_t chunk_bytes = std::size_t{4} << 20;
  const std::lock_guard lock(mutex_);
  // Tiles are for their own device's copies alone.
  if (peers_.contains(&source) && !backend::is_tiled(to)) return copy(to, from, bytes);
  if (!chunk_) chunk_ = device_.allocate_pinned(chunk_bytes);
  for (std::size_t done = 0; done < bytes; done += chunk_bytes) {
    const std::size_t part = std::min(chunk_bytes, bytes - done);
    source.copy(chunk_->address, from + done, part);
    copy(to + done, chunk_->address, part);
  }
}

void Courier::put(backend::Address to, std::span<const std::byte> bytes) {
  constexpr std::size_t page_bytes = 4096;
  const std::lock_guard lock(mutex_);
  if (!page_) page_ = device_.allocate_pinned(page_bytes);
  std::ranges::copy(bytes, backend::pointer_to(page_->address));
  copy(to, page_->address, bytes.size());
}

void Courier::copy(backend::Address to, backend::Address from, std::size_t bytes) {
  const std::lock_guard lock(stream_mutex_);
  const backend::Device::Scope scope(device_);
  if (!stream_) stream_ = device_.make_stream();
  stream_->submit(backend::Copy{{to}, {from}, {bytes}});
  try {
    stream_->drain();
  } catch (const backend::Error&) {
    schedule::abandon_stream(*stream_);  // The caller may free either side.
    throw;
  }
}

}  // namespace clq::runtime
