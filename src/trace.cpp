#include "trace.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <anyshmem/library.hpp>
#include <charconv>
#include <chrono>
#include <map>
#include <mutex>
#include <set>

#include "job.hpp"
#include "settings.hpp"
#include "sizes.hpp"

namespace anyshmem {
namespace {

// About 130 MB. A program that polls with `test` would otherwise fill the disk.
constexpr std::size_t kMostCalls = 1'000'000;
constexpr std::size_t kMostBuffered = kMiB;
constexpr int kFirstStreamTrack = 1 << 30;  // Above any thread's id.

constexpr std::string_view kHead = R"([{"ph":"M","name":"trace","args":{"name":"AnySHMEM"}})";
constexpr std::string_view kTail = "\n]\n";

struct Arguments {
  int pe = -1;
  std::optional<std::size_t> bytes;
};

// A stream call. A graph may replay it at any time, so it is kept.
struct StreamCall {
  std::string name;
  int track;
  mutable bool is_open = false;

  bool operator<(const StreamCall& other) const {
    return std::tie(track, name) < std::tie(other.track, other.name);
  }
};

void write_at(const Descriptor& file, std::string_view text, off_t offset) {
  while (!text.empty()) {
    const ssize_t written =
        check(TEMP_FAILURE_RETRY(pwrite(file.get(), text.data(), text.size(), offset)), "write");
    text.remove_prefix(written);
    offset += written;
  }
}

struct Timeline {
  std::mutex mutex;  // Guards all the rest.
  Descriptor file;
  std::string path;
  std::string events;
  int pe = 0;
  std::optional<std::int64_t> origin;  // Of the trace's clock, on this PE's.
  std::size_t calls = 0;
  std::map<void*, int> tracks;
  std::set<StreamCall> stream_calls;

  void open(const std::string& new_path) {
    file = Descriptor(
        check(::open(new_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666), "open"));
    struct stat status{};
    check(fstat(file.get(), &status), "fstat");
    if (!S_ISREG(status.st_mode)) throw Error("it is not a regular file");
    if (std::exchange(path, new_path) == new_path && status.st_size != 0) return;
    write_at(file, concat(kHead, kTail), 0);
    check(ftruncate(file.get(), kHead.size() + kTail.size()), "truncate");
  }

  void add(std::string_view text) { events += text; }
  void add(std::int64_t number) { events += std::to_string(number); }

  template <class... Parts>
  void add_event(std::string_view phase, int track, const Parts&... parts) {
    add(",\n{\"ph\":\""), add(phase), add(R"(","pid":)"), add(pe), add(R"(,"tid":)"), add(track);
    (add(parts), ...);
    add("}");
  }

  void name_track(std::string_view what, int track, const std::string& name) {
    add_event("M", track, R"(,"name":")", what, R"(_name","args":{"name":")", name, "\"}");
  }

  // In microseconds.
  std::string time() const {
    std::array<char, 32> text{};
    const auto since =
        static_cast<double>(static_cast<std::int64_t>(library::nanoseconds()) - origin.value_or(0));
    return {text.data(),
            std::to_chars(text.begin(), text.end(), since / 1000, std::chars_format::fixed, 3).ptr};
  }

  bool begin(int track, std::string_view name) {
    if (file.get() < 0) return false;
    if (++calls > kMostCalls) {
      if (calls == kMostCalls + 1)
        print_line(concat(reporting_name(), ": the trace ends after ", kMostCalls, " calls"));
      return false;
    }
    add_event("B", track, R"(,"name":")", name, R"(","ts":)", time());
    return true;
  }

  void end(int track, const Arguments& arguments = {}) {
    std::string list = arguments.bytes ? R"("bytes":)" + std::to_string(*arguments.bytes) : "";
    if (arguments.pe >= 0) list += R"(,"pe":)" + std::to_string(arguments.pe);
    add_event("E", track, R"(,"ts":)", time(), R"(,"args":{)", list, "}");
    if (events.size() > kMostBuffered) flush(trace::Patience::full);
  }

