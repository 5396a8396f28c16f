package broker_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/internal/users"
	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/broker"
)

// guarded is a broker whose users can change.
type guarded struct {
	*fixture
	policy *atomic.Pointer[access.Policy]
	self   *brokertest.Client
}

func withUsers(t *testing.T, test func(guarded)) {
	policy := new(atomic.Pointer[access.Policy])
	policy.Store(&access.Policy{})
	withBroker(t, func(cfg *broker.Config) { cfg.Policy, cfg.Namespace = policy.Load, users.DefaultNamespace }, func(f *fixture) {
		test(guarded{f, policy, brokertest.ConnectAs(f, f.broker, broker.Self)})
	})
}

// grant makes ann the only user.
func (g guarded) grant(e users.Entry) {
	if e.PrimaryKey+e.SecondaryKey == "" {
		e.PrimaryKey = "key"
	}
	g.policy.Store((&users.File{Users: map[string]*users.Entry{"ann": &e}}).Policy())
	g.self.Answer(broker.Review{})
}

func (g guarded) login() jms.Identity { return g.policy.Load().Identify("ann", jms.PrimaryKey) }

func (g guarded) ann(rights users.Rights) *brokertest.Client {
	g.grant(users.Entry{Rights: rights})
	return brokertest.ConnectAs(g, g.broker, broker.Client{Identity: g.login()})
}

func (g guarded) declare(address string, settings jms.Settings) {
	g.self.Answer(broker.Declare{Entities: []jms.Declaration{{Address: at(address), Settings: settings}}})
}

func names(text string) []string { return strings.Fields(text) }

// requestTypes finds in the source each type that is a request.
func requestTypes(t *testing.T) (all []string) {
	paths, _ := filepath.Glob("*.go") // the pattern is good
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range file.Decls {
			if f, ok := d.(*ast.FuncDecl); ok && f.Recv != nil && f.Name.Name == "prepare" {
				all = append(all, f.Recv.List[0].Type.(*ast.Ident).Name)
			}
		}
	}
	return all
}

func TestEachRequestNeedsItsRight(t *testing.T) {
	untested := requestTypes(t)
	q, s := at("q"), at("t/Subscriptions/s")
	keep := func(s jms.Settings) (jms.Settings, error) { return s, nil }
	withUsers(t, func(g guarded) {
		g.declare("q", jms.Settings{})
		link := g.self.Consumer("q", peekLock, 0)
		some, all := names("q t"), names("#")
		holders := map[string]users.Entry{
			"none": {}, "monitor": {Monitor: true}, "elsewhere": {Rights: users.Rights{Manage: names("other")}},
			"send": {Rights: users.Rights{Send: all}}, "listen": {Rights: users.Rights{Listen: all}},
			"manage": {Rights: users.Rights{Manage: some}}, "admin": {Rights: users.Rights{Manage: all}},
		}
		for allowed, requests := range map[string][]broker.Request{
			"send manage admin": {broker.Publish{Address: q, Message: brokertest.Message("")}, broker.Schedule{Address: q}, broker.Cancel{Address: q}},
			"listen manage admin": {
				broker.Browse{Address: q}, broker.Peek{Address: q}, broker.ReceiveDeferred{Address: q}, broker.DeleteMessages{Address: q},
				broker.Renew{Address: q}, broker.RenewHeld{Link: link}, broker.SettleByToken{Address: q}, broker.ListSessions{Address: q},
				broker.RenewSession{Address: q}, broker.GetSessionState{Address: q}, broker.SetSessionState{Address: q},
				broker.PutRule{Address: s}, broker.DeleteRule{Address: s}, broker.Permit{Right: access.Listen, Address: q},
			},
			"listen monitor manage admin":    {broker.GetRule{Address: s}, broker.ListRules{Address: s}},
			"monitor manage admin":           {broker.Describe{Address: q}, broker.List{Address: at("t")}, broker.TestRules{Address: at("t")}, broker.ListConsumers{Address: q}},
			"monitor elsewhere manage admin": {broker.Overview{}, broker.List{Address: jms.Address{Kind: jms.Queue}}, broker.ListConsumers{}},
			"monitor admin":                  {broker.ListConnections{}, broker.Survey{}},
			"manage admin": {
				broker.Create{Declaration: jms.Declaration{Address: s}}, broker.Declare{Entities: []jms.Declaration{{Address: q}}},
				broker.Update{Address: q, Change: keep}, broker.Delete{Address: s},
				broker.Purge{Address: q}, broker.DeadLetter{Address: q}, broker.Resubmit{Address: q},
			},
			"admin": {
				broker.Export{}, broker.Apply{}, broker.CloseConnection{}, broker.Reset{}, broker.Advance{}, broker.StoreExpress{}, broker.Review{},
				broker.Import{Address: q}, broker.DeleteSequences{Link: link}, broker.ListBookmarks{}, broker.GetBookmark{}, broker.SetBookmark{},
			},
			"none monitor elsewhere send listen manage admin": {broker.PutToken{}},
		} {
			for _, r := range requests {
				name := reflect.TypeOf(r).Name()
				untested = slices.DeleteFunc(untested, func(other string) bool { return other == name })
				for holder, entry := range holders {
					g.grant(entry)
					_, err := g.broker.Call(g.Context(), broker.Client{Identity: g.login()}, r)
					if refused := jms.CodeOf(err) == jms.Unauthorized; refused == slices.Contains(names(allowed), holder) {
						g.Errorf("%s by %s: got %v", name, holder, err)
					}
					g.self = brokertest.ConnectAs(g, g.broker, broker.Self)
				}
			}
		}
	})
	if len(untested) > 0 {
		t.Errorf("give these a right in rights.go, and list them here: %v", untested)
	}
}

