package jetbus.interop.servicebus;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.azure.core.amqp.models.AmqpMessageBody;
import com.azure.messaging.servicebus.ServiceBusMessage;
import com.azure.messaging.servicebus.ServiceBusMessageBatch;
import com.azure.messaging.servicebus.ServiceBusReceivedMessage;
import com.azure.messaging.servicebus.ServiceBusReceiverClient;
import com.azure.messaging.servicebus.ServiceBusSenderClient;
import com.azure.messaging.servicebus.administration.models.CreateQueueOptions;
import com.azure.messaging.servicebus.models.CreateMessageBatchOptions;
import com.azure.messaging.servicebus.models.ServiceBusMessageState;
import java.net.URI;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Sending, batches, the two receive modes and peeking. */
class SendTest extends ServiceBusTest {
    @Test
    void messageKeepsItsFieldsAndGainsTheBrokers() {
        admin.createQueue(name);
        Map<String, Object> properties = Map.of("city", "Zürich", "int", 3, "long", 4L, "double", 0.5, "flag", true,
                "id", UUID.randomUUID(), "uri", URI.create("urn:order:7"), "span", Duration.ofMinutes(2),
                "time", OffsetDateTime.parse("2030-01-02T03:04:05Z"));
        OffsetDateTime before = OffsetDateTime.now().truncatedTo(ChronoUnit.MILLIS);
        sender().sendMessage(message("order", properties).setMessageId("m-1").setCorrelationId("c-1")
                .setSubject("sale").setContentType("text/plain").setTo("shop").setReplyTo("answers")
                .setReplyToSessionId("s-1").setPartitionKey("p-1").setTimeToLive(Duration.ofHours(1)));

        ServiceBusReceivedMessage message = expect(receiver(), "order");

        assertEquals(properties, message.getApplicationProperties());
        assertEquals(List.of("m-1", "c-1", "sale", "text/plain", "shop", "answers", "s-1", "p-1"),
                Arrays.asList(message.getMessageId(), message.getCorrelationId(), message.getSubject(),
                        message.getContentType(), message.getTo(), message.getReplyTo(),
                        message.getReplyToSessionId(), message.getPartitionKey()));
        assertEquals(1, message.getSequenceNumber());
        assertEquals(0, message.getDeliveryCount());
        assertEquals(ServiceBusMessageState.ACTIVE, message.getState());
        assertFalse(message.getEnqueuedTime().isBefore(before));
        assertEquals(Duration.ofHours(1), message.getTimeToLive());
        assertEquals(message.getEnqueuedTime().plusHours(1), message.getExpiresAt());
        assertTrue(message.getLockedUntil().isAfter(before.plusSeconds(59)), "the default lock is a minute");
    }

    @Test
    void messageWithoutAnIdIsGivenOne() {
        admin.createQueue(name);
        send("a", "b");

        List<ServiceBusReceivedMessage> messages = receive(receiver(), 2);

        assertNotNull(messages.get(0).getMessageId());
        assertNotEquals(messages.get(0).getMessageId(), messages.get(1).getMessageId());
    }

    @Test
    void fullBatchArrivesInOrder() {
        admin.createQueue(name);
        ServiceBusSenderClient sender = sender();
        ServiceBusMessageBatch batch =
                sender.createMessageBatch(new CreateMessageBatchOptions().setMaximumSizeInBytes(128 << 10));
        List<String> sent = new ArrayList<>();
        String padding = "x".repeat(999);
        while (batch.tryAddMessage(new ServiceBusMessage(sent.size() + padding))) {
            sent.add(sent.size() + padding);
        }
        assertTrue(sent.size() > 100, "the batch holds " + sent.size());
        sender.sendMessages(batch);

        List<ServiceBusReceivedMessage> messages = receive(receiver(), sent.size());

        assertEquals(sent, texts(messages));
        assertEquals(LongStream.rangeClosed(1, sent.size()).boxed().toList(),
                messages.stream().map(ServiceBusReceivedMessage::getSequenceNumber).toList());
    }

    @Test
    void receiveAndDeleteLeavesNothingToSettle() {
        admin.createQueue(name);
        send("taken", "left");

        expect(deletingReceiver(), "taken");

        assertHolds(receiver(), "left");
    }

    @Test
    void peekLockHidesAMessageFromOtherReceivers() {
        admin.createQueue(name);
        send("held", "free");

        expect(receiver(), "held");

        expect(receiver(), "free");
        assertHolds(receiver(), "held", "free");
    }

    @Test
    void peekMovesOnAndChangesNothing() {
        admin.createQueue(name);
        send("a", "b", "c");
        ServiceBusReceiverClient receiver = receiver();

        assertEquals("a", text(receiver.peekMessage()));
        assertEquals(List.of("b", "c"), texts(receiver.peekMessages(5).stream().toList()));
        assertNull(receiver.peekMessage());
        assertEquals("b", text(receiver.peekMessage(2)));

        assertEquals(0, expect(receiver, "a").getDeliveryCount());
    }

    @Test
    void duplicateOfAConsumedMessageIsAcceptedAndDropped() {
        admin.createQueue(name, new CreateQueueOptions().setDuplicateDetectionRequired(true));
        ServiceBusSenderClient sender = sender();
        sender.sendMessage(new ServiceBusMessage("first").setMessageId("m-1"));
        expect(deletingReceiver(), "first");

        sender.sendMessages(List.of(new ServiceBusMessage("again").setMessageId("m-1"),
                new ServiceBusMessage("other").setMessageId("m-2")));

        assertHolds(receiver(), "other");
    }

    @Test
    void largeMessageArrivesWhole() {
        admin.createQueue(name);
        byte[] body = new byte[5 << 20];
        new Random(1).nextBytes(body);

        sender().sendMessage(new ServiceBusMessage(body));

        assertArrayEquals(body, receive(receiver(), 1).get(0).getBody().toBytes());
    }

    @Test
    void valueAndSequenceBodiesKeepTheirType() {
        admin.createQueue(name);

        sender().sendMessages(List.of(new ServiceBusMessage(AmqpMessageBody.fromValue("text")),
                new ServiceBusMessage(AmqpMessageBody.fromSequence(List.of(1, "two")))));

        List<ServiceBusReceivedMessage> messages = receive(receiver(), 2);
        assertEquals("text", messages.get(0).getRawAmqpMessage().getBody().getValue());
        assertEquals(List.of(1, "two"), messages.get(1).getRawAmqpMessage().getBody().getSequence());
    }

    @Test
    void receivedMessageCanBeSentAgain() {
        admin.createQueue(name);
        send("again");
        ServiceBusReceiverClient receiver = deletingReceiver();

        sender().sendMessage(new ServiceBusMessage(expect(receiver, "again")));

        ServiceBusReceivedMessage copy = expect(receiver, "again");
        assertEquals(2, copy.getSequenceNumber());
        assertEquals(0, copy.getDeliveryCount());
    }
}
