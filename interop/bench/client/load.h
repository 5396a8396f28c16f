/* The work and its checks, which are the same over every protocol. */
#ifndef LOAD_H
#define LOAD_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How many messages the consumer may be sent ahead. */
enum { PREFETCH = 1000 };

/* The producer's connection, and the consumer's. */
typedef enum { SENDING, RECEIVING, DIRECTIONS } direction;

typedef struct load load;

typedef struct {
    /* Opens both connections, and returns once they are ready. */
    void (*attach)(load *l, int port, const char *address);
    /* Queues a message, unless the broker's flow control forbids it. */
    bool (*send)(uint64_t number);
    /* Writes what the socket will take, and returns what to wait for next. */
    struct pollfd (*flush)(direction way);
    /* Reads, counts the confirmations, and accepts each message after load_receive. */
    void (*read)(load *l, direction way);
    /* Makes a surplus message show, and closes once the broker has every acceptance. */
    void (*finish)(load *l);
} protocol;

extern const protocol amqp, stomp;

struct load {
    const protocol *protocol;
    uint64_t window; /* the most sends that may be unconfirmed */
    uint64_t sent, confirmed, received;
    uint64_t most_unconfirmed; /* below the window if the broker's credit is the tighter limit */
};

/* Returns the seconds from the first send until the last message was confirmed and accepted. */
double load_run(load *l, double seconds);

/* Writes what is pending, waits for the broker, and handles what it sent. */
void load_exchange(load *l);

/* Counts a message, given bytes that end with its body. Any but the next one ends the program. */
void load_receive(load *l, const char *bytes, size_t size);

/* Reports whether all that was sent is confirmed and received. */
bool load_through(const load *l);

#endif
