package jetbus.interop.nats;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.jms.Destination;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.TemporaryQueue;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.apache.qpid.jms.JmsConnectionFactory;

/**
 * The JMS application of the Go tests in interop/nats. It reads one command a line, with tabs between its words, and
 * answers each with one line.
 */
public final class Peer {
    private static final long PATIENCE_MILLIS = 60_000;

    private final JMSContext context;
    private final Map<String, JMSConsumer> consumers = new HashMap<>();

    private Peer(JMSContext context) {
        this.context = context;
    }

    /** Takes the broker's URL. */
    public static void main(String[] args) throws IOException, JMSException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        PrintStream out = new PrintStream(System.out, true, UTF_8);
        try (JMSContext context = new JmsConnectionFactory(args[0]).createContext()) {
            Peer peer = new Peer(context);
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                out.println(peer.run(line.split("\t")));
            }
        }
    }

    private String run(String[] words) throws JMSException {
        String address = words[1];
        String name = address.substring("/queue/".length());
        Destination destination = address.startsWith("/topic/") ? context.createTopic(name) : context.createQueue(name);
        switch (words[0]) {
            case "send" -> context.createProducer().setProperty("region", words[3]).send(destination, words[2]);
            case "listen" -> consumers.put(address, context.createConsumer(destination));
            case "answer" -> {
                Message request = receive(consumers.get(address));
                String text = request.getBody(String.class).toUpperCase(Locale.ROOT);
                context.createProducer().send(request.getJMSReplyTo(), text);
            }
            case "receive" -> {
                return describe(receive(consumers.get(address)), "region");
            }
            case "request" -> {
                return request(destination, words[2]);
            }
            default -> throw new IllegalArgumentException(words[0]);
        }
        return "done";
    }

    /** Takes only an answer that has the request's id as its correlation id. */
    private String request(Destination destination, String text) throws JMSException {
        TemporaryQueue answers = context.createTemporaryQueue();
        Message request = context.createTextMessage(text);
        context.createProducer().setJMSReplyTo(answers).send(destination, request);
        String selector = "JMSCorrelationID = '" + request.getJMSMessageID() + "'";
        try (JMSConsumer consumer = context.createConsumer(answers, selector)) {
            return describe(receive(consumer), "Status");
        }
    }

    private static Message receive(JMSConsumer consumer) {
        return Objects.requireNonNull(consumer.receive(PATIENCE_MILLIS), "no message arrived");
    }

    private static String describe(Message message, String property) throws JMSException {
        return Objects.toString(message.getBody(String.class), "") + "|"
                + Objects.toString(message.getStringProperty(property), "");
    }
}
