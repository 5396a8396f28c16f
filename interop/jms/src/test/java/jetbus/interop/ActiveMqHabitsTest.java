package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import jakarta.jms.TransactionRolledBackException;
import java.util.List;
import java.util.Map;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Serve;
import org.apache.qpid.jms.JmsQueue;
import org.apache.qpid.jms.JmsTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Names and properties from ActiveMQ and Artemis either work or are refused. None makes a silent, empty queue. */
class ActiveMqHabitsTest extends BrokerTest {
    private static final String NOT_IMPLEMENTED = "amqp:not-implemented";
    private static final Map<String, String> DUPLICATE_ID = Map.of("_AMQ_DUPL_ID", "order 1");

    @Test
    void virtualTopicGivesEachConsumerQueueACopy() throws JMSException {
        Topic topic = new JmsTopic("VirtualTopic.Orders");
        Queue billing = new JmsQueue("Consumer.Billing.VirtualTopic.Orders");
        Queue shipping = new JmsQueue("Consumer.Shipping.VirtualTopic.Orders");
        assertNothingAvailable(billing); // which creates it
        assertNothingAvailable(shipping);

        send(topic, "a", "b");

        assertEquals(List.of("a", "b"), drain(billing));
        Session session = session(NO_PREFETCH);
        expect(session.createConsumer(shipping), "a", 1);
        expect(session.createSharedDurableConsumer(topic, "Shipping"), "b", 1);
    }

    @Test
    void selectorOnAConsumerQueueLeavesTheRestInIt() throws JMSException {
        Queue billing = new JmsQueue("Consumer.Billing.VirtualTopic.Orders");
        MessageConsumer selective = session().createConsumer(billing, "n = 2");

        send(new JmsTopic("VirtualTopic.Orders"), "a", Map.of("n", 1));
        send(new JmsTopic("VirtualTopic.Orders"), "b", Map.of("n", 2));

        assertEquals(List.of("b"), drain(selective));
        assertEquals(List.of("a"), drain(billing));
    }

    @Test
    void qualifiedNameIsTheSharedDurableSubscription() throws JMSException {
        Session session = session(NO_PREFETCH);
        List<MessageConsumer> consumers = List.of(
                session.createSharedDurableConsumer(TOPIC, "audit"),
                session.createConsumer(new JmsQueue("prices::audit")),
                session.createConsumer(new JmsTopic("prices::audit")),
                session.createConsumer(new JmsQueue("prices/Subscriptions/audit")));

        send(TOPIC, "0", "1", "2", "3");

        for (int i = 0; i < consumers.size(); i++) {
            expect(consumers.get(i), Integer.toString(i), 1);
        }
    }

    @Test
    void subscriptionWithAClientIdCanBeReadAsAQueue() throws JMSException {
        session(CLIENT_ID).createSharedDurableConsumer(TOPIC, "audit").close();

        send(TOPIC, "a");

        assertEquals(List.of("a"), drain(new JmsQueue("prices/Subscriptions/shop|audit")));
    }

    @Test
    void readingASubscriptionAsAQueueKeepsItsSelectorAndBacklog() throws JMSException {
        session().createSharedDurableConsumer(TOPIC, "audit", "n = 1").close();
        send(TOPIC, "before", Map.of("n", 1));

        MessageConsumer consumer = session().createConsumer(new JmsQueue("prices::audit"));

        send(TOPIC, "unselected", Map.of("n", 2));
        send(TOPIC, "after", Map.of("n", 1));
        assertEquals(List.of("before", "after"), drain(consumer));
    }

    @Test
    void queueQualifiedByItselfIsTheQueue() throws JMSException {
        Queue qualified = new JmsQueue("orders::orders");

        send(qualified, "a");
        assertEquals(List.of("a"), drain(QUEUE));
        send(QUEUE, "b");
        assertEquals(List.of("b"), drain(qualified));
    }

    @Test
    void compositesQueueWildcardsAndDestinationOptionsAreRefused() throws JMSException {
        Session session = session();
        MessageProducer anonymous = session.createProducer(null);

        for (Destination name : List.of(new JmsQueue("orders,invoices"), new JmsQueue("orders.>"),
                new JmsQueue("orders?consumer.exclusive=true"))) {
            assertRefused(JMSException.class, () -> session.createProducer(name), NOT_IMPLEMENTED);
            assertRefused(JMSException.class, () -> session.createConsumer(name), NOT_IMPLEMENTED);
            assertRefused(JMSException.class, () -> anonymous.send(name, session.createMessage()), NOT_IMPLEMENTED);
        }
    }

