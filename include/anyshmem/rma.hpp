// Puts and gets.
#pragma once

#include <anyshmem/far.hpp>
#include <anyshmem/statistics.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

#if !ANYSHMEM_GPU_PASS
// The C library's copy is the fastest on a CPU, but may store a byte twice. A single word may be
// a flag that its receiver resets, so that goes as one store.
ANYSHMEM_HD void copy_on_host(char* to, const char* from, std::size_t bytes) {
  const auto as_word = [&](auto word) {
    if (bytes != sizeof word || (address_of(to) | address_of(from)) % sizeof word != 0) {
      return false;
    }
    write_word<Direction::put>(to, read_word<Direction::get, decltype(word)>(from));
    return true;
  };
  target::untype(to, from);
  if (bytes > sizeof(Word<8>) || !(as_word(Word<8>{}) || as_word(Word<4>{}) || as_word(Word<2>{}) ||
                                   as_word(Word<1>{}) || bytes == 0)) {
    __builtin_memmove(to, from, bytes);
    target::fence_acquire();  // A get's loads before what follows it.
  }
  target::untype();
}
#endif

template <Direction Way>
ANYSHMEM_HD Ends ends_of(void* dest, const void* source, Route remote) {
  return {Way == Direction::put ? remote.address : static_cast<char*>(dest),
          Way == Direction::put ? static_cast<const char*>(source) : remote.address,
          remote.path == Path::direct};
}

#if !ANYSHMEM_GPU_PASS
ANYSHMEM_HD void require_buffer(Call call, const void* local, std::size_t bytes, int pe) {
  if (ANYSHMEM_LIKELY(local != nullptr || bytes == 0)) return;
  require_init(call);
  refuse(call, {Misuse::null_buffer, pe, 0, bytes});
}

template <Direction Way>
ANYSHMEM_HD_RARE void transfer_by_any_route(void* dest, const void* source, std::size_t bytes,
                                            int pe, Done done, Call call) {
  require_buffer(call, Way == Direction::put ? source : dest, bytes, pe);
  with_route(call, Access::buffer, Way == Direction::put ? dest : source, bytes, pe,
             [=](Route remote) ANYSHMEM_IN_PLACE {
               const auto [to, from, are_direct] = ends_of<Way>(dest, source, remote);
               if (are_direct) return copy_on_host(to, from, bytes);
               if (remote.path == Path::through_gpu)
                 return library::copy_through_gpu(call, to, from, bytes, done);
               transfer_far<Way>(call, Thread{}, {to, from, bytes}, done);
             });
}

// The usual case saves no registers, and is short enough to be inlined.
template <Direction Way>
ANYSHMEM_HD void transfer_on_host(Call call, void* dest, const void* source, std::size_t bytes,
                                  int pe, Done done) {
  constexpr bool is_put = Way == Direction::put;
  const void* const symmetric = is_put ? dest : source;
  const int peer = Handle{call.team}.pe(pe);
  if (ANYSHMEM_UNLIKELY(target::view().has_gpu || !is_usual(peer) ||
                        !is_in(kHostHeap, symmetric, bytes) ||
                        (is_put ? source : dest) == nullptr)) {
    return transfer_by_any_route<Way>(dest, source, bytes, pe, done,
                                      {call.name, call.team, call.context});
  }
  const Ends ends =
      ends_of<Way>(dest, source, {translate(kHostHeap, symmetric, peer), Path::direct});
  copy_on_host(ends.to, ends.from, bytes);
}
#endif

// A caller that has lent no shared memory (bulk.hpp) copies with its own loads and stores.
struct NoLoan {
  template <Direction Way, class... Arguments>
  ANYSHMEM_HD void move_few_or(Arguments... arguments) const {
    copy_few_or<Way>(arguments...);
  }

  template <Direction Way, class Group>
  ANYSHMEM_HD void move(Group group, char* to, const char* from, std::size_t bytes) const {
    copy_many<Way, Skews::shifted_words>(group, to, from, bytes);
  }
};

