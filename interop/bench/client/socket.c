#include "socket.h"
#include "fail.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

int socket_dial(int port) {
    const struct sockaddr_in broker = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    const int on = 1;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&broker, sizeof broker) < 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0) {
        FAIL("connect to port %d: %s", port, strerror(errno));
    }
    return fd;
}

size_t socket_write(int fd, const char *bytes, size_t size) {
    ssize_t written = send(fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (written < 0 && errno != EAGAIN) {
        FAIL("write: %s", strerror(errno));
    }
    return written < 0 ? 0 : (size_t)written;
}

size_t socket_read(int fd, char *room, size_t size) {
    ssize_t got = recv(fd, room, size, MSG_DONTWAIT);
    if (got == 0) {
        FAIL("the broker hung up");
    }
    if (got < 0 && errno != EAGAIN) {
        FAIL("read: %s", strerror(errno));
    }
    return got < 0 ? 0 : (size_t)got;
}
