"""A broker with users, which checks each token's signature and audience."""

import pytest
from azure.core.exceptions import ClientAuthenticationError
from azure.servicebus import ServiceBusMessage
from azure.servicebus.exceptions import ServiceBusAuthenticationError, ServiceBusAuthorizationError
from azure.servicebus.management import ServiceBusAdministrationClient

from support import bodies, now, peek, receive_one


def login(broker, user, holder=None):
    """Has a user's name, and the key that the holder has in the users file."""
    key = f"{holder or user}+key/only+for/these+tests/0000000000000="
    return broker.connection_string.replace("RootManageSharedAccessKey", user).replace("SAS_KEY_VALUE", key)


def manage(broker, user, holder=None):
    return ServiceBusAdministrationClient.from_connection_string(
        login(broker, user, holder), connection_verify=broker.ca, retry_total=0
    )


def test_a_key_has_its_users_rights_and_no_more(guarded, connect):
    owner = manage(guarded, "owner")
    owner.create_queue("eu/orders")
    owner.create_queue("inbox", forward_to="eu/orders")
    owner.create_topic("Prices")
    owner.create_subscription("Prices", "audit")
    assert [queue.name for queue in owner.list_queues()] == ["eu/orders", "inbox"]
    assert [rule.name for rule in owner.list_rules("Prices", "audit")] == ["$Default"]

    shop, billing = connect(login(guarded, "shop")), connect(login(guarded, "billing"))
    shop.get_queue_sender("eu/orders").send_messages(ServiceBusMessage("tea"))
    shop.get_topic_sender("Prices").schedule_messages(ServiceBusMessage("dear"), now())
    receiver = billing.get_queue_receiver("eu/orders")
    receiver.dead_letter_message(receive_one(receiver))
    assert bodies(peek(billing.get_queue_receiver("eu/orders", sub_queue="deadletter"))) == ["tea"]
    assert str(receive_one(billing.get_subscription_receiver("Prices", "audit"))) == "dear"

    with pytest.raises(ServiceBusAuthorizationError, match="lacks the Listen right"):
        receive_one(shop.get_queue_receiver("eu/orders"))
    with pytest.raises(ServiceBusAuthorizationError, match="lacks the Send right"):
        billing.get_queue_sender("eu/orders").send_messages(ServiceBusMessage("tea"))
    with pytest.raises(ClientAuthenticationError, match="lacks the Manage right"):
        manage(guarded, "shop").delete_queue("eu/orders")

    with pytest.raises(ServiceBusAuthenticationError):
        connect(login(guarded, "owner", "shop")).get_queue_sender("eu/orders").send_messages(ServiceBusMessage("tea"))
    with pytest.raises(ClientAuthenticationError, match="made by no key of that name"):
        manage(guarded, "owner", "shop").get_queue("eu/orders")
