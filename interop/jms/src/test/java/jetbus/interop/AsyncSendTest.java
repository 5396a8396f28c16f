package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.CompletionListener;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Serve;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sends that do not wait for the broker. */
class AsyncSendTest extends BrokerTest {
    private final BlockingQueue<Object> outcomes = new LinkedBlockingQueue<>();

    private final CompletionListener listener = new CompletionListener() {
        @Override
        public void onCompletion(Message message) {
            outcomes.add(message);
        }

        @Override
        public void onException(Message message, Exception exception) {
            outcomes.add(exception);
        }
    };

    @Test
    void sendsCompleteInOrderAndOnlyOnceStored() throws Exception {
        List<String> texts = IntStream.range(0, 2500).mapToObj(Integer::toString).toList();
        Session session = session();
        MessageProducer producer = session.createProducer(QUEUE);

        for (String text : texts) {
            producer.send(session.createTextMessage(text), listener);
        }

        for (String text : texts) {
            assertEquals(text, assertInstanceOf(TextMessage.class, next(outcomes)).getText());
        }
        broker.restart(Ending.SIGKILL);
        assertEquals(texts, drain(QUEUE));
    }

    @Test
    @Serve({"--max-message-size", "1KiB"})
    void refusalReachesTheListenerAndSparesTheOtherSends() throws Exception {
        Session session = session();
        MessageProducer producer = session.createProducer(QUEUE);

        for (String text : List.of("a", "x".repeat(2048), "b")) {
            producer.send(session.createTextMessage(text), listener);
        }

        assertInstanceOf(Message.class, next(outcomes));
        assertInstanceOf(JMSException.class, next(outcomes));
        assertInstanceOf(Message.class, next(outcomes));
        assertEquals(List.of("a", "b"), drain(QUEUE));
    }

    @Test
    @Serve({"--max-message-size", "1KiB"})
    void refusalOfANonPersistentSendReachesTheExceptionListener() throws Exception {
        Connection connection = connect();
        connection.setExceptionListener(outcomes::add);
        Session session = connection.createSession();

        session.createProducer(QUEUE)
                .send(session.createTextMessage("x".repeat(2048)), DeliveryMode.NON_PERSISTENT, 4, 0);

        String reason = assertInstanceOf(JMSException.class, next(outcomes)).getMessage();
        assertTrue(reason.contains("amqp:link:message-size-exceeded"), reason);
    }

    @Test
    void transactedSendCompletesBeforeItsCommit() throws Exception {
        ConnectionFactory factory = new JmsConnectionFactory(broker.amqpUrl());
        try (JMSContext context = factory.createContext(Session.SESSION_TRANSACTED)) {
            context.createProducer().setAsync(listener).send(QUEUE, "a");

            assertInstanceOf(Message.class, next(outcomes));
            assertNothingAvailable(QUEUE);
            context.commit();
        }

        assertEquals(List.of("a"), drain(QUEUE));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void nonPersistentSendsAreStoredWhenCloseReturns(boolean presettled) throws Exception {
        List<String> texts = IntStream.range(0, 1500).mapToObj(Integer::toString).toList();
        try (Connection connection = connect("jms.presettlePolicy.presettleProducers=" + presettled)) {
            Session session = connection.createSession();
            MessageProducer producer = session.createProducer(QUEUE);
            producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
            for (String text : texts) {
                producer.send(session.createTextMessage(text));
            }
        }

        broker.restart(Ending.SIGKILL);

        assertEquals(texts, drain(QUEUE));
    }
}
