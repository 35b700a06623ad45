#include "entry.hpp"

#include "embedding.hpp"
#include "error.hpp"

namespace anyshmem::python {
namespace {

constexpr std::chrono::milliseconds kBetweenLooksForSignals(100);

// Python runs signal handlers on no other.
unsigned long main_thread = 0;

bool is_main_thread() { return PyThread_get_thread_ident() == main_thread; }

}  // namespace

Entry::Entry(Pace pace) : outer_(current_) {
  if (library::view.n_pes == 0) {
    throw std::runtime_error("called before rocshmem_init, or after rocshmem_finalize");
  }
  if (pace == Pace::collective && open_barrier != nullptr) {
    throw std::runtime_error("a barrier was interrupted and is still open; call it again first");
  }
  current_ = this;
  if (pace == Pace::prompt || (pace == Pace::one_sided && library::view.is_plain)) return;
  ++blocked_;
  released_ = PyEval_SaveThread();
}

Entry::~Entry() {
  current_ = outer_;
  if (released_ == nullptr) return;
  PyEval_RestoreThread(released_);
  --blocked_;
}

void Entry::install_hooks() {
  main_thread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  embedding::hooks = {raise_misuse, run_signal_handlers};
  nb::register_exception_translator([](const std::exception_ptr& error, void* /*payload*/) {
    try {
      std::rethrow_exception(error);
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): Python's error is set.
    }
  });
}

void Entry::raise_misuse(Call call, const std::string& problem) {
  if (current_ != nullptr) throw std::invalid_argument(concat(call.name, ": ", problem));
}

void Entry::run_signal_handlers() {
  if (current_ == nullptr || !is_main_thread()) return;
  const auto now = std::chrono::steady_clock::now();
  auto& last_look = current_->last_look_;
  if (!last_look) last_look = now;
  if (now - *last_look < kBetweenLooksForSignals) return;
  last_look = now;

  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() == 0) return;
  nb::python_error error;
  flush_python_streams();
  const std::string reason = concat("interrupted by ", nb::type_name(error.type()).c_str());
  error.restore();
  throw Interrupted(reason);
}

FatalInterrupt::FatalInterrupt() {
  const nb::module_ signals = nb::module_::import_("signal");
  const nb::object raises = signals.attr("default_int_handler");
  if (!is_main_thread() || !signals.attr("getsignal")(SIGINT).is(raises)) return;
  struct sigaction fatal{};
  fatal.sa_handler = SIG_DFL;
  check(sigaction(SIGINT, &fatal, &earlier_.emplace()), "sigaction");
}

FatalInterrupt::~FatalInterrupt() {
  if (earlier_) sigaction(SIGINT, &*earlier_, nullptr);
}

void flush_python_streams() {
  for (const char* name : {"stdout", "stderr"}) {
    try {
      nb::module_::import_("sys").attr(name).attr("flush")();
    } catch (const nb::python_error&) {  // NOLINT(bugprone-empty-catch): it is closed, or None.
    }
  }
}

}  // namespace anyshmem::python
