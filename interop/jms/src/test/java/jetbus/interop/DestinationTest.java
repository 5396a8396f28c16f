package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import jetbus.interop.support.BrokerTest;
import org.apache.qpid.jms.JmsQueue;
import org.apache.qpid.jms.JmsTopic;
import org.junit.jupiter.api.Test;

/** Who gets a message, and in which order. */
class DestinationTest extends BrokerTest {
    @Test
    void competingConsumersShareAQueueInOrder() throws Exception {
        List<String> sent = IntStream.range(0, 500).mapToObj("%03d"::formatted).toList();
        send(QUEUE, sent.toArray(String[]::new));

        List<Callable<List<String>>> competitors = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            MessageConsumer consumer = session("jms.prefetchPolicy.all=10").createConsumer(QUEUE);
            // Each takes one message before the race begins, so that none can miss it altogether.
            List<String> share = new ArrayList<>(List.of(receive(consumer).getBody(String.class)));
            competitors.add(() -> {
                share.addAll(drain(consumer));
                return share;
            });
        }

        List<String> received = new ArrayList<>();
        ExecutorService threads = Executors.newCachedThreadPool();
        for (Future<List<String>> share : threads.invokeAll(competitors)) {
            assertEquals(share.get().stream().sorted().toList(), share.get(), "one consumer's order");
            received.addAll(share.get());
        }
        threads.shutdown();
        assertEquals(sent, received.stream().sorted().toList());
    }

    @Test
    void higherPriorityGoesFirstAndEqualPriorityInOrder() throws JMSException {
        Session session = session();
        MessageProducer producer = session.createProducer(QUEUE);
        for (String text : List.of("4a", "0a", "9a", "4b", "5a", "9b", "0b")) {
            int priority = text.charAt(0) - '0';
            producer.send(session.createTextMessage(text), DeliveryMode.PERSISTENT, priority, 0);
        }

        assertEquals(List.of("9a", "9b", "5a", "4a", "4b", "0a", "0b"), drain(session.createConsumer(QUEUE)));
    }

    @Test
    void everySubscriberGetsWhatWasPublishedSinceItSubscribed() throws JMSException {
        send(TOPIC, "unheard");
        MessageConsumer early = session().createConsumer(TOPIC);
        send(TOPIC, "a");
        MessageConsumer late = session().createConsumer(TOPIC);
        send(TOPIC, "b", "c");

        assertEquals(List.of("a", "b", "c"), drain(early));
        assertEquals(List.of("b", "c"), drain(late));
    }

    @Test
    void queueAndTopicMayShareAName() throws JMSException {
        MessageConsumer subscriber = session().createConsumer(new JmsTopic("news"));

        send(new JmsQueue("news"), "queued");
        send(new JmsTopic("news"), "published");

        assertEquals(List.of("published"), drain(subscriber));
        assertEquals(List.of("queued"), drain(session().createConsumer(new JmsQueue("news"))));
    }

    @Test
    void producerWithoutADestinationReachesQueuesAndTopics() throws JMSException {
        Session session = session();
        MessageConsumer subscriber = session.createConsumer(TOPIC);
        MessageProducer producer = session.createProducer(null);

        producer.send(QUEUE, session.createTextMessage("queued"));
        producer.send(TOPIC, session.createTextMessage("published"));

        assertEquals(List.of("queued"), drain(session.createConsumer(QUEUE)));
        assertEquals(List.of("published"), drain(subscriber));
    }
}