    @Test
    void scheduledDelayIsAppliedAndRemoved() throws JMSException {
        MessageConsumer consumer = session().createConsumer(QUEUE);
        send(QUEUE, "much later", Map.of("AMQ_SCHEDULED_DELAY", HOUR_MILLIS));

        for (Object delay : List.of(200L, 200, "200")) {
            long sent = System.currentTimeMillis();
            send(QUEUE, "soon", Map.of("AMQ_SCHEDULED_DELAY", delay, "customer", 12));

            Message message = expect(consumer, "soon", 1);
            assertNotBefore(sent + 200);
            assertFalse(message.propertyExists("AMQ_SCHEDULED_DELAY"));
            assertEquals(12, message.getObjectProperty("customer"));
        }
    }

    @Test
    void scheduledDeliveryTimeIsApplied() throws JMSException {
        long now = System.currentTimeMillis();
        send(QUEUE, "overdue", Map.of("_AMQ_SCHED_DELIVERY", now - HOUR_MILLIS));
        send(QUEUE, "much later", Map.of("_AMQ_SCHED_DELIVERY", now + HOUR_MILLIS));
        send(QUEUE, "soon", Map.of("_AMQ_SCHED_DELIVERY", now + 500));

        MessageConsumer consumer = session().createConsumer(QUEUE);
        expect(consumer, "overdue", 1);
        expect(consumer, "soon", 1);
        assertNotBefore(now + 500);
        assertNull(consumer.receiveNoWait());
    }

    @Test
    void repeatingSchedulesAreRefusedByName() throws JMSException {
        Session session = session();
        MessageProducer producer = session.createProducer(QUEUE);

        Map.of("AMQ_SCHEDULED_CRON", "0 * * * *", "AMQ_SCHEDULED_REPEAT", 3, "AMQ_SCHEDULED_PERIOD", 1000L)
                .forEach((name, value) -> assertRefused(JMSException.class,
                        () -> producer.send(message(session, "refused", Map.of(name, value))), NOT_IMPLEMENTED, name));

        producer.send(session.createTextMessage("plain"));
        assertEquals(List.of("plain"), drain(QUEUE));
    }

    @ParameterizedTest
    @EnumSource
    void duplicateIsConfirmedAndDroppedEvenAfterARestart(Ending ending) throws Exception {
        send(QUEUE, "first", DUPLICATE_ID);
        send(QUEUE, "while the first waits", DUPLICATE_ID);
        assertEquals(List.of("first"), drain(QUEUE));
        send(QUEUE, "after the first is consumed", DUPLICATE_ID);

        broker.restart(ending);

        send(QUEUE, "after a restart", DUPLICATE_ID);
        send(QUEUE, "another id", Map.of("_AMQ_DUPL_ID", "order 2"));
        assertEquals(List.of("another id"), drain(QUEUE));
    }

    @Test
    void eachDestinationHasItsOwnDuplicateIds() throws JMSException {
        MessageConsumer subscriber = session().createConsumer(TOPIC);
        send(QUEUE, "queued", DUPLICATE_ID);

        send(TOPIC, "published", DUPLICATE_ID);
        send(TOPIC, "duplicate", DUPLICATE_ID);

        assertEquals(List.of("published"), drain(subscriber));
    }

    @Test
    @Serve({"--duplicate-window", "1s"})
    void duplicateIdIsForgottenAfterTheWindow() throws Exception {
        Session session = session();
        MessageProducer producer = session.createProducer(QUEUE);
        MessageConsumer consumer = session.createConsumer(QUEUE);
        long sent = System.currentTimeMillis();
        producer.send(message(session, "first", DUPLICATE_ID));
        expect(consumer, "first", 1);

        await("the id to be forgotten", () -> {
            producer.send(message(session, "again", DUPLICATE_ID));
            return consumer.receiveNoWait() != null;
        });

        assertNotBefore(sent + 1000);
    }

    @Test
    void duplicateFailsItsTransactionAndARollbackUsesNoId() throws JMSException {
        Session session = session(Session.SESSION_TRANSACTED);
        MessageProducer producer = session.createProducer(QUEUE);
        producer.send(message(session, "rolled back", DUPLICATE_ID));
        session.rollback();
        producer.send(message(session, "first", DUPLICATE_ID));
        session.commit();

        producer.send(session.createTextMessage("beside the duplicate"));
        producer.send(message(session, "duplicate", DUPLICATE_ID));

        assertRefused(TransactionRolledBackException.class, session::commit, "_AMQ_DUPL_ID");
        assertEquals(List.of("first"), drain(QUEUE));
    }
}
