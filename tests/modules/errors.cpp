#include <gmock/gmock.h>

#include "../job/support.hpp"

namespace {

std::string complaint_about(hipModule_t module) {
  testing::internal::CaptureStderr();
  const int status = rocshmem_hipmodule_init(module);
  std::string line = testing::internal::GetCapturedStderr();
  EXPECT_EQ(status, ROCSHMEM_ERROR);
  return line;
}

TEST(Modules, ANullOneIsRefused) {
  EXPECT_THAT(complaint_about(nullptr),
              testing::HasSubstr("rocshmem_hipmodule_init: the module is null"));
}

TEST(Modules, AVariableOfTheWrongSizeIsNamedAndNothingIsWritten) {
  hipModule_t module = nullptr;
  ASSERT_EQ(hipModuleLoad(&module, WRONG_SIZE), hipSuccess);
  EXPECT_THAT(complaint_about(module),
              testing::HasSubstr("ROCSHMEM_TEAM_WORLD has 4 bytes, not 8"));
  hipDeviceSynchronize();
  EXPECT_EQ(*static_cast<rocshmem_ctx_t*>(dlsym(module, "ROCSHMEM_CTX_DEFAULT")),
            ROCSHMEM_CTX_INVALID);
  EXPECT_EQ(hipModuleUnload(module), hipSuccess);
}

}  // namespace
