package jetbus.interop.servicebus;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import com.azure.messaging.servicebus.ServiceBusFailureReason;
import com.azure.messaging.servicebus.ServiceBusMessage;
import com.azure.messaging.servicebus.ServiceBusReceivedMessage;
import com.azure.messaging.servicebus.ServiceBusReceiverClient;
import com.azure.messaging.servicebus.administration.models.CreateQueueOptions;
import com.azure.messaging.servicebus.models.AbandonOptions;
import com.azure.messaging.servicebus.models.DeadLetterOptions;
import com.azure.messaging.servicebus.models.DeferOptions;
import com.azure.messaging.servicebus.models.ServiceBusMessageState;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The four settlements, locks, and the dead-letter queue. */
class SettlementTest extends ServiceBusTest {
    private ServiceBusReceiverClient receiver;

    /** Creates the queue, and locks a message in it. */
    private ServiceBusReceivedMessage lock(CreateQueueOptions options) {
        admin.createQueue(name, options);
        send("order");
        receiver = receiver();
        return expect(receiver, "order");
    }

    private ServiceBusReceivedMessage lock() {
        return lock(new CreateQueueOptions());
    }

    @Test
    void completeRemoves() {
        ServiceBusReceivedMessage message = lock();

        receiver.complete(message);

        assertHolds(receiver);
    }

    @Test
    void abandonCountsAndChangesProperties() {
        ServiceBusReceivedMessage message = lock();

        receiver.abandon(message, new AbandonOptions().setPropertiesToModify(Map.of("attempt", 1)));

        ServiceBusReceivedMessage again = expect(receiver, "order");
        assertEquals(1, again.getDeliveryCount());
        assertEquals(Map.of("attempt", 1), again.getApplicationProperties());
        assertNotEquals(message.getLockToken(), again.getLockToken());
    }

    @Test
    void deferredMessageComesOnlyByItsNumber() {
        ServiceBusReceivedMessage message = lock();

        receiver.defer(message, new DeferOptions().setPropertiesToModify(Map.of("waitsFor", "payment")));

        send("next");
        receiver.complete(expect(receiver, "next"));
        assertEquals(ServiceBusMessageState.DEFERRED, peek(receiver).get(0).getState());
        ServiceBusReceivedMessage deferred = receiver.receiveDeferredMessage(message.getSequenceNumber());
        assertEquals(Map.of("waitsFor", "payment"), deferred.getApplicationProperties());
        receiver.complete(deferred);
        assertHolds(receiver);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void deadLetterCarriesItsReason(boolean deferredFirst) {
        ServiceBusReceivedMessage message = lock();
        if (deferredFirst) {
            receiver.defer(message);
            message = receiver.receiveDeferredMessage(message.getSequenceNumber());
        }

        receiver.deadLetter(message, new DeadLetterOptions().setDeadLetterReason("Invalid")
                .setDeadLetterErrorDescription("no address").setPropertiesToModify(Map.of("line", 7)));

        assertHolds(receiver);
        ServiceBusReceiverClient deadLetters = deadLetterReceiver();
        ServiceBusReceivedMessage dead = expect(deadLetters, "order");
        assertEquals("Invalid", dead.getDeadLetterReason());
        assertEquals("no address", dead.getDeadLetterErrorDescription());
        assertEquals(7, dead.getApplicationProperties().get("line"));
        deadLetters.complete(dead);
        assertHolds(deadLetters);
    }

    @Test
    void lastFailedDeliveryDeadLetters() {
        ServiceBusReceivedMessage message = lock(new CreateQueueOptions().setMaxDeliveryCount(2));

        receiver.abandon(message);
        receiver.abandon(expect(receiver, "order"));

        assertEquals("MaxDeliveryCountExceeded", expect(deadLetterReceiver(), "order").getDeadLetterReason());
        assertHolds(receiver);
    }

    @Test
    void expiredMessageIsDeadLettered() {
        admin.createQueue(name, new CreateQueueOptions().setDeadLetteringOnMessageExpiration(true));

        sender().sendMessage(new ServiceBusMessage("stale").setTimeToLive(Duration.ofMillis(50)));

        assertEquals("TTLExpiredException", expect(deadLetterReceiver(), "stale").getDeadLetterReason());
    }

    @Test
    void renewalExtendsTheLock() {
        ServiceBusReceivedMessage message = lock();
        OffsetDateTime first = message.getLockedUntil();

        await("a later end of the lock", () -> receiver.renewMessageLock(message).isAfter(first));

        receiver.complete(message);
        assertHolds(receiver);
    }

    @Test
    void lockThatRanOutSettlesAndRenewsNothing() {
        ServiceBusReceivedMessage message = lock(new CreateQueueOptions().setLockDuration(SHORT_LOCK));

        assertEquals(1, expect(deletingReceiver(), "order").getDeliveryCount());

        assertFails(ServiceBusFailureReason.MESSAGE_LOCK_LOST, () -> receiver.renewMessageLock(message));
        assertFails(ServiceBusFailureReason.MESSAGE_LOCK_LOST, () -> receiver.complete(message));
    }

    @Test
    void anotherConnectionSettlesWithTheToken() {
        ServiceBusReceivedMessage message = lock();

        clients = connect(namespace.connectionString());
        receiver().complete(message);

        assertHolds(receiver);
    }

    @Test
    void messageThatAClosedReceiverHeldComesAgain() {
        lock(new CreateQueueOptions().setLockDuration(Duration.ofSeconds(3)));

        receiver.close();

        assertEquals(1, expect(receiver(), "order").getDeliveryCount());
    }
}
