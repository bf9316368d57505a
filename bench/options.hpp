#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "bench/member_sizes.hpp"
#include "simt/device.hpp"

namespace gpumalloc::bench {

struct SizeBin {
  std::uint64_t size = 0;
  std::uint64_t count = 0;

  // nvcc leaves the implicit one undefined.
  friend bool operator==(const SizeBin&, const SizeBin&) = default;
  friend auto operator<=>(const SizeBin&, const SizeBin&) = default;
};

/// Request sizes, each as likely as its count. Two with the same bins are the same.
struct SizeHistogram {
  /// Never empty; by rising size, with no size twice and no zero count.
  std::vector<SizeBin> bins;
  std::string path;

  friend bool operator==(const SizeHistogram& a, const SizeHistogram& b) {
    return a.bins == b.bins;
  }
  friend auto operator<=>(const SizeHistogram& a, const SizeHistogram& b) {
    return a.bins <=> b.bins;
  }
};

/// A graph that `load_graph` can produce. Two files that hold the same graph are the same.
struct GraphSource {
  unsigned rmat_scale = 0;   ///< Zero for a file.
  std::uint64_t digest = 0;  ///< Of a file's graph.
  std::uint64_t vertices = 0;
  std::string path;

  friend bool operator==(const GraphSource& a, const GraphSource& b) {
    return a.rmat_scale == b.rmat_scale && a.digest == b.digest;
  }
  friend auto operator<=>(const GraphSource& a, const GraphSource& b) {
    return a.rmat_scale != b.rmat_scale ? a.rmat_scale <=> b.rmat_scale : a.digest <=> b.digest;
  }
};

enum class OptionKind : std::uint8_t {
  count,  ///< A number; `100k` is 100,000.
  bytes,  ///< A number; `4k` is 4,096.
  sizes,  ///< A SizeRange: `64` or `16-4096`.
  block,  ///< An Extent: `256`, `16x16` or `8x8x4`.
  word,   ///< Only one of the option's `words`.
  graph,  ///< A GraphSource: `rmat:18`, or the path of a file.
  share,  ///< A percentage below `most`, which may have decimals: `99.9`.
};

/// An axis. Flags, `list`, a record's `params` and a case's identity all derive from these.
struct Option {
  std::string_view name;
  char short_name = 0;
  OptionKind kind = OptionKind::count;
  std::string_view help;
  /// As typed on the command line. The heap's is `auto`, which the driver resolves.
  std::string_view gpu_default;
  std::string_view cpu_default;
  /// Inclusive limits on a number, both ends of a size, a block's threads or an R-MAT scale.
  std::uint64_t least = 0;
  std::uint64_t most = 0;
  /// What may be given in place of a value of its kind.
  std::vector<std::string_view> words;
  /// If given, this is part of a case only where that option has that word.
  struct {
    std::string_view option;
    std::string_view word;
  } only_with;
};

/// A number is a `double` only if it is not whole, so that equal numbers are equal values.
using Value = std::variant<std::uint64_t, SizeRange, simt::Extent, std::string, SizeHistogram,
                           GraphSource, double>;

/// A value for each of a workload's options, and `seed`.
using Params = std::map<std::string, Value, std::less<>>;

template <class T = std::uint64_t>
T param(const Params& params, const std::string& name) {
  return std::get<T>(params.at(name));
}

/// For an option whose `most` fits in 32 bits.
template <>
inline std::uint32_t param<std::uint32_t>(const Params& params, const std::string& name) {
  return static_cast<std::uint32_t>(param(params, name));
}

/// Of an option whose kind is `share`.
inline double percent_param(const Params& params, const std::string& name) {
  const auto* whole = std::get_if<std::uint64_t>(&params.at(name));
  return whole != nullptr ? static_cast<double>(*whole) : param<double>(params, name);
}

inline void limit_param(Params& params, const std::string& name, std::uint64_t most) {
  if (params.contains(name) && param(params, name) > most) params[name] = most;
}

/// An option that takes only words.
inline Option choice_option(std::string_view name, std::string_view help,
                            std::vector<std::string_view> words, std::string_view chosen) {
  return {name, 0, OptionKind::word, help, chosen, chosen, 0, 0, std::move(words)};
}

/// An option that takes a count from 1 to `most`, or a word. The first word is its default.
inline Option count_or_word_option(std::string_view name, std::string_view help, std::uint64_t most,
                                   const std::vector<std::string_view>& words) {
  return {name, 0, OptionKind::count, help, words.front(), words.front(), 1, most, words};
}

inline Option only_with(std::string_view other, std::string_view word, Option option) {
  option.only_with = {other, word};
  return option;
}

inline Option block_option() {
  return {"block", 0,   OptionKind::block, "Threads per block, such as 256 or 16x16", "256", "256",
          1,       1024};
}

inline constexpr std::uint64_t tebibyte = std::uint64_t{1} << 40;

inline Option heap_option() {
  return {"heap",  0,      OptionKind::bytes, "The allocator's whole budget, metadata included",
          "auto",  "auto", 1U << 20,          tebibyte,
          {"auto"}};
}

inline Option graph_option() {
  constexpr std::string_view help = "A Matrix Market file, an edge list, or rmat:SCALE";
  return {"graph", 0, OptionKind::graph, help, "rmat:18", "rmat:9", 1, 26};
}

inline Option work_option() {
  return {"work", 0, OptionKind::count, "Dependent multiply-adds in each iteration", "0",
          "0",    0, 1U << 30};
}

/// The axes of every workload in which a population of threads makes requests.
inline std::vector<Option> request_options() {
  return {
      {"size", 's', OptionKind::sizes, "Bytes per thread; 16-4096 is a uniform mix", "64", "64", 0,
       tebibyte},
      {"threads", 't', OptionKind::count, "Threads launched", "100k", "2048", 1, 1U << 30},
      block_option(),
      {"lanes", 0, OptionKind::count, "Lanes of each warp that take part", "32", "32", 1, 32},
      heap_option(),
  };
}

struct Default {
  std::string_view option;
  std::string_view gpu;
  std::string_view cpu;
};

/// For a workload whose defaults differ from the usual ones.
inline std::vector<Option> with_defaults(std::vector<Option> options,
                                         std::initializer_list<Default> defaults) {
  for (const Default& changed : defaults) {
    for (Option& option : options) {
      if (option.name != changed.option) continue;
      option.gpu_default = changed.gpu;
      option.cpu_default = changed.cpu;
    }
  }
  return options;
}

}  // namespace gpumalloc::bench
