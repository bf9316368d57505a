#pragma once

#include <cstdint>

#include "allocators/reclaim/domain.hpp"
#include "bench/findings.hpp"
#include "bench/population.hpp"
#include "simt/wait.hpp"
#include "simt/warp.hpp"
#include "workloads/reclaim/ledger.hpp"
#include "workloads/reclaim/map.hpp"

// What each thread does to the map, whatever becomes of the nodes that it retires.
namespace gpumalloc::workloads::readers {

enum class Step : std::uint8_t { nothing, build, run, drain, demolish };

/// What becomes of a retired node.
enum class Fate : std::uint8_t { limbo, leaked, freed_at_once };

struct Plan {
  Step step = Step::nothing;
  Fate fate = Fate::leaked;
  bool stamps = false;  ///< Whether nodes are overwritten as they are freed.
  Map map;
  std::uint32_t members = 0;
  std::uint32_t operations = 0;
  std::uint32_t between_checkpoints = 1;
  std::uint32_t update_percent = 0;
  std::uint32_t salt = 0;
  std::uint64_t stall_ns = 0;
  reclaim::Domain domain;
  Ledger ledger;
  bench::Bounds bounds;
  bench::Findings* findings = nullptr;
};

/// Null also in place of a block that is not safe to touch.
template <class Heap>
SIMT_FN Node* allocate_node(Heap& heap, const Plan& plan, std::uint32_t key) {
  return static_cast<Node*>(
      bench::get_safe_block(heap, plan.map.node_bytes, key, plan.bounds, plan.findings));
}

/// A list that meets a null lacks its first keys.
template <class Heap>
SIMT_FN void build_list(Heap& heap, const Plan& plan, std::uint32_t list) {
  const Map& map = plan.map;
  std::uint64_t head = 0;
  for (std::uint32_t key = map.end_of(list); key-- > list * map.list_length;) {
    Node* node = allocate_node(heap, plan, key);
    if (node == nullptr) break;
    node->write({0, key, head}, map.node_bytes);
    head = node->word();
  }
  map.heads[list] = head;
}

/// Frees the list's nodes, and the older versions that were leaked.
template <class Heap>
SIMT_FN void demolish_list(Heap& heap, const Plan& plan, std::uint32_t list) {
  for (std::uint64_t current = plan.map.heads[list]; current != 0;) {
    std::uint64_t version = current;
    current = Node::at(current)->next;
    while (version != 0) {
      Node* node = Node::at(version);
      version = plan.fate == Fate::leaked ? node->older : 0;
      heap.free(node);
    }
  }
}

/// One thread's lookups and updates, of keys drawn uniformly.
class Worker {
 public:
  /// `lanes` make each operation together.
  SIMT_FN Worker(const Plan& plan, std::uint32_t member, simt::Lanes lanes)
      : plan_(plan),
        lanes_(lanes),
        seed_(simt::scramble(member ^ plan.salt)),
        stalls_(member == 0 && plan.stall_ns != 0) {}

  template <class Heap, class Retire>
  SIMT_FN void operate(std::uint32_t number, Heap& heap, Retire retire) {
    const std::uint32_t draw = simt::scramble(seed_ ^ simt::scramble(number));
    const std::uint32_t key = simt::multiply_high(draw, plan_.map.keys);
    const bool stalls = stalls_ && number == plan_.operations / 4;
    Node* fresh = nullptr;
    if (simt::multiply_high(simt::scramble(~draw), 100) < plan_.update_percent && writes_ &&
        !stalls) {
      fresh = allocate_node(heap, plan_, key);
      // Some backends take milliseconds to refuse, and one null already settles the case's status.
      writes_ = fresh != nullptr;
    }
    if (!visit(key, fresh, stalls, retire)) simt::fetch_add(&plan_.ledger.totals->stale_reads, 1);
  }

 private:
  /// Replaces the key's node with `fresh`, or without one reads it. Returns whether every node
  /// that it met was intact.
  template <class Retire>
  SIMT_FN bool visit(std::uint32_t key, Node* fresh, bool stalls, Retire retire) const {
    const Map& map = plan_.map;
    bool intact = true;
    // Lanes that found their nodes at different depths would otherwise go on in turns.
    for (bool busy = true, replaced = false; lanes_.ballot(busy) != 0;) {
      const Map::Place place = busy ? map.find(key, fresh != nullptr, retire) : Map::Place{};
      lanes_.sync();
      if (!busy) continue;
      intact = place.node != nullptr;
      // After a replacement, that search has unlinked the old node, if nobody else had.
      busy = intact && !replaced;
      if (busy && fresh == nullptr) {
        if (stalls) stall();
        intact = map.read(place);
        busy = false;
      } else if (busy) {
        replaced = map.replace(place, fresh);
        busy = !(replaced && Map::unlink(place, fresh, retire));
      }
    }
    return intact;
  }

  SIMT_FN void stall() const {
    const std::uint64_t start = simt::now_ns();
    for (std::uint64_t stalled = 0; stalled < plan_.stall_ns;) {
      simt::pause("the end of its stall", 1000);
      stalled = simt::now_ns() - start;
      // On every pass, or the CPU executor would take a long stall for a deadlock.
      simt::store(&plan_.ledger.totals->stalled_ns, stalled);
    }
  }

  const Plan& plan_;
  simt::Lanes lanes_;
  std::uint32_t seed_;
  bool stalls_;
  bool writes_ = true;
};

}  // namespace gpumalloc::workloads::readers
