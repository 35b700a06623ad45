// A ticket names a job and admits its holders. It is only random bytes, so an unused one leaks
// nothing. It is what a unique id holds, and what launchers pass round.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace anyshmem {

struct Ticket {
  using Bytes = std::array<std::uint8_t, 16>;

  std::array<char, 8> magic;
  std::array<char, 36> machine;  // The boot id of the machine that made it.
  Bytes name;                    // Public: it shows in the list of sockets.
  Bytes secret;

  static Ticket make();

  // Throws unless this is a ticket, and one for this machine.
  void validate() const;

  std::string socket_name() const;

  std::string to_text() const;
  static Ticket from_text(std::string_view text);
};

}  // namespace anyshmem