func TestWhoProvesNothingHasNoRightsAndSoonGoes(t *testing.T) {
	withUsers(t, func(g guarded) {
		everything := &users.Entry{PrimaryKey: "key", Rights: users.Rights{Manage: names("#")}}
		g.policy.Store((&users.File{Users: map[string]*users.Entry{"ann": everything, users.Anonymous: {Rights: everything.Rights}}}).Policy())
		for _, id := range []jms.Identity{{}, {User: "ann"}, {User: "ann", Proof: jms.Password}, {User: "bob", Proof: jms.PrimaryKey, Seal: g.login().Seal}} {
			c := brokertest.ConnectAs(g, g.broker, broker.Client{Identity: id, ID: "id"})
			brokertest.ConnectAs(g, g.broker, broker.Client{Identity: broker.Self.Identity, ID: "id", Sole: true}).Close(jms.Clean)
			c.Refusal(broker.Overview{}, jms.Unauthorized)
			c.OpenProducer(jms.Address{Kind: jms.Queue}, jms.ProducerOptions{Temporary: true}, nil)
			_ = c.ExpectError(broker.Opened, jms.Unauthorized)
			g.pass(access.Grace)
			_ = c.ExpectError(broker.Ended, jms.Unauthorized)
		}
	})
}

func TestARefusalCreatesNothingAndIsTheSameForWhatExists(t *testing.T) {
	withUsers(t, func(g guarded) {
		c := g.ann(users.Rights{Manage: names("mine")})
		c.SetLookup(jms.Lookup{FoldCase: true})
		refusals := func() []string {
			c.OpenProducer(at("q"), jms.ProducerOptions{}, nil)
			c.OpenConsumer(at("q"), peekLock, nil)
			return []string{
				c.ExpectError(broker.Opened, jms.Unauthorized).Error(), c.ExpectError(broker.Opened, jms.Unauthorized).Error(),
				c.Refusal(broker.Create{Declaration: jms.Declaration{Address: at("q")}}, jms.Unauthorized),
			}
		}
		missing := refusals()
		g.self.Refusal(broker.Describe{Address: at("q")}, jms.NotFound)
		g.declare("Q", jms.Settings{})
		g.equal("the refusals", refusals(), missing)
	})
}

func TestOneDeniedSendOfAnAnonymousProducerFailsItsTransaction(t *testing.T) {
	withUsers(t, func(g guarded) {
		c := g.ann(users.Rights{Send: names("a")})
		l := c.OpenProducer(jms.Address{}, jms.ProducerOptions{}, nil)
		c.Expect(broker.Opened)
		tx := c.Transaction(c.Coordinator())
		for _, to := range names("a b") {
			c.Send(broker.Send{Link: l, To: new(at(to)), Message: brokertest.Message(to), Transaction: tx}, 0)
		}
		c.Commit(tx, 0)
		c.Expect(broker.Sent)
		_ = c.ExpectError(broker.Sent, jms.Unauthorized)
		_ = c.ExpectError(broker.Discharged, jms.Unauthorized)
		g.equal("a", len(g.self.Texts("a")), 0)
	})
}

