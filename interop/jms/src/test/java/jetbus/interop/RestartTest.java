package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.Connection;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.List;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Outcome;
import jetbus.interop.support.Sample;
import org.apache.qpid.jms.JmsQueue;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What was confirmed is still so after the broker has been stopped or killed. */
class RestartTest extends BrokerTest {
    @ParameterizedTest
    @EnumSource
    void everyMessageTypeSurvives(Ending ending) throws Exception {
        try (Connection connection = connect()) {
            Session session = connection.createSession();
            MessageProducer producer = session.createProducer(QUEUE);
            for (Sample sample : Sample.all()) {
                producer.send(sample.create(session));
            }
        }

        broker.restart(ending);

        MessageConsumer consumer = session().createConsumer(QUEUE);
        for (Sample sample : Sample.all()) {
            sample.assertMatches(receive(consumer));
        }
        assertNull(consumer.receiveNoWait());
    }

    @ParameterizedTest
    @EnumSource
    void settlementsSurvive(Ending ending) throws Exception {
        send(QUEUE, "accepted", "rejected", "failed", "untouched");
        try (Connection connection = connect(NO_PREFETCH)) {
            MessageConsumer consumer = connection.createSession(Session.CLIENT_ACKNOWLEDGE).createConsumer(QUEUE);
            expect(consumer, "accepted", 1).acknowledge();
            Outcome.REJECTED.settle(expect(consumer, "rejected", 1));
            Outcome.FAILED.settle(expect(consumer, "failed", 1));
        }

        broker.restart(ending);

        MessageConsumer consumer = session().createConsumer(QUEUE);
        expect(consumer, "failed", 2);
        expect(consumer, "untouched", 1);
        assertEquals(List.of("rejected"), drain(session().createConsumer(DEAD_LETTERS)));
    }

    @ParameterizedTest
    @EnumSource
    void subscriptionReadAsAQueueCollectsWhileNobodyListens(Ending ending) throws Exception {
        Queue subscription = new JmsQueue(TOPIC.getTopicName() + "/Subscriptions/audit");
        assertNothingAvailable(subscription); // which creates it
        send(TOPIC, "before");

        broker.restart(ending);

        send(TOPIC, "after");
        assertEquals(List.of("before", "after"), drain(session().createConsumer(subscription)));
    }
}
