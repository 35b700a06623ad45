// What the network needs of a transport: messages that arrive whole, in any order. One thread uses
// it at a time, and nothing happens between its calls.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "gpu/gpu.hpp"

namespace anyshmem {

// The size of segment that UCX is asked to use over TCP.
inline constexpr const char* kTcpSegment = "512k";

class Link {
 public:
  using Label = std::array<char, 88>;

  struct Body {
    char* start = nullptr;
    std::size_t bytes = 0;
    bool on_gpu = false;
  };

  struct Arrival {
    Label label;
    std::size_t bytes;
    void* data;    // The body if `is_here`, and otherwise what `fetch` needs.
    bool is_here;  // A large body stays with its sender until it has a place to go.
  };

  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link() = default;

  // Whether a body may be in GPU memory. The GPU must then be current for every call.
  virtual bool reaches_gpu() const = 0;

  // Connects, the first time. `owner` is held for as long as the body is needed.
  virtual void send(int pe, const Label& label, Body body, std::shared_ptr<void> owner) = 0;

  // A body in host memory gets there sooner if this much of it follows the rest as a message of its
  // own, which travels while that is being announced. It may connect.
  virtual std::size_t lead(int pe, std::size_t bytes) = 0;

  // Returns whether anything happened. It calls `receive` with each arrival, which must either
  // `fetch` it or be done with it on return.
  virtual bool progress(const std::function<void(const Arrival&)>& receive) = 0;
  // For one that is not here. A later `progress` calls `then`.
  virtual void fetch(int pe, const Arrival& arrival, Body to, std::function<void()> then) = 0;

  // Once no PE has anything in flight. All must be idle again before any destroys its link.
  virtual void wind_down() = 0;

  // Whether every send and fetch is over.
  virtual bool is_idle() const = 0;
  // Why nothing more can reach `pe`, once that is so.
  virtual std::optional<std::string> failure(int pe) const = 0;

  // After `arm` has returned true, `fd` becomes readable when `progress` has something to do.
  virtual bool arm() = 0;
  virtual int fd() const = 0;
};

// Collective. `gpu` may be null. Throws if UCX is not built in, or cannot be loaded.
std::unique_ptr<Link> open_ucx(const Mesh& mesh, Gpu* gpu);

}  // namespace anyshmem
