package jetbus.interop.support;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrowsExactly;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.jms.JmsQueue;
import org.apache.qpid.jms.JmsTopic;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a broker of its own with an empty store, and the few verbs that most tests share. */
public abstract class BrokerTest {
    protected static final Queue QUEUE = new JmsQueue("orders");
    protected static final Queue DEAD_LETTERS = new JmsQueue("orders/$DeadLetterQueue");
    protected static final Topic TOPIC = new JmsTopic("prices");

    /** A connection option: consumers ask for each message, and hold no others. */
    protected static final String NO_PREFETCH = "jms.prefetchPolicy.all=0";

    /** A connection option: the client id {@code shop}. */
    protected static final String CLIENT_ID = "jms.clientID=shop";

    /** Only turns a missing message into a failure. */
    protected static final long PATIENCE_MILLIS = 20_000;

    /** A delay that outlasts every test. */
    protected static final long HOUR_MILLIS = 3_600_000;

    protected Broker broker;

    private final List<Connection> connections = new CopyOnWriteArrayList<>();

    @RegisterExtension
    final AfterTestExecutionCallback showLogOnFailure = context -> {
        if (context.getExecutionException().isPresent()) {
            System.err.printf("jetbus log of %s:%n%s%n", context.getDisplayName(), broker.log());
        }
    };

    @BeforeEach
    void startBroker(@TempDir Path directory, TestInfo test) throws IOException {
        Serve serve = test.getTestMethod().orElseThrow().getAnnotation(Serve.class);
        List<String> flags = new ArrayList<>();
        if (serve != null) {
            flags.addAll(List.of(serve.value()));
            if (!serve.config().isEmpty()) {
                Path config = Files.writeString(directory.resolve("jetbus.yaml"), serve.config());
                flags.addAll(List.of("--config", config.toString()));
            }
        }
        broker = new Broker(directory);
        broker.start(flags.toArray(String[]::new));
    }

    @AfterEach
    void stopBroker() throws JMSException, InterruptedException {
        try {
            for (Connection connection : connections) {
                connection.close();
            }
        } finally {
            if (broker.isStarted()) {
                broker.stop();
            }
        }
    }

    /** Opens a started connection that ends with the test. Options are Qpid JMS URI options. */
    protected Connection connect(String... options) throws JMSException {
        return connectTo(broker.amqpUrl() + (options.length == 0 ? "" : "?" + String.join("&", options)));
    }

    protected Connection connectTo(String url) throws JMSException {
        Connection connection = new JmsConnectionFactory(url).createConnection();
        connections.add(connection);
        connection.start();
        return connection;
    }

    /** Opens an AUTO_ACKNOWLEDGE session on a new connection. */
    protected Session session(String... options) throws JMSException {
        return session(Session.AUTO_ACKNOWLEDGE, options);
    }

    protected Session session(int acknowledgeMode, String... options) throws JMSException {
        return connect(options).createSession(acknowledgeMode);
    }

    /** Sends persistent text messages, and returns once all are confirmed. */
    protected void send(Destination destination, String... texts) throws JMSException {
        try (Connection connection = connect()) {
            Session session = connection.createSession();
            MessageProducer producer = session.createProducer(destination);
            for (String text : texts) {
                producer.send(session.createTextMessage(text));
            }
        }
    }

    /** Sends one persistent text message with properties. */
    protected void send(Destination destination, String text, Map<String, ?> properties) throws JMSException {
        try (Connection connection = connect()) {
            Session session = connection.createSession();
            session.createProducer(destination).send(message(session, text, properties));
        }
    }

    protected static Message message(Session session, String text, Map<String, ?> properties) throws JMSException {
        Message message = session.createTextMessage(text);
        for (Map.Entry<String, ?> property : properties.entrySet()) {
            message.setObjectProperty(property.getKey(), property.getValue());
        }
        return message;
    }

    protected static Message receive(MessageConsumer consumer) throws JMSException {
        Message message = consumer.receive(PATIENCE_MILLIS);
        assertNotNull(message, "no message arrived");
        return message;
    }

    /** Receives the next message, and checks its text and how often it has been delivered. */
    protected static Message expect(MessageConsumer consumer, String text, int deliveryCount) throws JMSException {
        Message message = receive(consumer);
        assertEquals(text, message.getBody(String.class));
        assertEquals(deliveryCount, message.getIntProperty("JMSXDeliveryCount"), "JMSXDeliveryCount of " + text);
        assertEquals(deliveryCount > 1, message.getJMSRedelivered(), "JMSRedelivered of " + text);
        return message;
    }

    /** Takes every text that the broker has for the consumer now. */
    protected static List<String> drain(MessageConsumer consumer) throws JMSException {
        List<String> texts = new ArrayList<>();
        for (Message message = consumer.receiveNoWait(); message != null; message = consumer.receiveNoWait()) {
            texts.add(message.getBody(String.class));
        }
        return texts;
    }

    /** Takes every text that the queue has for a new consumer. */
    protected List<String> drain(Queue queue) throws JMSException {
        try (Connection connection = connect()) {
            return drain(connection.createSession().createConsumer(queue));
        }
    }

    /** Lists the texts that a browser shows now. */
    protected static List<String> browse(QueueBrowser browser) throws JMSException {
        List<String> texts = new ArrayList<>();
        for (Enumeration<?> messages = browser.getEnumeration(); messages.hasMoreElements();) {
            texts.add(((Message) messages.nextElement()).getBody(String.class));
        }
        return texts;
    }

    /** Checks that the call throws exactly this type, with a text that has each of the phrases. */
    protected static void assertRefused(Class<? extends JMSException> type, Executable call, String... phrases) {
        String reason = assertThrowsExactly(type, call).getMessage();
        for (String phrase : phrases) {
            assertTrue(reason.contains(phrase), () -> "no \"" + phrase + "\" in: " + reason);
        }
    }

    /** Checks that the clock, which the broker shares, has reached the time. */
    protected static void assertNotBefore(long epochMillis) {
        long early = epochMillis - System.currentTimeMillis();
        assertTrue(early <= 0, early + " ms early");
    }

    /** Polls for something of which a client gets no notice. */
    protected static void await(String what, Callable<Boolean> condition) throws Exception {
        long start = System.nanoTime();
        while (!condition.call()) {
            assertTrue(System.nanoTime() - start < MILLISECONDS.toNanos(PATIENCE_MILLIS), "still waiting: " + what);
            LockSupport.parkNanos(MILLISECONDS.toNanos(5));
        }
    }

    /** Takes the next thing that a listener has reported. */
    protected static <T> T next(BlockingQueue<T> reports) throws InterruptedException {
        T report = reports.poll(PATIENCE_MILLIS, MILLISECONDS);
        assertNotNull(report, "the listener was not called");
        return report;
    }

    /** Checks that the queue has nothing for a new consumer. */
    protected void assertNothingAvailable(Queue queue) throws JMSException {
        try (Connection connection = connect(NO_PREFETCH)) {
            assertNull(connection.createSession().createConsumer(queue).receiveNoWait(), "a message in " + queue);
        }
    }
}
