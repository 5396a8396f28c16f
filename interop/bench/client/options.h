/* The command line. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include <stddef.h>
#include <stdint.h>

/* The usage text in options.c describes each. */
typedef struct {
    int port;
    const char *stomp_host;      /* NULL for AMQP */
    const char *target, *source; /* one may be NULL */
    size_t links;                /* 0 without a source */
    size_t body;
    uint64_t window, lead;
    uint64_t first, count;
    double seconds, rate;
} options;

/* Bad arguments end the program. A limit that was not given is UINT64_MAX or INFINITY. */
options options_parse(int argc, char **argv);

#endif
