// Heat spreads over a grid whose rows are shared out among MPI ranks. In each step a host task exchanges the edge rows
// with the neighbours while a kernel works on the interior:
//
//   step before -+- interior kernel -----------------------------------------+- next step
//                +- read edge rows - exchange - write halo rows - edge kernel -+
//
//   mpirun -np 2 mpi_stencil
//
// To check its result each rank computes the whole grid. On GPUs that takes 1.5 GiB of memory times the ranks.

#include <mpi.h>

#include <array>
#include <clq/clq.hpp>
#include <cstdint>
#include <utility>
#include <vector>

#include "expect.hpp"

namespace {

constexpr std::size_t width = 4096;
constexpr int steps = 10;

// On integers, so that the result can be checked exactly. Both axes wrap around.
// `now` starts a row above `next`.
constexpr const char* source = R"(
kernel void spread(global int* next, global const int* now) {
  const size_t width = get_global_size(0), x = get_global_id(0), row = (get_global_id(1) + 1) * width;
  next[row - width + x] = (4 * now[row + x] + now[row - width + x] + now[row + width + x] +
                           now[row + (x + 1) % width] + now[row + (x + width - 1) % width]) / 8;
}
)";

using Row = std::array<int, width>;

struct Halo {
  void exchange(const clq::Event& interior) {
    overlaps += interior.done() ? 0 : 1;
    MPI_Sendrecv(top.data(), width, MPI_INT, above, 0, from_below.data(), width, MPI_INT, below, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(bottom.data(), width, MPI_INT, below, 1, from_above.data(), width, MPI_INT, above, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  }

  int above, below;  // Ranks.
  int overlaps = 0;  // Exchanges that began while their step's interior kernel had not ended.
  Row top{}, bottom{}, from_above{}, from_below{};
};

// Each rank has `rows` rows, and a halo row above and below.
std::vector<int> run(const clq::Device& device, const int* first, std::size_t rows, int rank, int ranks) {
  Halo halo{(rank + ranks - 1) % ranks, (rank + 1) % ranks};
  std::vector<int> result(rows * width);
  const clq::Queue q(device);
  const clq::Queue edges(device, clq::high_priority);  // Its commands need not wait for the interior to leave room.
  const clq::Kernel spread = clq::Program(q, source).kernel("spread");
  clq::Buffer<int> now(q, (rows + 2) * width);
  clq::Buffer<int> next(q, (rows + 2) * width);

  // On sub-buffers, so that `clq run --check` can tell the rows apart.
  const auto update = [&](const clq::Queue& on, const auto& events, std::size_t row, std::size_t count) {
    return on.after(events).launch(spread, clq::Range{width, count}, next.slice(row * width, count * width),
                                   now.slice((row - 1) * width, (count + 2) * width));
  };

  std::vector<clq::Event> before{q.write(now, clq::View(first, rows * width), width)};
  for (int step = 0; step < steps; ++step) {
    auto interior = update(q, before, 2, rows - 2);
    auto top = edges.after(before).read(now, halo.top, width);
    auto bottom = edges.after(before).read(now, halo.bottom, rows * width);
    auto exchanged = edges.after(top, bottom).host(&Halo::exchange, &halo, interior);
    auto above = edges.after(exchanged).write(now, halo.from_above, 0);
    auto below = edges.after(exchanged).write(now, halo.from_below, (rows + 1) * width);
    before = {interior, update(edges, above, 1, 1), update(edges, below, rows, 1)};
    std::swap(now, next);
  }
  q.after(before).read(now, result, width).wait();
  std::printf("rank %d of %d, on %s: %d of %d exchanges overlapped the interior\n", rank, ranks, device.name().c_str(),
              halo.overlaps, steps);
  return result;
}

std::vector<int> run_on_one_core(std::vector<int> now) {
  const std::size_t size = now.size();
  std::vector<int> next(size);
  for (int step = 0; step < steps; ++step, now.swap(next)) {
    for (std::size_t row = 0; row < size; row += width) {
      const int* const up = &now[(row + size - width) % size];
      const int* const here = &now[row];
      const int* const down = &now[(row + width) % size];
      for (std::size_t x = 0; x < width; ++x)
        next[row + x] = (4 * here[x] + up[x] + down[x] + here[(x + 1) % width] + here[(x + width - 1) % width]) / 8;
    }
  }
  return now;
}

}  // namespace

int main(int argc, char** argv) {
  int threads = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &threads);  // Tasks run on clq's threads, here one at a time.
  EXPECT(threads >= MPI_THREAD_SERIALIZED);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  const std::vector<clq::Device> devices = clq::Device::all();
  const clq::Device& device = devices[rank % devices.size()];
  // Enough for the interior to outlast the start of an exchange.
  std::uint64_t rows = device.is_gpu() ? 32768 : 1024;
  MPI_Bcast(&rows, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);

  std::vector<int> grid(ranks * rows * width);
  for (std::size_t i = 0; i < grid.size(); ++i) grid[i] = static_cast<int>(i * i % 1000003);
  const std::size_t mine = rank * rows * width;
  const std::vector<int> result = run(device, &grid[mine], rows, rank, ranks);

  const std::vector<int> expected = run_on_one_core(grid);
  EXPECT(std::equal(result.begin(), result.end(), &expected[mine]));
  MPI_Finalize();
}
