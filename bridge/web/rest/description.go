package rest

import (
	_ "embed"
	"encoding/json"
	"sync"

	"go.yaml.in/yaml/v4"
)

//go:embed openapi.yaml
var openAPI []byte

var openAPIJSON = sync.OnceValues(func() ([]byte, error) {
	var tree any
	if err := yaml.Unmarshal(openAPI, &tree); err != nil {
		return nil, err
	}
	return json.Marshal(tree)
})

func description(*exchange) (any, error) {
	text, err := openAPIJSON()
	return json.RawMessage(text), err
}
