from datetime import UTC, datetime, timedelta

import pytest
from azure.core.exceptions import ResourceNotFoundError
from azure.servicebus import ServiceBusMessage
from azure.servicebus.management import CorrelationRuleFilter, EntityStatus, SqlRuleAction, SqlRuleFilter

from support import bodies, messages, now, peek, receive_one

COMMON = {
    "default_message_time_to_live": timedelta(days=2),
    "auto_delete_on_idle": timedelta(hours=3),
    "user_metadata": "<owned> by 'sales' & co",
}
SENDING = {
    "max_size_in_megabytes": 2048,
    "requires_duplicate_detection": True,
    "duplicate_detection_history_time_window": timedelta(minutes=3),
}
RECEIVING = {
    "lock_duration": timedelta(seconds=45),
    "max_delivery_count": 4,
    "requires_session": True,
    "dead_lettering_on_message_expiration": True,
}


def assert_has(entity, settings):
    assert {name: getattr(entity, name) for name in settings} == settings


def pages(listing):
    return [[entity.name for entity in page] for page in listing.by_page()]


def test_a_queue_from_creation_to_deletion(admin):
    settings = COMMON | SENDING | RECEIVING
    assert_has(admin.create_queue("shop/orders", **settings), settings)

    admin.update_queue(admin.get_queue("shop/orders"), max_delivery_count=7)
    assert_has(admin.get_queue("shop/orders"), settings | {"max_delivery_count": 7})

    admin.delete_queue("shop/orders")
    with pytest.raises(ResourceNotFoundError):
        admin.delete_queue("shop/orders")


def test_a_topic_from_creation_to_deletion(admin):
    settings = COMMON | SENDING
    assert_has(admin.create_topic("prices", **settings), settings)

    admin.update_topic(admin.get_topic("prices"), user_metadata="changed")
    assert_has(admin.get_topic("prices"), settings | {"user_metadata": "changed"})

    admin.delete_topic("prices")
    with pytest.raises(ResourceNotFoundError):
        admin.get_topic("prices")


def test_a_subscription_from_creation_to_deletion(admin, topic):
    settings = COMMON | RECEIVING | {"dead_lettering_on_filter_evaluation_exceptions": False}
    assert_has(admin.create_subscription(topic, "audit", **settings), settings)

    admin.update_subscription(topic, admin.get_subscription(topic, "audit"), max_delivery_count=7)
    assert_has(admin.get_subscription(topic, "audit"), settings | {"max_delivery_count": 7})

    admin.delete_subscription(topic, "audit")
    with pytest.raises(ResourceNotFoundError):
        admin.get_subscription(topic, "audit")


def test_a_rule_from_creation_to_deletion(admin, topic):
    admin.create_subscription(topic, "audit")
    values = {"@s": "<&>", "@i": 1, "@l": 2**40, "@d": 0.5, "@b": True, "@t": datetime(2030, 1, 2, tzinfo=UTC)}
    condition = SqlRuleFilter("a IN (@s, @i, @l, @d, @b, @t)", values)
    action = SqlRuleAction("SET Grace = @span", {"@span": timedelta(minutes=90)})
    admin.create_rule(topic, "audit", "rule", filter=condition, action=action)

    rule = admin.get_rule(topic, "audit", "rule")
    assert (rule.filter.sql_expression, rule.filter.parameters) == (condition.sql_expression, values)
    assert (rule.action.sql_expression, rule.action.parameters) == (action.sql_expression, action.parameters)

    fields = "correlation_id message_id to reply_to label session_id reply_to_session_id content_type"
    correlation = {field: f"the {field}" for field in fields.split()} | {"properties": {"Aisle": 2}}
    rule.filter = CorrelationRuleFilter(**correlation)
    admin.update_rule(topic, "audit", rule)
    assert_has(admin.get_rule(topic, "audit", "rule").filter, correlation)

    admin.delete_rule(topic, "audit", "rule")
    with pytest.raises(ResourceNotFoundError):
        admin.get_rule(topic, "audit", "rule")


def test_defaults_are_those_of_azure(admin, queue):
    defaults = {
        "lock_duration": timedelta(minutes=1),
        "max_delivery_count": 10,
        "duplicate_detection_history_time_window": timedelta(minutes=10),
        "requires_duplicate_detection": False,
        "requires_session": False,
        "status": EntityStatus.ACTIVE,
        "forward_to": None,
    }
    assert_has(admin.get_queue(queue), defaults)

    # The SDK writes back all that it read, "never" too.
    before = admin.get_queue(queue)
    admin.update_queue(before)
    assert admin.get_queue(queue).items() == before.items()


def test_queues_and_topics_are_listed_in_pages(admin, new_queue, topic):
    queues = {new_queue() for _ in range(3)}
    paged = pages(admin.list_queues(max_page_size=2))
    assert len(paged[0]) == 2
    names = [name for page in paged for name in page]
    assert names == [queue.name for queue in admin.list_queues_runtime_properties()]
    assert queues <= set(names)
    assert topic not in names
    assert topic in [listed.name for listed in admin.list_topics(max_page_size=2)]


def test_subscriptions_and_rules_are_listed_in_pages(admin, topic):
    for name in "a", "b", "c":
        admin.create_subscription(topic, name)
    for name in "x", "y":
        admin.create_rule(topic, "a", name)

    assert pages(admin.list_subscriptions(topic, max_page_size=2)) == [["a", "b"], ["c"]]
    assert pages(admin.list_rules(topic, "a", max_page_size=2)) == [["$Default", "x"], ["y"]]


def test_runtime_counts_of_a_queue(client, admin, queue):
    sender, receiver = client.get_queue_sender(queue), client.get_queue_receiver(queue)
    sender.send_messages(messages("a", "b", "c", "d"))
    sender.schedule_messages(messages("e", "f"), now() + timedelta(hours=1))
    receiver.dead_letter_message(receive_one(receiver))

    runtime = admin.get_queue_runtime_properties(queue)
    assert_has(runtime, {"active_message_count": 3, "scheduled_message_count": 2, "dead_letter_message_count": 1})
    assert runtime.total_message_count == 6
    assert runtime.size_in_bytes > 0
    assert runtime.created_at_utc <= runtime.accessed_at_utc <= now()


def test_runtime_counts_of_a_topic(client, admin, topic):
    for name in "a", "b":
        admin.create_subscription(topic, name)
    admin.create_rule(topic, "a", "sale", filter=CorrelationRuleFilter(label="sale"))
    client.get_topic_sender(topic).send_messages(messages("a", "b", "c"))

    assert_has(admin.get_topic_runtime_properties(topic), {"subscription_count": 2, "correlation_filter_count": 1})
    assert [runtime.active_message_count for runtime in admin.list_subscriptions_runtime_properties(topic)] == [3, 3]


def test_namespace_properties(admin):
    namespace = admin.get_namespace_properties()
    assert namespace.namespace_type == "Messaging"
    assert namespace.name


def test_entities_from_the_emulators_file(client, admin):
    assert_has(admin.get_queue("configured.queue"), {"lock_duration": timedelta(seconds=45), "max_delivery_count": 4})

    sender = client.get_topic_sender("configured.topic")
    sender.send_messages([ServiceBusMessage(subject, subject=subject) for subject in ("refund", "sale")])
    assert bodies(peek(client.get_subscription_receiver("configured.topic", "sales"))) == ["sale"]
