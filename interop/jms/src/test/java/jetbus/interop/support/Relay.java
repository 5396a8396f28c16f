package jetbus.interop.support;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A loopback port that leads to the broker. It outlasts a restart, and can fail as a network does. */
public final class Relay implements Closeable {
    private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getByName("127.0.0.1"));
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final Broker broker;

    public Relay(Broker broker) throws IOException {
        this.broker = broker;
        threads.submit(this::accept);
    }

    public String url() {
        return "amqp://127.0.0.1:" + listener.getLocalPort();
    }

    /** Drops every socket without an AMQP close, and returns once the connection has noticed. */
    public void cut(Connection connection) throws IOException, JMSException, InterruptedException {
        CountDownLatch noticed = new CountDownLatch(1);
        connection.setExceptionListener(failure -> noticed.countDown());
        dropSockets();
        noticed.await();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        dropSockets();
        threads.shutdown();
    }

    private void dropSockets() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    /** Ends by throwing, when the listener closes. */
    private Void accept() throws IOException {
        while (true) {
            Socket client = listener.accept();
            threads.submit(() -> serve(client));
        }
    }

    private Void serve(Socket client) throws IOException {
        try (client; Socket server = new Socket()) {
            sockets.addAll(List.of(client, server));
            String url = broker.amqpUrl();
            if (url == null) {
                return null;
            }
            URI address = URI.create(url);
            server.connect(new InetSocketAddress(address.getHost(), address.getPort()));
            threads.submit(() -> copy(client, server));
            return copy(server, client);
        }
    }

    private static Void copy(Socket from, Socket to) throws IOException {
        try (to) {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
            return null;
        }
    }
}
