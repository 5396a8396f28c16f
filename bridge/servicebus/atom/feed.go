package atom

import (
	"cmp"
	"math"
	"net/url"
	"strconv"
	"time"

	"jetbus/jms"
	"jetbus/jms/broker"
)

const (
	namespaceName = "jetbus"
	// defaultTop is the size of a page if the client names none, and maxTop its limit.
	defaultTop = 100
	maxTop     = 10_000
)

// url returns an absolute URL on the host that the client used.
func (x *exchange) url(path, query string) string {
	u := url.URL{Scheme: "http", Host: cmp.Or(x.request.Host, "localhost"), Path: path, RawQuery: query}
	if x.client.Secure {
		u.Scheme = "https"
	}
	return u.String()
}

func link(relation, href string) *element {
	return node("link").with("rel", relation).with("href", href)
}

// entry wraps a description. JavaScript takes the names from the path in its id, and the others from its title.
func (x *exchange) entry(path, title string, created, updated jms.Time, description *element) *element {
	id := x.url("/"+path, "")
	return node("entry",
		leaf("id", id),
		leaf("title", title).with("type", "text"),
		leaf("published", formatTime(created)),
		leaf("updated", formatTime(updated)),
		node("author", leaf("name", namespaceName)),
		link("self", id),
		node("content", description.with("xmlns", serviceBusNamespace).with("xmlns:i", instanceNamespace)).with("type", "application/xml"),
	)
}

// getNamespace claims the tier that has both topics and express entities.
func (x *exchange) getNamespace() (*element, error) {
	return x.entry("$namespaceinfo", namespaceName, x.started, x.started, node("NamespaceInfo",
		leaf("CreatedTime", formatTime(x.started)),
		leaf("MessagingSKU", "Standard"),
		leaf("ModifiedTime", formatTime(x.started)),
		leaf("Name", namespaceName),
		leaf("NamespaceType", "Messaging"),
	)), nil
}

// feed answers with the page that the query asks for. Go and .NET take a short
// page for the last, so it is filled even if that takes several requests.
func (x *exchange) feed(title string, list func(jms.Page) broker.Request) (*element, error) {
	query := x.request.URL.Query()
	page, err := parsePage(query)
	if err != nil {
		return nil, err
	}
	var entries []*element
	more := true
	for more && len(entries) < page.Top {
		if len(entries) == maxTop {
			return nil, jms.Errorf(jms.Invalid, "$top: a page holds at most %d entries, and this list has more", maxTop)
		}
		answer, err := x.call(list(jms.Page{Skip: page.Skip + len(entries), Top: min(page.Top, maxTop) - len(entries)}))
		if err != nil {
			return nil, err
		}
		for i := range answer.Entities {
			entries = append(entries, x.entityEntry(&answer.Entities[i]))
		}
		for i := range answer.Rules {
			entries = append(entries, x.ruleEntry(&answer.Rules[i]))
		}
		more = answer.More
	}

	pageURL := func(skip int) string {
		query.Set("$skip", strconv.Itoa(skip))
		query.Set("$top", strconv.Itoa(page.Top))
		return x.url(x.request.URL.Path, query.Encode())
	}
	self := pageURL(page.Skip)
	feed := node("feed",
		leaf("title", title).with("type", "text"),
		leaf("id", self),
		leaf("updated", formatTime(jms.TimeOf(time.Now()))),
		link("self", self),
	)
	if more {
		feed.add(link("next", pageURL(page.Skip+len(entries)))) // Python takes the second link, whatever its relation
	}
	return feed.add(entries...), nil
}

func parsePage(query url.Values) (page jms.Page, err error) {
	for _, option := range []string{"$filter", "$orderby"} {
		if query.Has(option) {
			return page, jms.Errorf(jms.NotImplemented, "%s is not supported; a list has all entries, in the order of their names", option)
		}
	}
	if page.Skip, err = parseNumber(query, "$skip", 0, 0); err != nil {
		return page, err
	}
	page.Top, err = parseNumber(query, "$top", 1, defaultTop)
	return page, err
}

func parseNumber(query url.Values, name string, least, absent int) (int, error) {
	if !query.Has(name) {
		return absent, nil
	}
	n, err := strconv.ParseInt(query.Get(name), 10, 32)
	if err != nil || int(n) < least {
		return 0, jms.Errorf(jms.Invalid, "%s: must be a whole number from %d to %d, not %.100q", name, least, math.MaxInt32, query.Get(name))
	}
	return int(n), nil
}
