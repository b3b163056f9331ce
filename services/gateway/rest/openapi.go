package rest

import (
	_ "embed"
	"encoding/json"
	"errors"
	"maps"

	"github.com/onlooker/onlooker/internal/version"
)

var (
	//go:embed generated.swagger.json
	generatedRoutes []byte
	//go:embed hars.swagger.json
	harRoutes []byte
)

// openAPI joins the description of the generated routes with that of the others.
func openAPI() ([]byte, error) {
	var document, additions map[string]any
	if err := errors.Join(json.Unmarshal(generatedRoutes, &document), json.Unmarshal(harRoutes, &additions)); err != nil {
		return nil, err
	}
	maps.Copy(additions["paths"].(map[string]any), document["paths"].(map[string]any))
	additions["info"].(map[string]any)["version"] = version.Version
	maps.Copy(document, additions)
	return json.MarshalIndent(document, "", "  ")
}
