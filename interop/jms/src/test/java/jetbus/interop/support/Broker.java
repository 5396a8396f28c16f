package jetbus.interop.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** The built jetbus binary as a child process, on loopback ports that the system picks. */
public final class Broker {
    private static final String ANY_PORT = "127.0.0.1:0";
    private static final List<String> PROTOCOLS = List.of("AMQP", "STOMP", "HTTP");

    /** The ways to end the process. */
    public enum Ending { SIGTERM, SIGKILL }

    private final Path data;
    private final Path log;
    private final Map<String, String> urls = new ConcurrentHashMap<>();
    private String[] flags;
    private Process process;

    public Broker(Path directory) {
        data = directory.resolve("data");
        log = directory.resolve("jetbus.log");
    }

    /** Returns once the broker serves. Every start uses the same data directory. */
    public void start(String... flags) throws IOException {
        this.flags = flags;
        List<String> command = new ArrayList<>(List.of(System.getProperty("jetbus.binary"), "serve",
                "--data", data.toString(), "--amqp", ANY_PORT, "--stomp", ANY_PORT, "--http", ANY_PORT));
        command.addAll(List.of(flags));
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.redirectError(ProcessBuilder.Redirect.appendTo(log.toFile()));
        builder.environment().keySet().removeIf(name -> name.startsWith("JETBUS_"));
        process = builder.start();

        BufferedReader banner = process.inputReader(UTF_8);
        while (!urls.keySet().containsAll(PROTOCOLS)) {
            String line = banner.readLine();
            assertNotNull(line, "jetbus ended before it served");
            String[] words = line.strip().split(" +");
            if (words.length == 2) {
                urls.put(words[0], words[1]);
            }
        }
    }

    /** Sends SIGTERM, and expects exit status 0. */
    public void stop() throws InterruptedException {
        urls.clear();
        try {
            // Process.destroy would also close the pipe that the broker prints to.
            process.toHandle().destroy();
            assertTrue(process.waitFor(30, TimeUnit.SECONDS), "jetbus did not stop on SIGTERM");
            assertEquals(0, process.exitValue(), "exit status of jetbus");
        } finally {
            kill();
        }
    }

    /** Sends SIGKILL. */
    public void kill() throws InterruptedException {
        urls.clear();
        process.destroyForcibly().waitFor();
        process = null;
    }

    /** Ends the process and starts another with the same flags. Its ports are new. */
    public void restart(Ending ending) throws IOException, InterruptedException {
        switch (ending) {
            case SIGTERM -> stop();
            case SIGKILL -> kill();
        }
        start(flags);
    }

    /** Is null while the broker does not serve. */
    public String amqpUrl() {
        return urls.get("AMQP");
    }

    public String amqpsUrl() {
        return urls.get("AMQPS");
    }

    public String stompUrl() {
        return urls.get("STOMP");
    }

    public String httpUrl() {
        return urls.get("HTTP");
    }

    public boolean isStarted() {
        return process != null;
    }

    /** Returns what every start so far has logged. */
    public String log() throws IOException {
        return Files.exists(log) ? Files.readString(log) : "";
    }
}
