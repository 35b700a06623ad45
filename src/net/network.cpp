#include "net/network.hpp"

#include <algorithm>
#include <ranges>

namespace anyshmem {
namespace {

// Without its rows, which `add_rows` may cut up.
Step step_at(Step::Kind kind, const void* far, Members members, Axis rows, std::ptrdiff_t stride) {
  const FarAddress place = FarAddress::of(far);
  Step step{};
  step.kind = kind;
  step.segment = place.segment;
  step.first_pe = members.start;
  step.pe_stride = members.stride;
  step.pes = members.size;
  step.rows = rows.count;
  step.offset = place.offset;
  step.stride = stride;
  return step;
}

Gpu* gpu_of(const Staging* staging) { return staging == nullptr ? nullptr : &staging->gpu(); }

Members only(const void* far) { return {FarAddress::of(far).pe, 1, 1}; }

}  // namespace

Network::Network(const Mesh& mesh, Staging* gpu, std::chrono::milliseconds timeout)
    : mesh_(mesh),
      timeout_(timeout),
      gpu_(gpu_of(gpu)),
      buffers_(gpu_),
      copier_(gpu),
      link_(open_ucx(mesh, gpu_)),
      responder_(*link_, buffers_, gpu),
      last_numbers_(mesh.n_pes()) {}

// Calls `use(pe, step)`.
template <class Use>
void Network::for_each_receiver(const FarTransfer& put, Use use) const {
  const auto put_to = [&](Members part) {
    if (is_near(part.start)) return;
    use(relay_for(mesh_.my_pe(), part), step_at(Step::put, put.to, part, put.rows, put.rows.to));
  };
  if (put.team == 0) return put_to(only(put.to));
  for_each_machine(mesh_.machines(), Handle{put.team}.members(mesh_.n_pes()), put_to);
}

void Network::put(std::uint64_t context, const FarTransfer& transfer, bool on_gpu,
                  const Waiter& waiter, std::uint64_t burst) {
  const LocalRows local{const_cast<char*>(transfer.from), transfer.rows.from, on_gpu};
  for_each_receiver(transfer, [&](int pe, const Step& step) {
    add_rows({context, pe}, step, transfer.run, local, waiter, burst);
  });
}

void Network::send_flag(const void* far, std::uint32_t value) {
  const Members owner = only(far);
  Step step = step_at(Step::put, far, owner, {1, 0, 0}, 0);
  step.run = sizeof value;
  const auto batch = std::make_shared<Request>();
  std::memcpy(batch->add(step, {}, 0), &value, sizeof value);
  const Header header{mesh_.secret(), Header::flag, 1, mesh_.my_pe(), 0, {}};
  link_->send(owner.start, header.label(), batch->steps(), batch);
  unanswered_.insert(owner.start);
}

void Network::deliver(RoundId round, const FarTransfer& transfer, bool on_gpu,
                      const Waiter& waiter) {
  const LocalRows source{const_cast<char*>(transfer.from), transfer.rows.from, on_gpu};
  for_each_receiver(transfer, [&](int pe, Step step) {
    step.run = transfer.run;
    const Header header{mesh_.secret(), Header::delivery, 1, mesh_.my_pe(), round.context,
                        step,           round.number};
    const auto owner = std::make_shared<Waiter>(waiter);
    send_rows(pe, header, source, owner);
    if (owner.use_count() > 1) deliveries_.push_back({pe, owner});
    unanswered_.insert(pe);
  });
}

void Network::follow_up() {
  for (const int pe : std::exchange(unanswered_, {}))
    append({kFirstLibraryContext, pe}, std::make_shared<Request>());
}

void Network::get(std::uint64_t context, const FarTransfer& transfer, bool on_gpu,
                  const Waiter& waiter) {
  const Members owner = only(transfer.from);
  add_rows({context, owner.start},
           step_at(Step::get, transfer.from, owner, transfer.rows, transfer.rows.from),
           transfer.run, {transfer.to, transfer.rows.to, on_gpu}, waiter, 0);
}

void Network::combine(std::uint64_t context, const FarTransfer& transfer, Members members,
                      ReductionId reduction, const Waiter& waiter) {
  // A get is sent from where it lies.
  Step step = step_at(members.size == 1 ? Step::get : Step::combine, transfer.from, members,
                      transfer.rows, 0);
  step.op = reduction.op;
  step.type = reduction.type;
  add_rows({context, relay_for(mesh_.my_pe(), members)}, step, transfer.run,
           {transfer.to, 0, false}, waiter, 0);
}

void Network::atomic(std::uint64_t context, const AtomicRequest& request, void* old, bool on_gpu,
                     const Waiter& waiter) {
  const Members owner = only(request.address);
  Step step = step_at(Step::atomic, request.address, owner, {old == nullptr ? 0U : 1U, 0, 0}, 0);
  step.op = static_cast<std::uint8_t>(request.op);
  step.run = request.bytes;
  const Step::Operands operands{request.operand, request.expected};
  std::memcpy(
      add_small({context, owner.start}, step, {static_cast<char*>(old), 0, on_gpu}, waiter, 0),
      &operands, sizeof operands);
}

void Network::add_rows(Key key, Step step, std::size_t run, LocalRows local, const Waiter& waiter,
                       std::uint64_t burst) {
  if (run * step.rows <= kMostInStep) {
    step.run = run;
    const bool is_put = step.kind == Step::put;
    char* data = add_small(key, step, local, is_put ? nullptr : waiter, burst);
    if (!is_put) return;
    copier_.copy(data, local.start, run, {step.rows, step.run, local.stride}, local.on_gpu);
    return copier_.finish();
  }
  for_each_piece(step.rows, run, kMostInBody, [&](Piece piece) {
    Step part = step;
    part.run = piece.run;
    part.rows = piece.rows;
    part.offset += piece.offset(step.stride);
    const LocalRows rows{local.start + piece.offset(local.stride), local.stride, local.on_gpu};
    append(key, std::make_shared<Request>(part, rows, waiter));
  });
}

Request& Network::append(Key key, std::shared_ptr<Request> request) {
  Flow& flow = flows_[key];
  if (flow.requests.empty()) unsent_.push_back(key);
  return *flow.requests.emplace_back(std::move(request));
}

char* Network::add_small(Key key, const Step& step, LocalRows local, const Waiter& waiter,
                         std::uint64_t burst) {
  const Flow& flow = flows_[key];
  const bool has_open_batch =
      flow.requests.size() > flow.sent && flow.requests.back()->has_room_for(step);
  Request& batch =
      has_open_batch ? *flow.requests.back() : append(key, std::make_shared<Request>());
  batch.add_waiter(waiter);
  ++steps_since_send_;
  gathered_bytes_ -= batch.steps().bytes;
  char* data = batch.add(step, local, burst);
  gathered_bytes_ += batch.steps().bytes;
  if (can_follow(flow)) unsent_.push_back(key);
  return data;
}

void Network::quiet(std::uint64_t context, const Waiter& waiter) {
  const std::uint64_t last = context == kEveryContext ? kFirstLibraryContext - 1 : context;
  for (auto flow = flows_.lower_bound({context, 0});
       flow != flows_.end() && flow->first.context <= last; ++flow) {
    flow->second.requests.back()->add_waiter(waiter);
    if (can_follow(flow->second)) unsent_.push_back(flow->first);
  }
}

bool Network::can_follow(const Flow& flow) {
  if (flow.sent != 1 || flow.requests.size() != 2 || !flow.requests.back()->is_urgent())
    return false;
  const Request& leader = *flow.requests.front();
  // A large get is read in place while its reply travels. In a stream of small steps, followers
  // would only make the batches smaller.
  return leader.single() ? leader.reply_bytes() == 0 : !flow.has_had_reply;
}

void Network::flush() {
  for (const Key key : unsent_) {
    Flow& flow = flows_.at(key);
    if (flow.sent == 0) send_next(key, flow);
    if (can_follow(flow)) send_next(key, flow);
  }
  unsent_.clear();
}

bool Network::is_direct(LocalRows local, std::size_t rows) const {
  return rows == 1 && (!local.on_gpu || (link_->reaches_gpu() && gpu_->is_gpu_memory(local.start)));
}

void Network::send_next(Key key, Flow& flow) {
  const std::shared_ptr<Request>& request = *std::next(flow.requests.begin(), flow.sent++);
  request->number = ++last_numbers_[key.pe];
  const Header header{
      .secret = mesh_.secret(),
      .kind = request->single() ? Header::single : Header::batch,
      .parts = 1,
      .sender = mesh_.my_pe(),
      .context = key.context,
      .step = request->single().value_or(Step{}),
      .number = request->number,
      .reply_bytes = static_cast<std::uint32_t>(request->reply_bytes()),
      .behind = static_cast<std::uint32_t>(request->number - flow.requests.front()->number)};
  steps_since_send_ = 0;
  if (!request->single() || header.step.kind != Step::put)
    return link_->send(key.pe, header.label(), request->steps(), request);
  send_rows(key.pe, header, request->source(), request->take_source_waiter());
}

void Network::send_rows(int pe, const Header& header, LocalRows source,
                        const std::shared_ptr<void>& owner) {
  const Step& step = header.step;
  // UCX would fetch a small body from a GPU through the driver, which a kernel may be holding up.
  if (is_direct(source, step.rows) && (!source.on_gpu || step.bytes() > kMostInStep))
    return send_put(pe, header, {source.start, step.bytes(), source.on_gpu}, owner);
  const Buffers::Buffer staged = buffers_.take(step.bytes());
  copier_.copy(staged.get(), source.start, step.run, {step.rows, step.run, source.stride},
               source.on_gpu);
  copier_.finish();
  using Owners = std::pair<Buffers::Buffer, std::shared_ptr<void>>;
  send_put(pe, header, {staged.get(), step.bytes()}, std::make_shared<Owners>(staged, owner));
}

void Network::send_put(int pe, Header header, Link::Body data, const std::shared_ptr<void>& owner) {
  Step& step = header.step;
  // Only between host memories, since each part would wait for a GPU's copy.
  const bool may_split = step.rows == 1 && !data.on_gpu && !copier_.is_on_gpu(step.segment);
  const std::size_t lead = may_split ? link_->lead(pe, data.bytes) : 0;
  if (lead == 0) return link_->send(pe, header.label(), data, owner);
  const std::size_t rest = data.bytes - lead;
  header.parts = 2;
  step.run = rest;
  link_->send(pe, header.label(), {data.start, rest}, owner);
  step.offset += rest;
  step.run = lead;
  link_->send(pe, header.label(), {data.start + rest, lead}, owner);
}

bool Network::progress() {
  const bool happened = link_->progress([this](const Link::Arrival& arrival) { receive(arrival); });
  flush();
  return happened;
}

// What lacks the job's secret is dropped.
void Network::receive(const Link::Arrival& arrival) {
  const Header header = Header::of(arrival.label);
  if (header.secret != mesh_.secret() || !is_pe(header.sender)) return;
  header.kind == Header::reply ? receive_reply(header, arrival)
                               : responder_.receive(header, arrival);
}

void Network::receive_reply(const Header& header, const Link::Arrival& arrival) {
  const Key key{header.context, header.sender};
  Request& request = request_for(key, header.number, arrival.bytes);
  if (arrival.is_here) {
    land(request, static_cast<const char*>(arrival.data));
    return retire(key, request);
  }
  if (const Request::Landing& first = request.landings().front();
      request.single() && is_direct(first.to, first.rows)) {
    const Link::Body landed{first.to.start, arrival.bytes, first.to.on_gpu};
    return link_->fetch(key.pe, arrival, landed, [this, key, &request, landed] {
      copier_.settle(landed);
      retire(key, request);
    });
  }
  const Buffers::Buffer staged = buffers_.take(arrival.bytes);
  link_->fetch(key.pe, arrival, {staged.get(), arrival.bytes}, [this, key, &request, staged] {
    land(request, staged.get());
    retire(key, request);
  });
}

Request& Network::request_for(Key key, std::uint64_t number, std::size_t reply_bytes) {
  if (const auto flow = flows_.find(key); flow != flows_.end()) {
    for (const auto& request : flow->second.requests | std::views::take(flow->second.sent)) {
      if (request->number == number && request->reply_bytes() == reply_bytes &&
          !request->is_answered) {
        return *request;
      }
    }
  }
  throw Error(mesh_.name_of(key.pe), " has sent a reply that nothing asked for");
}

void Network::land(const Request& request, const char* reply) {
  for (const auto& [to, run, rows] : request.landings()) {
    copier_.copy(to.start, reply, run, {rows, to.stride, static_cast<std::ptrdiff_t>(run)},
                 to.on_gpu);
    reply += round_up(run * rows, kStepAlignment);
  }
  copier_.finish();
}

// In order, since a quiet waits only for the last request.
void Network::retire(Key key, Request& request) {
  request.is_answered = true;
  const auto place = flows_.find(key);
  Flow& flow = place->second;
  for (; flow.sent != 0 && flow.requests.front()->is_answered; --flow.sent) {
    gathered_bytes_ -= flow.requests.front()->steps().bytes;
    flow.requests.pop_front();
  }
  flow.has_had_reply = true;
  flow.waited = {};
  if (flow.requests.empty()) {
    flows_.erase(place);
  } else if (flow.sent == 0) {
    unsent_.push_back(key);
  }
}

bool Network::is_drained() const {
  return link_->is_idle() && std::ranges::all_of(flows_, [&](const auto& flow) {
           return link_->failure(flow.first.pe).has_value();
         });
}

void Network::check_peers(std::chrono::nanoseconds elapsed) {
  const auto age = [&](int pe, Waited& waited) {
    waited = waited ? *waited + elapsed : std::chrono::nanoseconds::zero();
    if (waited > timeout_) {
      throw PeerLost(mesh_.name_of(pe), " has not answered for ",
                     std::chrono::duration<double>(timeout_).count(),
                     " s (ROCSHMEM_NETWORK_TIMEOUT)");
    }
  };
  deliveries_.remove_if([](const Delivery& delivery) { return delivery.under_way.expired(); });
  for (Delivery& delivery : deliveries_) age(delivery.pe, delivery.waited);
  for (auto& [key, flow] : flows_) {
    // Not at first sight: if the PE has ended the job, the reason is on its way.
    if (const auto failure = link_->failure(key.pe);
        failure && std::exchange(flow.was_lost, true)) {
      throw PeerLost("the connection to ", mesh_.name_of(key.pe), " has failed: ", *failure);
    }
    age(key.pe, flow.waited);
  }
}

}  // namespace anyshmem