func TestASubscriptionsNameAloneLeadsToNoOtherTopic(t *testing.T) {
	withUsers(t, func(g guarded) {
		named := jms.ConsumerOptions{Subscription: jms.Subscription{Name: "s", Durable: true, Shared: true, Global: true}}
		g.self.Detach(g.self.Consumer("topic://secret", named, 0))
		c := g.ann(users.Rights{Listen: names("open")})
		c.OpenConsumer(jms.Address{}, named, nil)
		_ = c.ExpectError(broker.Opened, jms.NotFound)
		c.OpenConsumer(at("topic://open"), named, nil) // which would replace it
		_ = c.ExpectError(broker.Opened, jms.Unauthorized)

		g.grant(users.Entry{Rights: users.Rights{Listen: names("secret/Subscriptions/s")}})
		c.OpenConsumer(jms.Address{}, named, nil)
		c.Expect(broker.Opened)
		g.self.Answer(broker.Review{})
		g.equal("it stays open", c.Quiet(), true)
	})
}

func TestWhoeverMayListenCanReplyToATemporaryQueueAndNotReadIt(t *testing.T) {
	withUsers(t, func(g guarded) {
		asker, responder := g.ann(users.Rights{Listen: names("q")}), g.ann(users.Rights{Listen: names("q")})
		asker.OpenProducer(jms.Address{Kind: jms.Queue}, jms.ProducerOptions{Temporary: true}, nil)
		replies := asker.Expect(broker.Opened).Link.Address()
		responder.SendAll(replies.Name, "reply")
		responder.OpenConsumer(replies, peekLock, nil)
		_ = responder.ExpectError(broker.Opened, jms.InUse)
		responder.Ask(broker.Browse{Address: replies, Count: 1}, 0)
		if e := responder.Next(); e.Err == nil {
			g.Errorf("another connection browsed %v", e.Answer.Shown)
		}
		g.equal("the replies", asker.Texts(replies.Name), []string{"reply"})
	})
}

func TestANewForwardNeedsSendOnItsTarget(t *testing.T) {
	withUsers(t, func(g guarded) {
		for _, name := range names("open closed") {
			g.declare(name, jms.Settings{})
		}
		g.declare("mine.a", jms.Settings{ForwardTo: "closed"})
		c := g.ann(users.Rights{Manage: names("mine.*"), Send: names("open")})
		update := func(s jms.Settings) broker.Request {
			return broker.Update{Address: at("mine.a"), Change: func(jms.Settings) (jms.Settings, error) { return s, nil }}
		}
		c.Answer(update(jms.Settings{ForwardTo: "closed", MaxDeliveries: 3}))
		c.Answer(update(jms.Settings{ForwardTo: "open"}))
		for _, s := range []jms.Settings{{ForwardTo: "closed"}, {ForwardTo: "missing"}, {ForwardDeadLettersTo: "closed"}} {
			d := jms.Declaration{Address: at("mine.b"), Settings: s}
			for _, r := range []broker.Request{update(s), broker.Create{Declaration: d}, broker.Declare{Entities: []jms.Declaration{d}}} {
				c.Refusal(r, jms.Unauthorized)
			}
		}
	})
}

func TestAListShowsWhatMayBeSeenAndKeysOnlyWhereItIsManaged(t *testing.T) {
	withUsers(t, func(g guarded) {
		for _, name := range names("a mine") {
			g.declare(name, jms.Settings{Notes: "keys"})
		}
		c := g.ann(users.Rights{Manage: names("mine")})
		list := func() (shown []string) {
			for _, d := range c.Answer(broker.List{Address: jms.Address{Kind: jms.Queue}, Page: jms.Page{Top: 9}}).Entities {
				shown = append(shown, d.Address.Name+":"+d.Settings.Notes+d.Effective.Notes)
			}
			return shown
		}
		g.equal("the list", list(), names("mine:keyskeys"))
		g.grant(users.Entry{Monitor: true, Rights: users.Rights{Manage: names("mine")}})
		g.equal("a monitor's list", list(), names("a: mine:keyskeys"))
	})
}

