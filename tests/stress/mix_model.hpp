// What a step does, worked out with plain copies, one rank after another.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "mix_step.hpp"

namespace mix {

using Block = std::vector<long>;

class Model {
 public:
  // Has a block for each rank of the step's team.
  Model(const Step& step, std::vector<Block>& blocks) : step_(step), blocks_(blocks) {}

  void run() {
    for (step_.rank = 0; step_.rank < step_.size; ++step_.rank) {
      for (int piece = 0; piece < step_.pieces; ++piece) {
        step_.is_collective() ? collective() : one_sided(piece);
      }
    }
    if (step_.kind == Kind::reduce_in_place) {
      for (int rank = 0; rank < step_.size; ++rank)
        std::copy_n(of(rank).seen, step_.length, of(rank).dest);
    } else if (step_.is_collective() || step_.kind == Kind::get || step_.kind == Kind::signal) {
      for (int rank = 0; rank < step_.size; ++rank)
        std::copy_n(of(rank).dest, step_.length, of(rank).seen);
    }
  }

 private:
  Areas of(int rank, int piece = 0) const {
    Step theirs = step_;
    theirs.block = blocks_[rank].data();
    return theirs.areas(piece);
  }

  void copy_piece(long* to, long* from) const {
    std::memcpy(step_.bytes_of(to), step_.bytes_of(from), step_.bytes());
  }

  template <class Visit>
  void for_tile(Visit visit) const {
    for (int row = 0; row < 2; ++row) {
      for (int column = 1; column < step_.width(); ++column)
        visit(row * step_.width() + column, row + 2 * column);
    }
  }

  void one_sided(int piece) const {
    const Areas mine = of(step_.rank, piece);
    const Areas theirs = of(step_.peer(piece), piece);
    switch (step_.kind) {
      case Kind::get:
        return copy_piece(mine.dest, theirs.source);
      case Kind::read_back:
        copy_piece(mine.seen, mine.source);
        return copy_piece(theirs.dest, mine.source);
      case Kind::signal:
        *theirs.signals = 1;
        return copy_piece(theirs.dest, mine.source);
      case Kind::values:
        std::copy_n(mine.source, kLeastPiece, theirs.dest);
        std::copy_n(theirs.source, kLeastPiece, mine.seen);
        return;
      case Kind::strided:
        for (int i = 0; i < step_.n / step_.stride; ++i) {
          theirs.dest[i * step_.stride] = mine.source[i];
          mine.seen[i] = theirs.source[i * step_.stride];
        }
        return;
      case Kind::atomics:
        return atomics(mine, theirs.dest[kPrivate], piece);
      case Kind::lock:
        *of(step_.root()).dest += step_.rank + 1;
        return;
      case Kind::tile_put:
        return for_tile([&](int at, int turned) { theirs.dest[turned] = mine.source[at]; });
      case Kind::tile_get:
        return for_tile([&](int at, int turned) { mine.dest[turned] = theirs.source[at]; });
      default:
        return copy_piece(theirs.dest, mine.source);
    }
  }

  void atomics(const Areas& mine, long& word, int piece) const {
    const long operand = step_.shift + step_.rank + piece;
    of(step_.root()).dest[kSum] += operand + 1;
    of(step_.root()).dest[kToggled] ^= operand;
    mine.seen[0] = word;
    mine.seen[1] = operand;
    mine.seen[2] = operand + 3;
    mine.seen[3] = 0x5a5a;
    mine.seen[4] = 0x5a5a & operand;
    word = (0x5a5a & operand) | 0x10000;
    mine.seen[5] = word;
  }

  void collective() const {
    const int n = step_.n;
    const int me = step_.rank;
    const bool is_root = me == step_.root();
    const Areas mine = of(me);
    if (step_.kind == Kind::barrier || step_.kind == Kind::sync) {
      return copy_piece(of(step_.peer(0)).dest, mine.source);
    }
    if (step_.kind == Kind::reduce_in_place) std::copy_n(mine.dest, step_.length, mine.seen);
    long* collected = mine.dest;
    for (int from = 0; from < step_.size; ++from) {
      const long* source = of(from).source;
      const auto add = [&](long& sum, long term) { sum = from == 0 ? term : sum + term; };
      switch (step_.kind) {
        case Kind::broadcast:
          if (from == step_.root()) std::copy_n(source, n, mine.dest);
          break;
        case Kind::fcollect:
          std::copy_n(source, n, mine.dest + from * n);
          break;
        case Kind::collect:
          collected = std::copy_n(source, step_.share(from, 0), collected);
          break;
        case Kind::alltoall:
          std::copy_n(source + me * n, n, mine.dest + from * n);
          break;
        case Kind::alltoalls:
          for (int i = 0; i < n; ++i) mine.dest[(from * n + i) * step_.stride] = source[me * n + i];
          break;
        case Kind::alltoallv:
          std::copy_n(source + me * n, step_.share(from, me), mine.dest + from * n);
          break;
        case Kind::reduce_in_place:
          for (int i = 0; i < n; ++i) add(mine.seen[i], of(from).dest[i]);
          break;
        case Kind::reduce_scatter:
          for (int i = 0; i < n; ++i) add(mine.dest[i], source[me * n + i]);
          break;
        case Kind::tile_broadcast:
          if (from == step_.root() && !is_root)
            for_tile([&](int at, int) { mine.dest[at] = source[at]; });
          break;
        case Kind::tile_allgather:
          for_tile([&](int at, int) { mine.dest[from * 2 * step_.width() + at] = source[at]; });
          break;
        case Kind::tile_reduce:
          if (is_root) for_tile([&](int at, int) { add(mine.dest[at], source[at]); });
          break;
        default:
          for (int i = 0; i < n; ++i) add(mine.dest[i], source[i]);
      }
    }
  }

  Step step_;
  std::vector<Block>& blocks_;
};

}  // namespace mix
