// A link over UCX's active messages, which it carries by RDMA where they are large and there is
// any.
#include "net/link.hpp"

#if ANYSHMEM_WITH_UCX

#include <ucp/api/ucp.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <list>
#include <map>
#include <sstream>

#include "dynamic_library.hpp"
#include "sizes.hpp"

namespace anyshmem {
namespace {

constexpr unsigned kMessageId = 0;
// Up to here a copy at each end costs less than the round trip that would spare it.
constexpr std::size_t kMostEager = 32 * kKiB;
// With its headers, this fits in kTcpSegment.
constexpr std::size_t kMostInSegment = 500 * kKiB;
// TCP takes about a round trip to send this.
constexpr std::size_t kLead = 120 * kKiB;

// As it loads, UCX takes over the signals of faults, and SIGHUP for its logging.
void* load_ucx() {
  std::map<int, struct sigaction> handlers;
  for (const int number : {SIGHUP, SIGILL, SIGSEGV, SIGBUS, SIGFPE})
    sigaction(number, nullptr, &handlers[number]);
  // It also patches the code of mmap, and under ASan that crashes one start in thirty.
  if (dlsym(RTLD_DEFAULT, "__asan_init") != nullptr) setenv("UCX_MEM_MMAP_HOOK_MODE", "none", 0);
  void* library = load_library("libucp.so.0");
  for (const auto& [number, handler] : handlers) sigaction(number, &handler, nullptr);
  return library;
}

struct Ucx {
  void* library = load_ucx();
  ANYSHMEM_IMPORT(ucp_config_read);
  ANYSHMEM_IMPORT(ucp_config_modify);
  ANYSHMEM_IMPORT(ucp_config_release);
  ANYSHMEM_IMPORT(ucp_init_version);
  ANYSHMEM_IMPORT(ucp_context_query);
  ANYSHMEM_IMPORT(ucp_cleanup);
  ANYSHMEM_IMPORT(ucp_worker_create);
  ANYSHMEM_IMPORT(ucp_worker_query);
  ANYSHMEM_IMPORT(ucp_worker_release_address);
  ANYSHMEM_IMPORT(ucp_worker_set_am_recv_handler);
  ANYSHMEM_IMPORT(ucp_worker_get_efd);
  ANYSHMEM_IMPORT(ucp_worker_arm);
  ANYSHMEM_IMPORT(ucp_worker_progress);
  ANYSHMEM_IMPORT(ucp_worker_destroy);
  ANYSHMEM_IMPORT(ucp_ep_create);
  ANYSHMEM_IMPORT(ucp_ep_print_info);
  ANYSHMEM_IMPORT(ucp_ep_close_nbx);
  ANYSHMEM_IMPORT(ucp_am_send_nbx);
  ANYSHMEM_IMPORT(ucp_am_recv_data_nbx);
  ANYSHMEM_IMPORT(ucp_am_data_release);
  ANYSHMEM_IMPORT(ucp_request_check_status);
  ANYSHMEM_IMPORT(ucp_request_free);
  ANYSHMEM_IMPORT(ucs_status_string);

