#include <array>
#include <set>
#include <string>
#include <type_traits>

#include "support.hpp"

namespace {

static_assert(std::is_trivial_v<rocshmem_ctx_t>);

TEST(HostInfo, VersionsEqualTheMacros) {
  std::array<int, 3> version{};
  rocshmem_info_get_version(version.data(), &version[1]);
  EXPECT_EQ(version, (std::array{ROCSHMEM_MAJOR_VERSION, ROCSHMEM_MINOR_VERSION, 0}));
  EXPECT_EQ(version, (std::array{1, 4, 0}));

  version[2] = -1;
  rocshmem_vendor_get_version_info(version.data(), &version[1], &version[2]);
  EXPECT_EQ(version, (std::array{ROCSHMEM_VENDOR_MAJOR_VERSION, ROCSHMEM_VENDOR_MINOR_VERSION,
                                 ROCSHMEM_VENDOR_PATCH_VERSION}));
  EXPECT_EQ(version, (std::array{3, 6, 0}));
  EXPECT_STREQ(rocshmem::VERSION, "3.6.0");
}

TEST(HostInfo, NameIsTheVendorString) {
  std::string name(ROCSHMEM_MAX_NAME_LEN, 'x');
  rocshmem_info_get_name(name.data());
  EXPECT_STREQ(name.c_str(), ROCSHMEM_VENDOR_STRING);
  EXPECT_TRUE(name.starts_with("AnySHMEM"));
}

TEST(HostInfo, Queries) {
  int provided = -1;
  rocshmem_query_thread(&provided);
  EXPECT_EQ(provided, ROCSHMEM_THREAD_MULTIPLE);
  EXPECT_EQ(rocshmem_query_backend_type(),
            pes_per_machine() < pes() ? BackendType::RO_BACKEND : BackendType::IPC_BACKEND);
  EXPECT_EQ(rocshmem_get_device_ctx(), ROCSHMEM_CTX_DEFAULT.ctx_opaque);
}

TEST(HostInfo, EveryPeHasItsOwnNumber) {
  const Symmetric<int> seen(pes());
  for (int pe = 0; pe < pes(); ++pe) rocshmem_int_atomic_inc(seen.get() + me(), pe);
  rocshmem_barrier_all();
  EXPECT_EQ(seen.values(), std::vector(pes(), 1));
}

TEST(HostInfo, SetUpCallsRefuseNullAndUnknownFlags) {
  rocshmem_uniqueid_t uid{};
  rocshmem_init_attr_t attr{};
  EXPECT_EQ(rocshmem_get_uniqueid(nullptr), ROCSHMEM_ERROR);
  EXPECT_EQ(rocshmem_set_attr_uniqueid_args(0, 1, nullptr, &attr), ROCSHMEM_ERROR);
  EXPECT_EQ(rocshmem_set_attr_uniqueid_args(0, 1, &uid, nullptr), ROCSHMEM_ERROR);
  EXPECT_EQ(rocshmem_init_attr(ROCSHMEM_INIT_WITH_UNIQUEID, nullptr), ROCSHMEM_ERROR);
  EXPECT_EQ(rocshmem_init_attr(7, &attr), ROCSHMEM_ERROR);
}

TEST(HostInfo, ContextsAreDistinctAndDoNotRunOut) {
  std::vector<rocshmem_ctx_t> contexts(2000);
  std::set<void*> names{nullptr, ROCSHMEM_CTX_DEFAULT.ctx_opaque};
  for (rocshmem_ctx_t& ctx : contexts) {
    ASSERT_EQ(rocshmem_ctx_create(0, &ctx), ROCSHMEM_SUCCESS);
    EXPECT_TRUE(names.insert(ctx.ctx_opaque).second);
    EXPECT_EQ(ctx.team_opaque, ROCSHMEM_CTX_DEFAULT.team_opaque);
  }
  for (const rocshmem_ctx_t ctx : contexts) rocshmem_ctx_destroy(ctx);
}

}  // namespace
