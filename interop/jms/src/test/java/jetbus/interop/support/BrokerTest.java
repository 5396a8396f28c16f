package jetbus.interop.support;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.jms.JmsQueue;
import org.apache.qpid.jms.JmsTopic;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a broker of its own with an empty store, and the few verbs that most tests share. */
public abstract class BrokerTest {
    protected static final Queue QUEUE = new JmsQueue("orders");
    protected static final Queue DEAD_LETTERS = new JmsQueue("orders/$DeadLetterQueue");
    protected static final Topic TOPIC = new JmsTopic("prices");

    /** A connection option: consumers ask for each message, and hold no others. */
    protected static final String NO_PREFETCH = "jms.prefetchPolicy.all=0";

    /** Only turns a missing message into a failure. */
    protected static final long PATIENCE_MILLIS = 20_000;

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
        Serve flags = test.getTestMethod().orElseThrow().getAnnotation(Serve.class);
        broker = new Broker(directory);
        broker.start(flags == null ? new String[0] : flags.value());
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
        String query = options.length == 0 ? "" : "?" + String.join("&", options);
        Connection connection = new JmsConnectionFactory(broker.amqpUrl() + query).createConnection();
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

    /** Checks that the queue has nothing for a new consumer. */
    protected void assertNothingAvailable(Queue queue) throws JMSException {
        try (Connection connection = connect(NO_PREFETCH)) {
            assertNull(connection.createSession().createConsumer(queue).receiveNoWait(), "a message in " + queue);
        }
    }
}
