package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Serve;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** JMSXGroupID and the exclusive consumer, which both keep messages in order on one consumer. */
class GroupTest extends BrokerTest {
    @Test
    void groupSticksToItsFirstConsumer() throws JMSException {
        MessageConsumer first = consumer();
        MessageConsumer second = consumer();
        sendGrouped(QUEUE, "a1", "a2", "b1", "a3", "b2");
        send(QUEUE, "ungrouped");

        expect(first, "a1", 1);

        assertEquals(List.of("b1", "b2", "ungrouped"), drain(second));
        assertEquals(List.of("a2", "a3"), drain(first));
        sendGrouped(QUEUE, "a4", "b3"); // after both groups have run empty
        assertEquals(List.of("b3"), drain(second));
        assertEquals(List.of("a4"), drain(first));
    }

    @Test
    void groupMovesInOrderWhenItsConsumerCloses() throws JMSException {
        sendGrouped(QUEUE, "a1", "a2");
        Session owner = session(Session.CLIENT_ACKNOWLEDGE);
        expect(owner.createConsumer(QUEUE), "a1", 1);
        MessageConsumer heir = session().createConsumer(QUEUE);
        sendGrouped(QUEUE, "a3");
        assertNull(heir.receiveNoWait());

        owner.close();

        expect(heir, "a1", 2);
        expect(heir, "a2", 1);
        expect(heir, "a3", 1);
    }

    @Test
    void sequenceMinusOneEndsTheGroup() throws JMSException {
        MessageConsumer first = consumer();
        MessageConsumer second = consumer();
        sendGrouped(QUEUE, "a1");
        send(QUEUE, "last", Map.of("JMSXGroupID", "a", "JMSXGroupSeq", -1));
        expect(first, "a1", 1);
        assertNull(second.receiveNoWait());
        assertEquals(List.of("last"), drain(first));

        sendGrouped(QUEUE, "a1", "a2");

        expect(second, "a1", 1);
        assertNull(first.receiveNoWait());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void groupsApplyInASharedSubscription(boolean durable) throws JMSException {
        List<MessageConsumer> consumers = new ArrayList<>();
        for (Session session : List.of(session(NO_PREFETCH), session(NO_PREFETCH))) {
            consumers.add(durable
                    ? session.createSharedDurableConsumer(TOPIC, "audit")
                    : session.createSharedConsumer(TOPIC, "audit"));
        }
        sendGrouped(TOPIC, "a1", "a2", "b1");

        expect(consumers.get(0), "a1", 1);

        assertEquals(List.of("b1"), drain(consumers.get(1)));
        assertEquals(List.of("a2"), drain(consumers.get(0)));
    }

    @Test
    void backlogKeepsItsGroupsAcrossARestart() throws Exception {
        sendGrouped(QUEUE, "a1", "a2", "b1");

        broker.restart(Ending.SIGKILL);

        expect(consumer(), "a1", 1);
        assertEquals(List.of("b1"), drain(consumer()));
    }

    @Test
    @Serve(config = "queues: {orders: {exclusive-consumer: true}}")
    void exclusiveQueueServesItsOldestConsumer() throws JMSException {
        Session oldest = session(Session.CLIENT_ACKNOWLEDGE, NO_PREFETCH);
        MessageConsumer first = oldest.createConsumer(QUEUE);
        MessageConsumer second = consumer();
        MessageConsumer third = session().createConsumer(QUEUE);
        send(QUEUE, "a", "b");

        assertNull(second.receiveNoWait());
        assertEquals(List.of("a", "b"), browse(session().createBrowser(QUEUE)));
        expect(first, "a", 1);

        oldest.close();

        assertNull(third.receiveNoWait());
        expect(second, "a", 2);
        second.close();
        expect(third, "b", 1);
    }

    private MessageConsumer consumer() throws JMSException {
        return session(NO_PREFETCH).createConsumer(QUEUE);
    }

    /** The first letter of each text is its group. */
    private void sendGrouped(Destination destination, String... texts) throws JMSException {
        for (String text : texts) {
            send(destination, text, Map.of("JMSXGroupID", text.substring(0, 1)));
        }
    }
}