func TestALostRightEndsWhatRestedOnItAndNoMore(t *testing.T) {
	withUsers(t, func(g guarded) {
		c := g.ann(users.Rights{Send: names("a b"), Listen: names("c")})
		kept, lost, to := c.Producer("a"), c.Producer("b"), new(at("b"))
		c.Consumer("c", peekLock, 1)
		relay := c.OpenProducer(jms.Address{}, jms.ProducerOptions{}, nil)
		c.Expect(broker.Opened)
		tx := c.Transaction(c.Coordinator())
		c.Send(broker.Send{Link: relay, To: to, Message: brokertest.Message(""), Transaction: tx}, 0)
		c.Expect(broker.Sent)

		g.grant(users.Entry{PrimaryKey: "new", SecondaryKey: "key", Rights: users.Rights{Send: names("a")}})
		_ = c.ExpectError(broker.Closed, jms.Unauthorized)
		_ = c.ExpectError(broker.Closed, jms.Unauthorized)
		for _, l := range []*broker.Link{lost, relay} {
			c.Send(broker.Send{Link: l, To: to, Message: brokertest.Message("")}, 0)
			_ = c.ExpectError(broker.Sent, jms.Unauthorized)
		}
		c.Commit(tx, 0)
		_ = c.ExpectError(broker.Discharged, jms.Unauthorized)
		c.Put(kept, "")

		g.grant(users.Entry{PrimaryKey: "newer", SecondaryKey: "new", Rights: users.Rights{Send: names("a")}})
		_ = c.ExpectError(broker.Ended, jms.Unauthorized)
	})
}

// A client can wait between its login and its open, and a node that relays it may not have reloaded yet.
func TestALoginIsVoidOnceItsSecretIsGone(t *testing.T) {
	withUsers(t, func(g guarded) {
		rights, send := users.Rights{Send: names("a")}, broker.Permit{Right: access.Send, Address: at("a")}
		g.grant(users.Entry{PrimaryKey: "old", Rights: rights})
		login := g.login()
		token := jms.Token{User: "ann", Seal: login.Seal, Namespace: users.DefaultNamespace, Expires: jms.TimeOf(time.Now().Add(time.Hour))}
		for _, id := range []jms.Identity{login, {Tokens: []jms.Token{token}}} {
			g.grant(users.Entry{PrimaryKey: "new", SecondaryKey: "old", Rights: rights})
			brokertest.ConnectAs(g, g.broker, broker.Client{Identity: id}).Answer(send)
			g.grant(users.Entry{PrimaryKey: "new", Rights: rights})
			brokertest.ConnectAs(g, g.broker, broker.Client{Identity: id}).Refusal(send, jms.Unauthorized)
		}
	})
}

func TestATokenLendsRightsWithinItsScopeUntilItExpires(t *testing.T) {
	withUsers(t, func(g guarded) {
		g.grant(users.Entry{Rights: users.Rights{Send: names("#")}})
		c := g.connect()
		put := func(namespace string) broker.PutToken {
			expires := jms.TimeOf(time.Now().Add(time.Hour))
			return broker.PutToken{Identity: jms.Identity{Tokens: []jms.Token{{User: "ann", Seal: g.login().Seal, Namespace: namespace, Scope: "eu/a", Expires: expires}}}}
		}
		c.Refusal(put("other"), jms.Unauthorized)
		c.Answer(put(users.DefaultNamespace))
		for _, name := range names("eu eu/ab a") {
			c.Refusal(broker.Permit{Right: access.Send, Address: at(name)}, jms.Unauthorized)
		}
		c.Refusal(broker.Peek{Address: at("eu/a")}, jms.Unauthorized)
		l := c.Producer("EU/a/b")
		g.pass(50 * time.Minute)
		c.Answer(put(users.DefaultNamespace))
		g.pass(time.Hour - time.Second)
		c.Put(l, "")
		g.pass(time.Second)
		_ = c.ExpectError(broker.Closed, jms.Unauthorized)
	})
}
