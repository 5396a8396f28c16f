#include "connection.h"
#include "fail.h"

#include <proton/condition.h>
#include <proton/connection.h>
#include <proton/sasl.h>
#include <proton/session.h>
#include <proton/transport.h>

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Proton's buffers grow to a frame's size, so this lets one system call move many messages. */
enum { MAX_FRAME = 128 * 1024 };

static int dial(int port) {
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

void connection_open(connection *c, int port, const char *address, direction way) {
    const char *name = way == SENDING ? "bench-producer" : "bench-consumer";
    c->socket = dial(port);
    if (pn_connection_driver_init(&c->driver, NULL, NULL) != 0) {
        FAIL("out of memory");
    }
    pn_sasl_allowed_mechs(pn_sasl(c->driver.transport), "ANONYMOUS");
    pn_transport_set_max_frame(c->driver.transport, MAX_FRAME);
    pn_connection_set_container(c->driver.connection, name);
    pn_connection_open(c->driver.connection);

    pn_session_t *session = pn_session(c->driver.connection);
    pn_session_open(session);

    c->link = way == SENDING ? pn_sender(session, name) : pn_receiver(session, name);
    pn_terminus_set_address(way == SENDING ? pn_link_target(c->link) : pn_link_source(c->link), address);
    pn_link_set_snd_settle_mode(c->link, PN_SND_UNSETTLED);
    pn_link_open(c->link);
}

static void fail_on(pn_condition_t *condition, const char *where) {
    if (pn_condition_is_set(condition)) {
        const char *description = pn_condition_get_description(condition);
        FAIL("%s: %s: %s", where, pn_condition_get_name(condition), description ? description : "");
    }
}

pn_event_t *connection_event(connection *c) {
    pn_event_t *event = pn_connection_driver_next_event(&c->driver);
    switch (pn_event_type(event)) {
    case PN_LINK_REMOTE_CLOSE:
    case PN_LINK_REMOTE_DETACH:
        fail_on(pn_link_remote_condition(c->link), "link");
        break;
    case PN_SESSION_REMOTE_CLOSE:
        fail_on(pn_session_remote_condition(pn_link_session(c->link)), "session");
        break;
    case PN_CONNECTION_REMOTE_CLOSE:
        fail_on(pn_connection_remote_condition(c->driver.connection), "connection");
        break;
    case PN_TRANSPORT_ERROR:
        fail_on(pn_transport_condition(c->driver.transport), "transport");
        break;
    default:
        break;
    }
    return event;
}

struct pollfd connection_flush(connection *c) {
    struct pollfd wait = {.fd = connection_closed(c) ? -1 : c->socket, .events = POLLIN};
    for (;;) {
        pn_bytes_t pending = pn_connection_driver_write_buffer(&c->driver);
        if (pending.size == 0) {
            return wait;
        }
        ssize_t written = send(c->socket, pending.start, pending.size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (written < 0) {
            if (errno != EAGAIN) {
                FAIL("write: %s", strerror(errno));
            }
            wait.events |= POLLOUT;
            return wait;
        }
        pn_connection_driver_write_done(&c->driver, (size_t)written);
    }
}

void connection_read(connection *c) {
    pn_rwbytes_t room = pn_connection_driver_read_buffer_sized(&c->driver, MAX_FRAME);
    ssize_t got = recv(c->socket, room.start, room.size, MSG_DONTWAIT);
    if (got > 0) {
        pn_connection_driver_read_done(&c->driver, (size_t)got);
    } else if (got == 0) {
        FAIL("the broker hung up");
    } else if (errno != EAGAIN) {
        FAIL("read: %s", strerror(errno));
    }
}

bool connection_closed(const connection *c) {
    return pn_connection_state(c->driver.connection) == (PN_LOCAL_CLOSED | PN_REMOTE_CLOSED);
}

void connection_free(connection *c) {
    pn_connection_driver_destroy(&c->driver);
    close(c->socket);
}
