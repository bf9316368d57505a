#pragma once

#include <cstddef>
#include <cstdint>

#include "bench/binding.hpp"
#include "bench/findings.hpp"
#include "simt/warp.hpp"
#include "workloads/alloc_free/kernels.hpp"

namespace gpumalloc::workloads::graph {

/// An array has room for the next power of two of its edges, and a vertex with none has no array.
SIMT_FN std::size_t array_bytes(std::uint32_t degree) {
  if (degree < 2) return degree * sizeof(std::uint32_t);
  return sizeof(std::uint32_t) << (simt::highest_bit(degree - 1) + 1);
}

/// The graph on the device, by vertex.
struct Adjacency {
  /// In place of the degree of a vertex that was refused an array. It takes no further part.
  static constexpr std::uint32_t lost = ~0U;

  void** arrays = nullptr;
  std::uint32_t* degrees = nullptr;
};

/// Values by vertex, as compressed rows.
struct Rows {
  const std::uint64_t* offsets = nullptr;
  const std::uint32_t* values = nullptr;
};

struct Changes {
  Adjacency graph;
  Rows rows;  ///< Targets to append, or else places whose edge gives way to the array's last.
  bool inserts = true;
  bench::Bounds bounds;
  bench::Findings* findings = nullptr;
};

/// Each vertex's thread makes its changes, and moves to another array if their number calls for it.
struct Update {
  using Args = Changes;

  template <class Client>
  SIMT_FN static void run(Client& client, const bench::Population& population, const Args& args) {
    const std::uint32_t vertex = population.member();
    const Task task = population.takes_part() ? task_of(args, vertex) : Task{};
    const std::uint32_t after = args.inserts ? task.degree + task.count : task.degree - task.count;
    if (!args.inserts) erase(task);

    const bool moves = array_bytes(after) != array_bytes(task.degree);
    std::uint32_t* array = moves ? nullptr : task.array;
    if (moves && after != 0) {
      array = static_cast<std::uint32_t*>(
          bench::get_safe_block(client, array_bytes(after), vertex, args.bounds, args.findings));
    }
    const bool has_array = array != nullptr;
    copy(array, task.array, moves && has_array ? simt::min(task.degree, after) : 0);
    if (args.inserts) {
      copy(has_array ? array + task.degree : nullptr, task.values, has_array ? task.count : 0);
    }

    if (moves) {
      client.free(task.array);
      args.graph.arrays[vertex] = array;
    }
    if (task.count != 0) {
      args.graph.degrees[vertex] = has_array || after == 0 ? after : Adjacency::lost;
    }
  }

 private:
  struct Task {
    std::uint32_t* array = nullptr;
    const std::uint32_t* values = nullptr;
    std::uint32_t degree = 0;
    std::uint32_t count = 0;
  };

  SIMT_FN static Task task_of(const Args& args, std::uint32_t vertex) {
    const std::uint64_t first = args.rows.offsets[vertex];
    const Task task{static_cast<std::uint32_t*>(args.graph.arrays[vertex]),
                    args.rows.values + first, args.graph.degrees[vertex],
                    static_cast<std::uint32_t>(args.rows.offsets[vertex + 1] - first)};
    return task.degree != Adjacency::lost ? task : Task{};
  }

  SIMT_FN static void erase(const Task& task) {
    for (std::uint32_t done = 0; done < task.count; ++done) {
      task.array[task.values[done]] = task.array[task.degree - 1 - done];
    }
  }

  /// By all of the warp, which shares each long copy: one thread would take longer over a hub than
  /// the allocator takes over the whole graph.
  SIMT_FN static void copy(std::uint32_t* to, const std::uint32_t* from, std::uint32_t count) {
    constexpr std::uint32_t short_enough = 32;
    const auto warp = simt::Lanes::whole_warp();
    if (count <= short_enough) copy_share(to, from, count, 0, 1);
    // These two put the others' accesses between an owner's malloc or writes, and its free.
    warp.sync();
    for (std::uint32_t owners = warp.ballot(count > short_enough); owners != 0;) {
      const unsigned owner = simt::pop_bit(owners, 0);
      std::uint32_t* target = warp.shuffle(to, owner);
      const std::uint32_t* source = warp.shuffle(from, owner);
      copy_share(target, source, warp.shuffle(count, owner), simt::lane(), warp.size());
    }
    warp.sync();
  }

  /// Loads several before it stores any, so that their trips to memory overlap.
  SIMT_FN static void copy_share(std::uint32_t* to, const std::uint32_t* from, std::uint32_t count,
                                 std::uint32_t first, std::uint32_t stride) {
    constexpr std::uint32_t together = 8;
    SIMT_ROLLED
    for (; first < count; first += together * stride) {
      std::uint32_t values[together]{};
      for (std::uint32_t each = 0; each < together; ++each) {
        if (first + each * stride < count) values[each] = from[first + each * stride];
      }
      for (std::uint32_t each = 0; each < together; ++each) {
        if (first + each * stride < count) to[first + each * stride] = values[each];
      }
    }
  }
};

}  // namespace gpumalloc::workloads::graph

namespace gpumalloc::workloads {

/// A thread for each vertex builds its adjacency array, which batches of updates grow and shrink.
struct DynamicGraph {
  using Kernels = bench::Ungrouped<graph::Update, AllocFree::Free>;

  static bench::Workload describe();
};

}  // namespace gpumalloc::workloads
