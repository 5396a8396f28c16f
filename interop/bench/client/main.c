/* The benchmark's load: one producer and one consumer of one queue, each on its own connection.
 *
 * It sends for the given time, then waits until every message is confirmed, received and
 * accepted, and prints the count and the time as JSON. It fails unless each message arrived once,
 * intact and in order, and the queue is empty afterwards. */
#include "connection.h"
#include "fail.h"
#include "message.h"

#include <proton/connection.h>
#include <proton/delivery.h>

#include <inttypes.h>
#include <time.h>

enum { CREDIT = 1000, SILENCE_LIMIT_MS = 60 * 1000 };

typedef struct {
    connection producer, consumer;
    uint64_t window; /* the most sends that may be unconfirmed */
    uint64_t sent, confirmed, received;
    uint64_t most_unconfirmed; /* below the window if the broker's credit is the tighter limit */
} load;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

static void fill_window(load *l) {
    pn_link_t *link = l->producer.link;
    for (; l->sent - l->confirmed < l->window && pn_link_credit(link) > 0; l->sent++) {
        pn_bytes_t message = message_numbered(l->sent);
        pn_delivery(link, pn_dtag((const char *)&l->sent, sizeof l->sent));
        pn_link_send(link, message.start, message.size);
        pn_link_advance(link);
    }
    if (l->sent - l->confirmed > l->most_unconfirmed) {
        l->most_unconfirmed = l->sent - l->confirmed;
    }
}

static void on_outcome(load *l, pn_delivery_t *delivery) {
    if (!pn_delivery_settled(delivery)) {
        return;
    }
    if (pn_delivery_remote_state(delivery) != PN_ACCEPTED) {
        FAIL("a send ended as %s", pn_disposition_type_name(pn_delivery_remote_state(delivery)));
    }
    pn_delivery_settle(delivery);
    l->confirmed++;
}

static void on_message(load *l, pn_delivery_t *delivery) {
    if (!pn_delivery_readable(delivery) || pn_delivery_partial(delivery)) {
        return;
    }
    if (pn_delivery_settled(delivery)) {
        FAIL("a message arrived settled, which spares the broker its acceptance");
    }
    char buffer[MESSAGE_MAX];
    ssize_t size = pn_link_recv(l->consumer.link, buffer, sizeof buffer);
    uint64_t number = message_number(pn_bytes(size > 0 ? (size_t)size : 0, buffer));
    if (number != l->received || number >= l->sent) {
        FAIL("message %" PRIu64 " arrived after %" PRIu64 " others, with %" PRIu64 " sent", number, l->received,
             l->sent);
    }
    pn_delivery_update(delivery, PN_ACCEPTED);
    pn_delivery_settle(delivery);
    l->received++;
}

static void top_up_credit(const load *l) {
    int credit = pn_link_credit(l->consumer.link);
    if (credit <= CREDIT / 2) {
        pn_link_flow(l->consumer.link, CREDIT - credit);
    }
}

static void handle(load *l, connection *c, void (*on_delivery)(load *, pn_delivery_t *)) {
    for (pn_event_t *event; (event = connection_event(c)) != NULL;) {
        if (pn_event_type(event) == PN_DELIVERY) {
            on_delivery(l, pn_event_delivery(event));
        }
    }
}

/* Writes what is pending, waits for the broker, and handles what it sent. */
static void exchange(load *l) {
    struct pollfd sockets[] = {connection_flush(&l->producer), connection_flush(&l->consumer)};
    if (poll(sockets, 2, SILENCE_LIMIT_MS) <= 0) {
        FAIL("the broker fell silent: %" PRIu64 " sent, %" PRIu64 " confirmed, %" PRIu64 " received", l->sent,
             l->confirmed, l->received);
    }
    if (sockets[0].revents & ~POLLOUT) {
        connection_read(&l->producer);
    }
    if (sockets[1].revents & ~POLLOUT) {
        connection_read(&l->consumer);
    }
    handle(l, &l->producer, on_outcome);
    handle(l, &l->consumer, on_message);
}

static void attach(load *l, int port, const char *address) {
    connection_open(&l->producer, port, address, SENDING);
    connection_open(&l->consumer, port, address, RECEIVING);
    handle(l, &l->producer, on_outcome);
    handle(l, &l->consumer, on_message);
    while (pn_link_credit(l->producer.link) <= 0 || !(pn_link_state(l->consumer.link) & PN_REMOTE_ACTIVE)) {
        exchange(l);
    }
}

/* Returns the seconds from the first send until the last message was confirmed and accepted. */
static double run(load *l, double seconds) {
    const double start = now();
    for (;;) {
        if (now() - start < seconds) {
            fill_window(l);
        } else if (l->confirmed == l->sent && l->received == l->sent) {
            return now() - start;
        }
        top_up_credit(l);
        exchange(l);
    }
}

/* Asks for whatever is left, so that a surplus message fails the run, and closes. */
static void finish(load *l) {
    pn_link_drain(l->consumer.link, 1);
    while (pn_link_draining(l->consumer.link)) {
        exchange(l);
    }
    pn_connection_close(l->producer.driver.connection);
    pn_connection_close(l->consumer.driver.connection);
    while (!connection_closed(&l->producer) || !connection_closed(&l->consumer)) {
        exchange(l);
    }
    connection_free(&l->producer);
    connection_free(&l->consumer);
}

int main(int argc, char **argv) {
    if (argc != 5 || atoi(argv[1]) <= 0 || atoi(argv[3]) <= 0 || atof(argv[4]) <= 0) {
        FAIL("usage: %s LOOPBACK-PORT ADDRESS UNCONFIRMED SECONDS", argv[0]);
    }
    load l = {.window = (uint64_t)atoi(argv[3])};
    message_init();

    attach(&l, atoi(argv[1]), argv[2]);
    double seconds = run(&l, atof(argv[4]));
    finish(&l);

    printf("{\"messages\": %" PRIu64 ", \"seconds\": %f, \"mostUnconfirmed\": %" PRIu64 "}\n", l.received, seconds,
           l.most_unconfirmed);
    return EXIT_SUCCESS;
}
