// Scenarios for jobs that use the network.
#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <set>

#include "scenario.hpp"

namespace {

// The address of each of this process's TCP sockets that is listening, or else that is not.
std::multiset<std::string> tcp_sockets(bool listening) {
  std::multiset<std::string> addresses;
  for (int fd = 0; fd < 1024; ++fd) {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    if (getsockname(fd, reinterpret_cast<sockaddr*>(&address), &size) != 0 ||
        address.sin_family == AF_UNIX || address.sin_family == AF_NETLINK)
      continue;
    int accepts = 0;
    size = sizeof accepts;
    getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &accepts, &size);
    if ((accepts != 0) == listening) addresses.insert(inet_ntoa(address.sin_addr));
  }
  return addresses;
}

void ports(const Arguments& /*arguments*/) {
  rocshmem_init();
  for (const std::string& address : tcp_sockets(true))
    std::printf("listens on %s\n", address.c_str());
  rocshmem_finalize();
}

// With 16 machines, a barrier has 4 steps: one PE ahead and one behind in each, but for the last.
void connections(const Arguments& /*arguments*/) {
  rocshmem_init();
  rocshmem_barrier_all();
  rocshmem_barrier_all();
  const std::size_t count = tcp_sockets(false).size();
  // UCX opens a second when both ends begin at once.
  require(count >= 7 && count <= 14,
          "a connection to each partner in the barrier, and to no other");
  rocshmem_finalize();
}

void wait_until_stopped(int pid) {
  for (std::string state; state != "T"; usleep(1000)) {
    std::ifstream("/proc/" + std::to_string(pid) + "/stat") >> state >> state >> state;
  }
}

// PE 2 is stopped, so what one context has for it cannot complete.
void stalled_context(const Arguments& arguments) {
  rocshmem_init();
  auto* cells = static_cast<int*>(rocshmem_calloc(2, sizeof(int)));
  cells[1] = getpid();
  rocshmem_barrier_all();
  if (rocshmem_my_pe() == 0) {
    const int stopped = rocshmem_int_g(cells + 1, 2);
    kill(stopped, SIGSTOP);
    wait_until_stopped(stopped);
    rocshmem_ctx_t stalled{};
    rocshmem_ctx_create(0, &stalled);
    rocshmem_ctx_int_p(stalled, cells, 2, 2);
    rocshmem_int_p(cells, 1, 1);
    rocshmem_quiet();
    require(rocshmem_int_g(cells, 1) == 1, "the other context's put");
    if (arguments.empty()) kill(stopped, SIGCONT);
    rocshmem_ctx_destroy(stalled);
    require(rocshmem_int_g(cells, 2) == 2, "the stalled put");
  }
  greet();
  rocshmem_finalize();
}

// PEs 0 and 1 never run together, so all that PE 1 sees has left without a reply. PE 2 wakes it.
void signal_in_one_trip(const Arguments& /*arguments*/) {
  rocshmem_init();
  auto* cells = static_cast<int*>(rocshmem_calloc(12, sizeof(int)));
  int* const flag = cells + 10;
  cells[11] = getpid();
  rocshmem_barrier_all();
  const int sender = rocshmem_int_g(cells + 11, 0);
  const int receiver = rocshmem_int_g(cells + 11, 1);
  rocshmem_barrier_all();
  // The others have left the barrier, and need nothing more of PE 1.
  if (rocshmem_my_pe() != 0) rocshmem_int_atomic_fetch_inc(flag, 0);
  const std::array data{1, 2, 3, 4, 5};
  if (rocshmem_my_pe() == 0) {
    rocshmem_int_wait_until(flag, ROCSHMEM_CMP_EQ, 2);
    rocshmem_int_g(flag, 1);
    rocshmem_int_g(flag, 2);
    kill(receiver, SIGSTOP);
    wait_until_stopped(receiver);
    for (int* half : {cells, cells + data.size()})
      rocshmem_int_put(half, data.data(), data.size(), 1);
    rocshmem_fence();
    rocshmem_int_p(flag, 1, 1);
    raise(SIGSTOP);
  } else if (rocshmem_my_pe() == 1) {
    const bool is_whole =
        rocshmem_int_wait_until_timed(flag, ROCSHMEM_CMP_EQ, 1, 20) == ROCSHMEM_SUCCESS &&
        cells[0] == 1 && cells[9] == 5;
    kill(sender, SIGCONT);
    require(is_whole, "the data and its flag");
  } else {
    wait_until_stopped(sender);
    kill(receiver, SIGCONT);
  }
  greet();
  rocshmem_finalize();
}

void put_after_large_get(const Arguments& /*arguments*/) {
  constexpr std::size_t kCount = 1 << 20;
  rocshmem_init();
  auto* cells = static_cast<int*>(rocshmem_calloc(kCount, sizeof(int)));
  std::vector<int> got(kCount);
  for (int round = 0; rocshmem_my_pe() == 0 && round < 5; ++round) {
    rocshmem_int_get_nbi(got.data(), cells, kCount, 1);
    rocshmem_int_p(cells + kCount - 1, round + 1, 1);
    rocshmem_quiet();
    require(got.back() == round, "the value from before the put");
  }
  rocshmem_finalize();
}

// PE 1 dies with large transfers under way from it and to it.
void killed_amid_transfers(const Arguments& /*arguments*/) {
  constexpr std::size_t kBytes = 8 << 20;
  rocshmem_init();
  auto* block = static_cast<char*>(rocshmem_calloc(3, kBytes));
  const int next = (rocshmem_my_pe() + 1) % rocshmem_n_pes();
  for (int round = 0; round < 1000; ++round) {
    rocshmem_putmem_nbi(block + kBytes, block, kBytes, next);
    rocshmem_getmem_nbi(block + 2 * kBytes, block, kBytes, next);
    if (rocshmem_my_pe() == 1 && round == 3) raise(SIGKILL);
    rocshmem_quiet();
  }
  rocshmem_finalize();
}

// Each PE makes the file "running", and goes on with barriers until PE 0 sees the file "stop".
void until_told(const Arguments& /*arguments*/) {
  rocshmem_init();
  auto* stop = static_cast<int*>(rocshmem_calloc(1, sizeof(int)));
  std::ofstream("running").put('\n');
  while (*stop == 0) {
    const int told = access("stop", F_OK) == 0 ? 1 : 0;
    rocshmem_ctx_int_broadcast(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, stop, &told, 1, 0);
    usleep(10000);
  }
  greet();
  rocshmem_finalize();
}

// A broadcast of so many bytes, then the file "running", and another once there is a file "go".
void broadcast_twice(const Arguments& arguments) {
  const std::size_t bytes = std::stoul(arguments.at(0));
  rocshmem_init();
  void* block = rocshmem_calloc(bytes, 1);
  const auto broadcast = [&] {
    rocshmem_ctx_broadcastmem(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, block, block, bytes, 0);
  };
  broadcast();
  rocshmem_barrier_all();
  if (rocshmem_my_pe() == 3) std::ofstream("running").put('\n');
  while (access("go", F_OK) != 0) usleep(1000);
  broadcast();
  rocshmem_finalize();
}

}  // namespace

Scenarios scenarios() {
  return {{"ports", ports},
          {"connections", connections},
          {"stalled_context", stalled_context},
          {"signal_in_one_trip", signal_in_one_trip},
          {"put_after_large_get", put_after_large_get},
          {"killed_amid_transfers", killed_amid_transfers},
          {"broadcast_twice", broadcast_twice},
          {"until_told", until_told}};
}
