/* The benchmark's load: a producer and a consumer, each on its own connection. options.c has the usage.
 *
 * It sends, waits until every message is confirmed, received and accepted, and prints a report as
 * JSON, with times in seconds. It fails unless each message arrived on every link once, intact and
 * in order, and nothing is left afterwards. It can also only fill a queue, or only drain one. */
#include "fail.h"
#include "load.h"
#include "message.h"

#include <inttypes.h>

static int ascending(const void *a, const void *b) {
    const float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

static void print_latencies(float *latencies, uint64_t count) {
    qsort(latencies, count, sizeof *latencies, ascending);
    printf(", \"p50\": %f, \"p99\": %f, \"max\": %f", latencies[count / 2], latencies[count * 99 / 100],
           latencies[count - 1]);
}

int main(int argc, char **argv) {
    load l = load_new(options_parse(argc, argv));
    message_init(l.options.body);

    l.protocol->attach(&l);
    const double seconds = load_run(&l);
    const load measured = l;
    l.protocol->finish(&l);

    printf("{\"messages\": %" PRIu64 ", \"deliveries\": %" PRIu64 ", \"seconds\": %f, \"longestConfirm\": %f",
           measured.sent, measured.deliveries, seconds, measured.longest_confirm);
    if (measured.latencies) {
        print_latencies(measured.latencies, measured.deliveries);
    }
    puts("}");
    return EXIT_SUCCESS;
}
