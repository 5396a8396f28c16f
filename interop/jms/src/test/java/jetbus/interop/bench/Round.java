package jetbus.interop.bench;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.jms.JmsQueue;

/**
 * Producers and consumers of one queue, each on a connection of its own as in separate applications. Qpid JMS has its
 * defaults: a message is persistent, and a send outside a transaction waits for the broker's confirmation.
 */
final class Round implements AutoCloseable {
    private static final long PATIENCE_SECONDS = 60;

    private final ConnectionFactory factory;
    private final Queue queue;
    private final int pairs;
    private final int batch;
    private final Ledger ledger;
    private final List<Connection> connections = new ArrayList<>();
    private final List<Producer> producers = new ArrayList<>();
    /** A permit for each message that was received, and committed if it is in a transaction. */
    private final Semaphore consumed = new Semaphore(0);

    /** There are {@code pairs} producers and as many consumers. Each commits after {@code batch}, unless that is 0. */
    Round(String url, String queue, int pairs, int batch) {
        if (batch > 0 && pairs > 1) {
            throw new IllegalArgumentException("several consumers would each be left with part of a transaction");
        }
        this.factory = new JmsConnectionFactory(url);
        this.queue = new JmsQueue(queue);
        this.pairs = pairs;
        this.batch = batch;
        this.ledger = new Ledger(pairs);
    }

    void connect() throws JMSException {
        for (int i = 0; i < pairs; i++) {
            Session session = open();
            session.createConsumer(queue).setMessageListener(new Consumer(session));
            producers.add(new Producer(i, open()));
        }
        for (Connection connection : connections) {
            connection.setExceptionListener(Load::fail);
        }
    }

    private Session open() throws JMSException {
        Connection connection = factory.createConnection();
        connections.add(connection);
        connection.start();
        return connection.createSession(batch > 0 ? Session.SESSION_TRANSACTED : Session.AUTO_ACKNOWLEDGE);
    }

    /** Sends until that {@link System#nanoTime}, waits for the consumers, and returns how many messages passed. */
    int run(long deadline) throws InterruptedException {
        List<Thread> threads = producers.stream().map(producer -> new Thread(() -> producer.send(deadline))).toList();
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join(TimeUnit.NANOSECONDS.toMillis(deadline - System.nanoTime()) + PATIENCE_SECONDS * 1000);
            if (thread.isAlive()) {
                throw new IllegalStateException("a producer is stuck");
            }
        }
        int sent = producers.stream().mapToInt(producer -> producer.sent).sum();
        if (!consumed.tryAcquire(sent, PATIENCE_SECONDS, TimeUnit.SECONDS)) {
            throw new IllegalStateException(consumed.availablePermits() + " of " + sent + " messages were consumed");
        }
        producers.forEach(producer -> ledger.checkAllArrived(producer.id, producer.sent));
        return sent;
    }

    /** Closes the consumers, which gives back what the broker does not hold as acknowledged, and looks for that. */
    void checkEmpty() throws JMSException {
        close();
        try (MessageConsumer consumer = open().createConsumer(queue)) {
            if (consumer.receiveNoWait() != null) {
                throw new IllegalStateException("a message is left in the queue");
            }
        }
    }

    @Override
    public void close() throws JMSException {
        for (Connection connection : connections) {
            connection.close();
        }
        connections.clear();
    }

    private final class Producer {
        private final int id;
        private final Session session;
        private final MessageProducer producer;
        private int sent;

        Producer(int id, Session session) throws JMSException {
            this.id = id;
            this.session = session;
            this.producer = session.createProducer(queue);
        }

        void send(long deadline) {
            try {
                while (deadline - System.nanoTime() > 0) {
                    for (int i = 0; i < Math.max(batch, 1); i++) {
                        BytesMessage message = session.createBytesMessage();
                        message.writeBytes(ledger.body(id, sent++));
                        producer.send(message);
                    }
                    if (batch > 0) {
                        session.commit();
                    }
                }
            } catch (JMSException e) {
                Load.fail(e);
            }
        }
    }

    private final class Consumer implements MessageListener {
        private final Session session;
        private int received;

        Consumer(Session session) {
            this.session = session;
        }

        @Override
        public void onMessage(Message message) {
            try {
                ledger.receive(message.getBody(byte[].class));
                if (batch == 0) {
                    consumed.release();
                } else if (++received % batch == 0) {
                    session.commit();
                    consumed.release(batch);
                }
            } catch (JMSException | RuntimeException e) {
                Load.fail(e);
            }
        }
    }
}
