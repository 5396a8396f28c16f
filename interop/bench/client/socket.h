/* A loopback TCP socket whose reads and writes never wait. Any failure ends the program. */
#ifndef SOCKET_H
#define SOCKET_H

#include <stddef.h>

/* The most that one read takes, which lets one system call move many messages. */
enum { READ_SIZE = 128 * 1024 };

int socket_dial(int port);

/* These return how many bytes moved, which is 0 if the socket is not ready. */
size_t socket_write(int fd, const char *bytes, size_t size);
size_t socket_read(int fd, char *room, size_t size);

#endif
