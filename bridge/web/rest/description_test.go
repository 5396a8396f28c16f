package rest

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// Described is the description as it is served.
var Described = sync.OnceValue(func() *openapi3.T {
	text, err := openAPIJSON()
	if err != nil {
		panic(err)
	}
	described, err := openapi3.NewLoader().LoadFromData(text)
	if err != nil {
		panic(err)
	}
	return described
})

// InputOf finds a request's operation in the description. It returns nil if there is no such route.
func InputOf(r *http.Request) *openapi3filter.RequestValidationInput {
	x := &exchange{w: httptest.NewRecorder(), r: r}
	if x.match() != nil {
		return nil
	}
	item := Described().Paths.Value(x.route.path)
	return &openapi3filter.RequestValidationInput{
		Request: r, PathParams: x.names,
		Route:   &routers.Route{Spec: Described(), Path: x.route.path, PathItem: item, Method: r.Method, Operation: item.GetOperation(r.Method)},
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
	}
}

func TestTheDescriptionHasTheRoutesAndNoOthers(t *testing.T) {
	if err := Described().Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	described := map[string][]string{}
	for path, item := range Described().Paths.Map() {
		for method, operation := range item.Operations() {
			var query []string
			for _, p := range slices.Concat(item.Parameters, operation.Parameters) {
				if p.Value.In == openapi3.ParameterInQuery {
					query = append(query, p.Value.Name)
				}
			}
			described[method+" "+path] = slices.Sorted(slices.Values(query))
		}
	}
	for _, r := range routes {
		name, query := r.method+" "+r.path, slices.Sorted(strings.FieldsSeq(r.query+" namespace"))
		if !slices.Equal(described[name], query) {
			t.Errorf("%s takes %v, and is described with %v", name, query, described[name])
		}
		delete(described, name)
	}
	for name := range described {
		t.Errorf("%s is described, but is no route", name)
	}
}

func TestTheDescriptionHasEveryCodeOfRefusal(t *testing.T) {
	codes := slices.AppendSeq([]string{classOf(invalid("")).code}, maps.Values(statusCodes))
	for _, c := range classes {
		codes = append(codes, c.code)
	}
	var described []string
	for _, code := range Described().Components.Schemas["Error"].Value.Properties["code"].Value.Enum {
		described = append(described, code.(string))
	}
	slices.Sort(codes)
	if slices.Sort(described); !slices.Equal(slices.Compact(codes), described) {
		t.Errorf("the codes are %v, and described as %v", codes, described)
	}
}
