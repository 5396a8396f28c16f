from datetime import UTC, datetime, timedelta

import pytest
from azure.servicebus import ServiceBusMessage, ServiceBusSubQueue
from azure.servicebus.management import (
    CorrelationRuleFilter,
    FalseRuleFilter,
    SqlRuleAction,
    SqlRuleFilter,
    TrueRuleFilter,
)

from support import bodies, peek, receive_one


@pytest.fixture
def subscribe(client, admin, topic):
    """Makes a subscription with only the given rules, each a filter and an action, and its receiver."""

    def subscribe(name, **rules):
        admin.create_subscription(topic, name)
        admin.delete_rule(topic, name, "$Default")
        for rule, (condition, action) in rules.items():
            admin.create_rule(topic, name, rule, filter=condition, action=action)
        return client.get_subscription_receiver(topic, name)

    return subscribe


@pytest.fixture
def publish(client, topic):
    return lambda *messages: client.get_topic_sender(topic).send_messages(list(messages))


def message(text, subject=None, **properties):
    return ServiceBusMessage(text, subject=subject, application_properties=properties)


def test_each_subscription_gets_what_its_filter_selects(subscribe, publish):
    sql = subscribe("sql", rule=(SqlRuleFilter("StoreName = 'Store1' AND sys.Label = 'sale'"), None))
    correlation = subscribe("correlation", rule=(CorrelationRuleFilter(label="sale", properties={"Aisle": 2}), None))
    everything = subscribe("true", rule=(TrueRuleFilter(), None))
    nothing = subscribe("false", rule=(FalseRuleFilter(), None))
    publish(
        message("a", "sale", StoreName="Store1", Aisle=1),
        message("b", "sale", StoreName="Store2", Aisle=2),
        message("c", "refund", StoreName="Store1", Aisle=2),
    )

    assert bodies(peek(sql)) == ["a"]
    assert bodies(peek(correlation)) == ["b"]
    assert bodies(peek(everything)) == ["a", "b", "c"]
    assert peek(nothing) == []


def test_an_action_changes_only_its_own_copy(subscribe, publish):
    action = SqlRuleAction("SET Total = Total * 2; SET sys.Label = 'doubled'; REMOVE Secret")
    changed = subscribe("changed", double=(TrueRuleFilter(), action))
    untouched = subscribe("untouched", rule=(TrueRuleFilter(), None))
    publish(message("a", "sale", Total=21, Secret="x"))

    copy = receive_one(changed)
    assert (copy.subject, copy.application_properties) == ("doubled", {b"Total": 42, b"RuleName": b"double"})
    copy = receive_one(untouched)
    assert (copy.subject, copy.application_properties) == ("sale", {b"Total": 21, b"Secret": b"x"})


def test_plain_rules_share_a_copy_and_each_action_has_its_own(subscribe, publish):
    plain, acting = (SqlRuleFilter("Total > 1"), None), (SqlRuleFilter("Total > 1"), SqlRuleAction("SET Seen = TRUE"))
    receiver = subscribe("copies", a=plain, b=plain, c=acting, d=acting)
    publish(message("a", Total=2))

    assert sorted(copy.application_properties.get(b"RuleName", b"") for copy in peek(receiver)) == [b"", b"c", b"d"]


def test_parameters(subscribe, publish):
    placed = datetime(2030, 1, 2, tzinfo=UTC)
    condition = SqlRuleFilter(
        "Store = @store AND Total > @least AND Placed - @since < @span",
        {"@store": "it's", "@least": 9.5, "@since": placed - timedelta(hours=1), "@span": timedelta(hours=2)},
    )
    receiver = subscribe("parameters", rule=(condition, SqlRuleAction("SET Urgent = @urgent", {"@urgent": True})))
    publish(
        message("cheap", Store="it's", Total=9, Placed=placed),
        message("late", Store="it's", Total=10, Placed=placed + timedelta(hours=2)),
        message("right", Store="it's", Total=10, Placed=placed),
    )

    assert [(str(copy), copy.application_properties[b"Urgent"]) for copy in peek(receiver)] == [("right", True)]


def test_a_rule_that_fails_dead_letters_the_message(client, topic, subscribe, publish):
    receiver = subscribe("divide", rule=(SqlRuleFilter("10 / Parts = 5"), None))
    publish(message("by zero", Parts=0), message("by two", Parts=2))

    assert bodies(peek(receiver)) == ["by two"]
    dead = receive_one(client.get_subscription_receiver(topic, "divide", sub_queue=ServiceBusSubQueue.DEAD_LETTER))
    assert (str(dead), dead.dead_letter_reason) == ("by zero", "FilterException")
