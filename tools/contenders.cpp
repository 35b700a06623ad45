#include "contenders.hpp"

#include <sys/personality.h>

#include <algorithm>
#include <format>

#include "net/link.hpp"
#include "sizes.hpp"

namespace anyshmem::tool {
namespace {

namespace fs = std::filesystem;

fs::path self() { return fs::read_symlink("/proc/self/exe"); }

fs::path program(std::string_view name) {
  return self().parent_path().parent_path() / "libexec/anyshmem" / concat("bench_", name);
}

const char* flavour(GpuCount gpus) {
  return gpus.amd > gpus.nvidia ? "hip" : gpus.nvidia != 0 ? "cuda" : "cpu64";
}

Contender peer(const char* name, std::string_view program_name, const char* launcher,
               Environment settings) {
  // One machine, so Open MPI is kept to loopback, and unless the settings differ to shared memory.
  settings.insert({{"OMPI_MCA_oob_tcp_if_include", "lo"},
                   {"OMPI_MCA_btl_tcp_if_include", "lo"},
                   {"UCX_NET_DEVICES", "lo"},
                   {"UCX_TLS", "sm,self"}});
  return {
      name, program(program_name), {launcher, "--allow-run-as-root", "--oversubscribe"}, settings};
}

Contender openshmem(const char* name, Environment settings) {
  // Its memory hooks crash it on current C libraries, and so at times do random addresses.
  settings["OMPI_MCA_memory"] = "^patcher";
  Contender contender = peer(name, "host_openshmem", "mpirun", std::move(settings));
  contender.prepare = [] { personality(ADDR_NO_RANDOMIZE); };
  return contender;
}

Environment with(Environment settings, const char* name, const char* value) {
  settings[name] = value;
  return settings;
}

bool python_has(const char* module) {
  const Descriptor null = open_null();
  return wait_for(spawn({{"python3", "-c", concat("import ", module)},
                         {},
                         {null.get(), null.get(), null.get()}})) == 0;
}

Contender nvshmem(std::string_view program_name) {
  return peer("NVSHMEM", program_name, "mpirun",
              {{"NVSHMEM_BOOTSTRAP", "MPI"},
               {"NVSHMEM_REMOTE_TRANSPORT", "none"},
               {"NVSHMEM_DISABLE_NCCL", "1"},
               // Its threads would otherwise take turns on one core.
               {"OMPI_MCA_hwloc_base_binding_policy", "none"},
               {"NVSHMEM_IGNORE_CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "1"}});
}

}  // namespace

fs::path program_for(const Contender& contender, const std::string& example) {
  const std::string name = contender.program.filename();
  return contender.program.parent_path() / std::vformat(name, std::make_format_args(example));
}

std::vector<Contender> contenders(const std::string& suite, const BenchOptions& options, int pes,
                                  GpuCount gpus) {
  std::vector<Contender> all{{kOurName, {}, {self(), "run"}}};
  if (suite == "host" || suite == "openshmem") {
    all[0].program = program(suite == "host" ? "host" : "host_shmem_h");
    Environment heap;
    if (std::ranges::any_of(options.sizes, [](std::size_t size) { return size > 128 * kMiB; })) {
      heap["SHMEM_SYMMETRIC_HEAP_SIZE"] = "1280M";
    }
    // OpenSHMEM's collectives are MPI's or its own basic ones, and each kind wins somewhere.
    all.push_back(openshmem("OpenSHMEM", heap));
    Environment basic = with(heap, "OMPI_MCA_scoll_mpi_enable", "0");
    // Their recursive doubling hangs among 16 PEs.
    if (pes >= 16) {
      basic.insert(
          {{"OMPI_MCA_scoll_basic_collect_alg", "0"}, {"OMPI_MCA_scoll_basic_reduce_alg", "0"}});
    }
    all.push_back(openshmem("OSHMEM basic", basic));
    all.push_back(peer("MPI", "host_mpi", "mpirun", {}));
  } else if (suite == "net") {
    const Environment tcp{{"UCX_TLS", "tcp,self"}, {"UCX_NET_DEVICES", "lo"}};
    all[0].program = program("host");
    all[0].environment = with(tcp, "ROCSHMEM_BACKEND", "ro");
    // The peers get the large segments that the library chooses for itself.
    Environment tuned = tcp;
    tuned.insert({{"UCX_TCP_TX_SEG_SIZE", kTcpSegment},
                  {"UCX_TCP_RX_SEG_SIZE", kTcpSegment},
                  {"OMPI_MCA_pml", "ob1"}});
    all.push_back(openshmem("OpenSHMEM", with(tuned, "OMPI_MCA_btl", "self,tcp")));
    all.push_back(peer("bare UCX", "host_ucx", "mpirun", tuned));
  } else if (suite == "python") {
    if (!python_has("rocshmem4py")) throw Error("the python suite needs rocshmem4py in python3");
    all[0].program = program("host");
    all.push_back({"Python", program("python.py"), {self(), "run"}});
  } else if (suite == "gpu") {
    if (gpus.nvidia + gpus.amd == 0) {
      throw Error("the gpu suite needs a GPU; anyshmem info says why none was found");
    }
    all[0].program = program(concat("kernels_", flavour(gpus)));
    all.push_back(nvshmem("kernels_nvshmem"));
    // It takes seconds to start, so only for its own rows.
    if (std::string_view("stream all-reduce, graph").contains(options.only) &&
        python_has("torch")) {
      all.push_back(
          {"PyTorch",
           program("torch.py"),
           {},
           {{"TORCH_SYMM_MEM_ALLOW_OVERLAPPING_DEVICES", "1"}, {"GLOO_SOCKET_IFNAME", "lo"}}});
    }
  } else if (suite == "examples") {
    all[0].program = program("").replace_filename(concat("examples/{}_", flavour(gpus)));
    if (gpus.nvidia != 0) all.push_back(nvshmem("{}_nvshmem"));
  } else {
    all[0].program = program("kernels_cpu64");
  }
  const auto is_missing = [](const Contender& contender) {
    return !fs::exists(program_for(contender, "moe"));
  };
  if (is_missing(all[0])) {
    throw Error("the ", suite, " suite was not built; see anyshmem info");
  }
  std::erase_if(all, is_missing);
  return all;
}

}  // namespace anyshmem::tool
