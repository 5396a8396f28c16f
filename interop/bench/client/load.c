#include "load.h"
#include "fail.h"
#include "message.h"

#include <inttypes.h>
#include <sys/prctl.h>
#include <time.h>

enum { SILENCE_LIMIT_SECONDS = 60 };

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

load load_new(options o) {
    load l = {
        .options = o,
        .protocol = o.stomp_host ? &stomp : &amqp,
        .received = allocate(o.links, sizeof *l.received),
        .sent_at = allocate(o.window, sizeof *l.sent_at),
    };
    if (!o.target) {
        l.sent = l.confirmed = o.count;
    }
    if (o.rate > 0) {
        l.latencies = allocate(o.count * o.links, sizeof *l.latencies);
        prctl(PR_SET_TIMERSLACK, 1UL); /* by default a wait may end 50 µs late, which would count as latency */
    }
    return l;
}

/* Returns when the message with that many before it is to be sent. */
static double due(const load *l, uint64_t index) {
    return l->options.rate > 0 ? l->start + (double)index / l->options.rate : l->start;
}

/* Returns how many more sends the count, the window and the slowest link allow. */
static uint64_t room(const load *l) {
    uint64_t most = l->options.count - l->sent;
    const uint64_t window = l->options.window - (l->sent - l->confirmed);
    most = window < most ? window : most;
    for (size_t link = 0; link < l->options.links; link++) {
        const uint64_t lead = l->options.lead - (l->sent - l->received[link]);
        most = lead < most ? lead : most;
    }
    return most;
}

bool load_send(load *l) {
    if (!l->protocol->send(l, l->options.first + l->sent)) {
        return false;
    }
    l->sent_at[l->sent++ % l->options.window] = now();
    return true;
}

/* Reports whether the broker sent or took anything by that time. */
static bool exchange_until(load *l, double deadline) {
    struct pollfd sockets[DIRECTIONS];
    for (direction way = SENDING; way < DIRECTIONS; way++) {
        sockets[way] = l->protocol->flush(way);
    }
    const double left = deadline - now(), seconds = left > 0 ? left : 0;
    const time_t whole = (time_t)seconds;
    const struct timespec limit = {whole, (long)((seconds - (double)whole) * 1e9)};
    if (ppoll(sockets, DIRECTIONS, &limit, NULL) <= 0) {
        return false;
    }
    for (direction way = SENDING; way < DIRECTIONS; way++) {
        if (sockets[way].revents & ~POLLOUT) {
            l->protocol->read(l, way);
        }
    }
    return true;
}

void load_exchange(load *l) {
    if (!exchange_until(l, now() + SILENCE_LIMIT_SECONDS)) {
        FAIL("the broker fell silent: %" PRIu64 " sent, %" PRIu64 " confirmed, %" PRIu64 " received", l->sent,
             l->confirmed, l->deliveries);
    }
}

double load_run(load *l) {
    l->start = now();
    for (;;) {
        const double time = now();
        const bool sending = l->sent < l->options.count && time - l->start < l->options.seconds;
        if (!sending && load_through(l)) {
            return time - l->start;
        }
        uint64_t allowed = sending ? room(l) : 0;
        while (allowed > 0 && due(l, l->sent) <= time && load_send(l)) {
            allowed--;
        }
        if (allowed > 0 && due(l, l->sent) > time) {
            exchange_until(l, due(l, l->sent));
        } else {
            load_exchange(l);
        }
    }
}

void load_confirm(load *l) {
    const double wait = now() - l->sent_at[l->confirmed++ % l->options.window];
    if (wait > l->longest_confirm) {
        l->longest_confirm = wait;
    }
}

void load_receive(load *l, size_t link, const char *bytes, size_t size) {
    const uint64_t number = message_number(bytes, size), index = l->received[link];
    if (number != l->options.first + index || index >= l->sent) {
        FAIL("message %" PRIu64 " arrived on link %zu after %" PRIu64 " others, with %" PRIu64 " sent", number, link,
             index, l->sent);
    }
    if (l->latencies && index < l->options.count) { /* STOMP's finish sends one more */
        l->latencies[l->deliveries] = (float)(now() - due(l, index));
    }
    l->received[link]++;
    l->deliveries++;
}

bool load_through(const load *l) {
    return l->confirmed == l->sent && l->deliveries == l->sent * l->options.links;
}
