package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"jetbus/bridge/web/rest"
)

// AnyOrigin in Browsers.Origins lets in every page.
const AnyOrigin = "*"

// Browsers says which web pages may use the broker. Any page can have a
// visitor's browser call a loopback address, and any credentials are accepted.
type Browsers struct {
	// Origins may open WebSockets, besides the broker's own.
	Origins []string
	// AnyHost says that other machines reach the broker, by names that it cannot know.
	AnyHost bool
}

// IsOrigin reports whether text is what a browser could send as its Origin, or [AnyOrigin].
func IsOrigin(text string) bool {
	u, err := url.Parse(text)
	return text == AnyOrigin || err == nil && u.Host != "" && !strings.Contains(u.Host, "*") && strings.EqualFold(text, u.Scheme+"://"+u.Host)
}

// checkMessaging is for the WebSockets.
func (b *Browsers) checkMessaging(r *http.Request) error {
	switch origin := r.Header.Get("Origin"); {
	case b.lists(AnyOrigin) || b.lists(origin):
		return nil
	case origin != "" && !isOriginOf(origin, r.Host):
		return notAllowed(origin)
	}
	return b.checkHost(r)
}

// checkAdmin lets in the broker's own pages alone. A listed origin counts only as another name of the broker.
func (b *Browsers) checkAdmin(r *http.Request) error {
	// An image or a no-cors fetch has no Origin.
	switch origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site"); {
	case site == "same-origin" && b.lists(origin): // behind a proxy that changes the host
		return nil
	case site == "same-origin" && origin != "" && !isOriginOf(origin, r.Host):
		return notAllowed(origin)
	case site == "cross-site" || site == "same-site" || origin != "" && !isOriginOf(origin, r.Host):
		return errOtherOrigin
	}
	return b.checkHost(r)
}

var errOtherOrigin = errors.New("a web page from another origin may not administer this broker, even with --allow-origin")

// checkHost is against DNS rebinding, by which a page's own name can lead here. With TLS the certificate rules that out.
func (b *Browsers) checkHost(r *http.Request) error {
	if own := "http://" + r.Host; !b.AnyHost && r.TLS == nil && !isFixed(r.Host) && rest.IsBrowser(r.Header) && !b.lists(own) {
		return notAllowed(own)
	}
	return nil
}

func (b *Browsers) lists(origin string) bool {
	return slices.ContainsFunc(b.Origins, func(o string) bool { return strings.EqualFold(o, origin) })
}

func notAllowed(origin string) error {
	return fmt.Errorf("a web page from %.200q may not use this broker; to let it, serve with --allow-origin", origin)
}

// isOriginOf ignores the scheme, which a proxy that ends TLS changes.
func isOriginOf(origin, host string) bool {
	_, from, _ := strings.Cut(origin, "://")
	return strings.EqualFold(from, host)
}

// isFixed reports whether no DNS server has a say in where host leads. It leaves out 0.0.0.0
// and ::ffff:127.0.0.1, which lead to loopback, but to which a browser sends no Sec-Fetch-Site.
func isFixed(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	ip, err := netip.ParseAddr(name)
	return err == nil && !ip.IsUnspecified() && !ip.Is4In6() || name == "localhost" || strings.HasSuffix(name, ".localhost")
}
