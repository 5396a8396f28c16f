package jetbus.interop.frameworks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TransactionRolledBackException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Relay;
import org.apache.qpid.jms.JmsQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A {@code failover:} client rides out a restart with the objects that it has. */
class FailoverTest extends BrokerTest {
    private Relay relay;
    private Connection connection;

    @BeforeEach
    void connectWithFailover() throws IOException, JMSException {
        relay = new Relay(broker);
        connection = connectTo("failover:(" + relay.url() + ")?failover.maxReconnectDelay=100&" + CLIENT_ID);
    }

    @AfterEach
    void disconnect() throws IOException, JMSException {
        try {
            connection.close();
        } finally {
            relay.close();
        }
    }

    @ParameterizedTest
    @EnumSource
    void producersConsumersAndSubscriptionsGoOn(Ending ending) throws Exception {
        Session session = connection.createSession();
        MessageProducer producer = session.createProducer(null);
        TemporaryQueue temporary = session.createTemporaryQueue();
        List<MessageConsumer> consumers = List.of(session.createConsumer(QUEUE), session.createConsumer(temporary),
                session.createConsumer(TOPIC), session.createDurableConsumer(TOPIC, "audit"),
                session.createSharedDurableConsumer(TOPIC, "billing"));

        broker.restart(ending);

        for (Destination destination : List.of(QUEUE, temporary, TOPIC)) {
            producer.send(destination, session.createTextMessage("after"));
        }
        for (MessageConsumer consumer : consumers) {
            expect(consumer, "after", 1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void interruptedTransactionRollsBackAndCanBeRepeated(Ending ending) throws Exception {
        Queue invoices = new JmsQueue("invoices");
        send(QUEUE, "order");
        Session session = connection.createSession(Session.SESSION_TRANSACTED);
        MessageConsumer consumer = session.createConsumer(QUEUE);
        MessageProducer producer = session.createProducer(invoices);
        producer.send(receive(consumer));

        broker.restart(ending);

        connection.createSession().close(); // which waits until the client has reconnected
        assertRefused(TransactionRolledBackException.class, session::commit);
        producer.send(receive(consumer));
        session.commit();
        assertEquals(List.of("order"), drain(invoices));
        assertNull(consumer.receiveNoWait());
    }

    @Test
    void sendsWithDuplicateIdsArriveExactlyOnceAcrossAKill() throws Exception {
        Session session = connection.createSession();
        MessageProducer producer = session.createProducer(QUEUE);
        CountDownLatch underWay = new CountDownLatch(50);
        AtomicBoolean restarted = new AtomicBoolean();
        FutureTask<List<String>> sender = new FutureTask<>(() -> {
            List<String> sent = new ArrayList<>();
            for (boolean last = false; !last; underWay.countDown()) {
                last = restarted.get();
                String text = Integer.toString(sent.size());
                producer.send(message(session, text, Map.of("_AMQ_DUPL_ID", text)));
                sent.add(text);
            }
            return sent;
        });
        new Thread(sender).start();
        underWay.await();

        try {
            broker.restart(Ending.SIGKILL);
        } finally {
            restarted.set(true);
        }

        assertEquals(sender.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS), drain(QUEUE));
    }
}
