#include "load.h"
#include "fail.h"
#include "message.h"

#include <inttypes.h>
#include <time.h>

enum { SILENCE_LIMIT_MS = 60 * 1000 };

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

static void fill_window(load *l) {
    while (l->sent - l->confirmed < l->window && l->protocol->send(l->sent)) {
        l->sent++;
    }
    if (l->sent - l->confirmed > l->most_unconfirmed) {
        l->most_unconfirmed = l->sent - l->confirmed;
    }
}

double load_run(load *l, double seconds) {
    const double start = now();
    for (;;) {
        if (now() - start < seconds) {
            fill_window(l);
        } else if (load_through(l)) {
            return now() - start;
        }
        load_exchange(l);
    }
}

void load_exchange(load *l) {
    struct pollfd sockets[DIRECTIONS];
    for (direction way = SENDING; way < DIRECTIONS; way++) {
        sockets[way] = l->protocol->flush(way);
    }
    if (poll(sockets, DIRECTIONS, SILENCE_LIMIT_MS) <= 0) {
        FAIL("the broker fell silent: %" PRIu64 " sent, %" PRIu64 " confirmed, %" PRIu64 " received", l->sent,
             l->confirmed, l->received);
    }
    for (direction way = SENDING; way < DIRECTIONS; way++) {
        if (sockets[way].revents & ~POLLOUT) {
            l->protocol->read(l, way);
        }
    }
}

void load_receive(load *l, const char *bytes, size_t size) {
    uint64_t number = message_number(bytes, size);
    if (number != l->received || number >= l->sent) {
        FAIL("message %" PRIu64 " arrived after %" PRIu64 " others, with %" PRIu64 " sent", number, l->received,
             l->sent);
    }
    l->received++;
}

bool load_through(const load *l) {
    return l->confirmed == l->sent && l->received == l->sent;
}
