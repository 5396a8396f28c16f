package atom_test

import (
	"fmt"
	"math"
	"net/http"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus/admin"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// otherDefaults are a namespace's, and differ from Azure's in every way.
func otherDefaults(cfg *broker.Config) {
	cfg.Defaults = jms.Settings{
		LockDuration: time.Hour, MaxDeliveries: 2, TimeToLive: 1500 * time.Millisecond, Expired: jms.DeadLetterExpired,
		ForwardDeadLettersTo: "DLQ", MaxSize: 1000, DuplicateWindow: time.Second,
	}
}

func TestNewEntitiesHaveAzuresDefaultsAndNotTheNamespaces(t *testing.T) {
	f := start(t, otherDefaults)
	equal(t, must(f.CreateQueue(t.Context(), "q", nil))(t).QueueProperties, admin.QueueProperties{
		LockDuration: new("PT1M"), MaxSizeInMegabytes: new(int32(1024)), RequiresDuplicateDetection: new(false), RequiresSession: new(false),
		DefaultMessageTimeToLive: new(never), DeadLetteringOnMessageExpiration: new(false), DuplicateDetectionHistoryTimeWindow: new("PT10M"),
		MaxDeliveryCount: new(int32(10)), EnableBatchedOperations: new(true), Status: new(admin.EntityStatusActive),
		AutoDeleteOnIdle: new(never), EnablePartitioning: new(false), MaxMessageSizeInKilobytes: new(int64(102400)),
	})
	f.subscribe("t", "s")
	subscription := jms.Settings{
		LockDuration: time.Minute, MaxDeliveries: 10, TimeToLive: jms.Off, Expired: jms.DiscardExpired, ForwardDeadLettersTo: jms.OwnDeadLetterQueue,
	}
	queue := subscription
	queue.MaxSize, queue.DuplicateWindow = 1<<30, 10*time.Minute
	equal(t, f.settings("q"), queue)
	equal(t, f.settings("t"), jms.Settings{TimeToLive: jms.Off, MaxSize: 1 << 30, DuplicateWindow: 10 * time.Minute})
	equal(t, f.settings("t/Subscriptions/s"), subscription)
}

func TestAQueueHasEveryProperty(t *testing.T) {
	f := start(t, nil)
	must(f.CreateTopic(t.Context(), "next hop", nil))(t)
	must(f.CreateQueue(t.Context(), "failed", nil))(t)
	made := time.Date(2024, 2, 29, 1, 2, 3, 0, time.UTC)
	want := admin.QueueProperties{
		LockDuration: new("PT1S"), MaxSizeInMegabytes: new(int32(5)), RequiresDuplicateDetection: new(true), RequiresSession: new(false),
		DefaultMessageTimeToLive: new("P14D"), DeadLetteringOnMessageExpiration: new(true), DuplicateDetectionHistoryTimeWindow: new("P30D"),
		MaxDeliveryCount: new(int32(65535)), EnableBatchedOperations: new(false), Status: new(admin.EntityStatusSendDisabled),
		AutoDeleteOnIdle: new("PT1H"), EnablePartitioning: new(true), MaxMessageSizeInKilobytes: new(int64(256)),
		ForwardTo: new("sb://example.com/next%20hop"), ForwardDeadLetteredMessagesTo: new("failed"), UserMetadata: new(" <a> & \"ü\"\r\n]]>"),
		AuthorizationRules: []admin.AuthorizationRule{{
			KeyName: new("app"), PrimaryKey: new("one"), SecondaryKey: new("two"), CreatedTime: &made, ModifiedTime: &made,
			AccessRights: []admin.AccessRight{admin.AccessRightSend, admin.AccessRightListen},
		}},
	}
	equal(t, must(f.CreateQueue(t.Context(), "eu/orders", &admin.CreateQueueOptions{Properties: &want}))(t).QueueProperties, want)
	equal(t, must(f.UpdateQueue(t.Context(), "eu/orders", want, nil))(t).QueueProperties, want)
	equal(t, must(f.GetQueue(t.Context(), "EU/Orders", nil))(t).QueueProperties, want)

	got := f.settings("eu/orders")
	got.Notes = ""
	equal(t, got, jms.Settings{
		LockDuration: time.Second, MaxSize: 5 << 20, DetectDuplicates: true, TimeToLive: 14 * 24 * time.Hour, Expired: jms.DeadLetterExpired,
		DuplicateWindow: 30 * 24 * time.Hour, MaxDeliveries: 65535, Status: jms.SendDisabled, AutoDeleteOnIdle: time.Hour,
		MaxMessageSize: 256 << 10, ForwardTo: "next hop", ForwardDeadLettersTo: "failed",
	})
}

func TestATopicAndASubscriptionHaveEveryProperty(t *testing.T) {
	f := start(t, nil)
	must(f.CreateQueue(t.Context(), "failed", nil))(t)
	topic := admin.TopicProperties{
		MaxSizeInMegabytes: new(int32(2048)), RequiresDuplicateDetection: new(true), DefaultMessageTimeToLive: new("P1D"),
		DuplicateDetectionHistoryTimeWindow: new("PT1S"), EnableBatchedOperations: new(false), Status: new(admin.EntityStatusDisabled),
		AutoDeleteOnIdle: new("P1D"), EnablePartitioning: new(true), SupportOrdering: new(false), UserMetadata: new("about"),
		MaxMessageSizeInKilobytes: new(int64(1)),
	}
	must(f.CreateTopic(t.Context(), "eu/sales", &admin.CreateTopicOptions{Properties: &topic}))(t)
	equal(t, must(f.GetTopic(t.Context(), "eu/sales", nil))(t).TopicProperties, topic)

	subscription := admin.SubscriptionProperties{
		LockDuration: new("PT10M"), RequiresSession: new(true), DefaultMessageTimeToLive: new("PT0.5S"), DeadLetteringOnMessageExpiration: new(true),
		EnableDeadLetteringOnFilterEvaluationExceptions: new(false), MaxDeliveryCount: new(int32(1)), Status: new(admin.EntityStatusActive),
		AutoDeleteOnIdle: new("PT1H"), ForwardDeadLetteredMessagesTo: new("https://example.com/failed"), EnableBatchedOperations: new(false),
		UserMetadata: new("about"),
	}
	must(f.CreateSubscription(t.Context(), "eu/sales", "audit", &admin.CreateSubscriptionOptions{Properties: &subscription}))(t)
	equal(t, must(f.GetSubscription(t.Context(), "EU/SALES", "Audit", nil))(t).SubscriptionProperties, subscription)
	if s := f.settings("eu/sales/Subscriptions/audit"); !s.RequiresSession || !s.SkipFilterErrors {
		t.Errorf("the broker has %+v", s)
	}
}

func TestKeysThatAreLeftOutAreMade(t *testing.T) {
	f := start(t, nil)
	rule := must(f.CreateTopic(t.Context(), "t", &admin.CreateTopicOptions{Properties: &admin.TopicProperties{
		AuthorizationRules: []admin.AuthorizationRule{{KeyName: new("app"), AccessRights: []admin.AccessRight{admin.AccessRightSend}}},
	}}))(t).AuthorizationRules[0]
	if len(*rule.PrimaryKey) != 44 || len(*rule.SecondaryKey) != 44 || *rule.PrimaryKey == *rule.SecondaryKey {
		t.Errorf("the keys are %q and %q", *rule.PrimaryKey, *rule.SecondaryKey)
	}
}

func TestAnEndlessDeliveryCountIsTheMostThatTheBrokerCounts(t *testing.T) {
	got := must(start(t, nil).CreateQueue(t.Context(), "q", &admin.CreateQueueOptions{
		Properties: &admin.QueueProperties{MaxDeliveryCount: new(int32(math.MaxInt32))},
	}))(t)
	equal(t, *got.MaxDeliveryCount, math.MaxUint16)
}

func TestAnEntityMadeInAnotherWayShowsWhatIsInForce(t *testing.T) {
	f := start(t, nil)
	brokertest.Connect(t, f.core).SendAll("first-use", "a")
	got := must(f.GetQueue(t.Context(), "first-use", nil))(t)
	equal(t, []any{*got.LockDuration, *got.MaxSizeInMegabytes, *got.DuplicateDetectionHistoryTimeWindow, *got.MaxDeliveryCount},
		[]any{"PT1M", int32(math.MaxInt32), "P1D", int32(10)})

	f = start(t, otherDefaults)
	f.declare("q", jms.Settings{})
	got = must(f.GetQueue(t.Context(), "q", nil))(t)
	equal(t, []any{*got.LockDuration, *got.MaxSizeInMegabytes, *got.DefaultMessageTimeToLive, *got.ForwardDeadLetteredMessagesTo},
		[]any{"PT1H", int32(1), "PT1.5S", "DLQ"})
}

func TestPuttingBackWhatWasReadChangesNothing(t *testing.T) {
	own := jms.Settings{RedeliveryDelay: time.Second, ExclusiveConsumer: true, MaxSize: 1234567, Status: jms.ReceiveDisabled}
	express := own
	express.Express, express.MaxMessageSize = true, 1500
	for _, configure := range []func(*broker.Config){nil, otherDefaults} {
		for _, c := range []struct{ entity, subscription jms.Settings }{{}, {express, own}} {
			f := start(t, configure)
			f.declare("q", c.entity)
			f.declare("topic://t", c.entity)
			f.declare("t/Subscriptions/s", c.subscription)

			must(f.UpdateQueue(t.Context(), "q", must(f.GetQueue(t.Context(), "q", nil))(t).QueueProperties, nil))(t)
			must(f.UpdateTopic(t.Context(), "t", must(f.GetTopic(t.Context(), "t", nil))(t).TopicProperties, nil))(t)
			must(f.UpdateSubscription(t.Context(), "t", "s", must(f.GetSubscription(t.Context(), "t", "s", nil))(t).SubscriptionProperties, nil))(t)
			equal(t, f.settings("q"), c.entity)
			equal(t, f.settings("t"), c.entity)
			equal(t, f.settings("t/Subscriptions/s"), c.subscription)
		}
	}
}

func TestAnUpdateSetsOnlyWhatDiffers(t *testing.T) {
	f := start(t, otherDefaults)
	f.declare("q", jms.Settings{RedeliveryDelay: time.Second})
	p := must(f.GetQueue(t.Context(), "q", nil))(t).QueueProperties
	p.LockDuration, p.MaxSizeInMegabytes, p.DeadLetteringOnMessageExpiration = new("PT60M"), new(int32(math.MaxInt32)), new(false)
	p.DefaultMessageTimeToLive, p.ForwardDeadLetteredMessagesTo = nil, nil
	must(f.UpdateQueue(t.Context(), "q", p, nil))(t)
	equal(t, f.settings("q"), jms.Settings{
		RedeliveryDelay: time.Second, MaxSize: jms.Off, Expired: jms.DiscardExpired, TimeToLive: jms.Off, ForwardDeadLettersTo: jms.OwnDeadLetterQueue,
	})
}

func TestAnUpdateClearsWhatItLeavesOut(t *testing.T) {
	f := start(t, nil)
	plain := must(f.CreateQueue(t.Context(), "plain", nil))(t).QueueProperties
	must(f.CreateQueue(t.Context(), "q", &admin.CreateQueueOptions{Properties: &admin.QueueProperties{
		ForwardTo: new("sb://example.com/plain"), AutoDeleteOnIdle: new("P1D"), UserMetadata: new("about"), MaxDeliveryCount: new(int32(3)),
		AuthorizationRules: []admin.AuthorizationRule{{KeyName: new("app")}},
	}}))(t)
	equal(t, must(f.UpdateQueue(t.Context(), "q", admin.QueueProperties{}, nil))(t).QueueProperties, plain)
	equal(t, f.settings("q"), f.settings("plain"))
}

func TestSomePropertiesCannotChange(t *testing.T) {
	f := start(t, nil)
	must(f.CreateQueue(t.Context(), "q", nil))(t)
	before := f.settings("q")
	for name, p := range map[string]admin.QueueProperties{
		"RequiresSession":            {RequiresSession: new(true)},
		"RequiresDuplicateDetection": {RequiresDuplicateDetection: new(true)},
		"EnablePartitioning":         {EnablePartitioning: new(true)},
	} {
		p.LockDuration = new("PT5S")
		_, err := f.UpdateQueue(t.Context(), "q", p, nil)
		refused(t, err, http.StatusBadRequest, name+": cannot be changed")
	}
	equal(t, f.settings("q"), before)
}

func TestRuntimePropertiesCountTheMessages(t *testing.T) {
	f := start(t, nil)
	earliest := time.Now().Truncate(time.Millisecond)
	must(f.CreateQueue(t.Context(), "q", nil))(t)
	f.subscribe("t", "s")
	must(f.CreateRule(t.Context(), "t", "s", &admin.CreateRuleOptions{Name: new("r"), Filter: &admin.CorrelationFilter{To: new("x")}}))(t)
	c := brokertest.Connect(t, f.core)
	c.SendAll("q", "a", "b", "c")
	c.SendAll("t", "a", "b")
	c.Put(c.Producer("q"), "later", "AMQ_SCHEDULED_DELAY", "3600000")
	c.Consumer("q", jms.ConsumerOptions{}, 1)
	c.SettleAndConfirm(brokertest.Settlement(c.Expect(broker.Delivered), jms.DeadLetter), 0)
	c.Expect(broker.Settled)

	q := must(f.GetQueueRuntimeProperties(t.Context(), "q", nil))(t)
	equal(t, []int64{q.TotalMessageCount, int64(q.ActiveMessageCount), int64(q.DeadLetterMessageCount), int64(q.ScheduledMessageCount)}, []int64{4, 2, 1, 1})
	if q.SizeInBytes <= 0 || q.CreatedAt.Before(earliest) || q.UpdatedAt.Before(q.CreatedAt) || q.AccessedAt.Before(q.CreatedAt) {
		t.Errorf("the queue has %+v", q)
	}
	s := must(f.GetSubscriptionRuntimeProperties(t.Context(), "t", "s", nil))(t)
	equal(t, []int64{s.TotalMessageCount, int64(s.ActiveMessageCount), int64(s.DeadLetterMessageCount)}, []int64{2, 2, 0})
	equal(t, must(f.GetTopicRuntimeProperties(t.Context(), "t", nil))(t).SubscriptionCount, 1)
}

func TestAPatternIsATopicThatCannotBeCreated(t *testing.T) {
	f := start(t, nil)
	_, err := f.CreateTopic(t.Context(), "a.*", nil)
	refused(t, err, http.StatusBadRequest, "wildcard")
	_, err = f.CreateQueue(t.Context(), "a.*", nil)
	refused(t, err, http.StatusBadRequest, "wildcard")

	must(f.CreateSubscription(t.Context(), "a.*", "s", nil))(t)
	f.declare("b.>::s", jms.Settings{})
	f.declare("#::s", jms.Settings{})
	var got []string
	for _, topic := range must(f.NewListTopicsRuntimePropertiesPager(nil).NextPage(t.Context()))(t).TopicRuntimeProperties {
		got = append(got, fmt.Sprint(topic.TopicName, " ", topic.SubscriptionCount))
	}
	equal(t, got, []string{"# 1", "a.* 1", "b.> 1"})

	must(f.DeleteSubscription(t.Context(), "a.*", "s", nil))(t)
	equal(t, must(f.GetTopic(t.Context(), "a.*", nil))(t), nil)
}

func TestListsComeInFullPages(t *testing.T) {
	f := start(t, nil)
	var declarations []jms.Declaration
	var names []string
	for i := range jms.MaxPage + 50 {
		names = append(names, fmt.Sprintf("q/%04d", i))
		declarations = append(declarations, jms.Declaration{Address: jms.Address{Kind: jms.Queue, Name: names[i]}})
	}
	f.call(broker.Declare{Entities: declarations})
	f.subscribe("t", "s1")
	must(f.CreateSubscription(t.Context(), "t", "s2", nil))(t)

	for _, size := range []int32{0, jms.MaxPage + 10} {
		var got []string
		for pager := f.NewListQueuesPager(&admin.ListQueuesOptions{MaxPageSize: size}); pager.More(); {
			for _, q := range must(pager.NextPage(t.Context()))(t).Queues {
				got = append(got, q.QueueName)
			}
		}
		equal(t, got, names)
	}
	var got []string
	for pager := f.NewListTopicsRuntimePropertiesPager(nil); pager.More(); {
		for _, topic := range must(pager.NextPage(t.Context()))(t).TopicRuntimeProperties {
			got = append(got, topic.TopicName)
		}
	}
	for pager := f.NewListSubscriptionsPager("t", &admin.ListSubscriptionsOptions{MaxPageSize: 1}); pager.More(); {
		for _, s := range must(pager.NextPage(t.Context()))(t).Subscriptions {
			got = append(got, s.SubscriptionName)
		}
	}
	equal(t, got, []string{"t", "s1", "s2"})
}

func TestWhatIsDeletedIsGone(t *testing.T) {
	f := start(t, nil)
	must(f.CreateQueue(t.Context(), "q", nil))(t)
	f.subscribe("t", "s")
	must(f.DeleteQueue(t.Context(), "Q", nil))(t)
	must(f.DeleteSubscription(t.Context(), "t", "s", nil))(t)
	equal(t, must(f.GetQueue(t.Context(), "q", nil))(t), nil)
	equal(t, must(f.GetSubscription(t.Context(), "t", "s", nil))(t), nil)
	must(f.DeleteTopic(t.Context(), "t", nil))(t)
	equal(t, must(f.GetTopic(t.Context(), "t", nil))(t), nil)
}

func TestADeletionDoesNotGuessBetweenAQueueAndATopic(t *testing.T) {
	f := start(t, nil)
	f.declare("queue://both", jms.Settings{})
	f.declare("topic://both", jms.Settings{})
	_, err := f.DeleteTopic(t.Context(), "both", nil)
	refused(t, err, http.StatusBadRequest, "$Resources/Topics/")

	must(f.DeleteTopic(t.Context(), "$Resources/Topics/both", nil))(t)
	equal(t, must(f.GetTopic(t.Context(), "$Resources/Topics/both", nil))(t), nil)
	must(f.DeleteQueue(t.Context(), "both", nil))(t)
}

func TestTheNamespaceIsDescribed(t *testing.T) {
	got := must(start(t, nil).GetNamespaceProperties(t.Context(), nil))(t)
	equal(t, []string{got.Name, got.SKU}, []string{"jetbus", "Standard"})
}
