#include "workloads/reclaim/audit.hpp"

#include "simt/kernel.hpp"

namespace gpumalloc::workloads::readers {
namespace {

struct AuditList {
  SIMT_FN static void run(const Map& map, const bench::Bounds& bounds, bench::Findings* findings,
                          std::uint64_t* updates) {
    if (simt::thread_index() >= map.lists()) return;
    const auto list = static_cast<std::uint32_t>(simt::thread_index());
    std::uint64_t versions = 0;
    std::uint64_t word = map.heads[list];
    for (std::uint32_t key = list * map.list_length; key < map.end_of(list); ++key) {
      Node* node = Node::at(word);
      const bench::Block block{reinterpret_cast<std::byte*>(node), map.node_bytes};
      if (node == nullptr || bounds.inspect(block) != bench::Flaw::none ||
          !is_sound(map, node, key)) {
        findings->add_flaw(bench::Flaw::overwritten, key, block);
        return;
      }
      versions += node->stamp / Node::one_version;
      word = node->next;
    }
    simt::fetch_add(updates, versions);
  }

  SIMT_FN static bool is_sound(const Map& map, Node* node, std::uint32_t key) {
    const bool is_last = key + 1 == map.end_of(key / map.list_length);
    return Node::key_in(node->stamp) == key && node->next % granule_bytes == 0 &&
           (node->next == 0) == is_last && map.read({nullptr, node, node->stamp, node->next});
  }
};

}  // namespace

std::uint64_t audit(simt::Device& device, const Map& map, const bench::Checker& checker) {
  simt::Buffer<std::uint64_t> updates(device.memory(), 1);
  updates.zero();
  device.run(simt::make_kernel<AuditList, Map, bench::Bounds, bench::Findings*, std::uint64_t*>(),
             simt::cover(map.lists()), map, checker.bounds(), checker.findings(), updates.data());
  return device.memory().read(updates.data());
}

}  // namespace gpumalloc::workloads::readers
