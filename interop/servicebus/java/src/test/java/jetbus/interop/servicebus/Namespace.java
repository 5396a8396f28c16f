package jetbus.interop.servicebus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.azure.core.http.policy.PortPolicy;
import com.azure.messaging.servicebus.administration.ServiceBusAdministrationClientBuilder;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;
import jetbus.interop.support.Broker;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The one broker that all tests share, with a certificate that this JVM trusts. */
final class Namespace implements ExtensionContext.Store.CloseableResource {
    static final String JETBUS = System.getProperty("jetbus.binary");
    static final String KEY_NAME = "RootManageSharedAccessKey";
    static final String KEY = "SAS_KEY_VALUE";

    private static final String STORE_PASSWORD = "changeit";

    private final Path directory = Files.createTempDirectory("jetbus-servicebus");
    final Broker broker = new Broker(directory);

    private Namespace() throws IOException, InterruptedException {
        run(JETBUS, "cert", "--dir", directory.toString());
        run(Path.of(System.getProperty("java.home"), "bin", "keytool").toString(), "-importcert", "-noprompt",
                "-file", file("ca.pem"), "-keystore", file("trust.p12"), "-storepass", STORE_PASSWORD);
        System.setProperty("javax.net.ssl.trustStore", file("trust.p12"));
        System.setProperty("javax.net.ssl.trustStorePassword", STORE_PASSWORD);

        broker.start("--amqps", "127.0.0.1:0", "--stomps", "127.0.0.1:0",
                "--tls-cert", file("cert.pem"), "--tls-key", file("key.pem"),
                "--entities", "src/test/resources/Config.json");
    }

    /** Starts the broker at the first call. JUnit closes it after the last test. */
    static Namespace of(ExtensionContext context) {
        return context.getRoot().getStore(ExtensionContext.Namespace.GLOBAL).getOrComputeIfAbsent(Namespace.class);
    }

    /** Runs a command that has to succeed, and returns what it printed. */
    static String run(String... command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertEquals(0, process.waitFor(), output);
        return output;
    }

    int plainPort() {
        return URI.create(broker.amqpUrl()).getPort();
    }

    int tlsPort() {
        return URI.create(broker.amqpsUrl()).getPort();
    }

    String connectionString() {
        return connectionString(plainPort()) + ";UseDevelopmentEmulator=true";
    }

    String tlsConnectionString() {
        return connectionString(tlsPort());
    }

    private static String connectionString(int port) {
        return "Endpoint=sb://localhost:%d;SharedAccessKeyName=%s;SharedAccessKey=%s".formatted(port, KEY_NAME, KEY);
    }

    /** The admin client drops the port of a connection string, so a policy puts it back. */
    ServiceBusAdministrationClientBuilder admin(int port) {
        return new ServiceBusAdministrationClientBuilder().connectionString(connectionString())
                .addPolicy(new PortPolicy(port, true));
    }

    private String file(String name) {
        return directory.resolve(name).toString();
    }

    @Override
    public void close() throws IOException, InterruptedException {
        if (broker.isStarted()) {
            broker.stop();
        }
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }
}