// On the direct path every store has been issued on return, whatever `done` allows.
template <Direction Way, class Group, class Lent = NoLoan>
ANYSHMEM_HD void transfer(Call call, Group group, void* dest, const void* source, std::size_t bytes,
                          int pe, Done done, Lent loan = {}) {
  constexpr bool is_put = Way == Direction::put;
  tally(group, is_put ? Counter::put : Counter::get, bytes);
#if !ANYSHMEM_GPU_PASS
  if (!is_put) target::pace_reads();
  if (!target::in_kernel()) return transfer_on_host<Way>(call, dest, source, bytes, pe, done);
  require_buffer(call, is_put ? source : dest, bytes, pe);
#endif
  const void* const symmetric = is_put ? dest : source;
  const auto find = [&]() ANYSHMEM_IN_PLACE {
    // Anew, or a put's route would be tested ahead of its first load.
    const UsualRoute usual = usual_route(call, Access::buffer, target::anew(symmetric), bytes, pe);
    Ends ends = ends_of<Way>(dest, source, {usual.address, Path::direct});
    ends.are_direct = usual.holds;
    return ends;
  };
  // Checked mode loads nothing ahead of its checks, so it never has few bytes.
  const std::size_t size = is_checked() ? PTRDIFF_MAX : bytes;
  group.sync();  // Each member copies what others wrote, or overwrites what they were reading.
  loan.template move_few_or<Way>(group, dest, source, size, find, [&](Ends ends) ANYSHMEM_IN_PLACE {
    if (ANYSHMEM_UNLIKELY(!ends.are_direct)) {
      check_agreement(call, group, dest, source, bytes);
      check_agreement(call, group, Argument::pe, pe);
      ends = ends_of<Way>(dest, source, rare_route(call, Access::buffer, symmetric, bytes, pe));
    }
    if (ends.are_direct) {
      loan.template move<Way>(group, ends.to, ends.from, bytes);
    } else {
      transfer_far<Way>(call, group, {ends.to, ends.from, bytes}, done);
    }
  });
  if (is_put) target::drain_stores();
  group.sync();  // Any member may now reuse the buffer, or fence for all.
}

template <class T>
ANYSHMEM_HD void put_value(Call call, T* dest, T value, int pe) {
  using W = Word<sizeof(T)>;
  tally(Thread{}, Counter::put, sizeof(T));
  const auto word = bit_cast<W>(value);
  with_route(call, Access::value, dest, sizeof(T), pe, [=](Route remote) ANYSHMEM_IN_PLACE {
    if (remote.path == Path::network) return put_far_word(call, remote.address, word);
#if !ANYSHMEM_GPU_PASS
    if (remote.path == Path::through_gpu) {
      return library::copy_through_gpu(call, remote.address, &word, sizeof word, Done::on_return);
    }
#endif
    target::store_relaxed(reinterpret_cast<W*>(remote.address), word);
    target::drain_stores();
  });
}

template <class T>
ANYSHMEM_HD T get_value(Call call, const T* source, int pe) {
  tally(Thread{}, Counter::get, sizeof(T));
  target::pace_reads();
  using W = Word<sizeof(T)>;
  const auto read = [=](Route remote) ANYSHMEM_IN_PLACE {
    if (remote.path == Path::network) return get_far_word<W>(call, remote.address);
    return target::load_relaxed(readable<W>(call, remote, sizeof(T)));
  };
#if ANYSHMEM_GPU_PASS
  // The branch comes while the word is on its way.
  const UsualRoute usual = usual_route(call, Access::value, source, sizeof(T), pe);
  W word = usual.holds ? read({usual.address, Path::direct}) : W{};
  if (ANYSHMEM_UNLIKELY(target::anew(usual.holds) == 0))
    word = read(rare_route(call, Access::value, source, sizeof(T), pe));
  return bit_cast<T>(word);
#else
  return bit_cast<T>(with_route(call, Access::value, source, sizeof(T), pe, read));
#endif
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
