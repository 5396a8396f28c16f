/* The work and its checks, which are the same over every protocol. */
#ifndef LOAD_H
#define LOAD_H

#include "options.h"

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How many messages each receiving link may be sent ahead. */
enum { PREFETCH = 1000 };

/* The producer's connection, and the consumer's. */
typedef enum { SENDING, RECEIVING, DIRECTIONS } direction;

typedef struct load load;

typedef struct {
    /* Opens the connections, and returns once they are ready. */
    void (*attach)(load *l);
    /* Queues a message, unless the broker's flow control forbids it. */
    bool (*send)(const load *l, uint64_t number);
    /* Writes what the socket will take, and returns what to wait for next. */
    struct pollfd (*flush)(direction way);
    /* Reads, calls load_confirm for each confirmation, and accepts each message after load_receive. */
    void (*read)(load *l, direction way);
    /* Makes a surplus message show, and closes once the broker has every acceptance. */
    void (*finish)(load *l);
} protocol;

extern const protocol amqp, stomp;

/* Times are in seconds. */
struct load {
    options options;
    const protocol *protocol;
    double start;
    uint64_t sent, confirmed; /* in a drain, both are the count to receive */
    uint64_t *received;       /* by link */
    uint64_t deliveries;      /* on all links */
    double *sent_at;          /* of the unconfirmed, in a ring as long as the window */
    double longest_confirm;
    float *latencies; /* one for each delivery, at a fixed rate only */
};

load load_new(options o);

/* Returns the time from the first send until the last message was confirmed and accepted. */
double load_run(load *l);

/* Sends the next message, unless the broker's flow control forbids it. The window must have room. */
bool load_send(load *l);

/* Writes what is pending, waits for the broker, and handles what it sent. */
void load_exchange(load *l);

/* Counts a confirmation, and times it as that of the oldest unconfirmed send. */
void load_confirm(load *l);

/* Counts a message, given bytes that end with its body. Any but the link's next one ends the program. */
void load_receive(load *l, size_t link, const char *bytes, size_t size);

/* Reports whether all that was sent is confirmed, and received on every link. */
bool load_through(const load *l);

#endif
