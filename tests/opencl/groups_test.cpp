// Sub-group functions and work-group collective ones, for whatever sub-group size the device has.

#include <array>
#include <map>
#include <numeric>

#include "fixture.hpp"

namespace opencl_test {
namespace {

/// What one work-item reports. Its own value is a function of `item`.
struct Report {
  cl_uint item, group, rank, sub_group, lane, size, count;
  std::array<cl_uint, 9> results;
};

using Reports = std::vector<Report>;

cl_uint value_of(const Report& one) { return one.item * 2654435761U; }

cl_uint sum_of(Reports::const_iterator first, Reports::const_iterator last) {
  return std::accumulate(first, last, 0U, [](cl_uint sum, const Report& one) { return sum + value_of(one); });
}

class Groups : public OpenCl {
 protected:
  /// `body` has the work-item's value in `x`, and fills in `r`.
  cl_kernel reporting(const std::string& body) {
    const std::string code = R"(
      #pragma OPENCL EXTENSION cl_khr_fp16 : enable
      kernel void k(global uint* reports) {
        global uint* r = reports + 16 * get_global_linear_id();
        const uint x = (uint)get_global_linear_id() * 2654435761u, lane = get_sub_group_local_id();
        *r++ = get_global_linear_id();
        *r++ = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
        *r++ = get_local_linear_id();
        *r++ = get_sub_group_id();
        *r++ = lane;
        *r++ = get_sub_group_size();
        *r++ = get_num_sub_groups();)" +
                             body + "}";
    return kernel(code.c_str(), "-cl-std=CL3.0");
  }

  /// Runs the kernel with short sub-groups and partial work-groups too, and gives each work-group's reports in order.
  std::vector<Reports> work_groups(cl_kernel function) {
    const size_t most = info<size_t>(clGetKernelWorkGroupInfo, function, device, CL_KERNEL_WORK_GROUP_SIZE);
    const std::pair<Sizes, Sizes> shapes[] = {
        {{2}, {1}}, {{128}, {64}}, {{most + 33}, {most}}, {{30, 9}, {21, 5}}, {{9, 7, 5}, {5, 4, 3}}};
    std::vector<Reports> all;
    for (const auto& [global, local] : shapes) {
      cl_mem out = buffer(std::accumulate(global.begin(), global.end(), sizeof(Report), std::multiplies()));
      set_arguments(function, out);
      enqueue({}, clEnqueueNDRangeKernel, ordered, function, global.size(), nullptr, global.data(), local.data());
      std::map<cl_uint, Reports> groups;
      for (const Report& one : contents<Report>(out)) groups[one.group].push_back(one);
      for (const auto& [number, group] : groups) all.push_back(group);
    }
    return all;
  }

  std::vector<Reports> sub_groups(cl_kernel function) {
    std::vector<Reports> all;
    for (const Reports& group : work_groups(function)) {
      for (const Report& one : group) {
        if (one.lane == 0 || all.empty()) all.emplace_back();
        all.back().push_back(one);
      }
    }
    return all;
  }

