package jetbus.interop.stomp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import jetbus.interop.support.Broker;

/** A run of jms_peer.py, a stomp.py script, in one of its roles. Closing it checks that it ended well. */
final class Script implements AutoCloseable {
    /** A MESSAGE as the script saw it. */
    record Frame(Map<String, String> headers, byte[] body) {
        String text() {
            return new String(body, UTF_8);
        }

        /** Checks headers that are given as NAME:VALUE. */
        void assertHas(String... expected) {
            for (String header : expected) {
                String[] pair = header.split(":", 2);
                assertEquals(pair[1], headers.get(pair[0]), pair[0] + " in " + headers);
            }
        }
    }

    private final Process process;

    /** Headers are given as NAME:VALUE. */
    Script(Broker broker, String role, String destination, String... headers) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                System.getProperty("python.binary"), "-B", System.getProperty("stomp.script"),
                String.valueOf(URI.create(broker.stompUrl()).getPort()), role, destination));
        command.addAll(List.of(headers));
        process = new ProcessBuilder(command).start();
    }

    /** Returns once the script has subscribed. */
    static Script consume(Broker broker, String destination, String... headers) throws IOException {
        Script script = new Script(broker, "consume", destination, headers);
        assertEquals("", script.readLine());
        return script;
    }

    /** Gives a script that sends its body. */
    void write(byte[] body) throws IOException {
        try (OutputStream input = process.getOutputStream()) {
            input.write(body);
        }
    }

    /** Has a script that consumes take and acknowledge a message. */
    Frame take() throws IOException {
        process.getOutputStream().write('\n');
        process.getOutputStream().flush();
        return received();
    }

    /** Waits for the next message that the script prints. */
    Frame received() throws IOException {
        Map<String, String> headers = new HashMap<>();
        byte[] body = null;
        for (String field : readLine().split("&")) {
            String[] pair = field.split("=", 2);
            if (pair[0].isEmpty()) {
                body = URLDecoder.decode(pair[1], ISO_8859_1).getBytes(ISO_8859_1);
            } else {
                headers.put(URLDecoder.decode(pair[0], UTF_8), URLDecoder.decode(pair[1], UTF_8));
            }
        }
        return new Frame(headers, body);
    }

    @Override
    public void close() throws IOException {
        process.getOutputStream().close();
        String errors = errors();
        assertEquals(0, process.onExit().join().exitValue(), errors);
        assertNull(process.inputReader(UTF_8).readLine(), "the script received more");
    }

    private String readLine() throws IOException {
        String line = process.inputReader(UTF_8).readLine();
        if (line == null) {
            throw new AssertionError("the script ended: " + errors());
        }
        return line;
    }

    private String errors() throws IOException {
        return new String(process.getErrorStream().readAllBytes(), UTF_8);
    }
}
