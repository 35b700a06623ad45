#include "settings.hpp"

#include <gmock/gmock.h>

#include <cstdlib>
#include <memory>

#include "error.hpp"
#include "sizes.hpp"

namespace anyshmem {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

Settings with(const char* name, const char* value) {
  setenv(name, value, 1);
  const std::unique_ptr<const char, int (*)(const char*)> restore(name, unsetenv);
  return Settings::from_environment();
}

TEST(Settings, SizesAsPeopleTypeThem) {
  for (const char* text : {"2147483648", "2G", "2g", "2GB", "2 GiB", " 2gi ", "2048M", "2097152k",
                           "2.0G", "\"2G\"", "2G\r", "0x80000000", "2147483648 bytes"}) {
    EXPECT_EQ(with("ROCSHMEM_HEAP_SIZE", text).heap_size, 2 * kGiB) << text;
  }
  EXPECT_EQ(with("ROCSHMEM_HEAP_SIZE", "1.5M").heap_size, 1536 * kKiB);
  EXPECT_EQ(with("ROCSHMEM_HEAP_SIZE", "1e9").heap_size, 1000000000U);
  EXPECT_EQ(with("ROCSHMEM_HEAP_SIZE", " ").heap_size, std::nullopt);
}

TEST(Settings, TimesAndWords) {
  for (const char* text : {"90", "90s", "90 Seconds", "1.5min", "90000ms"}) {
    EXPECT_EQ(with("ROCSHMEM_BOOTSTRAP_TIMEOUT", text).bootstrap_timeout, 90s) << text;
  }
  EXPECT_TRUE(with("ROCSHMEM_HEAP_ALLOCATOR_TYPE", " HOST").host_heap);
  EXPECT_FALSE(with("ROCSHMEM_HEAP_ALLOCATOR_TYPE", "finegrained").host_heap);
  EXPECT_TRUE(with("ROCSHMEM_EMULATE_GPU", "True").emulate_gpu);
  EXPECT_EQ(with("ROCSHMEM_DEBUG_LEVEL", "INFO:noenv").verbosity, Verbosity::info);
  EXPECT_NO_THROW(with("ROCSHMEM_BACKEND", "IPC"));
  EXPECT_NO_THROW(with("ROCSHMEM_MAX_NUM_HOST_CONTEXTS", "2"));
}

TEST(Settings, TheNetworks) {
  EXPECT_TRUE(with("ROCSHMEM_BACKEND", "RO").forces_network);
  EXPECT_TRUE(with("ROCSHMEM_DISABLE_MIXED_IPC", "yes").forces_network);
  EXPECT_FALSE(with("ROCSHMEM_BACKEND", "auto").forces_network);
  EXPECT_EQ(with("ROCSHMEM_BOOTSTRAP_SOCKET_FAMILY", "AF_INET6").ip_version, 6);
  const Interfaces choice = with("ROCSHMEM_BOOTSTRAP_SOCKET_IFNAME", "^= Eth0, ib0,").interfaces;
  EXPECT_TRUE(choice.are_left_out && choice.are_whole_names);
  EXPECT_THAT(choice.names, testing::ElementsAre("eth0", "ib0"));
}

TEST(Settings, AMalformedOneIsNamedWithItsValue) {
  const std::vector<std::pair<const char*, std::vector<const char*>>> bad{
      {"ROCSHMEM_HEAP_SIZE",
       {"lots", "-1", "0", "2X", "2GG", "1.5", "1,5G", "1 024", "1e30", "nan", "inf", "G"}},
      {"ROCSHMEM_BOOTSTRAP_TIMEOUT", {"0", "soon", "5 days"}},
      {"ROCSHMEM_HEAP_ALLOCATOR_TYPE", {"hots"}},
      {"ROCSHMEM_BACKEND", {"gda", "tcp"}},
      {"ROCSHMEM_NETWORK_TIMEOUT", {"0", "never"}},
      {"ROCSHMEM_BOOTSTRAP_SOCKET_IFNAME", {"^", ","}},
      {"ROCSHMEM_BOOTSTRAP_SOCKET_FAMILY", {"AF_UNIX"}},
      {"ROCSHMEM_DISABLE_MIXED_IPC", {"2"}},
      {"ROCSHMEM_DEBUG_LEVEL", {"loud"}},
      {"ROCSHMEM_MAX_NUM_TEAMS", {"-3", "many"}}};
  for (const auto& setting : bad) {
    for (const char* value : setting.second) {
      EXPECT_THAT([&] { with(setting.first, value); },
                  ThrowsMessage<Error>(HasSubstr(concat(setting.first, "=\"", value, "\": "))));
    }
  }
}

TEST(Settings, AValueStaysOnOneLine) { EXPECT_EQ(quote("a\nb\x1b"), "\"a?b?\""); }

}  // namespace
}  // namespace anyshmem
