package jetbus.interop.servicebus;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.azure.core.amqp.exception.AmqpErrorCondition;
import com.azure.core.amqp.exception.AmqpException;
import com.azure.messaging.servicebus.ServiceBusFailureReason;
import com.azure.messaging.servicebus.ServiceBusMessage;
import com.azure.messaging.servicebus.ServiceBusSenderClient;
import com.azure.messaging.servicebus.administration.models.CreateQueueOptions;
import com.azure.messaging.servicebus.administration.models.EntityStatus;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Refusals that the SDK turns into its typed exceptions. Those of locks and rules are tested with them. */
class ErrorTest extends ServiceBusTest {
    @Test
    void missingEntityIsNotFoundAndNotCreated() {
        assertFails(ServiceBusFailureReason.MESSAGING_ENTITY_NOT_FOUND,
                () -> sender().sendMessage(new ServiceBusMessage("lost")));

        assertFalse(admin.getQueueExists(name));
    }

    @Test
    void missingSubscriptionIsNotFoundAndNotCreated() {
        admin.createTopic(name);

        Throwable failure = assertThrows(RuntimeException.class, () -> receive(subscriber(SUBSCRIPTION), 1));

        // The synchronous receiver does not translate the failure of its link.
        AmqpException cause = assertInstanceOf(AmqpException.class, failure.getCause());
        assertEquals(AmqpErrorCondition.NOT_FOUND, cause.getErrorCondition());
        assertFalse(cause.isTransient());
        assertFalse(admin.getSubscriptionExists(name, SUBSCRIPTION));
    }

    @Test
    void disabledQueueRefusesSends() {
        admin.createQueue(name, new CreateQueueOptions().setStatus(EntityStatus.SEND_DISABLED));

        assertFails(ServiceBusFailureReason.MESSAGING_ENTITY_DISABLED,
                () -> sender().sendMessage(new ServiceBusMessage("refused")));
    }

    @Test
    void messageAboveTheQueuesLimitIsTooLarge() {
        admin.createQueue(name, new CreateQueueOptions().setMaxMessageSizeInKilobytes(1024));

        assertFails(ServiceBusFailureReason.MESSAGE_SIZE_EXCEEDED,
                () -> sender().sendMessage(new ServiceBusMessage(new byte[2 << 20])));
    }

    @Test
    void fullQueueRefusesSends() {
        admin.createQueue(name, new CreateQueueOptions().setMaxSizeInMegabytes(1));
        ServiceBusSenderClient sender = sender();

        assertFails(ServiceBusFailureReason.QUOTA_EXCEEDED, () -> {
            for (int sent = 0; sent < 8; sent++) {
                sender.sendMessage(new ServiceBusMessage(new byte[200 << 10]));
            }
        });
    }

    @Test
    void unknownSequenceNumberYieldsNothing() {
        admin.createQueue(name);

        // The SDK swallows message-not-found, and would throw any other refusal.
        assertEquals(0, receiver().receiveDeferredMessageBatch(List.of(7L)).stream().count());
    }
}
