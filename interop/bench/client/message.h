/* The benchmark's message: durable, with one data section of 1 KiB that starts with its number.
 * Proton encodes it once and the number is patched in, which keeps the client cheap. */
#ifndef MESSAGE_H
#define MESSAGE_H

#include <proton/types.h>
#include <stdint.h>

enum { MESSAGE_BODY = 1024, MESSAGE_MAX = 4 * MESSAGE_BODY };

void message_init(void);

/* Returns the encoded message, valid until the next call. */
pn_bytes_t message_numbered(uint64_t number);

/* Returns the number of a received message. A damaged body ends the program. */
uint64_t message_number(pn_bytes_t received);

#endif
