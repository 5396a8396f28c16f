/* The body of the benchmark's message: 1 KiB that starts with its number. */
#ifndef MESSAGE_H
#define MESSAGE_H

#include <stddef.h>
#include <stdint.h>

enum { MESSAGE_BODY = 1024 };

void message_init(void);

/* Writes the MESSAGE_BODY bytes of a body. */
void message_write(char *to, uint64_t number);

/* Returns the number of the body that the bytes end with. A damaged one ends the program. */
uint64_t message_number(const char *bytes, size_t size);

#endif
