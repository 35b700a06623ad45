// A lack of a driver, a GPU, code, a link or memory: each line has the cause and the remedy.
#include "../process/shell.hpp"

namespace {

const std::string kAtInit = "PE [01]: rocshmem_init: ";
const std::string kNoGpu = kAtInit + "the program has CUDA kernels, but no GPU can be used: ";
const std::string kNoImage = "no kernel image is available for execution on the device";
const std::string kCompile = R"(; compile for GPU 0 \(Mock\) with -arch=sm_90)";
const std::string kForDriver = "; install or update NVIDIA's driver, or .* LD_LIBRARY_PATH";
const std::string kForLinks = "; set ROCSHMEM_HEAP_ALLOCATOR_TYPE=host .*, or ROCSHMEM_BACKEND=ro";
const std::string kForHeap =
    "; allocate less, end other programs on it, or set ROCSHMEM_HEAP_ALLOCATOR_TYPE=host";
const std::string kForPinning =
    ", and the machine has [0-9]+ MiB free but cannot pin that; allocate less .*ulimit -l";
const std::string kRefused =
    "rocshmem_malloc(_with_hints)?: cannot allocate [0-9]+ bytes: on PE 0, ";

// Each PE expands `settings` for itself.
Outcome mocked(int pes, const std::string& settings,
               const std::string& scenario = "files good init") {
  return sh(R"(unset CUDA_VISIBLE_DEVICES; export LD_LIBRARY_PATH=$MOCK:$LD_LIBRARY_PATH
               "$ANYSHMEM" run --no-mps -n )" +
            std::to_string(pes) + " bash -c '" + settings + R"( exec "$DRIVER" )" + scenario + "'");
}

void expect_line_and_go_on(const Outcome& outcome, int pes, const std::string& line) {
  expect_one_line(outcome, 0, line);
  EXPECT_EQ(outcome.output, greetings(pes));
}

TEST(MockCuda, TwoGpusThatLackNothing) { expect_success(mocked(2, ""), greetings(2)); }

TEST(MockCuda, AProgramWithNoCodeForTheGpuFailsAtInit) {
  const std::string start = kAtInit + "the program's kernels cannot run on this GPU: ";
  expect_one_line(mocked(1, "", "files foreign foreign init"), 1, start + kNoImage + kCompile);
  expect_one_line(mocked(2, "", "files new_ptx init"), 1, start + "the provided PTX .*-arch=sm_90");
}

TEST(MockCuda, SomeFilesWithNoCodeGetOneLineAtOnce) {
  const std::string end = " kernels cannot run on this GPU: " + kNoImage + kCompile;
  expect_line_and_go_on(mocked(1, "", "files good foreign init"), 1, "PE 0: one file's" + end);
  expect_line_and_go_on(mocked(1, "", "files good init foreign"), 1, "PE 0: one file's" + end);
  expect_line_and_go_on(mocked(1, "", "files foreign good foreign init calls"), 1,
                        "PE 0: 2 files'" + end);
}

TEST(MockCuda, AFileThatIsNotReadyIsTriedAgain) {
  expect_success(mocked(1, "", "files slow init calls"), {"PE 0 of 1", "filled"});
  expect_success(mocked(1, "", "files good init slow calls"), {"PE 0 of 1", "filled"});
  expect_line_and_go_on(mocked(1, "", "files never_ready init calls"), 1,
                        "PE 0: one file's kernels cannot run .*invalid device symbol" + kCompile);
}

TEST(MockCuda, ALibraryWithNoCodeForTheGpu) {
  expect_one_line(
      mocked(1, "MOCK_LACKS=code"), 1,
      kNoGpu + "cuModuleLoadData failed: " + kNoImage +
          R"(; AnySHMEM has no code for GPU 0 \(Mock\): build it with -DGPU_TARGETS=sm_90)");
}

TEST(MockCuda, NoVisibleGpu) {
  const std::string start = kNoGpu + "cuInit failed: no CUDA-capable device is detected; ";
  for (const std::string value : {"", "7"}) {
    std::string line = start;
    line += "CUDA_VISIBLE_DEVICES is \"" + value + "\": unset that, or name a GPU .*";
    expect_one_line(mocked(2, "CUDA_VISIBLE_DEVICES=" + value), 1, line);
  }
  expect_one_line(mocked(1, "MOCK_LACKS=gpus"), 1,
                  start + "check that nvidia-smi -L lists a GPU.*");
}

TEST(MockCuda, NoUsableDriver) {
  // An empty file hides any real one.
  expect_one_line(mocked(1, "touch libcuda.so.1; LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH"), 1,
                  kNoGpu + "cannot load .*libcuda.so.1: .*" + kForDriver);
  expect_one_line(mocked(1, "MOCK_LACKS=kernel_module"), 1,
                  kNoGpu + "cuInit failed: .*" + kForDriver);
}

