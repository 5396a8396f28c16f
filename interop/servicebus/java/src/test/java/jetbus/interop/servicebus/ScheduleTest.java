package jetbus.interop.servicebus;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.azure.messaging.servicebus.ServiceBusMessage;
import com.azure.messaging.servicebus.ServiceBusReceivedMessage;
import com.azure.messaging.servicebus.ServiceBusSenderClient;
import com.azure.messaging.servicebus.models.ServiceBusMessageState;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Messages for later. */
class ScheduleTest extends ServiceBusTest {
    private final OffsetDateTime tomorrow = OffsetDateTime.now(ZoneOffset.UTC).plusDays(1).withNano(0);

    @BeforeEach
    void createQueue() {
        admin.createQueue(name);
    }

    @Test
    void scheduledMessageArrivesWhenDueWithANewNumber() {
        OffsetDateTime due = OffsetDateTime.now().plusSeconds(2).truncatedTo(ChronoUnit.MILLIS);

        long number = sender().scheduleMessage(new ServiceBusMessage("later"), due);

        ServiceBusReceivedMessage message = expect(receiver(), "later");
        assertFalse(OffsetDateTime.now().isBefore(due), "it came early");
        assertEquals(due.toInstant(), message.getScheduledEnqueueTime().toInstant());
        assertEquals(ServiceBusMessageState.ACTIVE, message.getState());
        assertTrue(message.getSequenceNumber() > number);
    }

    @Test
    void cancelRemovesOnlyTheNamedMessages() {
        ServiceBusSenderClient sender = sender();
        List<Long> numbers = new ArrayList<>();
        sender.scheduleMessages(Stream.of("a", "b", "c").map(ServiceBusMessage::new).toList(), tomorrow)
                .forEach(numbers::add);

        sender.cancelScheduledMessages(List.of(numbers.get(0), numbers.get(2)));

        List<ServiceBusReceivedMessage> left = peek(receiver());
        assertEquals(List.of("b"), texts(left));
        assertEquals(numbers.get(1), left.get(0).getSequenceNumber());
        assertEquals(ServiceBusMessageState.SCHEDULED, left.get(0).getState());
        assertEquals(tomorrow, left.get(0).getScheduledEnqueueTime());
    }

    @Test
    void plainSendWithATimeIsScheduled() {
        sender().sendMessage(new ServiceBusMessage("later").setScheduledEnqueueTime(tomorrow));
        send("now");

        expect(receiver(), "now");
        assertEquals(1, admin.getQueueRuntimeProperties(name).getScheduledMessageCount());
    }
}
