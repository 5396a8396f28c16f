package jetbus.interop.stomp;

import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.Connection;
import jakarta.jms.MessageConsumer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import jetbus.interop.support.BrokerTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A subscription with a name is the same one to Qpid JMS and to a stomp.py script. */
class NamedSubscriptionTest extends BrokerTest {
    private static final String NAME = "audit";
    private static final String ONE_AT_A_TIME = "prefetch-count:1";

    @ParameterizedTest
    @ValueSource(strings = {"durable-subscription-name:audit", "subscription-name:audit durable:true"})
    void sharedDurableIsSplit(String headers) throws Exception {
        MessageConsumer consumer = session(NO_PREFETCH).createSharedDurableConsumer(TOPIC, NAME);

        assertSplit(consumer, (headers + " " + ONE_AT_A_TIME).split(" "));
    }

    @Test
    void sharedNonDurableIsSplit() throws Exception {
        MessageConsumer consumer = session(NO_PREFETCH).createSharedConsumer(TOPIC, NAME);

        assertSplit(consumer, "subscription-name:audit", ONE_AT_A_TIME);
    }

    @ParameterizedTest
    @ValueSource(strings = {"activemq.subscriptionName:audit", "durable-subscription-name:audit"})
    void unsharedDurablePassesFromJmsToStompAndBack(String header) throws Exception {
        try (Connection connection = connect(CLIENT_ID)) {
            connection.createSession().createDurableConsumer(TOPIC, NAME);
        }
        send(TOPIC, "one", "two");

        try (Script script = Script.consume(broker, "/topic/prices", "client-id:shop", header)) {
            assertEquals("one", script.take().text());
        }
        send(TOPIC, "three");

        assertEquals(List.of("two", "three"), drain(session(CLIENT_ID).createDurableConsumer(TOPIC, NAME)));
    }

    @Test
    void sharedDurableMadeByAScriptCollectsForJms() throws Exception {
        Script.consume(broker, "/topic/prices", "durable-subscription-name:audit").close();
        send(TOPIC, "kept");

        assertEquals(List.of("kept"), drain(session().createSharedDurableConsumer(TOPIC, NAME)));
    }

    /** The two take turns until they have as many messages as were sent. Those must be all, and the last. */
    private void assertSplit(MessageConsumer consumer, String... headers) throws Exception {
        List<String> sent = IntStream.range(10, 50).mapToObj(String::valueOf).toList();
        List<String> taken = new ArrayList<>();
        try (Script script = Script.consume(broker, "/topic/prices", headers)) {
            send(TOPIC, sent.toArray(String[]::new));
            while (taken.size() < sent.size()) {
                // JMS goes first, or the script would hold the last message while JMS waits for it.
                taken.add(receive(consumer).getBody(String.class));
                taken.add(script.take().text());
            }
        }
        assertEquals(sent, taken.stream().sorted().toList());
        assertEquals(List.of(), drain(consumer));
    }
}
