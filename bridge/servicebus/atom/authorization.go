package atom

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"slices"
	"time"

	"jetbus/bridge/servicebus/internal/entity"
	"jetbus/jms"
)

func writeAuthorizationRules(rules []entity.AuthorizationRule) *element {
	list := node("AuthorizationRules")
	for _, rule := range rules {
		rights := node("Rights")
		for _, right := range rule.Rights {
			rights.add(leaf("AccessRights", right))
		}
		list.add(node("AuthorizationRule",
			leaf("ClaimType", "SharedAccessKey"),
			leaf("ClaimValue", "None"),
			rights,
			leaf("CreatedTime", formatTime(rule.Created)),
			leaf("ModifiedTime", formatTime(rule.Modified)),
			leaf("KeyName", rule.KeyName),
			leaf("PrimaryKey", rule.PrimaryKey),
			leaf("SecondaryKey", rule.SecondaryKey),
		).with("i:type", "SharedAccessAuthorizationRule"))
	}
	return list
}

// readAuthorizationRules makes the keys and times that are left out.
func readAuthorizationRules(list *element) (rules []entity.AuthorizationRule, err error) {
	for _, given := range list.children("AuthorizationRule") {
		rule := entity.AuthorizationRule{
			KeyName:      given.child("KeyName").text(),
			PrimaryKey:   cmp.Or(given.child("PrimaryKey").text(), newKey()),
			SecondaryKey: cmp.Or(given.child("SecondaryKey").text(), newKey()),
			Created:      timeOrNow(given.child("CreatedTime")),
			Modified:     timeOrNow(given.child("ModifiedTime")),
		}
		if rule.KeyName == "" {
			return nil, jms.Errorf(jms.Invalid, "AuthorizationRule: KeyName is missing")
		}
		for _, right := range given.child("Rights").children("AccessRights") {
			if !slices.Contains([]string{"Manage", "Send", "Listen"}, right.text()) {
				return nil, jms.Errorf(jms.Invalid, "AccessRights: must be Manage, Send or Listen, not %.100q", right.text())
			}
			rule.Rights = append(rule.Rights, right.text())
		}
		if rules = append(rules, rule); len(rules) > maxAuthorizationRules {
			return nil, jms.Errorf(jms.Invalid, "AuthorizationRules: an entity has at most %d", maxAuthorizationRules)
		}
	}
	return rules, nil
}

// refuseNewKeys is for a broker with users, where a rule's key would be handed out and then let nobody in.
// Those from before it had users may be written back as they were read.
func refuseNewKeys(old, rules []entity.AuthorizationRule) error {
	for _, r := range rules {
		if !slices.ContainsFunc(old, func(o entity.AuthorizationRule) bool {
			return o.KeyName == r.KeyName && o.PrimaryKey == r.PrimaryKey && o.SecondaryKey == r.SecondaryKey && slices.Equal(o.Rights, r.Rights)
		}) {
			return jms.Errorf(jms.NotImplemented, `AuthorizationRules: %.100q would let nobody in, since keys belong to the broker's users: see "jetbus user key"`, r.KeyName)
		}
	}
	return nil
}

// maxAuthorizationRules is Azure's limit.
const maxAuthorizationRules = 12

func newKey() string {
	var key [32]byte
	rand.Read(key[:])
	return base64.StdEncoding.EncodeToString(key[:])
}

func timeOrNow(e *element) jms.Time {
	t, err := parseTime(e.text())
	if err != nil {
		t = time.Now()
	}
	return jms.TimeOf(t)
}
