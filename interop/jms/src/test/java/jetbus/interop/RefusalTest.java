package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.BytesMessage;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Sample;
import jetbus.interop.support.Serve;
import org.apache.qpid.jms.JmsQueue;
import org.apache.qpid.jms.JmsTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** What the broker cannot do raises an exception. It never hangs, and it leaves the connection usable. */
class RefusalTest extends BrokerTest {
    @Test
    @Serve("--no-auto-create")
    void unknownDestinationIsRefusedByName() throws JMSException {
        Session session = session();

        for (Executable attach : List.<Executable>of(
                () -> session.createProducer(new JmsQueue("missing")),
                () -> session.createConsumer(new JmsQueue("missing")),
                () -> session.createProducer(new JmsTopic("missing")),
                () -> session.createConsumer(new JmsTopic("missing")))) {
            String reason = assertThrows(InvalidDestinationException.class, attach).getMessage();
            assertTrue(reason.contains("missing"), reason);
        }
    }

    @Test
    @Serve({"--max-message-size", "1MiB"})
    void oversizedMessageIsRefused() throws JMSException {
        Session session = session();
        MessageProducer producer = session.createProducer(QUEUE);
        Message oversized = session.createTextMessage("x".repeat(3 << 20));

        String reason = assertThrows(JMSException.class, () -> producer.send(oversized)).getMessage();

        assertTrue(reason.contains("amqp:link:message-size-exceeded"), reason);
        session.createProducer(QUEUE).send(session.createTextMessage("small"));
        assertEquals(List.of("small"), drain(session.createConsumer(QUEUE)));
    }

    @Test
    @Serve({"--max-disk", "16MiB"})
    void fullStoreRefusesSendsAndKeepsWhatItConfirmed() throws JMSException {
        Sample sample = new Sample("256 KiB", BytesMessage.class, Sample.noise(256 << 10));
        Session session = session();
        MessageProducer producer = session.createProducer(QUEUE);
        List<String> confirmed = new ArrayList<>();

        assertThrows(ResourceAllocationException.class, () -> {
            while (confirmed.size() <= 64) { // 16 MiB
                Message message = sample.create(session);
                producer.send(message);
                confirmed.add(message.getJMSMessageID());
            }
        });

        assertFalse(confirmed.isEmpty(), "an empty store refused the first message");
        MessageConsumer consumer = session.createConsumer(QUEUE);
        for (String id : confirmed) {
            assertEquals(id, receive(consumer).getJMSMessageID());
        }
        assertNull(consumer.receiveNoWait());
    }

    @Test
    @Serve(value = "--no-auto-create", config = "queues: {orders: {}}")
    void anonymousProducerGoesOnAfterAnUnknownDestination() throws JMSException {
        Session session = session();
        MessageProducer producer = session.createProducer(null);

        assertRefused(InvalidDestinationException.class,
                () -> producer.send(new JmsQueue("missing"), session.createTextMessage("lost")), "missing");

        producer.send(QUEUE, session.createTextMessage("a"));
        assertEquals(List.of("a"), drain(QUEUE));
    }

    @Test
    @Serve("--no-auto-create")
    void subscriptionToAnUnknownTopicIsRefused() throws JMSException {
        Session session = session(CLIENT_ID);

        assertRefused(InvalidDestinationException.class, () -> session.createDurableConsumer(TOPIC, "a"), "prices");
        assertRefused(InvalidDestinationException.class, () -> session.createSharedConsumer(TOPIC, "b"), "prices");
        assertRefused(InvalidDestinationException.class,
                () -> session.createSharedDurableConsumer(TOPIC, "c"), "prices");
    }
}
