/* The body of the benchmark's message, which starts with its number. */
#ifndef MESSAGE_H
#define MESSAGE_H

#include <stddef.h>
#include <stdint.h>

/* Sets the size of every body. Bodies of one size are alike in every run, so one run can drain what another filled. */
void message_init(size_t size);

void message_write(char *to, uint64_t number);

/* Returns the number of the body that the bytes end with. A damaged one ends the program. */
uint64_t message_number(const char *bytes, size_t size);

#endif
