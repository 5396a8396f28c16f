package rest

import (
	_ "embed"
	"encoding/json"
	"sync"

	"github.com/goccy/go-yaml"
)

//go:embed openapi.yaml
var openAPI []byte

var openAPIJSON = sync.OnceValues(func() ([]byte, error) { return yaml.YAMLToJSON(openAPI) })

func description(*exchange) (any, error) {
	text, err := openAPIJSON()
	return json.RawMessage(text), err
}