  template <class Input>
  Sizes ask(cl_kernel function, cl_kernel_sub_group_info name, const Input& input, size_t answers = 1) {
    Sizes answer(answers);
    ok(clGetKernelSubGroupInfo(function, device, name, sizeof input, &input, answers * sizeof(size_t), answer.data(),
                               nullptr));
    return answer;
  }
};

TEST_F(Groups, SubGroupsAreConsecutiveWorkItemsAsTheQueriesSay) {
  cl_kernel function = reporting("r[0] = get_max_sub_group_size(); r[1] = sub_group_ballot_bit_count((uint4)~0);");
  const size_t width = ask(function, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, size_t{64})[0];
  for (const Reports& group : work_groups(function)) {
    const size_t count = ask(function, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, group.size())[0];
    for (size_t rank = 0; rank < group.size(); ++rank) {
      const Report& one = group[rank];
      const size_t size = std::min(width, group.size() - rank / width * width);
      ASSERT_EQ((Sizes{one.rank, one.sub_group, one.lane, one.size, one.count, one.results[0], one.results[1]}),
                (Sizes{rank, rank / width, rank % width, size, count, width, width}));
    }
  }
  EXPECT_EQ(ask(function, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, size_t{3}, 2), (Sizes{3 * width, 1}));
  EXPECT_EQ(ask(function, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, size_t{5000}, 3), Sizes(3));

  size_t word = 1;
  const auto code = [&](cl_kernel_sub_group_info name, size_t input_size, const void* input) {
    return clGetKernelSubGroupInfo(function, device, name, input_size, input, sizeof word, &word, nullptr);
  };
  EXPECT_EQ(code(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, sizeof word, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(code(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 3, &word), CL_INVALID_VALUE);
  EXPECT_EQ(code(CL_KERNEL_NUM_ARGS, 0, nullptr), CL_INVALID_VALUE);
}

TEST_F(Groups, SubGroupsScanReduceAndShuffle) {
  cl_kernel function = reporting(R"(
    const uint size = get_sub_group_size();
    r[0] = sub_group_reduce_add(x);
    r[1] = sub_group_scan_exclusive_add(x);
    r[2] = sub_group_scan_inclusive_max((double)x);
    r[3] = sub_group_broadcast((ulong2)(0, (ulong)x << 32), size - 1).y >> 32;
    r[4] = sub_group_shuffle(x, (lane + 3) % size);
    r[5] = sub_group_shuffle_down(x, 1);
    r[6] = sub_group_reduce_add((half)1);
    r[7] = 2 * !!sub_group_any(lane == size - 1) + !!sub_group_all(lane != 5);)");
  for (const Reports& lanes : sub_groups(function)) {
    const auto size = static_cast<cl_uint>(lanes.size());
    cl_uint largest = 0;
    for (cl_uint lane = 0; lane < size; ++lane) {
      const auto& r = lanes[lane].results;
      largest = std::max(largest, value_of(lanes[lane]));
      ASSERT_EQ(Words(r.begin(), r.begin() + 8),
                (Words{sum_of(lanes.begin(), lanes.end()), sum_of(lanes.begin(), lanes.begin() + lane), largest,
                       value_of(lanes.back()), value_of(lanes[(lane + 3) % size]),
                       lane + 1 < size ? value_of(lanes[lane + 1]) : r[5], size, size > 5 ? 2U : 3U}));
    }
  }
}

TEST_F(Groups, BallotsCountOnlyTheWorkItemsThatTakeTheBranch) {
  cl_kernel function = reporting(R"(
    uint rounds = 0;
    for (uint left = x; left % 4 != 0; left /= 4) ++rounds;
    r[0] = sub_group_ballot_bit_count(sub_group_ballot(rounds < 99));
    if (x >> 31) {
      r[1] = sub_group_ballot(1).x;
      r[2] = sub_group_broadcast_first(x);
    } else {
      r[2] = sub_group_broadcast_first(x);
      r[1] = sub_group_ballot(1).x;
    }
    r[3] = sub_group_ballot_exclusive_scan(sub_group_ballot(x >> 31));
    if (x >> 31) r[4] = !!sub_group_elect(); else r[4] = !!sub_group_non_uniform_all_equal(x >> 31);)");
  for (const Reports& lanes : sub_groups(function)) {
    cl_uint high_before = 0;
    for (const Report& one : lanes) {
      const cl_uint side = value_of(one) >> 31;
      cl_uint mask = 0;
      for (const Report& other : lanes) mask |= static_cast<cl_uint>(value_of(other) >> 31 == side) << other.lane;
      ASSERT_EQ(Words(one.results.begin(), one.results.begin() + 5),
                (Words{one.size, mask, value_of(lanes[__builtin_ctz(mask)]), high_before, !side || high_before == 0}));
      high_before += side;
    }
  }
}

TEST_F(Groups, ABallotInABranchThatLeavesALoopCountsOnlyThoseThatLeaveInItsRound) {
  cl_kernel function = reporting(R"(
    const uint key = x >> 30;
    int left = 64;
    while (--left != 0) {
      if (sub_group_broadcast_first(key) == key) {
        r[0] = sub_group_ballot(1).x;
        break;
      }
    }
    sub_group_barrier(0);
    for (bool done = false; !done;) {
      if (sub_group_broadcast_first(key) == key) {
        r[1] = sub_group_ballot(1).x;
        done = true;
      }
    }
    sub_group_barrier(0);
    for (uint i = 0;; ++i) {
      if (i == key) break;
    }
    r[2] = sub_group_ballot_bit_count(sub_group_ballot(1));
    for (uint i = 0;; ++i) {
      if (i == key) {
        r[3] = sub_group_ballot(1).x;
        r[4] = sub_group_broadcast_first(x);
        return;
      }
    })");
  for (const Reports& lanes : sub_groups(function)) {
    for (const Report& one : lanes) {
      cl_uint mask = 0;
      for (const Report& other : lanes)
        mask |= static_cast<cl_uint>(value_of(other) >> 30 == value_of(one) >> 30) << other.lane;
      ASSERT_EQ(Words(one.results.begin(), one.results.begin() + 5),
                (Words{mask, mask, one.size, mask, value_of(lanes[__builtin_ctz(mask)])}));
    }
  }
}

TEST_F(Groups, WorkGroupsScanReduceAndBroadcastOneCallAfterAnother) {
  cl_kernel function = reporting(R"(
    uint total = 0;
    for (int i = 0; i < 3; ++i) total += work_group_reduce_add(x + i) - work_group_reduce_add(i);
    r[0] = total;
    r[1] = work_group_scan_inclusive_add((ulong)x << 32) >> 32;
    r[2] = work_group_scan_exclusive_min(x);
    r[3] = work_group_broadcast(x, get_local_size(0) - 1, get_local_size(1) - 1, get_local_size(2) - 1);
    r[4] = work_group_reduce_max((float)get_local_linear_id());
    r[5] = 2 * !!work_group_any(get_local_linear_id() == 40) + !!work_group_all(get_local_linear_id() != 32);)");
  for (const Reports& group : work_groups(function)) {
    const auto size = static_cast<cl_uint>(group.size());
    const cl_uint total = sum_of(group.begin(), group.end());
    cl_uint sum = 0;
    cl_uint least = CL_UINT_MAX;
    for (const Report& one : group) {
      sum += value_of(one);
      ASSERT_EQ(Words(one.results.begin(), one.results.begin() + 6),
                (Words{3 * total, sum, least, value_of(group.back()), size - 1, 2U * (size > 40) + (size <= 32)}));
      least = std::min(least, value_of(one));
    }
  }
}

TEST_F(Groups, ASubGroupMayWaitForAnother) {
  cl_kernel function = reporting(R"(
    local atomic_uint turn;
    if (get_local_linear_id() == 0) atomic_init(&turn, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint mine = get_num_sub_groups() - 1 - get_sub_group_id();
    if (lane == 0) {
      uint tries = 1 << 22;
      while (atomic_load(&turn) != mine && --tries != 0) continue;
      if (tries != 0) atomic_store(&turn, mine + 1);
    }
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    r[0] = atomic_load(&turn);)");
  for (const Reports& group : work_groups(function)) {
    for (const Report& one : group) ASSERT_EQ(one.results[0], one.count);
  }
}

}  // namespace
}  // namespace opencl_test
