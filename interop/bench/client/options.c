#include "options.h"
#include "fail.h"

#include <math.h>
#include <stdbool.h>
#include <unistd.h>

static const char usage[] =
    "usage: bench-client -p PORT [-t TARGET] [-s SOURCE] (-d SECONDS | -n COUNT) [OPTION]...\n"
    "  -p PORT     the broker's port on loopback\n"
    "  -t TARGET   send to this address; with no -s, only fill it\n"
    "  -s SOURCE   receive from this address; with no -t, only drain -n messages and leave the rest\n"
    "  -d SECONDS  send for this long\n"
    "  -n COUNT    send, or drain, this many\n"
    "  -f NUMBER   the number of the first message, to go on from an earlier fill or drain (0)\n"
    "  -b BYTES    the size of a body, at least 8 (1024)\n"
    "  -w COUNT    the most sends that may be unconfirmed (500)\n"
    "  -a COUNT    the most that the producer may be ahead of the slowest link (no limit)\n"
    "  -l LINKS    receive every message on this many links, from SOURCE0, SOURCE1 and so on (1, from SOURCE)\n"
    "  -r RATE     offer this many messages a second, and time each from when it was due until it arrives\n"
    "  -S HOST     speak STOMP to this virtual host instead of AMQP; it needs -t and -s, and takes no -l";

static double number(int flag, double least) {
    char *end;
    const double value = strtod(optarg, &end);
    if (end == optarg || *end != '\0' || !(value >= least && value < 1e15)) {
        FAIL("-%c takes a number from %g, not \"%s\"", flag, least, optarg);
    }
    return value;
}

static void set(options *o, int flag) {
    switch (flag) {
    case 'p':
        o->port = (int)number(flag, 1);
        break;
    case 't':
        o->target = optarg;
        break;
    case 's':
        o->source = optarg;
        break;
    case 'd':
        o->seconds = number(flag, 0.001);
        break;
    case 'n':
        o->count = (uint64_t)number(flag, 1);
        break;
    case 'f':
        o->first = (uint64_t)number(flag, 0);
        break;
    case 'b':
        o->body = (size_t)number(flag, sizeof(uint64_t));
        break;
    case 'w':
        o->window = (uint64_t)number(flag, 1);
        break;
    case 'a':
        o->lead = (uint64_t)number(flag, 1);
        break;
    case 'l':
        o->links = (size_t)number(flag, 1);
        break;
    case 'r':
        o->rate = number(flag, 1);
        break;
    case 'S':
        o->stomp_host = optarg;
        break;
    default:
        FAIL("%s", usage);
    }
}

options options_parse(int argc, char **argv) {
    options o = {.links = 1, .body = 1024, .window = 500, .lead = UINT64_MAX, .count = UINT64_MAX, .seconds = INFINITY};
    for (int flag; (flag = getopt(argc, argv, "p:t:s:d:n:f:b:w:a:l:r:S:")) != -1;) {
        set(&o, flag);
    }
    const bool timed = isfinite(o.seconds), counted = o.count != UINT64_MAX, both = o.target && o.source;
    if (optind < argc || o.port == 0 || timed == counted || !(o.target || (o.source && counted)) ||
        (!both && (o.rate > 0 || o.stomp_host)) || (o.stomp_host && o.links > 1)) {
        FAIL("%s", usage);
    }
    if (!o.source) {
        o.links = 0;
    }
    /* All that falls due is sent, however late: otherwise a stall at the end would go uncounted. */
    if (o.rate > 0 && timed) {
        o.count = (uint64_t)(o.rate * o.seconds) + 1;
        o.seconds = INFINITY;
    }
    return o;
}