  void check(ucs_status_t status, const char* what) const {
    if (status != UCS_OK) throw Error(what, " failed: ", ucs_status_string(status));
  }
};

const Ucx& ucx() {
  static const Ucx instance;
  return instance;
}

#define ANYSHMEM_UCX(function, ...) ucx().check(ucx().function(__VA_ARGS__), #function)

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// Unless the user has set it. Older versions take the name without its prefix, and newer ones
// refuse that.
void prefer_for_tcp(ucp_config_t* config, const char* name, const char* value) {
  if (std::getenv(concat("UCX_TCP_", name).c_str()) == nullptr &&
      ucx().ucp_config_modify(config, name, value) != UCS_OK) {
    ANYSHMEM_UCX(ucp_config_modify, config, concat("TCP_", name).c_str(), value);
  }
}

// No segment may be larger than its receiver's, so the two sizes are set together or not at all.
bool chooses_segment_sizes() {
  return std::getenv("UCX_TCP_TX_SEG_SIZE") == nullptr &&
         std::getenv("UCX_TCP_RX_SEG_SIZE") == nullptr;
}

Owned<ucp_context> open_context(const Mesh& mesh) {
  ucp_config_t* config = nullptr;
  ANYSHMEM_UCX(ucp_config_read, nullptr, nullptr, &config);
  const Owned<ucp_config_t> owner(config, ucx().ucp_config_release);
  // A job on one machine opens no port that others can reach.
  if (!mesh.uses_tcp() && std::getenv("UCX_NET_DEVICES") == nullptr) {
    ANYSHMEM_UCX(ucp_config_modify, config, "NET_DEVICES", "lo");
  }
  // No endpoint uses these, and a PE that is killed while UCX opens them leaves their memory
  // behind.
  if (std::getenv("UCX_TLS") == nullptr) {
    ANYSHMEM_UCX(ucp_config_modify, config, "TLS", "^posix,sysv");
  }
  // Connecting over a cut link would otherwise hold the service thread for minutes.
  prefer_for_tcp(config, "CONN_NB", "y");
  // A large body takes a system call for each segment, and the usual one has 8 KiB.
  if (chooses_segment_sizes()) {
    prefer_for_tcp(config, "TX_SEG_SIZE", kTcpSegment);
    prefer_for_tcp(config, "RX_SEG_SIZE", kTcpSegment);
  }
  ucp_params_t wanted{};
  wanted.field_mask = UCP_PARAM_FIELD_FEATURES;
  wanted.features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP;
  ucp_context_h context = nullptr;
  ANYSHMEM_UCX(ucp_init_version, UCP_API_MAJOR, UCP_API_MINOR, &wanted, config, &context);
  return {context, ucx().ucp_cleanup};
}

Owned<ucp_worker> open_worker(ucp_context_h context) {
  ucp_worker_params_t wanted{};
  wanted.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  wanted.thread_mode = UCS_THREAD_MODE_SERIALIZED;
  ucp_worker_h worker = nullptr;
  ANYSHMEM_UCX(ucp_worker_create, context, &wanted, &worker);
  return {worker, ucx().ucp_worker_destroy};
}

// The GPU's kind of memory if this UCX has a module for it, and otherwise the host's.
ucs_memory_type_t gpu_memory_type(ucp_context_h context, const Gpu* gpu) {
  if (gpu == nullptr || gpu->maker() == Gpu::Maker::none) return UCS_MEMORY_TYPE_HOST;
  const auto type =
      gpu->maker() == Gpu::Maker::nvidia ? UCS_MEMORY_TYPE_CUDA : UCS_MEMORY_TYPE_ROCM;
  ucp_context_attr_t found{};
  found.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES;
  ANYSHMEM_UCX(ucp_context_query, context, &found);
  return (found.memory_types & UCS_BIT(type)) != 0 ? type : UCS_MEMORY_TYPE_HOST;
}

// UCX 1.13 tells an endpoint's transports only in print, with a line for each lane.
bool uses_only_tcp(ucp_ep_h endpoint) {
  std::string text(4 * kKiB, '\0');
  if (FILE* stream = fmemopen(text.data(), text.size(), "w")) {
    ucx().ucp_ep_print_info(endpoint, stream);
    std::fclose(stream);
  }
  bool has_lane = false;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.contains(" lane[")) continue;
    if (!line.contains(":tcp/")) return false;
    has_lane = true;
  }
  return has_lane;
}

