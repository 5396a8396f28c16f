package web

import (
	"strings"
	"testing"
)

func TestPagesAreKeptOutAndProgramsLetIn(t *testing.T) {
	const (
		language = "Accept-Language: en"
		// What a request may use.
		nothing, webSockets, everything = 0, 1, 2
	)
	app, anyPage := Browsers{Origins: []string{"https://App.example"}}, Browsers{Origins: []string{AnyOrigin}}
	for _, test := range []struct {
		who      string
		browsers Browsers
		url      string
		headers  []string
		may      int
	}{
		{"an SDK with an alias", Browsers{}, "http://alias:5300", nil, everything},
		{"Node's fetch with an alias", Browsers{}, "http://alias:5300", []string{"Accept-Language: *", "Sec-Fetch-Mode: cors"}, everything},
		{"Python's WebSocket with an alias", Browsers{}, "https://alias:5671", []string{"Origin: https://alias:5671"}, everything},
		{"a browser at localhost", Browsers{}, "http://localhost:5300", []string{language, "Sec-Fetch-Site: none"}, everything},
		{"the broker's own page", Browsers{}, "http://[::1]:5300", []string{language, "Origin: http://[::1]:5300", "Sec-Fetch-Site: same-origin"}, everything},
		{"another page", Browsers{}, "http://localhost:5300", []string{"Origin: https://app.example"}, nothing},
		{"another port's page", Browsers{}, "http://localhost:5300", []string{"Origin: http://localhost:3000"}, nothing},
		{"a sandboxed page", Browsers{}, "http://localhost:5300", []string{"Origin: null"}, nothing},
		{"another page, beyond loopback", Browsers{AnyHost: true}, "https://broker", []string{"Origin: https://app.example"}, nothing},
		// A WebSocket's handshake always has an Origin, so these two are none.
		{"another page's image or link", Browsers{}, "http://127.0.0.1:5300", []string{language, "Sec-Fetch-Site: cross-site"}, webSockets},
		{"another port's no-cors fetch", Browsers{}, "http://localhost:5300", []string{language, "Sec-Fetch-Site: same-site"}, webSockets},
		{"an image at the unspecified address", Browsers{}, "http://0.0.0.0:5300", []string{language}, nothing},
		{"an image at a mapped address", Browsers{}, "http://[::ffff:7f00:1]:5300", []string{language}, nothing},
		{"an allowed page", app, "http://alias:5300", []string{"Origin: https://app.example"}, webSockets},
		{"its name without TLS", app, "http://localhost:5300", []string{"Origin: http://app.example"}, nothing},
		{"the console behind a proxy", app, "http://localhost:5300", []string{"Origin: https://app.example", "Sec-Fetch-Site: same-origin"}, everything},
		{"one behind an unlisted proxy", Browsers{}, "http://localhost:5300", []string{"Origin: https://app.example", "Sec-Fetch-Site: same-origin"}, nothing},
		{"any page", anyPage, "http://localhost:5300", []string{"Origin: null"}, webSockets},
		{"any page, rebound", anyPage, "http://page.example:5300", []string{"Origin: http://page.example:5300"}, webSockets},
		{"a rebound page that writes", Browsers{}, "http://page.example:5300", []string{"Origin: http://page.example:5300"}, nothing},
		{"a rebound page that reads", Browsers{}, "http://page.example:5300", []string{"Accept-Language: "}, nothing},
		{"a browser with an allowed alias", Browsers{Origins: []string{"http://alias:5300"}}, "http://alias:5300", []string{language}, everything},
		{"a browser on another machine", Browsers{AnyHost: true}, "http://broker:5300", []string{language}, everything},
	} {
		s := site(true)
		s.Browsers, s.Profiles = test.browsers, saying("profile")
		routes := s.All()
		for path, needs := range map[string]int{
			"/": nothing, "/healthz": nothing, "/readyz": nothing, "/ws": webSockets, "/$servicebus/websocket": webSockets,
			"/q?api-version=1": everything, "/api/v1/backup": everything, "/metrics": everything, "/debug/pprof/profile": everything,
		} {
			got := answer(routes, test.url+path, test.headers...)
			if refused := strings.HasPrefix(got, "403") && strings.Contains(got, "--allow-origin"); refused != (test.may < needs) {
				t.Errorf("%s at %s: got %.200q", test.who, path, got)
			}
		}
	}
}
