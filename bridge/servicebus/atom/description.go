package atom

import (
	"strconv"
	"strings"

	"jetbus/bridge/servicebus/internal/entity"
	"jetbus/jms"
)

// layouts has the elements of each description. They are in Azure's order,
// since a client that reads with .NET's data contracts skips what is out of place.
var layouts = map[entity.Kind]struct {
	root     string
	elements []string
}{
	entity.Queue: {"QueueDescription", strings.Fields(`
		LockDuration MaxSizeInMegabytes RequiresDuplicateDetection RequiresSession DefaultMessageTimeToLive
		DeadLetteringOnMessageExpiration DuplicateDetectionHistoryTimeWindow MaxDeliveryCount EnableBatchedOperations
		SizeInBytes MessageCount IsAnonymousAccessible AuthorizationRules Status ForwardTo UserMetadata
		CreatedAt UpdatedAt AccessedAt SupportOrdering CountDetails AutoDeleteOnIdle EnablePartitioning
		EntityAvailabilityStatus ForwardDeadLetteredMessagesTo EnableExpress MaxMessageSizeInKilobytes`)},
	entity.Topic: {"TopicDescription", strings.Fields(`
		DefaultMessageTimeToLive MaxSizeInMegabytes RequiresDuplicateDetection DuplicateDetectionHistoryTimeWindow
		EnableBatchedOperations SizeInBytes FilteringMessagesBeforePublishing IsAnonymousAccessible AuthorizationRules
		Status UserMetadata CreatedAt UpdatedAt AccessedAt SupportOrdering CountDetails SubscriptionCount
		AutoDeleteOnIdle EnablePartitioning EntityAvailabilityStatus EnableSubscriptionPartitioning EnableExpress
		MaxMessageSizeInKilobytes SqlFilterCount CorrelationFilterCount`)},
	entity.Subscription: {"SubscriptionDescription", strings.Fields(`
		LockDuration RequiresSession DefaultMessageTimeToLive DeadLetteringOnMessageExpiration
		DeadLetteringOnFilterEvaluationExceptions MessageCount MaxDeliveryCount EnableBatchedOperations
		Status ForwardTo UserMetadata CreatedAt UpdatedAt AccessedAt CountDetails ForwardDeadLetteredMessagesTo
		AutoDeleteOnIdle EntityAvailabilityStatus`)},
}

// writeDescription gives every element that has a value, since the SDKs fill in no defaults.
func writeDescription(d *jms.Description, shown *entity.Entity) *element {
	texts := map[string]string{
		"SizeInBytes":                    strconv.FormatInt(d.Bytes, 10),
		"MessageCount":                   strconv.Itoa(d.Active + d.Scheduled + d.DeadLetters),
		"SubscriptionCount":              strconv.Itoa(d.Subscriptions),
		"SqlFilterCount":                 strconv.Itoa(d.SQLFilters),
		"CorrelationFilterCount":         strconv.Itoa(d.CorrelationFilters),
		"CreatedAt":                      formatTime(d.Created),
		"UpdatedAt":                      formatTime(d.Updated),
		"AccessedAt":                     formatTime(d.Accessed),
		"EntityAvailabilityStatus":       "Available",
		"IsAnonymousAccessible":          "false",
		"EnableSubscriptionPartitioning": "false",
	}
	kind := entity.KindOf(d.Address)
	for p := range entity.Properties(kind) {
		texts[p.Name] = shown.Get(p)
	}
	description := node(layouts[kind].root)
	for _, name := range layouts[kind].elements {
		switch name {
		case "CountDetails":
			description.add(writeCounts(d))
		case "AuthorizationRules":
			description.add(writeAuthorizationRules(shown.AuthorizationRules()))
		default:
			description.add(optional(name, texts[name]))
		}
	}
	return description
}

// writeCounts has no message in transfer, since a transfer is part of its transaction.
func writeCounts(d *jms.Description) *element {
	return node("CountDetails",
		leaf("d2p1:ActiveMessageCount", strconv.Itoa(d.Active)),
		leaf("d2p1:DeadLetterMessageCount", strconv.Itoa(d.DeadLetters)),
		leaf("d2p1:ScheduledMessageCount", strconv.Itoa(d.Scheduled)),
		leaf("d2p1:TransferMessageCount", "0"),
		leaf("d2p1:TransferDeadLetterMessageCount", "0"),
	).with("xmlns:d2p1", countsNamespace)
}

// readDescription returns e's settings after set has had each property's text,
// which is empty for one that is left out. It skips other elements, as Azure
// does: the SDKs send back the counts and times that they read.
func (x *exchange) readDescription(description *element, kind entity.Kind, e *entity.Entity, set func(*entity.Property, string) error) (jms.Settings, error) {
	for p := range entity.Properties(kind) {
		if err := set(p, description.child(p.Name).text()); err != nil {
			return jms.Settings{}, err
		}
	}
	if kind != entity.Subscription {
		rules, err := readAuthorizationRules(description.child("AuthorizationRules"))
		if err == nil && x.client.Identity.Checked() {
			err = refuseNewKeys(e.AuthorizationRules(), rules)
		}
		if err != nil {
			return jms.Settings{}, err
		}
		e.SetAuthorizationRules(rules)
	}
	return e.Settings()
}
