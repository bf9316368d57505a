#pragma once

#include <cstddef>
#include <cstdint>

#include "bench/findings.hpp"
#include "simt/atomic.hpp"

namespace gpumalloc::workloads::readers {

/// One version of one key's value, which fills the rest of the block. Only `next` changes while a
/// reader may hold the node.
struct alignas(granule_bytes) Node {
  static constexpr unsigned key_bits = 26;
  static constexpr std::uint64_t most_keys = std::uint64_t{1} << (key_bits - 1);
  static constexpr std::uint64_t one_version = std::uint64_t{1} << key_bits;
  /// The stamp of a node that has gone back to the heap. It has no key's bits.
  static constexpr std::uint64_t freed = ~std::uint64_t{0};
  /// In `next`: the node has been replaced, by the one that it now points to.
  static constexpr std::uint64_t replaced = 1;

  /// The version before, so that what was leaked can be found afterwards at no cost to the run.
  std::uint64_t older;
  std::uint64_t stamp;  ///< The version, above the key.
  std::uint64_t next;

  SIMT_FN static Node* at(std::uint64_t word) {
    return static_cast<Node*>(simt::device_pointer(word & ~replaced));
  }

  SIMT_FN static std::uint32_t key_in(std::uint64_t stamp) { return stamp % one_version; }

  [[nodiscard]] SIMT_FN std::uint64_t word() const {
    return reinterpret_cast<std::uintptr_t>(this);
  }

  [[nodiscard]] SIMT_FN bench::Block value(std::size_t node_bytes) {
    return {reinterpret_cast<std::byte*>(this + 1), node_bytes - sizeof(Node)};
  }

  SIMT_FN void write(const Node& header, std::size_t node_bytes) {
    *this = header;
    bench::Pattern(header.stamp).write(value(node_bytes));
  }
};

/// A lock-free map of a fixed set of keys, as sorted lists of consecutive keys, after Harris and
/// Michael. One compare-and-swap marks a node and hangs its replacement behind it. A second, by
/// any writer that passes, unlinks it, and whoever wins that retires it.
struct Map {
  std::uint64_t* heads = nullptr;
  std::uint32_t keys = 0;
  std::uint32_t list_length = 1;
  std::uint32_t node_bytes = 0;

  struct Place {
    std::uint64_t* from;
    Node* node;  ///< Null if a node on the way had been freed or reused.
    std::uint64_t stamp;
    std::uint64_t next;
  };

  [[nodiscard]] SIMT_FN std::uint32_t lists() const { return simt::divide_up(keys, list_length); }

  [[nodiscard]] SIMT_FN std::uint32_t end_of(std::uint32_t list) const {
    return simt::min((list + 1) * list_length, keys);
  }

  /// Changes nothing unless it `unlinks`.
  template <class Retire>
  SIMT_FN Place find(std::uint32_t key, bool unlinks, Retire retire) const {
    const std::uint32_t list = key / list_length;
    Place place{};
    // The least stamp that the next node may have, whose key is the only one that it may have.
    std::uint64_t least = 0;
    for (bool from_head = true;;) {
      if (from_head) {
        place.from = heads + list;
        place.next = simt::load<simt::acquire>(place.from);
        least = std::uint64_t{list} * list_length;
      }
      place.node = Node::at(place.next);
      if (place.node == nullptr) return place;
      place.stamp = simt::load(&place.node->stamp);
      // Acquire: the next node was written before it was linked.
      place.next = simt::load<simt::acquire>(&place.node->next);
      if (Node::key_in(place.stamp) != Node::key_in(least) || place.stamp < least) return {};

      from_head = false;
      if ((place.next & Node::replaced) != 0) {
        least = place.stamp + Node::one_version;
        if (!unlinks) continue;
        // Release: passes the replacement's contents on to those who come by the new link.
        simt::fence<simt::release>();
        from_head = !unlink(place, Node::at(place.next), retire);
      } else if (Node::key_in(least) == key) {
        return place;
      } else {
        place.from = &place.node->next;
        least = Node::key_in(least) + 1;
      }
    }
  }

  /// Whether the node still is what `find` saw, with the value that belongs to that.
  [[nodiscard]] SIMT_FN bool read(const Place& place) const {
    const bool matches = bench::Pattern(place.stamp).matches(place.node->value(node_bytes));
    return simt::load(&place.node->stamp) == place.stamp && matches;
  }

  /// Makes `fresh` the next version, unless the node or its successor has changed since `find`.
  SIMT_FN bool replace(const Place& place, Node* fresh) const {
    fresh->write({place.node->word(), place.stamp + Node::one_version, place.next}, node_bytes);
    // Release, for this link and for the one that `unlink` makes.
    simt::fence<simt::release>();
    return simt::compare_and_swap(&place.node->next, place.next, fresh->word() | Node::replaced) ==
           place.next;
  }

  /// Follows a release fence.
  template <class Retire>
  SIMT_FN static bool unlink(const Place& place, const Node* replacement, Retire retire) {
    const std::uint64_t old = place.node->word();
    if (simt::compare_and_swap(place.from, old, replacement->word()) != old) return false;
    retire(place.node);
    return true;
  }
};

}  // namespace gpumalloc::workloads::readers