class UcxLink final : public Link {
 public:
  UcxLink(const Mesh& mesh, Gpu* gpu)
      : context_(open_context(mesh)),
        worker_(open_worker(context_.get())),
        gpu_memory_(gpu_memory_type(context_.get(), gpu)),
        peers_(mesh.n_pes()) {
    ucp_am_handler_param_t handler{};
    handler.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                         UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG;
    handler.id = kMessageId;
    handler.flags = UCP_AM_FLAG_WHOLE_MSG;
    handler.cb = on_message;
    handler.arg = this;
    ANYSHMEM_UCX(ucp_worker_set_am_recv_handler, worker_.get(), &handler);
    ANYSHMEM_UCX(ucp_worker_get_efd, worker_.get(), &fd_);
    trade_addresses(mesh);
  }

  // Every PE has wound down.
  ~UcxLink() override {  // NOLINT(bugprone-exception-escape): only the first ucx() can throw.
    ucp_request_param_t at_once{};
    at_once.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS;
    at_once.flags = UCP_EP_CLOSE_FLAG_FORCE;
    for (const Peer& peer : peers_) {
      void* request =
          peer.endpoint == nullptr ? nullptr : ucx().ucp_ep_close_nbx(peer.endpoint, &at_once);
      if (!UCS_PTR_IS_PTR(request)) continue;
      while (ucx().ucp_request_check_status(request) == UCS_INPROGRESS)
        ucx().ucp_worker_progress(worker_.get());
      ucx().ucp_request_free(request);
    }
    for (const Arrival& arrival : arrivals_) ucx().ucp_am_data_release(worker_.get(), arrival.data);
    worker_.reset();  // It may yet call back.
  }

  // UCX allows a forced close only where every endpoint reports failures.
  void wind_down() override {
    for (std::size_t pe = 0; pe < peers_.size(); ++pe) {
      ucp_ep_h endpoint = std::exchange(peers_[pe].bulk_endpoint, nullptr);
      if (endpoint == nullptr) continue;
      Transfer& closing = begin({this, static_cast<int>(pe), {}, {}, {}});
      ucp_request_param_t how = parameters_for(closing, {});
      how.cb.send = on_done;
      follow(closing, ucx().ucp_ep_close_nbx(endpoint, &how));
    }
  }

  bool reaches_gpu() const override { return gpu_memory_ != UCS_MEMORY_TYPE_HOST; }

  void send(int pe, const Label& label, Body body, std::shared_ptr<void> owner) override {
    Peer& peer = peers_[pe];
    const auto fits = [&] { return peer.is_segmented && body.bytes <= kMostInSegment; };
    const auto endpoint = [&]() -> ucp_ep_h& {
      return peer.is_segmented && !body.on_gpu && !fits() ? peer.bulk_endpoint : peer.endpoint;
    };
    if (receive_ != nullptr && endpoint() == nullptr) {
      // A callback may not make an endpoint.
      finished_.push_back({this, pe, {}, {}, [=, this] { send(pe, label, body, owner); }});
      return;
    }
    if (!connect(pe) || !open(peer, endpoint(), UCP_ERR_HANDLING_MODE_NONE)) return;
    Transfer& transfer = begin({this, pe, label, std::move(owner), {}});
    ucp_request_param_t how = parameters_for(transfer, body);
    how.cb.send = on_done;
    if (body.bytes <= kMostEager || (fits() && !body.on_gpu)) {
      how.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
      how.flags = UCP_AM_SEND_FLAG_EAGER;
    }
    follow(transfer, ucx().ucp_am_send_nbx(endpoint(), kMessageId, transfer.label.data(),
                                           transfer.label.size(), body.start, body.bytes, &how));
  }

  std::size_t lead(int pe, std::size_t bytes) override {
    if (bytes <= kMostInSegment || !connect(pe) || !peers_[pe].is_segmented) return 0;
    return kLead;
  }

