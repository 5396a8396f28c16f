package jetbus.interop.servicebus;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.azure.core.amqp.AmqpRetryOptions;
import com.azure.messaging.servicebus.ServiceBusClientBuilder;
import com.azure.messaging.servicebus.ServiceBusClientBuilder.ServiceBusReceiverClientBuilder;
import com.azure.messaging.servicebus.ServiceBusException;
import com.azure.messaging.servicebus.ServiceBusFailureReason;
import com.azure.messaging.servicebus.ServiceBusMessage;
import com.azure.messaging.servicebus.ServiceBusReceivedMessage;
import com.azure.messaging.servicebus.ServiceBusReceiverClient;
import com.azure.messaging.servicebus.ServiceBusSenderClient;
import com.azure.messaging.servicebus.ServiceBusSessionReceiverClient;
import com.azure.messaging.servicebus.administration.ServiceBusAdministrationClient;
import com.azure.messaging.servicebus.models.ServiceBusReceiveMode;
import com.azure.messaging.servicebus.models.SubQueue;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;

/** Gives each test a name for its queue or topic, clients that end with it, and the verbs that most tests share. */
abstract class ServiceBusTest {
    /** Only turns a missing message into a failure. */
    static final Duration PATIENCE = Duration.ofSeconds(30);

    /** A lock that a test waits out. */
    static final Duration SHORT_LOCK = Duration.ofSeconds(1);

    static final String SUBSCRIPTION = "reader";

    /** A retry would hide a fault. */
    static final AmqpRetryOptions NO_RETRY = new AmqpRetryOptions().setMaxRetries(0).setTryTimeout(PATIENCE);

    final String name = getClass().getSimpleName().toLowerCase(Locale.ROOT) + "-" + UUID.randomUUID();

    Namespace namespace;
    ServiceBusAdministrationClient admin;
    /** The clients that it builds share a connection. */
    ServiceBusClientBuilder clients;

    private final Deque<AutoCloseable> open = new ConcurrentLinkedDeque<>();

    @RegisterExtension
    final BeforeEachCallback connect = context -> {
        namespace = Namespace.of(context);
        admin = namespace.admin(namespace.plainPort()).buildClient();
        clients = connect(namespace.connectionString());
    };

    @RegisterExtension
    final AfterTestExecutionCallback showLogOnFailure = context -> {
        if (context.getExecutionException().isPresent()) {
            System.err.printf("jetbus log after %s:%n%s%n", context.getDisplayName(), namespace.broker.log());
        }
    };

    @AfterEach
    void closeClients() throws Exception {
        for (AutoCloseable client : open) {
            client.close();
        }
    }

    /** Closes the client when the test ends. */
    <T extends AutoCloseable> T closing(T client) {
        open.push(client);
        return client;
    }

    static ServiceBusClientBuilder connect(String connectionString) {
        return new ServiceBusClientBuilder().connectionString(connectionString).retryOptions(NO_RETRY);
    }

    /** Sends to the test's queue or topic. */
    ServiceBusSenderClient sender() {
        return sender(name);
    }

    ServiceBusSenderClient sender(String entity) {
        return closing(clients.sender().queueName(entity).buildClient());
    }

    /** Reads the test's queue in peek-lock mode, and renews no lock by itself. */
    ServiceBusReceiverClient receiver() {
        return receiver(options -> options.queueName(name));
    }

    ServiceBusReceiverClient receiver(UnaryOperator<ServiceBusReceiverClientBuilder> options) {
        return closing(options.apply(clients.receiver().maxAutoLockRenewDuration(Duration.ZERO)).buildClient());
    }

    ServiceBusReceiverClient deletingReceiver() {
        return receiver(options -> options.queueName(name).receiveMode(ServiceBusReceiveMode.RECEIVE_AND_DELETE));
    }

    ServiceBusReceiverClient deadLetterReceiver() {
        return receiver(options -> options.queueName(name).subQueue(SubQueue.DEAD_LETTER_QUEUE));
    }

    ServiceBusReceiverClient subscriber(String subscription) {
        return receiver(options -> options.topicName(name).subscriptionName(subscription));
    }

    ServiceBusSessionReceiverClient sessions() {
        return closing(clients.sessionReceiver().queueName(name).maxAutoLockRenewDuration(Duration.ZERO).buildClient());
    }

    /** Opens a started Qpid JMS connection, and a session on it. */
    Session jmsSession() throws JMSException {
        Connection connection = closing(new JmsConnectionFactory(namespace.broker.amqpUrl()).createConnection());
        connection.start();
        return connection.createSession();
    }

    void send(String... texts) {
        sender().sendMessages(Stream.of(texts).map(ServiceBusMessage::new).toList());
    }

    void sendInSession(String sessionId, String... texts) {
        sender().sendMessages(
                Stream.of(texts).map(text -> new ServiceBusMessage(text).setSessionId(sessionId)).toList());
    }

    static ServiceBusMessage message(String text, Map<String, ?> properties) {
        ServiceBusMessage message = new ServiceBusMessage(text);
        message.getApplicationProperties().putAll(properties);
        return message;
    }

    /** Receives exactly this many messages. */
    static List<ServiceBusReceivedMessage> receive(ServiceBusReceiverClient receiver, int count) {
        List<ServiceBusReceivedMessage> messages = new ArrayList<>();
        while (messages.size() < count) {
            List<ServiceBusReceivedMessage> more =
                    receiver.receiveMessages(count - messages.size(), PATIENCE).stream().toList();
            assertFalse(more.isEmpty(), "only " + messages.size() + " of " + count + " messages arrived");
            messages.addAll(more);
        }
        return messages;
    }

    /** Receives the next message, and checks its text. */
    static ServiceBusReceivedMessage expect(ServiceBusReceiverClient receiver, String text) {
        ServiceBusReceivedMessage message = receive(receiver, 1).get(0);
        assertEquals(text, text(message));
        return message;
    }

    /** Lists all that the entity holds, whether locked, deferred or scheduled. */
    static List<ServiceBusReceivedMessage> peek(ServiceBusReceiverClient receiver) {
        return receiver.peekMessages(250, 0).stream().toList();
    }

    static void assertHolds(ServiceBusReceiverClient receiver, String... texts) {
        assertEquals(List.of(texts), texts(peek(receiver)));
    }

    static String text(ServiceBusReceivedMessage message) {
        return message.getBody().toString();
    }

    static List<String> texts(List<ServiceBusReceivedMessage> messages) {
        return messages.stream().map(ServiceBusTest::text).toList();
    }

    static ServiceBusException assertFails(ServiceBusFailureReason reason, Executable call) {
        ServiceBusException failure = assertThrows(ServiceBusException.class, call);
        assertEquals(reason, failure.getReason(), failure::toString);
        assertFalse(failure.isTransient(), () -> "the SDK would retry " + failure);
        return failure;
    }

    static void assertMentions(String phrase, Throwable failure) {
        assertTrue(failure.getMessage().contains(phrase), () -> "no \"" + phrase + "\" in: " + failure);
    }

    /** Takes the next thing that a handler has reported. */
    static <T> T next(BlockingQueue<T> reports) throws InterruptedException {
        T report = reports.poll(PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
        assertNotNull(report, "the handler was not called");
        return report;
    }

    /** Polls for something of which a client gets no notice. */
    static void await(String what, BooleanSupplier condition) {
        Instant limit = Instant.now().plus(PATIENCE);
        while (!condition.getAsBoolean()) {
            assertTrue(Instant.now().isBefore(limit), "still waiting: " + what);
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
        }
    }
}
