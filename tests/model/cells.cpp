#include "cells.hpp"

#include "arithmetic.hpp"

namespace model {
namespace {

/// Buffers and images take turns at being plain, pinned and the program's own memory.
cl_mem_flags flags_of(Index number) {
  constexpr std::array<cl_mem_flags, 3> flags{CL_MEM_COPY_HOST_PTR, CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
                                              CL_MEM_USE_HOST_PTR};
  return flags[number % flags.size()];
}

constexpr cl_image_format word_format{CL_R, CL_UNSIGNED_INT32};
constexpr std::size_t origin[] = {0, 0, 0};
constexpr std::size_t pitch = row_words * sizeof(Word);

}  // namespace

Cells::Cells(const Program& program, cl_context context, cl_command_queue queue)
    : program_(program), context_(context), places_(program.cells.size()) {
  make_buffers();
  for (Index cell = 0; cell < places_.size(); ++cell) make_place(cell, {queue});
}

void Cells::make_buffers() {
  for (const std::size_t words : program_.buffer_words) backing_.emplace_back(words);
  for (Index index = 0; index < program_.cells.size(); ++index) {
    const Cell& cell = program_.cells[index];
    if (cell.home == Cell::Home::buffer) initialise({&backing_[cell.buffer][cell.offset], cell.words}, index);
  }
  for (Words& words : backing_) {
    buffers_.emplace_back(
        create(clCreateBuffer, context_, flags_of(buffers_.size()), words.size() * sizeof(Word), words.data()));
  }
}

Word* Cells::new_words(Index cell) {
  Words& words = backing_.emplace_back(program_.cells[cell].words);
  initialise(words, cell);
  return words.data();
}

void Cells::make_place(Index index, const Enqueue& with) {
  const Cell& cell = program_.cells[index];
  auto& [shared, memory, row, host] = places_[index];
  if (cell.home == Cell::Home::buffer) {
    const cl_buffer_region part{cell.offset * sizeof(Word), bytes(index)};
    memory.reset(create(clCreateSubBuffer, buffers_[cell.buffer].get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &part));
    cl_image_desc shape{CL_MEM_OBJECT_IMAGE1D_BUFFER, cell.words};
    shape.buffer = memory.get();
    if (program_.uses_images_and_svm) row.reset(create(clCreateImage, context_, 0, &word_format, &shape, nullptr));
  } else if (cell.home == Cell::Home::image) {
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, row_words, cell.words / row_words};
    memory.reset(create(clCreateImage, context_, flags_of(index), &word_format, &shape, new_words(index)));
  } else if (cell.home == Cell::Home::shared) {
    shared.reset(static_cast<Word*>(clSVMAlloc(context_, 0, bytes(index), 0)),
                 [context = context_](Word* words) { clSVMFree(context, words); });
    need(with(clEnqueueSVMMemcpy, CL_TRUE, shared.get(), new_words(index), bytes(index)));
    memory.reset(create(clCreateBuffer, context_, CL_MEM_USE_HOST_PTR, bytes(index), shared.get()));
  } else if (cell.home == Cell::Home::host) {
    host = new_words(index);
  } else if (cell.home == Cell::Home::pinned_host) {
    memory.reset(create(clCreateBuffer, context_, CL_MEM_ALLOC_HOST_PTR, bytes(index), nullptr));
    host = static_cast<Word*>(create(clEnqueueMapBuffer, with.queue, memory.get(), CL_TRUE, CL_MAP_WRITE, 0,
                                     bytes(index), 0, nullptr, nullptr));
    initialise({host, cell.words}, index);
  }
}

cl_int Cells::create_temporary(Index cell) {
  cl_int status = CL_SUCCESS;
  places_[cell].memory.reset(clCreateBuffer(context_, 0, bytes(cell), nullptr, &status));
  return status;
}

Cells::Triple Cells::region(Index cell) const {
  const std::size_t words = program_.cells[cell].words;
  return is_image(cell) ? Triple{row_words, words / row_words, 1} : Triple{words, 1, 1};
}

Word* Cells::as_address(const Step& step, Index cell) const {
  if (host(cell) != nullptr) return host(cell);
  return step.salt % 3 != 0 ? places_[cell].shared.get() : nullptr;
}

cl_mem Cells::as_image(const Step& step, Index cell) const {
  if (is_image(cell)) return memory(cell);
  const bool meets_image = is_image(step.target.value_or(cell)) || (!step.sources.empty() && is_image(step.sources[0]));
  return step.kind != Kind::rectangle && !meets_image && step.salt % 3 == 1 ? places_[cell].row.get() : nullptr;
}

bool Cells::set_cell(cl_kernel kernel, cl_uint argument, Index cell) const {
  cl_mem object = memory(cell);
  const Word* const shared = places_[cell].shared.get();
  need(shared != nullptr ? clSetKernelArgSVMPointer(kernel, argument, shared)
                         : clSetKernelArg(kernel, argument, sizeof(cl_mem), &object));
  return object != nullptr;
}

cl_int Cells::launch(const Enqueue& with, cl_kernel kernel, const Step& step, Index target) const {
  if (!set_cell(kernel, 0, target) || !set_cell(kernel, 1, step.sources[0]) || !set_cell(kernel, 2, step.sources[1]))
    return CL_INVALID_KERNEL_ARGS;
  need(clSetKernelArg(kernel, 3, sizeof(Word), &step.salt));
  need(clSetKernelArg(kernel, 4, sizeof(Word), &step.delay));
  return with(clEnqueueNDRangeKernel, kernel, 1, nullptr, &program_.cells[target].words, nullptr);
}

