package jetbus.interop.servicebus;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.azure.messaging.servicebus.ServiceBusProcessorClient;
import com.azure.messaging.servicebus.ServiceBusReceivedMessageContext;
import com.azure.messaging.servicebus.administration.models.CreateQueueOptions;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The processor client, which settles and renews for its handler. */
class ProcessorTest extends ServiceBusTest {
    private final BlockingQueue<String> handled = new LinkedBlockingQueue<>();
    private final BlockingQueue<Throwable> errors = new LinkedBlockingQueue<>();

    private void process(int concurrency, Consumer<ServiceBusReceivedMessageContext> handler) {
        closing(clients.processor().queueName(name).maxConcurrentCalls(concurrency).processMessage(handler)
                .processError(error -> errors.add(error.getException())).buildProcessorClient()).start();
    }

    private List<String> nextHandled(int count) throws InterruptedException {
        List<String> texts = new ArrayList<>();
        while (texts.size() < count) {
            texts.add(next(handled));
        }
        return texts;
    }

    private void awaitEmptyQueue() {
        await("an empty queue", () -> admin.getQueueRuntimeProperties(name).getTotalMessageCount() == 0);
    }

    @Test
    void concurrentHandlersCompleteEachMessageOnce() throws InterruptedException {
        admin.createQueue(name);
        List<String> sent = IntStream.range(100, 200).mapToObj(Integer::toString).toList();
        send(sent.toArray(String[]::new));

        process(4, context -> handled.add(text(context.getMessage())));

        assertEquals(sent, nextHandled(sent.size()).stream().sorted().toList());
        awaitEmptyQueue();
        assertEquals(List.of(), List.copyOf(handled));
        assertEquals(List.of(), List.copyOf(errors));
    }

    @Test
    void handlerThatThrowsIsRetriedUntilTheMessageIsDeadLettered() {
        admin.createQueue(name, new CreateQueueOptions().setMaxDeliveryCount(3));
        send("poison");

        process(1, context -> {
            handled.add("delivery " + context.getMessage().getDeliveryCount());
            throw new IllegalStateException("cannot handle it");
        });

        expect(deadLetterReceiver(), "poison");
        assertEquals(List.of("delivery 0", "delivery 1", "delivery 2"), List.copyOf(handled));
    }

    @Test
    void slowHandlerKeepsItsLock() {
        admin.createQueue(name, new CreateQueueOptions().setLockDuration(Duration.ofSeconds(4)));
        send("slow");

        process(2, context -> {
            handled.add(text(context.getMessage()));
            OffsetDateTime late = context.getMessage().getLockedUntil().plus(Duration.ofMillis(500));
            await("the end of the first lock", () -> OffsetDateTime.now().isAfter(late));
        });

        awaitEmptyQueue();
        assertEquals(List.of("slow"), List.copyOf(handled));
        assertEquals(List.of(), List.copyOf(errors));
    }

    @Test
    void sessionProcessorKeepsEachSessionInOrderAndRollsOver() throws InterruptedException {
        admin.createQueue(name, new CreateQueueOptions().setSessionRequired(true));
        List<String> sessionIds = List.of("a", "b", "c");
        for (String id : sessionIds) {
            sendInSession(id, id + 1, id + 2, id + 3);
        }

        // With two at a time, the third session is reached only when one is given up as idle.
        ServiceBusProcessorClient processor = closing(clients.sessionProcessor().queueName(name)
                .maxConcurrentSessions(2).sessionIdleTimeout(Duration.ofSeconds(1))
                .processMessage(context -> handled.add(text(context.getMessage())))
                .processError(error -> errors.add(error.getException())).buildProcessorClient());
        processor.start();

        List<String> texts = nextHandled(9);
        for (String id : sessionIds) {
            assertEquals(List.of(id + 1, id + 2, id + 3), texts.stream().filter(text -> text.startsWith(id)).toList());
        }
        awaitEmptyQueue();
        assertEquals(List.of(), List.copyOf(errors));
    }
}
