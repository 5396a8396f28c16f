package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertIterableEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Serve;
import org.apache.qpid.jms.JmsQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Kills the broker around commits. Each transaction moves a few orders from one queue to several queues and a topic.
 * Other kill points: {@code -Dcrash.seed=7 -Dcrash.kills=100}.
 */
class TransactionCrashTest extends BrokerTest {
    private static final long SEED = Long.getLong("crash.seed", 1);
    private static final int KILLS = Integer.getInteger("crash.kills", 12);
    private static final int WORKERS = 3;
    private static final int MAX_COMMITS_PER_KILL = 30;
    private static final int MAX_ORDERS_PER_COMMIT = 3;
    private static final int ORDERS_PER_KILL = 200;

    /** Four of these do not fit in one record of the journal. */
    private static final int LARGE_BODY = 300 << 10;

    private static final List<Queue> OUTPUTS = List.of(new JmsQueue("a"), new JmsQueue("b"), new JmsQueue("c"));

    private enum State { OPEN, COMMITTING, COMMITTED }

    private static final class Transaction {
        final String id = UUID.randomUUID().toString();
        final List<Integer> orders = new ArrayList<>();
        State state = State.OPEN;
    }

    private final Collection<Transaction> transactions = new ConcurrentLinkedQueue<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private volatile boolean killed;

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    @Test
    @Serve({"--max-deliveries", "10000"})
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void transactionIsWholeOrAbsentAfterEveryKill() throws Exception {
        try (Connection connection = connect()) {
            connection.createSession().createSharedDurableConsumer(TOPIC, "audit");
        }
        Random random = new Random(SEED);
        for (int kill = 0; kill < KILLS; kill++) {
            placeOrders(kill * ORDERS_PER_KILL);
            workUntilKilled(random);
        }

        Session session = session();
        Map<String, List<Integer>> stored = ordersByTransaction(session.createSharedDurableConsumer(TOPIC, "audit"));
        for (Queue output : OUTPUTS) {
            assertEquals(stored, ordersByTransaction(session.createConsumer(output)), output + " against the topic");
        }
        List<Integer> accounted = new ArrayList<>(drain(QUEUE).stream().map(Integer::valueOf).toList());
        for (Transaction transaction : transactions) {
            List<Integer> orders = stored.remove(transaction.id);
            if (orders == null) {
                assertNotEquals(State.COMMITTED, transaction.state, "lost: " + transaction.orders);
            } else {
                assertNotEquals(State.OPEN, transaction.state, "stored without a commit: " + orders);
                assertEquals(transaction.orders, orders);
                accounted.addAll(orders);
            }
        }
        assertEquals(Map.of(), stored, "transactions that nobody began");
        Collections.sort(accounted);
        assertIterableEquals(IntStream.range(0, KILLS * ORDERS_PER_KILL).boxed().toList(), accounted,
                "each order is either waiting or moved, once");
        assertTrue(transactions.stream().anyMatch(t -> t.state == State.COMMITTING), "no kill met a commit");
    }

    private void placeOrders(int first) throws JMSException {
        try (Connection connection = connect()) {
            Session session = connection.createSession(Session.SESSION_TRANSACTED);
            MessageProducer producer = session.createProducer(QUEUE);
            for (int order = first; order < first + ORDERS_PER_KILL; order++) {
                producer.send(session.createTextMessage(Integer.toString(order)));
            }
            session.commit();
        }
    }

    /** Kills the broker up to 3 ms after some commit has begun, and starts it again. */
    private void workUntilKilled(Random random) throws Exception {
        CountDownLatch commits = new CountDownLatch(1 + random.nextInt(MAX_COMMITS_PER_KILL));
        List<Future<Void>> workers = new ArrayList<>();
        List<Connection> connections = new ArrayList<>();
        killed = false;
        for (int i = 0; i < WORKERS; i++) {
            connections.add(connect("jms.prefetchPolicy.all=5"));
        }
        for (Connection connection : connections) {
            Random choices = new Random(random.nextLong());
            workers.add(threads.submit(() -> work(connection, choices, commits)));
        }

        boolean reached = commits.await(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
        LockSupport.parkNanos(random.nextInt(3_000_000));
        killed = true;
        broker.restart(Ending.SIGKILL);

        for (Future<Void> worker : workers) {
            worker.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
        }
        assertTrue(reached, "the workers stalled");
    }

    private Void work(Connection connection, Random random, CountDownLatch commits) throws JMSException {
        try (connection) {
            Session session = connection.createSession(Session.SESSION_TRANSACTED);
            MessageConsumer consumer = session.createConsumer(QUEUE);
            MessageProducer producer = session.createProducer(null);
            while (true) {
                Transaction transaction = new Transaction();
                transactions.add(transaction);
                for (int left = 1 + random.nextInt(MAX_ORDERS_PER_COMMIT); left > 0; left--) {
                    Message order = consumer.receive();
                    if (order == null) {
                        throw new JMSException("the consumer has closed");
                    }
                    int number = Integer.parseInt(order.getBody(String.class));
                    transaction.orders.add(number);
                    Message copy = message(session, "x".repeat(random.nextInt(20) == 0 ? LARGE_BODY : 100),
                            Map.of("transaction", transaction.id, "order", number));
                    for (Queue output : OUTPUTS) {
                        producer.send(output, copy);
                    }
                    producer.send(TOPIC, copy);
                }
                if (random.nextInt(10) == 0) {
                    session.rollback();
                    continue;
                }
                transaction.state = State.COMMITTING;
                commits.countDown();
                session.commit();
                transaction.state = State.COMMITTED;
            }
        } catch (JMSException e) {
            if (!killed) {
                throw e;
            }
            return null;
        }
    }

    private static Map<String, List<Integer>> ordersByTransaction(MessageConsumer consumer) throws JMSException {
        Map<String, List<Integer>> orders = new HashMap<>();
        for (Message message = consumer.receiveNoWait(); message != null; message = consumer.receiveNoWait()) {
            orders.computeIfAbsent(message.getStringProperty("transaction"), id -> new ArrayList<>())
                    .add(message.getIntProperty("order"));
        }
        return orders;
    }
}
