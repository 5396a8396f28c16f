package jetbus.interop.servicebus;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.azure.core.exception.ResourceExistsException;
import com.azure.core.exception.ResourceNotFoundException;
import com.azure.messaging.servicebus.ServiceBusMessage;
import com.azure.messaging.servicebus.ServiceBusReceiverClient;
import com.azure.messaging.servicebus.administration.models.CorrelationRuleFilter;
import com.azure.messaging.servicebus.administration.models.CreateQueueOptions;
import com.azure.messaging.servicebus.administration.models.CreateRuleOptions;
import com.azure.messaging.servicebus.administration.models.CreateSubscriptionOptions;
import com.azure.messaging.servicebus.administration.models.CreateTopicOptions;
import com.azure.messaging.servicebus.administration.models.EntityStatus;
import com.azure.messaging.servicebus.administration.models.NamespaceType;
import com.azure.messaging.servicebus.administration.models.QueueProperties;
import com.azure.messaging.servicebus.administration.models.QueueRuntimeProperties;
import com.azure.messaging.servicebus.administration.models.RuleProperties;
import com.azure.messaging.servicebus.administration.models.SqlRuleFilter;
import com.azure.messaging.servicebus.administration.models.SubscriptionProperties;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The administration client, which speaks ATOM over HTTPS. */
class AdminTest extends ServiceBusTest {
    @Test
    void queueIsCreatedUpdatedAndDeleted() {
        admin.createQueue(name, new CreateQueueOptions().setLockDuration(Duration.ofSeconds(45))
                .setDefaultMessageTimeToLive(Duration.ofDays(2)).setUserMetadata("<a & b>"));
        assertThrows(ResourceExistsException.class, () -> admin.createQueue(name));

        admin.updateQueue(admin.getQueue(name).setMaxDeliveryCount(4));

        QueueProperties queue = admin.getQueue(name);
        assertEquals(List.of(name, Duration.ofSeconds(45), Duration.ofDays(2), "<a & b>", 4, EntityStatus.ACTIVE),
                List.of(queue.getName(), queue.getLockDuration(), queue.getDefaultMessageTimeToLive(),
                        queue.getUserMetadata(), queue.getMaxDeliveryCount(), queue.getStatus()));

        admin.deleteQueue(name);
        assertFalse(admin.getQueueExists(name));
        assertThrows(ResourceNotFoundException.class, () -> admin.deleteQueue(name));
    }

    @Test
    void topicAndSubscriptionAreCreatedUpdatedAndDeleted() {
        admin.createTopic(name, new CreateTopicOptions().setDuplicateDetectionRequired(true));
        admin.createSubscription(name, SUBSCRIPTION, new CreateSubscriptionOptions().setSessionRequired(true));

        admin.updateTopic(admin.getTopic(name).setDuplicateDetectionHistoryTimeWindow(Duration.ofMinutes(3)));
        admin.updateSubscription(admin.getSubscription(name, SUBSCRIPTION).setMaxDeliveryCount(4));

        assertEquals(Duration.ofMinutes(3), admin.getTopic(name).getDuplicateDetectionHistoryTimeWindow());
        assertEquals(1, admin.getTopicRuntimeProperties(name).getSubscriptionCount());
        SubscriptionProperties subscription = admin.getSubscription(name, SUBSCRIPTION);
        assertEquals(4, subscription.getMaxDeliveryCount());
        assertTrue(subscription.isSessionRequired());
        assertTrue(admin.listTopics().stream().anyMatch(topic -> topic.getName().equals(name)));

        admin.deleteSubscription(name, SUBSCRIPTION);
        assertFalse(admin.getSubscriptionExists(name, SUBSCRIPTION));
        admin.deleteTopic(name);
        assertFalse(admin.getTopicExists(name));
    }

    @Test
    void listingFollowsThePages() {
        admin.createTopic(name);
        List<String> names = IntStream.rangeClosed(100, 200).mapToObj(number -> "s" + number).toList();
        names.forEach(subscription -> admin.createSubscription(name, subscription));

        assertEquals(names,
                admin.listSubscriptions(name).stream().map(SubscriptionProperties::getSubscriptionName).toList());
    }

    @Test
    void ruleWithAParameterIsCreatedUpdatedAndDeleted() {
        admin.createTopic(name);
        admin.createSubscription(name, SUBSCRIPTION);
        SqlRuleFilter filter = new SqlRuleFilter("store = @store");
        filter.getParameters().put("@store", "north");
        admin.createRule(name, "mine", SUBSCRIPTION, new CreateRuleOptions(filter));
        admin.deleteRule(name, SUBSCRIPTION, "$Default");
        List<ServiceBusMessage> messages =
                List.of(message("north", Map.of("store", "north")), message("south", Map.of("store", "south")));
        sender().sendMessages(messages);

        RuleProperties rule = admin.getRule(name, SUBSCRIPTION, "mine");
        assertEquals(Map.of("@store", "north"), ((SqlRuleFilter) rule.getFilter()).getParameters());
        CorrelationRuleFilter south = new CorrelationRuleFilter();
        south.getProperties().put("store", "south");
        admin.updateRule(name, SUBSCRIPTION, rule.setFilter(south));
        sender().sendMessages(messages);

        assertHolds(subscriber(SUBSCRIPTION), "north", "south");
        assertEquals(List.of("mine"),
                admin.listRules(name, SUBSCRIPTION).stream().map(RuleProperties::getName).toList());
    }

    @Test
    void runtimePropertiesCountTheMessages() {
        admin.createQueue(name);
        send("dead", "a", "b", "c");
        ServiceBusReceiverClient receiver = receiver();
        receiver.deadLetter(expect(receiver, "dead"));
        for (String text : List.of("x", "y")) {
            sender().scheduleMessage(new ServiceBusMessage(text), OffsetDateTime.now().plusDays(1));
        }

        QueueRuntimeProperties queue = admin.getQueueRuntimeProperties(name);

        assertEquals(List.of(3, 2, 1), List.of(queue.getActiveMessageCount(), queue.getScheduledMessageCount(),
                queue.getDeadLetterMessageCount()));
        assertEquals(6, queue.getTotalMessageCount());
        assertTrue(queue.getSizeInBytes() > 0);
        assertTrue(admin.listQueues().stream().anyMatch(listed -> listed.getName().equals(name)));
    }

    @Test
    void queueForwardsToAnother() {
        String source = name + "-source";
        admin.createQueue(name);
        admin.createQueue(source, new CreateQueueOptions().setForwardTo(name));

        sender(source).sendMessage(new ServiceBusMessage("passed on"));

        expect(receiver(), "passed on");
    }

    @Test
    void namespaceDescribesItself() {
        assertEquals(NamespaceType.MESSAGING, admin.getNamespaceProperties().getNamespaceType());
    }
}