TEST(MockCuda, GpusThatCannotReachEachOtherAndTheRemedy) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"CUDA_VISIBLE_DEVICES=$ROCSHMEM_RUN_PE",
       R"(the GPU of PE [01] is hidden from this PE \(CUDA_VISIBLE_DEVICES is "[01]"\), which .*)"},
      {"MOCK_LACKS=access", "the link to the GPU of PE [01] lacks peer access"},
      {"MOCK_LACKS=atomics", "the link to the GPU of PE [01] lacks atomics"}};
  for (const auto& [settings, cause] : cases) {
    expect_one_line(mocked(2, settings), 1, (kAtInit + cause).append(kForLinks));
    expect_success(mocked(2, settings + " ROCSHMEM_HEAP_ALLOCATOR_TYPE=host"), greetings(2));
  }
}

TEST(MockCuda, NoMemoryAtInit) {
  expect_one_line(mocked(1, "MOCK_FREE_MIB=0"), 1,
                  kNoGpu +
                      "cuDevicePrimaryCtxRetain failed: out of memory; the GPU is full; end other "
                      "programs on it, or give it fewer PEs");
  expect_one_line(mocked(2, "MOCK_FREE_MIB=5"), 1,
                  kAtInit +
                      "cannot make the heap: on PE 0, cuMemCreate failed: out of memory; asked for "
                      "[0-9]+ MiB, and the GPU has 5 MiB free" +
                      kForHeap);
  expect_one_line(
      mocked(1, "MOCK_LACKS=pinned_memory"), 1,
      kAtInit + "cuMemHostAlloc failed: out of memory; asked for [0-9]+ MiB" + kForPinning);
  expect_one_line(mocked(1, "MOCK_LACKS=address_space"), 1,
                  kAtInit + "no address space is left for the heap; raise ulimit -v.*");
}

TEST(MockCuda, NoMemoryInAnAllocation) {
  expect_line_and_go_on(
      mocked(2, "", "too_much gpu $((2000 << 20))"), 2,
      kRefused +
          "cuMemCreate failed: out of memory; asked for 2000 MiB, and the GPU has 1000 MiB free" +
          kForHeap);
  expect_line_and_go_on(
      mocked(2, "MOCK_FREE_MIB=50", "too_much pinned $((64 << 20))"), 2,
      kRefused + "cuMemHostRegister failed: out of memory; asked for 64 MiB" + kForPinning);
}

TEST(HostMemory, MoreThanTheMachineHasLeft) {
  expect_line_and_go_on(
      sh(R"sh("$DRIVER" too_much host $(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE))))sh"), 1,
      kRefused +
          "the machine has [0-9]+ MiB of memory left for 1 PEs, and each asked for [0-9]+ MiB; "
          "allocate less, .*");
}

TEST(HostMemory, NoAddressSpace) {
  expect_line_and_go_on(
      sh(R"("$DRIVER" no_address_space)"), 1,
      kRefused + "mmap: .*; asked for 64 MiB of address space; raise ulimit -v.*");
}

TEST(HostMemory, NoRoomAtInit) {
  expect_one_line(sh(R"(ulimit -f 2048; "$DRIVER" files init)"), 1,
                  kAtInit +
                      "ulimit -v or ulimit -f leaves no room .*: each PE needs [0-9]+ MiB and has "
                      "2; raise the limit");
}

TEST(RealCuda, AProgramForAnotherArchitectureFailsAtInit) {
  expect_success(sh(R"("$NATIVE" launch)"), greetings(1));
  if (sh("nvidia-smi --query-gpu=compute_cap --format=csv,noheader | grep -Fx 7.5").status == 0)
    GTEST_SKIP() << "This GPU runs sm_75";
  expect_one_line(
      sh(R"("$FOREIGN" launch)"), 1,
      kAtInit +
          R"(the program's kernels cannot run on this GPU: .*; compile for GPU 0 \(.+\) with -arch=sm_[0-9]+)");
}

TEST(RealCuda, NoVisibleGpu) {
  expect_one_line(sh(R"(CUDA_VISIBLE_DEVICES= "$NATIVE" launch)"), 1,
                  kNoGpu + R"(cuInit failed: .*; CUDA_VISIBLE_DEVICES is "": unset that, .*)");
}

TEST(RealCuda, AnAllocationOfMoreThanIsFree) {
  expect_line_and_go_on(sh(R"("$NATIVE" more_than_is_free)"), 1,
                        kRefused +
                            "cuMemCreate failed: out of memory; asked for [0-9]+ MiB, and the GPU "
                            "has [0-9]+ MiB free" +
                            kForHeap);
}

}  // namespace