  void flush(trace::Patience patience) {
    if (events.empty() || file.get() < 0) return events.clear();
    events.reserve(events.size() + kTail.size());  // So that nothing is allocated under the lock.
    const int how = LOCK_EX | (patience == trace::Patience::none ? LOCK_NB : 0);
    if (TEMP_FAILURE_RETRY(flock(file.get(), how)) != 0 && errno == EWOULDBLOCK) return;
    const off_t end = lseek(file.get(), -static_cast<off_t>(kTail.size()), SEEK_END);
    try {
      write_at(file, events.append(kTail), end);
      flock(file.get(), LOCK_UN);
    } catch (const std::system_error& error) {
      print_line(
          concat(reporting_name(), ": the trace ends here: ", quote(path), ": ", error.what()));
      std::ignore = pwrite(file.get(), kTail.data(), kTail.size(), end);
      std::ignore = ftruncate(file.get(), end + static_cast<off_t>(kTail.size()));
      file = {};
    }
    events.clear();
  }
};

// Never destroyed: the program's own destructors may make calls.
Timeline& timeline() {
  static auto* const instance = new Timeline;
  return *instance;
}

thread_local const int own_track = gettid();
thread_local bool is_in_call = false;
thread_local Arguments own_arguments;

}  // namespace

bool library::begin_span(const char* name) noexcept {
  if (is_in_call) return false;
  own_arguments = {};
  const std::scoped_lock lock(timeline().mutex);
  is_in_call = timeline().begin(own_track, name);
  return is_in_call;
}

// A signal or a flag comes after the data that the call is about.
void library::annotate_span(int pe, std::size_t bytes) noexcept {
  if (!own_arguments.bytes) own_arguments = {pe, bytes};
}

void library::end_span() noexcept {
  is_in_call = false;
  const std::scoped_lock lock(timeline().mutex);
  timeline().end(own_track, own_arguments);
}

namespace trace {

void start(const Mesh& mesh, const std::string& path) {
  const std::int64_t date =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  const auto now = static_cast<std::int64_t>(library::nanoseconds());
  const std::int64_t first_date = std::ranges::min(mesh.gather(path.empty() ? INT64_MAX : date));
  if (first_date == INT64_MAX) return;
  // Nobody adds to the file until all have emptied it.
  const auto failure = mesh.first_failure([&] {
    const std::scoped_lock lock(timeline().mutex);
    if (!path.empty()) timeline().open(path);
  });
  if (failure) throw Error("ROCSHMEM_TRACE=", quote(path), ": ", *failure);
  const std::scoped_lock lock(timeline().mutex);
  timeline().pe = mesh.my_pe();
  if (!timeline().origin) timeline().origin = now - (date - first_date);
  timeline().name_track("process", 0, concat("PE ", mesh.my_pe()));
  timeline().name_track("thread", own_track, "main");
}

void stop() {
  const std::scoped_lock lock(timeline().mutex);
  timeline().flush(Patience::full);
  timeline().file = {};
}

void flush(Patience patience) {
  std::unique_lock lock(timeline().mutex, std::defer_lock);
  if (patience == Patience::full) lock.lock();
  if (lock || lock.try_lock()) timeline().flush(patience);
}

void on_stream(Call call, Launcher& launcher, void* stream, const std::function<void()>& enqueue) {
  std::unique_lock lock(timeline().mutex);
  auto& tracks = timeline().tracks;
  const auto [track, is_new] = tracks.emplace(stream, kFirstStreamTrack + tracks.size());
  if (is_new)
    timeline().name_track("thread", track->second,
                          stream == nullptr ? "default stream" : concat("stream ", stream));
  void* const record =
      const_cast<StreamCall*>(&*timeline().stream_calls.insert({call.name, track->second}).first);
  lock.unlock();

  launcher.call_back(
      stream,
      [](void* data) {
        const auto& queued = *static_cast<StreamCall*>(data);
        const std::scoped_lock lock(timeline().mutex);
        queued.is_open = timeline().begin(queued.track, queued.name);
      },
      record);
  enqueue();
  launcher.call_back(
      stream,
      [](void* data) {
        const auto& queued = *static_cast<StreamCall*>(data);
        const std::scoped_lock lock(timeline().mutex);
        if (std::exchange(queued.is_open, false)) timeline().end(queued.track);
      },
      record);
}

}  // namespace trace
}  // namespace anyshmem
