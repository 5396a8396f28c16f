/* The benchmark's load: one producer and one consumer of one queue, each on its own connection.
 *
 * It sends for the given time, then waits until every message is confirmed, received and
 * accepted, and prints the count and the time as JSON. It fails unless each message arrived once,
 * intact and in order, and the queue is empty afterwards. */
#include "fail.h"
#include "load.h"
#include "message.h"

#include <inttypes.h>
#include <string.h>

static const protocol *protocol_named(const char *name) {
    return strcmp(name, "amqp") == 0 ? &amqp : strcmp(name, "stomp") == 0 ? &stomp : NULL;
}

int main(int argc, char **argv) {
    if (argc != 6 || !protocol_named(argv[1]) || atoi(argv[2]) <= 0 || atoi(argv[4]) <= 0 || atof(argv[5]) <= 0) {
        FAIL("usage: %s amqp|stomp LOOPBACK-PORT ADDRESS UNCONFIRMED SECONDS", argv[0]);
    }
    load l = {.protocol = protocol_named(argv[1]), .window = (uint64_t)atoi(argv[4])};
    message_init();

    l.protocol->attach(&l, atoi(argv[2]), argv[3]);
    const double seconds = load_run(&l, atof(argv[5]));
    const uint64_t messages = l.received;
    l.protocol->finish(&l);

    printf("{\"messages\": %" PRIu64 ", \"seconds\": %f, \"mostUnconfirmed\": %" PRIu64 "}\n", messages, seconds,
           l.most_unconfirmed);
    return EXIT_SUCCESS;
}