  bool progress(const std::function<void(const Arrival&)>& receive) override {
    receive_ = &receive;
    bool happened = ucx().ucp_worker_progress(worker_.get()) != 0;
    receive_ = nullptr;
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
    for (; !arrivals_.empty(); arrivals_.pop_front(), happened = true) {
      const Arrival& arrival = arrivals_.front();
      fetched_ = false;
      receive(arrival);
      if (!fetched_) ucx().ucp_am_data_release(worker_.get(), arrival.data);
    }
    for (; !finished_.empty(); finished_.pop_front(), happened = true) {
      finished_.front().then();
    }
    return happened;
  }

  void fetch(int pe, const Arrival& arrival, Body to, std::function<void()> then) override {
    fetched_ = true;
    Transfer& transfer = begin({this, pe, {}, {}, std::move(then)});
    ucp_request_param_t how = parameters_for(transfer, to);
    how.cb.recv_am = [](void* request, ucs_status_t status, std::size_t /*bytes*/, void* argument) {
      on_done(request, status, argument);
    };
    follow(transfer,
           ucx().ucp_am_recv_data_nbx(worker_.get(), arrival.data, to.start, to.bytes, &how));
  }

  bool is_idle() const override { return under_way_.empty() && finished_.empty(); }

  std::optional<std::string> failure(int pe) const override {
    if (peers_[pe].status == UCS_OK) return std::nullopt;
    return ucx().ucs_status_string(peers_[pe].status);
  }

  bool arm() override {
    if (!arrivals_.empty() || !finished_.empty()) return false;
    const ucs_status_t status = ucx().ucp_worker_arm(worker_.get());
    if (status != UCS_ERR_BUSY) ucx().check(status, "ucp_worker_arm");
    return status == UCS_OK;
  }

  int fd() const override { return fd_; }

 private:
  struct Peer {
    const char* address = nullptr;
    ucp_ep_h endpoint = nullptr;
    ucs_status_t status = UCS_OK;
    // Over TCP, a body that fits in a segment is copied out of it sooner than it is announced.
    bool is_segmented = false;
    // An endpoint that promises to report failures would copy larger bodies too. This one does not:
    // the other reports a PE that is gone, and the network's timeout covers the rest.
    ucp_ep_h bulk_endpoint = nullptr;
  };

  struct Transfer {
    UcxLink* link;
    int pe;
    Label label;
    std::shared_ptr<void> owner;
    std::function<void()> then;
    std::list<Transfer>::iterator place{};
  };

  static ucs_status_t on_message(void* link, const void* label, std::size_t label_bytes, void* data,
                                 std::size_t bytes, const ucp_am_recv_param_t* how) {
    if (label_bytes != sizeof(Label)) return UCS_OK;
    Arrival arrival{{}, bytes, data, (how->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) == 0};
    std::memcpy(arrival.label.data(), label, label_bytes);
    return static_cast<UcxLink*>(link)->deliver(arrival);
  }

  // A body that is here would have to be copied to outlast the callback.
  ucs_status_t deliver(const Arrival& arrival) noexcept {
    if (receive_ == nullptr || thrown_) return UCS_OK;
    try {
      arrival.is_here ? (*receive_)(arrival) : arrivals_.push_back(arrival);
    } catch (...) {
      thrown_ = std::current_exception();
    }
    return arrival.is_here ? UCS_OK : UCS_INPROGRESS;
  }

  static void on_done(void* request, ucs_status_t status, void* argument) {
    auto& transfer = *static_cast<Transfer*>(argument);
    transfer.link->finish(transfer, status);
    ucx().ucp_request_free(request);
  }

  // Each address follows its length. It leaves out shared memory, which near PEs use by themselves.
  void trade_addresses(const Mesh& mesh) {
    ucp_worker_attr_t mine{};
    mine.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS | UCP_WORKER_ATTR_FIELD_ADDRESS_FLAGS;
    mine.address_flags = UCP_WORKER_ADDRESS_FLAG_NET_ONLY;
    ANYSHMEM_UCX(ucp_worker_query, worker_.get(), &mine);
    std::string message = to_message(mine.address_length);
    message.append(reinterpret_cast<const char*>(mine.address), mine.address_length);
    ucx().ucp_worker_release_address(worker_.get(), mine.address);

    addresses_ = mesh.join(std::move(message));
    std::string_view rest = addresses_;
    for (Peer& peer : peers_) {
      const auto length = from_message<std::size_t>(rest.substr(0, sizeof(std::size_t)), 1)[0];
      peer.address = rest.data() + sizeof length;
      rest = rest.substr(sizeof length + length);
    }
  }

