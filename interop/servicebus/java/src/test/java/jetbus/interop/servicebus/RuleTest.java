package jetbus.interop.servicebus;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import com.azure.messaging.servicebus.ServiceBusException;
import com.azure.messaging.servicebus.ServiceBusFailureReason;
import com.azure.messaging.servicebus.ServiceBusReceivedMessage;
import com.azure.messaging.servicebus.ServiceBusRuleManagerClient;
import com.azure.messaging.servicebus.administration.models.CorrelationRuleFilter;
import com.azure.messaging.servicebus.administration.models.CreateRuleOptions;
import com.azure.messaging.servicebus.administration.models.FalseRuleFilter;
import com.azure.messaging.servicebus.administration.models.RuleProperties;
import com.azure.messaging.servicebus.administration.models.SqlRuleAction;
import com.azure.messaging.servicebus.administration.models.SqlRuleFilter;
import com.azure.messaging.servicebus.administration.models.TrueRuleFilter;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Rules, through the rule manager, which speaks AMQP. */
class RuleTest extends ServiceBusTest {
    private ServiceBusRuleManagerClient rules;

    @BeforeEach
    void subscribe() {
        admin.createTopic(name);
        admin.createSubscription(name, SUBSCRIPTION);
        rules = closing(clients.ruleManager().topicName(name).subscriptionName(SUBSCRIPTION).buildClient());
    }

    private void add(String rule, String filter, String action) {
        rules.createRule(rule, new CreateRuleOptions(new SqlRuleFilter(filter)).setAction(new SqlRuleAction(action)));
    }

    @Test
    void rulesAreListedAsTheyWereMade() {
        CorrelationRuleFilter correlation = new CorrelationRuleFilter("c-1").setLabel("sale");
        correlation.getProperties().put("store", "north");
        rules.createRule("correlation", new CreateRuleOptions(correlation));
        rules.createRule("never", new CreateRuleOptions(new FalseRuleFilter()));
        add("sql", "quantity > 5", "SET bulk = TRUE");

        Map<String, RuleProperties> listed =
                rules.listRules().stream().collect(Collectors.toMap(RuleProperties::getName, rule -> rule));

        assertEquals(Set.of("$Default", "correlation", "never", "sql"), listed.keySet());
        assertInstanceOf(TrueRuleFilter.class, listed.get("$Default").getFilter());
        assertEquals("1=0", ((SqlRuleFilter) listed.get("never").getFilter()).getSqlExpression());
        assertEquals("quantity > 5", ((SqlRuleFilter) listed.get("sql").getFilter()).getSqlExpression());
        assertEquals("SET bulk = TRUE", ((SqlRuleAction) listed.get("sql").getAction()).getSqlExpression());
        CorrelationRuleFilter filter = (CorrelationRuleFilter) listed.get("correlation").getFilter();
        assertEquals(List.of("c-1", "sale", Map.of("store", "north")),
                List.of(filter.getCorrelationId(), filter.getLabel(), filter.getProperties()));
    }

    @Test
    void filtersSelect() {
        rules.deleteRule("$Default");
        assertEquals(0, rules.listRules().stream().count());
        send("no rule");
        rules.createRule("bulk", new CreateRuleOptions(new SqlRuleFilter("quantity > 5")));
        rules.createRule("sales", new CreateRuleOptions(new CorrelationRuleFilter().setLabel("sale")));

        sender().sendMessages(List.of(message("small", Map.of("quantity", 1)), message("bulk", Map.of("quantity", 9)),
                message("sale", Map.of()).setSubject("sale"),
                message("both", Map.of("quantity", 9)).setSubject("sale")));

        assertHolds(subscriber(SUBSCRIPTION), "bulk", "sale", "both");
    }

    @Test
    void eachActionMakesACopyOfItsOwn() {
        add("double", "quantity > 0", "SET quantity = quantity * 2");
        add("strip", "quantity > 0", "REMOVE quantity");

        sender().sendMessage(message("order", Map.of("quantity", 3L)));

        assertEquals(Set.of(Map.of("quantity", 3L), Map.of("RuleName", "double", "quantity", 6L),
                        Map.of("RuleName", "strip")),
                receive(subscriber(SUBSCRIPTION), 3).stream().map(ServiceBusReceivedMessage::getApplicationProperties)
                        .collect(Collectors.toSet()));
    }

    @Test
    void badRuleIsRefusedWithItsPosition() {
        ServiceBusException failure =
                assertFails(ServiceBusFailureReason.GENERAL_ERROR, () -> add("bad", "a = = 1", "SET b = 1"));

        assertMentions("character 5", failure);
        assertEquals(1, rules.listRules().stream().count());
    }

    @Test
    void ruleNamesAreChecked() {
        assertFails(ServiceBusFailureReason.MESSAGING_ENTITY_ALREADY_EXISTS,
                () -> rules.createRule("$Default", new CreateRuleOptions()));
        assertFails(ServiceBusFailureReason.MESSAGING_ENTITY_NOT_FOUND, () -> rules.deleteRule("missing"));
    }
}
