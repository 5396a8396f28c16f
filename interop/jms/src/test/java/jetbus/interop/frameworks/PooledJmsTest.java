package jetbus.interop.frameworks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.InvalidDestinationRuntimeException;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import jetbus.interop.support.BrokerTest;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.jms.JmsTemporaryQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.messaginghub.pooled.jms.JmsPoolConnectionFactory;

/** pooled-jms, which keeps connections, sessions and one anonymous producer open between uses. */
class PooledJmsTest extends BrokerTest {
    private final JmsPoolConnectionFactory pool = new JmsPoolConnectionFactory();

    @BeforeEach
    void startPool() {
        pool.setConnectionFactory(new JmsConnectionFactory(broker.amqpUrl()));
        pool.setMaxConnections(2);
    }

    @AfterEach
    void stopPool() {
        pool.stop();
    }

    @Test
    void threadsShareThePool() throws Exception {
        List<String> texts = IntStream.range(0, 100).mapToObj("%02d"::formatted).toList();
        ExecutorService threads = Executors.newFixedThreadPool(4);

        List<Future<Void>> sends = threads.invokeAll(texts.stream().<Callable<Void>>map(text -> () -> {
            try (JMSContext context = pool.createContext()) {
                context.createProducer().send(QUEUE, text);
            }
            return null;
        }).toList());

        threads.shutdown();
        for (Future<Void> send : sends) {
            send.get();
        }
        assertEquals(texts, drain(QUEUE).stream().sorted().toList());
    }

    @Test
    void sessionReturnsToThePoolWithoutItsOpenTransaction() throws JMSException {
        pool.setMaxConnections(1);

        for (String text : List.of("abandoned", "committed")) {
            try (JMSContext context = pool.createContext(Session.SESSION_TRANSACTED)) {
                context.createProducer().send(QUEUE, text);
                if (text.equals("committed")) {
                    context.commit();
                }
            }
        }

        assertEquals(List.of("committed"), drain(QUEUE));
    }

    @Test
    void pooledProducerGoesOnAfterALateReply() throws JMSException {
        TemporaryQueue temporary = session().createTemporaryQueue();
        Queue gone = new JmsTemporaryQueue(temporary.getQueueName());
        temporary.delete();

        try (JMSContext context = pool.createContext()) {
            assertThrows(InvalidDestinationRuntimeException.class, () -> context.createProducer().send(gone, "late"));
            context.createProducer().send(QUEUE, "a");
        }

        assertEquals(List.of("a"), drain(QUEUE));
    }
}
