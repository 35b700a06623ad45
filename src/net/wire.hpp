// What PEs say to each other. All run one version.
//
// A request is a batch of small steps, or one large step whose data is the whole body. Each request
// gets one reply, once it has taken effect, whose body is what its steps have read. A flag is a
// batch that gets none. A large put may travel in two *parts*, each a step, which share one reply.
//
// An origin numbers its requests to each PE from 1. A batch may *follow* an earlier request that
// has had no reply, and then takes effect after that one.
//
// A delivery is a collective's put. It gets no reply, and takes effect only once its receiver has
// entered the same round.
#pragma once

#include <anyshmem/path.hpp>
#include <bit>
#include <string>

#include "bootstrap/ticket.hpp"
#include "net/link.hpp"
#include "sizes.hpp"

namespace anyshmem {

// A step with more data than this goes alone, and its data is not copied on the way.
inline constexpr std::size_t kMostInStep = 32 * kKiB;
// In a batch, and in its reply.
inline constexpr std::size_t kMostInBatch = 256 * kKiB;
// Larger transfers are cut up, which bounds the memory that staging takes.
inline constexpr std::size_t kMostInBody = 4 * kMiB;
// Of steps and their data within a body.
inline constexpr std::size_t kStepAlignment = 8;

// An atomic's old value is made in a 64-bit word, and a narrower one is read from its start.
static_assert(std::endian::native == std::endian::little);

// Rows in the memory of PEs that are near the receiver.
struct Step {
  enum Kind : std::uint8_t {
    put,      // The rows follow, and go to each of the PEs.
    get,      // The reply has the rows.
    combine,  // The reply has the combination of each PE's row.
    atomic    // Operands follow. With one row the reply has the old value.
  };
  struct Operands {
    std::uint64_t operand;
    std::uint64_t expected;
  };

  Kind kind;
  std::uint8_t segment;
  std::uint8_t op;    // An AtomicOp, or a reduction's.
  std::uint8_t type;  // A reduction's.
  std::uint32_t first_pe;
  std::int16_t pe_stride;
  std::uint16_t pes;
  std::uint32_t run;
  std::uint64_t rows;
  std::uint64_t offset;
  std::int64_t stride;

  Members members() const { return {static_cast<int>(first_pe), pe_stride, pes}; }
  std::size_t bytes() const { return run * rows; }
  std::size_t bytes_sent() const {
    return kind == put ? bytes() : kind == atomic ? sizeof(Operands) : 0;
  }
  std::size_t bytes_returned() const { return kind == put ? 0 : bytes(); }
};

// One step of one collective.
struct RoundId {
  std::uint64_t context;  // The team's.
  std::uint64_t number;

  auto operator<=>(const RoundId&) const = default;
};

struct Header {
  enum Kind : std::uint16_t { batch, single, reply, flag, delivery };

  Ticket::Bytes secret;
  Kind kind;
  std::uint16_t parts;
  int sender;
  std::uint64_t context;
  Step step;                 // Unless there is a batch.
  std::uint64_t number = 0;  // Of a request and its reply, or of a delivery's round.
  std::uint32_t reply_bytes = 0;
  std::uint32_t behind = 0;  // By how much a follower's number exceeds its leader's.

  bool has_batch() const { return kind == batch || kind == flag; }
  RoundId round_id() const { return {context, number}; }
  std::uint64_t leader() const { return number - behind; }

  static Header of(const Link::Label& label) { return std::bit_cast<Header>(label); }
  Link::Label label() const { return std::bit_cast<Link::Label>(*this); }
};

// One that has come too early to take effect.
struct KeptRequest {
  Header header;
  std::string body;
};

}  // namespace anyshmem
