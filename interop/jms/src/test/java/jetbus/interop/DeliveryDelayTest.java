package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import java.util.List;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.BrokerTest;
import org.junit.jupiter.api.Test;

/** A message is hidden until its delivery time. */
class DeliveryDelayTest extends BrokerTest {
    private static final long BRIEF_MILLIS = 300;

    @Test
    void everyKindOfDestinationWaitsForTheDeliveryTime() throws JMSException {
        Session session = session();
        TemporaryQueue temporaryQueue = session.createTemporaryQueue();
        TemporaryTopic temporaryTopic = session.createTemporaryTopic();
        List<MessageConsumer> consumers = List.of(session.createConsumer(QUEUE), session.createConsumer(TOPIC),
                session.createSharedDurableConsumer(TOPIC, "audit"),
                session.createConsumer(temporaryQueue), session.createConsumer(temporaryTopic));

        for (Destination destination : List.of(QUEUE, TOPIC, temporaryQueue, temporaryTopic)) {
            sendDelayed(session, destination, "much later", HOUR_MILLIS);
            sendDelayed(session, destination, "soon", BRIEF_MILLIS);
        }

        for (MessageConsumer consumer : consumers) {
            Message message = expect(consumer, "soon", 1);
            assertEquals(message.getJMSTimestamp() + BRIEF_MILLIS, message.getJMSDeliveryTime());
            assertNotBefore(message.getJMSDeliveryTime());
            assertNull(consumer.receiveNoWait());
        }
    }

    @Test
    void subscriptionGetsOnlyWhatWasSentSinceItExists() throws JMSException {
        Session session = session();
        sendDelayed(session, TOPIC, "before", BRIEF_MILLIS);
        MessageConsumer consumer = session.createSharedDurableConsumer(TOPIC, "audit");
        sendDelayed(session, TOPIC, "after", BRIEF_MILLIS);

        expect(consumer, "after", 1);
        assertNull(consumer.receiveNoWait());
    }

    @Test
    void committedDelaysSurviveACrash() throws Exception {
        try (Session session = session(Session.SESSION_TRANSACTED)) {
            sendDelayed(session, QUEUE, "much later", HOUR_MILLIS);
            sendDelayed(session, QUEUE, "soon", 1000);
            session.commit();
        }

        broker.restart(Ending.SIGKILL);

        MessageConsumer consumer = session().createConsumer(QUEUE);
        assertNotBefore(expect(consumer, "soon", 1).getJMSDeliveryTime());
        assertNull(consumer.receiveNoWait());
    }

    private static void sendDelayed(Session session, Destination destination, String text, long millis)
            throws JMSException {
        MessageProducer producer = session.createProducer(destination);
        producer.setDeliveryDelay(millis);
        producer.send(session.createTextMessage(text));
    }
}
