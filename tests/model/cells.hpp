#pragma once

#include <array>
#include <memory>

#include "calls.hpp"
#include "program.hpp"

namespace model {

/// The memory of one run of a program, and the commands on it. The program's edges keep its threads apart.
class Cells {
 public:
  /// `queue` gives them their first contents.
  Cells(const Program& program, cl_context context, cl_command_queue queue);

  /// Null unless the cell is on the host.
  Word* host(Index cell) const { return places_[cell].host; }
  /// Null if it is on the host, or a temporary one that does not exist.
  cl_mem memory(Index cell) const { return places_[cell].memory.get(); }

  cl_int create_temporary(Index cell);
  void release_temporary(Index cell) { places_[cell].memory.reset(); }

  cl_int launch(const Enqueue& with, cl_kernel kernel, const Step& step, Index target) const;
  cl_int fill(const Enqueue& with, const Step& step, Index target) const;
  /// A whole cell or a rectangle. `paint` is the kernel that writes an image.
  cl_int transfer(const Enqueue& with, cl_kernel paint, const Step& step, Index target) const;
  cl_int read(const Enqueue& with, bool blocking, Index cell, Words& words) const;
  cl_int map(const Enqueue& with, bool blocking, Index cell, Word*& mapping) const;
  cl_int unmap(const Enqueue& with, Index cell, Word* mapping) const;

 private:
  using Memory = Owned<cl_mem, clReleaseMemObject>;
  using Triple = std::array<std::size_t, 3>;

  struct Place {
    std::shared_ptr<Word> shared;  // What `memory` lies over, if anything.
    Memory memory;
    Memory row;  // An image over `memory`.
    Word* host = nullptr;
  };

  void make_buffers();
  void make_place(Index cell, const Enqueue& with);
  Word* new_words(Index cell);

  std::size_t bytes(Index cell) const { return program_.cells[cell].words * sizeof(Word); }
  bool is_image(Index cell) const { return program_.cells[cell].home == Cell::Home::image; }
  /// Of the cell's image, in pixels.
  Triple region(Index cell) const;
  /// Where a step is to name a cell by its address, or as an image; otherwise null.
  Word* as_address(const Step& step, Index cell) const;
  cl_mem as_image(const Step& step, Index cell) const;

  bool set_cell(cl_kernel kernel, cl_uint argument, Index cell) const;
  cl_int transfer_pixels(const Enqueue& with, const Step& step, Index target, cl_mem from, cl_mem to) const;
  cl_int transfer_bytes(const Enqueue& with, const Step& step, Index target) const;
  cl_int transfer_rectangle(const Enqueue& with, const Step& step, Index target) const;

  const Program& program_;
  cl_context context_;
  std::vector<Words> backing_;
  std::vector<Memory> buffers_;
  std::vector<Place> places_;
};

}  // namespace model
