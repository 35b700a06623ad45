// A sign of life in shared memory. It stops as soon as its process begins to die, which with a GPU
// can be long before that process's files close.
#pragma once

#include <pthread.h>

#include <cerrno>

namespace anyshmem {

// A robust mutex, which a thread of the process holds for as long as it runs.
class Pulse {
 public:
  // By its own process, before any other looks.
  void init() {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex_, &attributes);
    pthread_mutexattr_destroy(&attributes);
  }

  void lock() { pthread_mutex_lock(&mutex_); }
  void unlock() { pthread_mutex_unlock(&mutex_); }

  // Whether its holder died. It stays so.
  bool has_stopped() {
    const int result = pthread_mutex_trylock(&mutex_);
    if (result == 0 || result == EOWNERDEAD) unlock();
    return result == EOWNERDEAD || result == ENOTRECOVERABLE;
  }

 private:
  pthread_mutex_t mutex_;
};

}  // namespace anyshmem
