// A resident kernel in CUDA C++, on as many blocks as the GPU can hold.

#include <clq/cuda.hpp>
#include <vector>

#include "expect.hpp"

__global__ void add(clq_box* box, int* values, int count) {
  clq_word amount;
  while (clq_receive(box, &amount)) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) values[i] += amount;
    clq_reply(box, values[0]);
  }
}

int main() {
  if (!clq::Device().is_gpu()) return skipped();
  const int count = 1 << 20;
  std::vector<int> h(count);
  clq::Queue q;
  const clq::Buffer<int> d(q, h);

  const std::size_t most = q.resident_limit(add, clq::Grid{1, 256}, d, count);
  clq::Resident adder = q.resident(add, clq::Grid{most, 256}, d, count);
  clq::Reply last;
  for (int amount = 1; amount <= 100; ++amount) last = q.after(last).send(adder, amount);
  q.after(last).read(d, h).wait();

  EXPECT(last.value<int>() == 5050 && h == std::vector<int>(count, 5050));
}