  // These two return whether the peer can still be reached.
  bool connect(int pe) {
    Peer& peer = peers_[pe];
    const bool is_new = peer.endpoint == nullptr;
    if (!open(peer, peer.endpoint, UCP_ERR_HANDLING_MODE_PEER)) return false;
    if (is_new) peer.is_segmented = chooses_segment_sizes() && uses_only_tcp(peer.endpoint);
    return true;
  }

  bool open(Peer& peer, ucp_ep_h& endpoint, ucp_err_handling_mode_t mode) {
    if (endpoint != nullptr || peer.status != UCS_OK) return peer.status == UCS_OK;
    ucp_ep_params_t wanted{};
    wanted.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                        UCP_EP_PARAM_FIELD_ERR_HANDLER;
    wanted.address = reinterpret_cast<const ucp_address_t*>(peer.address);
    wanted.err_mode = mode;
    wanted.err_handler = {[](void* failed, ucp_ep_h /*endpoint*/, ucs_status_t status) {
                            static_cast<Peer*>(failed)->status = status;
                          },
                          &peer};
    peer.status = ucx().ucp_ep_create(worker_.get(), &wanted, &endpoint);
    return peer.status == UCS_OK;
  }

  Transfer& begin(Transfer transfer) {
    const auto place = under_way_.insert(under_way_.end(), std::move(transfer));
    place->place = place;
    return *place;
  }

  ucp_request_param_t parameters_for(Transfer& transfer, Body body) const {
    ucp_request_param_t how{};
    how.op_attr_mask =
        UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_MEMORY_TYPE;
    how.user_data = &transfer;
    how.memory_type = body.on_gpu ? gpu_memory_ : UCS_MEMORY_TYPE_HOST;
    return how;
  }

  void follow(Transfer& transfer, ucs_status_ptr_t request) {
    if (!UCS_PTR_IS_PTR(request)) finish(transfer, UCS_PTR_STATUS(request));
  }

  void finish(Transfer& transfer, ucs_status_t status) {
    if (status != UCS_OK) peers_[transfer.pe].status = status;
    if (status == UCS_OK && transfer.then) {
      finished_.splice(finished_.end(), under_way_, transfer.place);
    } else {
      under_way_.erase(transfer.place);
    }
  }

  Owned<ucp_context> context_;
  Owned<ucp_worker> worker_;
  ucs_memory_type_t gpu_memory_;
  int fd_ = -1;
  std::string addresses_;
  std::vector<Peer> peers_;
  const std::function<void(const Arrival&)>* receive_ = nullptr;  // While UCX may call back.
  std::exception_ptr thrown_;
  std::list<Arrival> arrivals_;  // Those whose body is not here.
  bool fetched_ = false;
  std::list<Transfer> under_way_;
  std::list<Transfer> finished_;  // Those whose `then` is still to be called.
};

}  // namespace

std::unique_ptr<Link> open_ucx(const Mesh& mesh, Gpu* gpu) {
  try {
    ucx();
  } catch (const Error& error) {
    throw Error("the job needs the network, and so UCX: ", error.what());
  }
  return std::make_unique<UcxLink>(mesh, gpu);
}

}  // namespace anyshmem

#else

namespace anyshmem {

std::unique_ptr<Link> open_ucx(const Mesh& /*mesh*/, Gpu* /*gpu*/) {
  throw Error("the job needs the network, and this build lacks it; rebuild with UCX's headers");
}

}  // namespace anyshmem

#endif
