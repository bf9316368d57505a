#include "apps/gpumalloc-bench/run/protocol.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <stdexcept>

#include "apps/gpumalloc-bench/results/json.hpp"

namespace nlohmann {

template <class T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    if (value) out = *value;
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

template <class... Types>
struct adl_serializer<std::variant<Types...>> {
  static void to_json(json& out, const std::variant<Types...>& value) {
    out["index"] = value.index();
    std::visit([&](const auto& alternative) { out["value"] = alternative; }, value);
  }
  static void from_json(const json& in, std::variant<Types...>& value) {
    const auto wanted = in.at("index").get<std::size_t>();
    if (wanted >= sizeof...(Types)) throw std::out_of_range("unknown kind of message");
    std::size_t index = 0;
    ((index++ == wanted ? void(value = in.at("value").get<Types>()) : void()), ...);
  }
};

}  // namespace nlohmann

namespace gpumalloc::simt {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Extent, x, y, z)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SmGroups, count, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, executor, index, name, sms, memory_bytes, driver,
                                   toolkit, sm_groups, uuid, architecture, clock_step_us)
}  // namespace gpumalloc::simt

namespace gpumalloc::bench {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SizeRange, smallest, largest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SizeBin, size, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SizeHistogram, bins, path)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GraphSource, rmat_scale, digest, vertices, path)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sampling, samples, max_noise, max_seconds, fewest_for_noise,
                                   warms_up)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunOptions, timeout_seconds, profile, repeat, second_heap)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, outcome, message)
}  // namespace gpumalloc::bench

namespace gpumalloc::driver {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpenDevice, executor, index)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunCase, backend, workload, mode, params, sampling, options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunCheck, backend, check, seed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceMissing, reason, gpus_found)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MetricValue, name, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, status, message, spoils_worker)

// As it is stored, so that its fields are listed once.
void to_json(nlohmann::json& out, const Result& result) { out = json_text(result); }
void from_json(const nlohmann::json& in, Result& result) {
  Json stored = Json::parse(in.get_ref<const std::string&>());
  read_json(stored, result);
}

// A line of JSON each. A failure's message need not be UTF-8.
template <class Message>
void Channel::send(const Message& message) {
  const std::string line =
      nlohmann::json(message).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  try {
    write_all(socket_.get(), line + '\n');
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::broken_pipe && error.code() != std::errc::connection_reset)
      throw;
  }
}

template <class Message>
std::optional<Message> Channel::receive(std::chrono::milliseconds longest) {
  if (whole_lines_ == 0) read_more(longest);
  if (whole_lines_ == 0) return std::nullopt;
  --whole_lines_;
  const std::size_t length = received_.find('\n') + 1;
  const auto message = nlohmann::json::parse(received_.substr(0, length));
  received_.erase(0, length);
  return message.get<Message>();
}

template void Channel::send(const Request&);
template void Channel::send(const Reply&);
template std::optional<Request> Channel::receive(std::chrono::milliseconds);
template std::optional<Reply> Channel::receive(std::chrono::milliseconds);

void Channel::read_more(std::chrono::milliseconds longest) {
  pollfd readable{socket_.get(), POLLIN, 0};
  const int ready = ::poll(&readable, 1, static_cast<int>(longest.count()));
  if ((ready < 0 && errno == EINTR) || checked(ready, "poll") == 0) return;
  std::array<char, std::size_t{1} << 16> buffer{};
  const ssize_t count = ::read(socket_.get(), buffer.data(), buffer.size());
  ended_ = count == 0 || (count < 0 && errno == ECONNRESET);
  if (ended_) return;
  const std::string_view more(buffer.data(), static_cast<std::size_t>(checked(count, "read")));
  whole_lines_ += std::ranges::count(more, '\n');
  received_ += more;
}

/// Two names, so that a worker killed while it writes one leaves the other whole.
struct PhaseBoard::Slots {
  using Name = std::array<char, 120>;

  std::atomic<unsigned> posts;
  std::atomic<unsigned> rounds;
  std::array<Name, 2> names;
};

PhaseBoard::PhaseBoard()
    : PhaseBoard(
          Descriptor(checked(::memfd_create("gpumalloc-phase", MFD_CLOEXEC), "memfd_create"))) {
  checked(::ftruncate(memory_.get(), sizeof(Slots)), "ftruncate");
}

PhaseBoard::PhaseBoard(Descriptor memory)
    : memory_(std::move(memory)),
      slots_(static_cast<Slots*>(
          ::mmap(nullptr, sizeof(Slots), PROT_READ | PROT_WRITE, MAP_SHARED, memory_.get(), 0))) {
  if (slots_ == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
}

PhaseBoard::~PhaseBoard() { ::munmap(slots_, sizeof(Slots)); }

void PhaseBoard::post(std::string_view phase) {
  const unsigned next = slots_->posts + 1;
  Slots::Name& name = slots_->names[next % 2];
  name[phase.copy(name.data(), name.size() - 1)] = '\0';
  slots_->posts = next;
}

void PhaseBoard::count_round() { ++slots_->rounds; }

unsigned PhaseBoard::rounds() const { return slots_->rounds; }

std::string PhaseBoard::read() const {
  const Slots::Name name = slots_->names[slots_->posts % 2];
  return {name.begin(), std::ranges::find(name, '\0')};
}

}  // namespace gpumalloc::driver
