#pragma once

// A random OpenCL program, as data.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace model {

using Word = std::uint32_t;
using Words = std::vector<Word>;
/// Of a step, cell, queue or thread.
using Index = std::size_t;

/// A range of memory that steps read and write whole.
struct Cell {
  /// An image is 2D. A `shared` cell is an allocation of shared virtual memory, with a buffer over it.
  enum class Home { buffer, temporary_buffer, image, shared, host, pinned_host };

  Home home = Home::buffer;
  std::size_t words = 0;
  Index buffer = 0;  ///< Cells with the home `buffer` are sub-buffers of a few.
  std::size_t offset = 0;
};

enum class Kind {
  // Commands that change `target`, from `sources` and `salt`.
  kernel,
  native_kernel,
  host_task,  ///< On host cells, which clq cannot see.
  transfer,   ///< A read, write or copy, as the cells' homes say.
  rectangle,  ///< The same for the first half of each row.
  fill,
  map,
  edit,  ///< A host task on the mapping that the step before it made.
  unmap,
  // Other commands.
  probe,  ///< Reads a cell, to be compared with the model.
  marker,
  barrier,
  // What the host does.
  gate,  ///< Makes a user event.
  open,  ///< Sets the gate in `after`.
  fail,
  wait,
  poll,
  flush,
  finish,
  create,  ///< A temporary buffer.
  release,
};

constexpr bool is_command(Kind kind) { return kind < Kind::gate; }

struct Step {
  /// What the program does with a command's event.
  enum class Event { kept, released_at_once, not_taken };

  Kind kind = Kind::marker;
  Index thread = 0;
  Index queue = 0;
  std::optional<Index> target;
  std::vector<Index> sources;
  std::vector<Index> after;  ///< The wait list.
  Word salt = 0;
  Word delay = 0;  ///< Rounds of work between a kernel's reads and its write.
  bool blocking = false;
  bool callback = false;
  Event event = Event::kept;
};

struct Queue {
  bool in_order = false;
  bool profiling = false;
  /// Threads enqueue to it in any order, so it gets no barrier or finish. At the others they take turns.
  bool contended = false;
};

/// Each thread makes its own steps in order. Unless an edge has been dropped, the result is that of making all of them
/// in order, one at a time.
struct Program {
  unsigned seed = 0;
  std::size_t threads = 1;
  bool uses_images_and_svm = false;
  std::vector<Queue> queues;
  std::vector<std::size_t> buffer_words;
  std::vector<Cell> cells;
  std::vector<Step> steps;
};

/// Whether a kernel makes this transfer, as it does one from shared virtual memory or every other buffer to an image.
inline bool is_painted(const Program& program, const Step& step) {
  if (step.kind != Kind::transfer || program.cells[step.target.value_or(0)].home != Cell::Home::image) return false;
  const Cell::Home from = program.cells[step.sources[0]].home;
  return from == Cell::Home::shared || (from == Cell::Home::buffer && step.sources[0] % 2 == 0);
}

/// For a step of the kind `kernel`, whose first source may be an image.
inline const char* kernel_of(const Program& program, const Step& step) {
  return program.cells[step.sources[0]].home == Cell::Home::image ? "mix_image" : "mix_cells";
}

struct Options {
  std::size_t steps = 1000;  ///< At least.
  std::size_t most_threads = 4;
  /// Transfers of the first two sizes go through a slot, and those of the last in two chunks.
  std::array<std::size_t, 3> cell_words{32, 1024, 40960};
  bool failures = true;
  bool hidden_accesses = true;  ///< Host tasks and maps, whose accesses clq cannot see.
};

/// With an odd seed it has images and shared virtual memory.
Program generate(unsigned seed, const Options& options = {});

}  // namespace model
