package jetbus.interop.support;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** Three nodes with embedded JetStream, each of which keeps its AMQP port across a restart. */
public final class Cluster {
    private static final int SIZE = 3;

    private final List<Broker> nodes = new ArrayList<>();
    private final HttpClient http = HttpClient.newHttpClient();

    /** Returns once all serve. The text is that of their configuration file. */
    public void start(Path directory, String config) throws Exception {
        String file = Files.writeString(directory.resolve("jetbus.yaml"), config).toString();
        List<String> addresses = freeAddresses(2 * SIZE);
        List<String> peers = addresses.subList(0, SIZE);
        List<Callable<Void>> starts = new ArrayList<>();
        for (int i = 0; i < SIZE; i++) {
            Broker node = new Broker(Files.createDirectory(directory.resolve("n" + i)));
            String[] flags = {"--config", file, "--node", "n" + i, "--amqp", addresses.get(SIZE + i),
                "--cluster-listen", peers.get(i), "--cluster-peers", String.join(",", peers),
                "--cluster-secret", "the secret of this test"};
            nodes.add(node);
            starts.add(() -> {
                node.start(flags);
                return null;
            });
        }
        ExecutorService together = Executors.newFixedThreadPool(SIZE); // none serves without a quorum
        try {
            for (Future<Void> start : together.invokeAll(starts)) {
                start.get();
            }
        } finally {
            together.shutdown();
        }
    }

    private static List<String> freeAddresses(int count) throws IOException {
        if (count == 0) {
            return new ArrayList<>();
        }
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
            List<String> addresses = freeAddresses(count - 1); // while this one is taken
            addresses.add("127.0.0.1:" + socket.getLocalPort());
            return addresses;
        }
    }

    public List<Broker> nodes() {
        return nodes;
    }

    private List<String> owned(Broker node) throws IOException, InterruptedException {
        HttpRequest health = HttpRequest.newBuilder(URI.create(node.httpUrl() + "/healthz")).build();
        return http.send(health, HttpResponse.BodyHandlers.discarding()).headers().allValues("Jetbus-Owns").stream()
                .flatMap(names -> Stream.of(names.split(", *"))).filter(name -> !name.isEmpty()).toList();
    }

    /** Returns a node that owns a namespace, or one that owns none. */
    public Broker find(boolean owner) throws IOException, InterruptedException {
        for (Broker node : nodes) {
            if (owned(node).isEmpty() != owner) {
                return node;
            }
        }
        throw new AssertionError("no node fits");
    }

    /** Waits until that many nodes own a namespace. With one each, none is handed over any more. */
    public void awaitOwners(int count) throws Exception {
        BrokerTest.await(count + " nodes own a namespace", () -> {
            int owners = 0;
            for (Broker node : nodes) {
                owners += owned(node).isEmpty() ? 0 : 1;
            }
            return owners == count;
        });
    }

    public void kill() throws InterruptedException {
        for (Broker node : nodes) {
            if (node.isStarted()) {
                node.kill();
            }
        }
    }
}
