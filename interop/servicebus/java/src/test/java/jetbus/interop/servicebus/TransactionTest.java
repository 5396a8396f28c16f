package jetbus.interop.servicebus;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.azure.messaging.servicebus.ServiceBusException;
import com.azure.messaging.servicebus.ServiceBusMessage;
import com.azure.messaging.servicebus.ServiceBusReceivedMessage;
import com.azure.messaging.servicebus.ServiceBusReceiverClient;
import com.azure.messaging.servicebus.ServiceBusSenderClient;
import com.azure.messaging.servicebus.ServiceBusTransactionContext;
import com.azure.messaging.servicebus.administration.models.CreateQueueOptions;
import com.azure.messaging.servicebus.models.AbandonOptions;
import com.azure.messaging.servicebus.models.CompleteOptions;
import com.azure.messaging.servicebus.models.DeadLetterOptions;
import com.azure.messaging.servicebus.models.DeferOptions;
import com.azure.messaging.servicebus.models.ServiceBusMessageState;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Transactions, which of the SDKs under test only Java has. */
class TransactionTest extends ServiceBusTest {
    private final OffsetDateTime tomorrow = OffsetDateTime.now().plusDays(1);

    @BeforeEach
    void createQueue() {
        admin.createQueue(name);
    }

    @Test
    void commitSendsSchedulesAndCompletesTogether() {
        send("request");
        ServiceBusReceiverClient receiver = receiver();
        ServiceBusTransactionContext transaction = answer(receiver, expect(receiver, "request"), sender());
        assertHolds(receiver, "request");

        receiver.commitTransaction(transaction);

        assertEquals(List.of("one", "reminder", "three", "two"), texts(peek(receiver)).stream().sorted().toList());
        assertEquals(List.of("one", "two", "three"), texts(receive(receiver, 3)));
    }

    @Test
    void rollbackUndoesAllOfThem() {
        admin.updateQueue(admin.getQueue(name).setLockDuration(Duration.ofSeconds(2)));
        send("request");
        ServiceBusReceiverClient receiver = receiver();
        ServiceBusTransactionContext transaction = answer(receiver, expect(receiver, "request"), sender());

        receiver.rollbackTransaction(transaction);

        assertHolds(receiver, "request");
        // As on Azure, it comes back when its lock runs out.
        assertEquals(1, expect(receiver, "request").getDeliveryCount());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void crossEntityTransactionIsAllOrNothing(boolean commit) {
        String answers = name + "-answers";
        admin.createQueue(answers);
        send("request");
        clients = connect(namespace.connectionString()).enableCrossEntityTransactions();
        ServiceBusReceiverClient receiver = receiver();
        ServiceBusTransactionContext transaction = answer(receiver, expect(receiver, "request"), sender(answers));

        if (commit) {
            receiver.commitTransaction(transaction);
        } else {
            receiver.rollbackTransaction(transaction);
        }

        assertEquals(commit ? 0 : 1, admin.getQueueRuntimeProperties(name).getTotalMessageCount());
        assertEquals(commit ? 3 : 0, admin.getQueueRuntimeProperties(answers).getActiveMessageCount());
        assertEquals(commit ? 1 : 0, admin.getQueueRuntimeProperties(answers).getScheduledMessageCount());
    }

    @Test
    void messageScheduledInATransactionIsCancelledByItsNumber() {
        ServiceBusSenderClient sender = sender();
        ServiceBusTransactionContext transaction = sender.createTransaction();
        long number = sender.scheduleMessage(new ServiceBusMessage("reminder"), tomorrow, transaction);
        send("meanwhile");
        sender.commitTransaction(transaction);

        sender.cancelScheduledMessage(number);

        assertHolds(receiver(), "meanwhile");
    }

    @Test
    void everySettlementWaitsForTheCommit() {
        send("abandoned", "deferred", "dead", "by number");
        ServiceBusReceiverClient receiver = receiver();
        List<ServiceBusReceivedMessage> messages = receive(receiver, 4);
        receiver.defer(messages.get(3));
        ServiceBusReceivedMessage byNumber = receiver.receiveDeferredMessage(messages.get(3).getSequenceNumber());

        ServiceBusTransactionContext transaction = receiver.createTransaction();
        receiver.abandon(messages.get(0), new AbandonOptions().setTransactionContext(transaction));
        receiver.defer(messages.get(1), new DeferOptions().setTransactionContext(transaction));
        receiver.deadLetter(messages.get(2),
                new DeadLetterOptions().setDeadLetterReason("Invalid").setTransactionContext(transaction));
        receiver.complete(byNumber, new CompleteOptions().setTransactionContext(transaction));
        assertHolds(receiver, "abandoned", "deferred", "dead", "by number");
        receiver.commitTransaction(transaction);

        assertHolds(receiver, "abandoned", "deferred");
        assertEquals(ServiceBusMessageState.DEFERRED, peek(receiver).get(1).getState());
        assertEquals(1, expect(receiver, "abandoned").getDeliveryCount());
        assertEquals("Invalid", expect(deadLetterReceiver(), "dead").getDeadLetterReason());
    }

    /** The SDK takes any answer to a send in a transaction for success, so only the commit can tell. */
    @Test
    void refusedSendFailsTheCommit() {
        String sessions = name + "-sessions";
        admin.createQueue(sessions, new CreateQueueOptions().setSessionRequired(true));
        clients.enableCrossEntityTransactions();
        ServiceBusSenderClient sender = sender();
        ServiceBusTransactionContext transaction = sender.createTransaction();
        sender.sendMessage(new ServiceBusMessage("fine"), transaction);
        sender(sessions).sendMessage(new ServiceBusMessage("no session id"), transaction);

        Throwable failure = assertThrows(ServiceBusException.class, () -> sender.commitTransaction(transaction));

        assertMentions("no session id", failure);
        assertEquals(0, admin.getQueueRuntimeProperties(name).getTotalMessageCount());
    }

    /** Completes the request, sends a message and a batch and schedules another, in a transaction that stays open. */
    private ServiceBusTransactionContext answer(ServiceBusReceiverClient receiver, ServiceBusReceivedMessage request,
            ServiceBusSenderClient sender) {
        ServiceBusTransactionContext transaction = receiver.createTransaction();
        receiver.complete(request, new CompleteOptions().setTransactionContext(transaction));
        sender.sendMessage(new ServiceBusMessage("one"), transaction);
        sender.sendMessages(List.of(new ServiceBusMessage("two"), new ServiceBusMessage("three")), transaction);
        sender.scheduleMessage(new ServiceBusMessage("reminder"), tomorrow, transaction);
        return transaction;
    }
}
