package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import java.util.Enumeration;
import java.util.List;
import java.util.stream.IntStream;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Outcome;
import org.apache.qpid.jms.JmsQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A QueueBrowser shows the messages that are ready, and changes nothing. */
class BrowserTest extends BrokerTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 1000})
    void showsEveryMessageAndLeavesItUntouched(int prefetch) throws JMSException {
        List<String> sent = IntStream.range(0, 50).mapToObj(Integer::toString).toList();
        send(QUEUE, sent.toArray(String[]::new));
        QueueBrowser browser = session("jms.prefetchPolicy.all=" + prefetch).createBrowser(QUEUE);

        assertEquals(sent, browse(browser));
        assertEquals(sent, browse(browser));

        MessageConsumer consumer = session().createConsumer(QUEUE);
        for (String text : sent) {
            expect(consumer, text, 1);
        }
        assertEquals(List.of(), browse(browser));
    }

    @Test
    void showsTheOrderOfDelivery() throws JMSException {
        Session session = session();
        MessageProducer producer = session.createProducer(QUEUE);
        for (String text : List.of("4a", "0a", "9a", "4b")) {
            producer.send(session.createTextMessage(text), DeliveryMode.PERSISTENT, text.charAt(0) - '0', 0);
        }

        assertEquals(List.of("9a", "4a", "4b", "0a"), browse(session.createBrowser(QUEUE)));
    }

    @Test
    void hidesWhatIsHeldDelayedOrUncommitted() throws JMSException {
        send(QUEUE, "held", "ready");
        Session holder = session(Session.CLIENT_ACKNOWLEDGE, NO_PREFETCH);
        expect(holder.createConsumer(QUEUE), "held", 1);
        Connection connection = connect();
        Session transacted = connection.createSession(Session.SESSION_TRANSACTED);
        transacted.createProducer(QUEUE).send(transacted.createTextMessage("uncommitted"));
        Session session = connection.createSession();
        MessageProducer producer = session.createProducer(QUEUE);
        producer.setDeliveryDelay(HOUR_MILLIS);
        producer.send(session.createTextMessage("delayed"));
        QueueBrowser browser = session.createBrowser(QUEUE);

        assertEquals(List.of("ready"), browse(browser));

        holder.close();
        assertEquals(List.of("held", "ready"), browse(browser));
    }

    @Test
    void goesOnPastMessagesThatAreConsumedMeanwhile() throws JMSException {
        send(QUEUE, "a", "b", "c");
        Enumeration<?> messages = session(NO_PREFETCH).createBrowser(QUEUE).getEnumeration();
        assertEquals("a", ((Message) messages.nextElement()).getBody(String.class));

        MessageConsumer consumer = session(NO_PREFETCH).createConsumer(QUEUE);
        expect(consumer, "a", 1);
        expect(consumer, "b", 1);

        assertEquals("c", ((Message) messages.nextElement()).getBody(String.class));
        assertFalse(messages.hasMoreElements());
    }

    @Test
    void takesNothingInATransactedSession() throws JMSException {
        send(QUEUE, "a");
        Session session = session(Session.SESSION_TRANSACTED);

        assertEquals(List.of("a"), browse(session.createBrowser(QUEUE)));
        session.commit();

        expect(session().createConsumer(QUEUE), "a", 1);
    }

    @Test
    void showsSubscriptionsAndDeadLetters() throws JMSException {
        Session session = session(Session.CLIENT_ACKNOWLEDGE);
        session.createSharedDurableConsumer(TOPIC, "audit").close();
        send(TOPIC, "published");
        send(QUEUE, "poison");
        MessageConsumer consumer = session.createConsumer(QUEUE);
        Outcome.REJECTED.settle(receive(consumer));
        consumer.close();

        assertEquals(List.of("published"), browse(session.createBrowser(new JmsQueue("prices/Subscriptions/audit"))));
        assertEquals(List.of("poison"), browse(session.createBrowser(DEAD_LETTERS)));
    }
}
