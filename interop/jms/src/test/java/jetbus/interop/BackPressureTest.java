package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Serve;
import org.apache.qpid.jms.JmsSendTimedOutException;
import org.junit.jupiter.api.Test;

/** A producer waits while its destination is full. Everything else goes on. */
class BackPressureTest extends BrokerTest {
    /** Long enough that only a send without credit times out. */
    private static final String SEND_TIMEOUT = "jms.sendTimeout=2000";

    private static final int BODY = 64 << 10;

    @Test
    @Serve(config = "queues: {orders: {max-size: 1MiB}}")
    void fullQueueBlocksItsProducersUntilThereIsRoom() throws Exception {
        Session session = session(SEND_TIMEOUT);
        List<String> confirmed = fill(session, QUEUE, 1 << 20);

        Session patient = session();
        MessageProducer producer = patient.createProducer(QUEUE);
        Message waiting = patient.createMessage();
        FutureTask<Void> blocked = new FutureTask<>(() -> {
            producer.send(waiting);
            return null;
        });
        new Thread(blocked).start();
        Queue other = session.createQueue("invoices");
        session.createProducer(other).send(session.createTextMessage("unhindered"));
        assertEquals(List.of("unhindered"), drain(other));
        assertFalse(blocked.isDone(), "a send to the full queue returned");

        MessageConsumer consumer = session.createConsumer(QUEUE);
        expectIds(consumer, confirmed);
        blocked.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
        expectIds(consumer, List.of(waiting.getJMSMessageID()));
        assertNull(consumer.receiveNoWait());
    }

    @Test
    @Serve({"--max-size", "1MiB"})
    void fullSubscriptionBlocksItsTopicUntilItIsUnsubscribed() throws JMSException {
        Session session = session(SEND_TIMEOUT);
        session.createSharedDurableConsumer(TOPIC, "audit").close();
        fill(session, TOPIC, 1 << 20);
        MessageConsumer subscriber = session.createConsumer(TOPIC);
        MessageProducer producer = session.createProducer(TOPIC);

        session.unsubscribe("audit");

        producer.send(session.createTextMessage("a"));
        assertEquals(List.of("a"), drain(subscriber));
    }

    @Test
    @Serve({"--memory", "32MiB"})
    void temporaryQueueIsFullAtAnEighthOfTheMemory() throws JMSException {
        Session session = session(SEND_TIMEOUT);
        TemporaryQueue queue = session.createTemporaryQueue();

        List<String> confirmed = fill(session, queue, 4 << 20);

        MessageConsumer consumer = session.createConsumer(queue);
        expectIds(consumer, confirmed);
        send(queue, "room again");
        assertEquals(List.of("room again"), drain(consumer));
    }

    @Test
    @Serve({"--memory", "32MiB"})
    void fullMemoryBlocksOnlyWhatIsKeptInMemory() throws JMSException {
        Session session = session(SEND_TIMEOUT);
        TemporaryQueue hog = session.createTemporaryQueue();
        TemporaryQueue queue = session.createTemporaryQueue();
        send(hog, "x".repeat(3 << 20));

        List<String> confirmed = fill(session, queue, 3 << 20); // the budget is three sixteenths

        send(QUEUE, "unhindered");
        assertEquals(List.of("unhindered"), drain(QUEUE));
        hog.delete();
        send(queue, "room again");
        MessageConsumer consumer = session.createConsumer(queue);
        expectIds(consumer, confirmed);
        assertEquals(List.of("room again"), drain(consumer));
    }

    /** Sends until a send times out, which must be at about the capacity, and returns the ids of the others. */
    private static List<String> fill(Session session, Destination destination, int capacity) throws JMSException {
        MessageProducer producer = session.createProducer(destination);
        List<String> confirmed = new ArrayList<>();
        assertThrows(JmsSendTimedOutException.class, () -> {
            while (confirmed.size() <= capacity / BODY + 1) {
                Message message = session.createTextMessage("x".repeat(BODY));
                producer.send(message);
                confirmed.add(message.getJMSMessageID());
            }
        });
        assertTrue(confirmed.size() >= capacity / BODY * 3 / 4, "full after " + confirmed.size() + " messages");
        return confirmed;
    }

    private static void expectIds(MessageConsumer consumer, List<String> ids) throws JMSException {
        for (String id : ids) {
            assertEquals(id, receive(consumer).getJMSMessageID());
        }
    }
}
