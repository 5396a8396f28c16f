package web

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// AnyOrigin in Browsers.Origins lets in every page.
const AnyOrigin = "*"

// Browsers says which web pages may use the broker. Any page can have a
// visitor's browser call a loopback address, and any credentials are accepted.
type Browsers struct {
	// Origins are let in, besides the broker's own.
	Origins []string
	// AnyHost says that other machines reach the broker, by names that it cannot know.
	AnyHost bool
}

// IsOrigin reports whether text is what a browser could send as its Origin, or [AnyOrigin].
func IsOrigin(text string) bool {
	u, err := url.Parse(text)
	return text == AnyOrigin || err == nil && u.Host != "" && !strings.Contains(u.Host, "*") && strings.EqualFold(text, u.Scheme+"://"+u.Host)
}

func (b *Browsers) check(r *http.Request) error {
	own := "http://" + r.Host
	if r.TLS != nil {
		own = "https://" + r.Host
	}
	switch origin := r.Header.Get("Origin"); {
	case b.allow(origin):
	case origin != "" && !isOriginOf(origin, r.Host):
		return notAllowed(origin)
	// By DNS rebinding, a page's own name can lead here. With TLS the certificate rules that out.
	case !b.AnyHost && r.TLS == nil && !isFixed(r.Host) && isBrowser(r.Header) && !b.allow(own):
		return notAllowed(own)
	}
	return nil
}

func (b *Browsers) allow(origin string) bool {
	return slices.ContainsFunc(b.Origins, func(o string) bool { return o == AnyOrigin || strings.EqualFold(o, origin) })
}

func notAllowed(origin string) error {
	return fmt.Errorf("a web page from %.200q may not use this broker; to let it, serve with --allow-origin", origin)
}

// isOriginOf ignores the scheme, which a proxy that ends TLS changes.
func isOriginOf(origin, host string) bool {
	_, from, _ := strings.Cut(origin, "://")
	return strings.EqualFold(from, host)
}

// isFixed reports whether no DNS server has a say in where host leads.
func isFixed(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	_, err := netip.ParseAddr(name)
	return err == nil || name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// isBrowser looks for headers that a page cannot take away. A GET to the page's
// own origin over plain HTTP has only Accept-Language. Node's fetch sends that
// too, but with a Sec-Fetch-Mode, which a page cannot add.
func isBrowser(h http.Header) bool {
	has := func(name string) bool { return len(h.Values(name)) > 0 }
	return has("Origin") || has("Sec-Fetch-Site") || has("Accept-Language") && !has("Sec-Fetch-Mode")
}
