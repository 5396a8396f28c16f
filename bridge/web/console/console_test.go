package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"
)

func get(target string, header http.Header) *httptest.ResponseRecorder {
	r, response := httptest.NewRequest(http.MethodGet, target, nil), httptest.NewRecorder()
	r.Header = header
	Handler().ServeHTTP(response, r)
	return response
}

// reference finds what a page links to, what a module imports, and what a style sheet loads.
var reference = regexp.MustCompile(`(?:href=|src=|\} from |url\()"([^"]+)"`)

// A browser refuses a module that is missing or has the wrong type, and then shows nothing at all.
func TestThePageLeadsToEveryFileAndNoOther(t *testing.T) {
	types := map[string]string{"": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
	reached := map[string]bool{}
	var visit func(string)
	visit = func(target string) {
		if reached[target] {
			return
		}
		reached[target] = true
		response := get(target, nil)
		if got, want := response.Header().Get("Content-Type"), types[path.Ext(target)]; response.Code != http.StatusOK || !strings.HasPrefix(got, want) {
			t.Errorf("%s: %d with the type %q, want %q", target, response.Code, got, want)
		}
		if got := response.Header().Get("Content-Security-Policy"); !strings.HasPrefix(got, "default-src 'none';") {
			t.Errorf("%s has the policy %q", target, got)
		}
		for _, match := range reference.FindAllStringSubmatch(response.Body.String(), -1) {
			visit(path.Join(path.Dir(target), match[1]))
		}
	}
	visit("/")

	err := fs.WalkDir(assets, "assets", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != "assets/index.html" && !reached["/console"+strings.TrimPrefix(name, "assets")] {
			t.Errorf("nothing loads %s", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyFilesAreServed(t *testing.T) {
	for _, target := range []string{"/main.js", "/console/", "/console/ui", "/console/missing.js", "/console/..%2Fconsole.go"} {
		if got := get(target, nil).Code; got != http.StatusNotFound {
			t.Errorf("%s: got %d, want 404", target, got)
		}
	}
}

func TestAFileIsSentAgainOnlyIfItDiffers(t *testing.T) {
	cached := http.Header{"If-None-Match": {get("/console/main.js", nil).Header().Get("ETag")}}
	for target, want := range map[string]int{"/console/main.js": http.StatusNotModified, "/console/icon.svg": http.StatusOK} {
		if got := get(target, cached).Code; got != want {
			t.Errorf("%s: got %d, want %d", target, got, want)
		}
	}
}
