#include "net/responder.hpp"

namespace anyshmem {
namespace {

void require(bool condition) {
  if (!condition)
    throw Error("a request from another PE is malformed, or reaches past the symmetric heap");
}

char* own_address(const Step& step) {
  return reinterpret_cast<char*>(library::view.segments[step.segment].base + step.offset);
}

char* address_on(int pe, const Step& step) {
  return translate(static_cast<SegmentId>(step.segment), own_address(step), pe);
}

void validate(const Step& step, std::size_t most_bytes) {
  require(step.kind <= Step::atomic && step.pes != 0 && is_near(step.members().pe(0)) &&
          is_near(step.members().pe(step.pes - 1)) && step.run != 0 && step.rows <= most_bytes &&
          step.bytes() <= most_bytes && is_within_segment(step));
  if (step.kind == Step::atomic)
    require((step.run == 4 || step.run == 8) && step.offset % step.run == 0 && step.rows <= 1);
  if (step.kind == Step::combine) require(step.rows == 1);
}

}  // namespace

bool is_within_segment(const Step& step) {
  if (step.segment >= kSegmentCount) return false;
  const std::size_t size = target::size_of(library::view.segments[step.segment]);
  std::int64_t reach = 0;
  if (step.rows > 1 && __builtin_mul_overflow(step.rows - 1, step.stride, &reach)) return false;
  const auto fits = [&](std::uint64_t offset) {
    return offset < size && step.run <= size - offset;
  };
  return fits(step.offset) && fits(step.offset + reach);
}

Responder::Responder(Link& link, Buffers& buffers, Staging* gpu)
    : link_(link),
      buffers_(buffers),
      copier_(gpu),
      pinned_results_(gpu != nullptr ? gpu->gpu().allocate_pinned(kMostInBatch) : nullptr) {}

void Responder::receive(const Header& request, const Link::Arrival& arrival) {
  const Step& step = request.step;
  require(request.behind == 0 ||
          (request.kind == Header::batch && request.behind < request.number));
  if (!request.has_batch()) {
    validate(step, kMostInBody);
    require(request.kind == Header::single || step.kind == Step::put);
    require(step.kind != Step::atomic && arrival.bytes == step.bytes_sent() &&
            request.reply_bytes == step.bytes_returned());
    const std::optional<Link::Body> body = in_place(step);
    if (body && step.kind == Step::get) return reply(request, *body, nullptr);
    if (body && !arrival.is_here && !is_early(request)) {
      return link_.fetch(request.sender, arrival, *body, [this, request, landed = *body] {
        copier_.settle(landed);
        reply(request, {}, nullptr);
      });
    }
  } else {
    require(arrival.bytes <= kMostInBatch && request.reply_bytes <= kMostInBatch);
  }
  if (arrival.is_here)
    return answer(request, static_cast<const char*>(arrival.data), arrival.bytes);
  const Buffers::Buffer staged = buffers_.take(arrival.bytes);
  link_.fetch(
      request.sender, arrival, {staged.get(), arrival.bytes},
      [this, request, staged, bytes = arrival.bytes] { answer(request, staged.get(), bytes); });
}

void Responder::expect(RoundId round, Intakes::Dues dues, const Waiter& waiter) {
  for (const auto& [header, body] : intakes_.open(round, std::move(dues), waiter))
    answer(header, body.data(), body.size());
}

bool Responder::is_early(const Header& request) const {
  return request.kind == Header::delivery && !intakes_.is_open(request.round_id());
}

// The step's own memory, if the link can send from it or fetch into it as it is.
std::optional<Link::Body> Responder::in_place(const Step& step) const {
  const bool on_gpu = copier_.is_on_gpu(step.segment);
  if (step.kind == Step::combine || step.pes != 1 || step.rows != 1 ||
      (on_gpu && !link_.reaches_gpu())) {
    return std::nullopt;
  }
  return Link::Body{address_on(step.members().pe(0), step), step.bytes(), on_gpu};
}

void Responder::answer(const Header& request, const char* body, std::size_t bytes) {
  if (is_early(request)) return intakes_.keep(request, {body, bytes});
  if (followers_.is_early(request)) return followers_.keep(request, {body, bytes});
  const Buffers::Buffer results = buffers_.take(request.reply_bytes);
  if (!request.has_batch()) {
    run(request.step, body, results.get());
    copier_.finish();
  } else if (auto* pinned = static_cast<char*>(pinned_results_.get())) {
    run_batch({body, bytes}, pinned, request.reply_bytes);
    std::copy_n(pinned, request.reply_bytes, results.get());
  } else {
    run_batch({body, bytes}, results.get(), request.reply_bytes);
  }
  if (request.kind != Header::flag) reply(request, {results.get(), request.reply_bytes}, results);
}

void Responder::run_batch(std::string_view steps, char* results, std::size_t result_bytes) {
  for (std::size_t at = 0, returned = 0; at < steps.size();) {
    Step step{};
    require(steps.size() - at >= sizeof step);
    std::memcpy(&step, &steps[at], sizeof step);
    at += sizeof step;
    validate(step, kMostInBatch);
    const std::size_t padded = round_up(step.bytes_returned(), kStepAlignment);
    require(step.bytes_sent() <= steps.size() - at && padded <= result_bytes - returned);
    run(step, steps.data() + at, results + returned);
    at += round_up(step.bytes_sent(), kStepAlignment);
    returned += padded;
  }
  copier_.finish();
}

void Responder::run(const Step& step, const char* data, char* result) {
  const bool on_gpu = copier_.is_on_gpu(step.segment);
  const Members members = step.members();
  char* const first = address_on(members.pe(0), step);
  switch (step.kind) {
    case Step::put:
      for (int rank = 0; rank < members.size; ++rank) {
        copier_.copy(address_on(members.pe(rank), step), data, step.run,
                     {step.rows, step.stride, step.run}, on_gpu);
      }
      return;
    case Step::get:
      return copier_.copy(result, first, step.run, {step.rows, step.run, step.stride}, on_gpu);
    case Step::combine:
      return copier_.combine(
          result, members, static_cast<SegmentId>(step.segment), own_address(step), step.run,
          {static_cast<ReductionId::Type>(step.type), static_cast<rocshmem::ROCSHMEM_OP>(step.op)});
    case Step::atomic:
      Step::Operands operands{};
      std::memcpy(&operands, data, sizeof operands);
      return copier_.execute(
          {first, operands.operand, operands.expected, static_cast<AtomicOp>(step.op), step.run},
          step.rows == 0 ? nullptr : reinterpret_cast<std::uint64_t*>(result), on_gpu);
  }
}

// Parts come in any order.
bool Responder::is_last_part(const Header& request) {
  const std::pair whole(request.sender, request.number);
  if (++parts_done_[whole] < request.parts) return false;
  parts_done_.erase(whole);
  return true;
}

void Responder::reply(Header request, Link::Body body, std::shared_ptr<void> owner) {
  if (request.kind == Header::delivery) return intakes_.count(request);
  if (request.parts > 1 && !is_last_part(request)) return;
  target::fence_acq_rel();  // What the request wrote, before its follower and its reply.
  // Ahead of the reply, since a PE here may be waiting for it.
  if (const auto follower = followers_.release(request))
    answer(follower->header, follower->body.data(), follower->body.size());
  const int origin = std::exchange(request.sender, library::view.my_pe);
  request.kind = Header::reply;
  link_.send(origin, request.label(), body, std::move(owner));
}

}  // namespace anyshmem
