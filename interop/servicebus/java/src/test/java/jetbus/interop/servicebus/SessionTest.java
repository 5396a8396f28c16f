package jetbus.interop.servicebus;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.azure.core.amqp.AmqpRetryOptions;
import com.azure.core.amqp.exception.AmqpErrorCondition;
import com.azure.core.amqp.exception.AmqpException;
import com.azure.messaging.servicebus.ServiceBusFailureReason;
import com.azure.messaging.servicebus.ServiceBusMessage;
import com.azure.messaging.servicebus.ServiceBusReceivedMessage;
import com.azure.messaging.servicebus.ServiceBusReceiverClient;
import com.azure.messaging.servicebus.ServiceBusSessionReceiverClient;
import com.azure.messaging.servicebus.administration.models.CreateQueueOptions;
import com.azure.messaging.servicebus.administration.models.CreateSubscriptionOptions;
import com.azure.messaging.servicebus.models.ServiceBusReceiveMode;
import com.azure.messaging.servicebus.models.SubQueue;
import java.time.Duration;
import java.time.OffsetDateTime;
import org.junit.jupiter.api.Test;

/** Message sessions: who holds one, its lock and its state. */
class SessionTest extends ServiceBusTest {
    private static final byte[] STATE = {0, 1, 2, (byte) 0xff};

    private void createQueue(Duration lock) {
        admin.createQueue(name, new CreateQueueOptions().setSessionRequired(true).setLockDuration(lock));
    }

    private void createQueue() {
        createQueue(Duration.ofMinutes(1));
    }

    /** Accepts the session on a new connection. */
    private ServiceBusReceiverClient accept(String sessionId) {
        clients = connect(namespace.connectionString());
        return closing(sessions().acceptSession(sessionId));
    }

    @Test
    void namedSessionDeliversOnlyItsOwnInOrder() {
        createQueue();
        sendInSession("ann", "a1");
        sendInSession("bob", "b1", "b2");
        sendInSession("ann", "a2");
        ServiceBusReceiverClient ann = accept("ann");

        assertHolds(ann, "a1", "a2");
        ann.abandon(expect(ann, "a1"));
        ann.complete(expect(ann, "a1"));
        ServiceBusReceivedMessage last = expect(ann, "a2");
        assertEquals("ann", last.getSessionId());
        ann.defer(last);
        ann.complete(ann.receiveDeferredMessage(last.getSequenceNumber()));
        assertHolds(ann);
    }

    @Test
    void nextAvailableSkipsASessionThatIsHeld() {
        createQueue();
        sendInSession("ann", "a1");
        sendInSession("bob", "b1");
        accept("ann");

        ServiceBusReceiverClient next = closing(sessions().acceptNextSession());

        assertEquals("bob", next.getSessionId());
        expect(next, "b1");
    }

    @Test
    void waitForTheNextSessionTimesOutAtTheBroker() {
        createQueue();
        // The SDK asks the broker to wait a second less than it waits itself.
        clients.retryOptions(new AmqpRetryOptions(NO_RETRY).setTryTimeout(Duration.ofSeconds(4)));

        IllegalStateException failure = assertThrows(IllegalStateException.class, sessions()::acceptNextSession);

        assertMentions("com.microsoft:timeout", failure);
    }

    @Test
    void heldSessionCannotBeLocked() {
        createQueue();
        accept("ann");

        AmqpException failure = assertThrows(AmqpException.class, () -> accept("ann"));

        assertEquals(AmqpErrorCondition.SESSION_CANNOT_BE_LOCKED, failure.getErrorCondition());
    }

    @Test
    void oneConnectionHoldsTheSameSessionIdOfTwoQueues() {
        createQueue();
        String other = name + "-other";
        admin.createQueue(other, new CreateQueueOptions().setSessionRequired(true));
        sendInSession("ann", "here");
        sender(other).sendMessage(new ServiceBusMessage("there").setSessionId("ann"));

        // The SDK gives both links the session's id as their name.
        ServiceBusReceiverClient here = closing(sessions().acceptSession("ann"));
        ServiceBusReceiverClient there =
                closing(closing(clients.sessionReceiver().queueName(other).buildClient()).acceptSession("ann"));

        here.setSessionState(STATE);
        assertNull(there.getSessionState());
        here.complete(expect(here, "here"));
        there.complete(expect(there, "there"));
    }

    @Test
    void stateOutlivesItsHolder() {
        createQueue();
        ServiceBusReceiverClient first = accept("ann");
        assertNull(first.getSessionState());
        first.setSessionState(STATE);
        sendInSession("ann", "a1");
        first.close();

        ServiceBusReceiverClient second = closing(sessions().acceptNextSession());

        assertArrayEquals(STATE, second.getSessionState());
        second.setSessionState(null);
        assertNull(second.getSessionState());
    }

    @Test
    void renewalExtendsTheLock() {
        createQueue();
        ServiceBusReceiverClient ann = accept("ann");
        OffsetDateTime first = ann.renewSessionLock();

        await("a later end of the lock", () -> ann.renewSessionLock().isAfter(first));
    }

    @Test
    void lockThatRanOutPassesTheSessionOn() {
        createQueue(SHORT_LOCK);
        sendInSession("ann", "a1");
        ServiceBusReceiverClient first = accept("ann");

        clients = connect(namespace.connectionString());
        assertEquals("ann", closing(sessions().acceptNextSession()).getSessionId());

        assertFails(ServiceBusFailureReason.SESSION_LOCK_LOST, first::renewSessionLock);
        assertFails(ServiceBusFailureReason.SESSION_LOCK_LOST, () -> first.setSessionState(STATE));
    }

    @Test
    void sessionQueueRefusesWhatHasNoSession() {
        createQueue();

        assertMentions("no session id", assertFails(ServiceBusFailureReason.GENERAL_ERROR, () -> send("loose")));
        assertMentions("accept a session",
                assertThrows(RuntimeException.class, () -> receive(receiver(), 1)).getCause());
    }

    @Test
    void subscriptionHasSessionsAndDeadLettersWhatHasNone() {
        admin.createTopic(name);
        admin.createSubscription(name, SUBSCRIPTION, new CreateSubscriptionOptions().setSessionRequired(true));
        send("loose");
        sendInSession("ann", "a1");

        ServiceBusSessionReceiverClient sessions = closing(clients.sessionReceiver().topicName(name)
                .subscriptionName(SUBSCRIPTION).receiveMode(ServiceBusReceiveMode.RECEIVE_AND_DELETE).buildClient());

        expect(closing(sessions.acceptNextSession()), "a1");
        expect(receiver(options -> options.topicName(name).subscriptionName(SUBSCRIPTION)
                .subQueue(SubQueue.DEAD_LETTER_QUEUE)), "loose");
    }
}
