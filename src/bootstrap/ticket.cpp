#include "bootstrap/ticket.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <span>

#include "error.hpp"

namespace anyshmem {
namespace {

constexpr std::array<char, 8> kMagic = {'A', 'n', 'y', 'S', 'H', 'M', 'E', 'M'};

using TicketBytes = std::array<std::uint8_t, sizeof(Ticket)>;

Ticket::Bytes spread(std::string_view text) {
  return std::bit_cast<Ticket::Bytes>(std::array{digest(text), digest(concat(text, '+'))});
}

std::string to_hex(std::span<const std::uint8_t> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const std::uint8_t byte : bytes) text += {kDigits[byte / 16], kDigits[byte % 16]};
  return text;
}

}  // namespace

Site Site::here() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code unknown;
  return {digest(boot),
          digest(std::filesystem::read_symlink("/proc/self/ns/net", unknown).native())};
}

// FNV-1a.
std::uint64_t digest(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) hash = (hash ^ static_cast<std::uint8_t>(letter)) * 0x100000001b3;
  return hash;
}

Ticket Ticket::make() {
  Ticket ticket{kMagic, Site::here(), {}, {}, {}};
  check(getentropy(ticket.name.data(), ticket.name.size()), "getentropy");
  check(getentropy(ticket.secret.data(), ticket.secret.size()), "getentropy");
  return ticket;
}

Ticket& Ticket::add_addresses(const std::vector<IpAddress>& known) {
  std::copy_n(known.begin(), std::min(known.size(), addresses.size()), addresses.begin());
  return *this;
}

Ticket& Ticket::add_own_addresses() {
  return add_addresses(own_addresses(Settings::before_meeting()));
}

Ticket Ticket::derive(std::string_view name, std::string_view secret) {
  return {kMagic, {}, spread(name), spread(secret), {}};
}

void Ticket::validate() const {
  if (magic != kMagic) throw Error("the unique id did not come from rocshmem_get_uniqueid");
}

std::string Ticket::socket_name() const { return "anyshmem-" + to_hex(name); }

// Below the ports that Linux hands to callers.
std::array<std::uint16_t, 3> Ticket::ports() const {
  constexpr unsigned kFirst = 20000;
  constexpr unsigned kCount = 10000;
  const auto port = [&](int which) -> std::uint16_t {
    return kFirst + digest(concat(which, socket_name())) % kCount;
  };
  return {port(0), port(1), port(2)};
}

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