cl_int Cells::fill(const Enqueue& with, const Step& step, Index target) const {
  const cl_uint4 colour{{step.salt}};
  if (cl_mem image = as_image(step, target))
    return with(clEnqueueFillImage, image, &colour, origin, region(target).data());
  if (Word* const words = as_address(step, target))
    return with(clEnqueueSVMMemFill, words, &step.salt, sizeof(Word), bytes(target));
  return with(clEnqueueFillBuffer, memory(target), &step.salt, sizeof(Word), 0, bytes(target));
}

cl_int Cells::transfer(const Enqueue& with, cl_kernel paint, const Step& step, Index target) const {
  const Index source = step.sources[0];
  if (is_painted(program_, step)) {
    set_cell(paint, 0, target);
    set_cell(paint, 1, source);
    return with(clEnqueueNDRangeKernel, paint, 1, nullptr, &program_.cells[target].words, nullptr);
  }
  cl_mem from = as_image(step, source);
  cl_mem to = as_image(step, target);
  if (from != nullptr || to != nullptr) return transfer_pixels(with, step, target, from, to);
  if (step.kind == Kind::rectangle) return transfer_rectangle(with, step, target);
  Word* const from_address = as_address(step, source);
  Word* const to_address = as_address(step, target);
  if (from_address == nullptr || to_address == nullptr) return transfer_bytes(with, step, target);
  return with(clEnqueueSVMMemcpy, step.blocking, to_address, from_address, bytes(target));
}

cl_int Cells::transfer_pixels(const Enqueue& with, const Step& step, Index target, cl_mem from, cl_mem to) const {
  const Index source = step.sources[0];
  Triple box = region(to != nullptr ? target : source);
  const std::size_t host_pitch = box[0] * sizeof(Word);
  if (step.kind == Kind::rectangle) box[0] /= 2;
  if (from != nullptr && to != nullptr) return with(clEnqueueCopyImage, from, to, origin, origin, box.data());
  if (host(source) != nullptr)
    return with(clEnqueueWriteImage, to, step.blocking, origin, box.data(), host_pitch, 0, host(source));
  if (host(target) != nullptr)
    return with(clEnqueueReadImage, from, step.blocking, origin, box.data(), host_pitch, 0, host(target));
  if (to != nullptr) return with(clEnqueueCopyBufferToImage, memory(source), to, 0, origin, box.data());
  return with(clEnqueueCopyImageToBuffer, from, memory(target), origin, box.data(), 0);
}

cl_int Cells::transfer_bytes(const Enqueue& with, const Step& step, Index target) const {
  // Half of them name the whole buffer, with an offset.
  const auto side = [&](Index index) -> std::pair<cl_mem, std::size_t> {
    const Cell& cell = program_.cells[index];
    if (cell.home != Cell::Home::buffer || step.salt % 2 == 0) return {memory(index), 0};
    return {buffers_[cell.buffer].get(), cell.offset * sizeof(Word)};
  };
  const Index source = step.sources[0];
  const std::size_t size = bytes(target);
  const auto [from, from_offset] = side(source);
  const auto [to, to_offset] = side(target);
  if (host(source) != nullptr) return with(clEnqueueWriteBuffer, to, step.blocking, to_offset, size, host(source));
  if (host(target) != nullptr) return with(clEnqueueReadBuffer, from, step.blocking, from_offset, size, host(target));
  return with(clEnqueueCopyBuffer, from, to, from_offset, to_offset, size);
}

cl_int Cells::transfer_rectangle(const Enqueue& with, const Step& step, Index target) const {
  const Index source = step.sources[0];
  const std::size_t box[] = {pitch / 2, bytes(target) / pitch, 1};
  if (host(source) != nullptr)
    return with(clEnqueueWriteBufferRect, memory(target), step.blocking, origin, origin, box, pitch, 0, pitch, 0,
                host(source));
  if (host(target) != nullptr)
    return with(clEnqueueReadBufferRect, memory(source), step.blocking, origin, origin, box, pitch, 0, pitch, 0,
                host(target));
  return with(clEnqueueCopyBufferRect, memory(source), memory(target), origin, origin, box, pitch, 0, pitch, 0);
}

cl_int Cells::read(const Enqueue& with, bool blocking, Index cell, Words& words) const {
  words.resize(program_.cells[cell].words);
  if (is_image(cell))
    return with(clEnqueueReadImage, memory(cell), blocking, origin, region(cell).data(), 0, 0, words.data());
  return with(clEnqueueReadBuffer, memory(cell), blocking, 0, bytes(cell), words.data());
}

cl_int Cells::map(const Enqueue& with, bool blocking, Index cell, Word*& mapping) const {
  constexpr cl_map_flags both = CL_MAP_READ | CL_MAP_WRITE;
  mapping = places_[cell].shared.get();
  if (mapping != nullptr) return with(clEnqueueSVMMap, blocking, both, mapping, bytes(cell));
  cl_int status = CL_SUCCESS;
  std::size_t row_pitch = pitch;
  const auto map_image = [&](auto... arguments) { return clEnqueueMapImage(arguments..., &status); };
  const auto map_buffer = [&](auto... arguments) { return clEnqueueMapBuffer(arguments..., &status); };
  mapping = static_cast<Word*>(
      is_image(cell) ? with(map_image, memory(cell), blocking, both, origin, region(cell).data(), &row_pitch, nullptr)
                     : with(map_buffer, memory(cell), blocking, both, 0, bytes(cell)));
  if (row_pitch != pitch) throw Refusal("a mapped image has gaps between its rows");
  return status;
}

cl_int Cells::unmap(const Enqueue& with, Index cell, Word* mapping) const {
  return places_[cell].shared ? with(clEnqueueSVMUnmap, mapping) : with(clEnqueueUnmapMemObject, memory(cell), mapping);
}

}  // namespace model
