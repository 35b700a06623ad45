#include "bootstrap/ticket.hpp"

#include <unistd.h>

#include <bit>
#include <charconv>
#include <fstream>
#include <span>

#include "error.hpp"

namespace anyshmem {
namespace {

constexpr std::array<char, 8> kMagic = {'A', 'n', 'y', 'S', 'H', 'M', 'E', 'M'};

using TicketBytes = std::array<std::uint8_t, sizeof(Ticket)>;

decltype(Ticket::machine) this_machine() {
  decltype(Ticket::machine) id{};
  std::ifstream("/proc/sys/kernel/random/boot_id").read(id.data(), id.size());
  return id;
}

std::string to_hex(std::span<const std::uint8_t> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const std::uint8_t byte : bytes) text += {kDigits[byte / 16], kDigits[byte % 16]};
  return text;
}

}  // namespace

Ticket Ticket::make() {
  Ticket ticket{kMagic, this_machine(), {}, {}};
  check(getentropy(ticket.name.data(), ticket.name.size()), "getentropy");
  check(getentropy(ticket.secret.data(), ticket.secret.size()), "getentropy");
  return ticket;
}

void Ticket::validate() const {
  if (magic != kMagic) throw Error("the unique id did not come from rocshmem_get_uniqueid");
  if (machine != this_machine()) {
    throw Error("the job was started on another machine; this version runs a job on one machine");
  }
}

std::string Ticket::socket_name() const { return "anyshmem-" + to_hex(name); }

std::string Ticket::to_text() const { return to_hex(std::bit_cast<TicketBytes>(*this)); }

Ticket Ticket::from_text(std::string_view text) {
  TicketBytes bytes{};
  bool valid = text.size() == 2 * bytes.size();
  for (std::size_t i = 0; valid && i < bytes.size(); ++i) {
    const char* digits = &text[2 * i];
    valid = std::from_chars(digits, digits + 2, bytes[i], 16).ptr == digits + 2;
  }
  if (!valid) throw Error("the launcher's ticket is damaged");
  return std::bit_cast<Ticket>(bytes);
}

}  // namespace anyshmem
