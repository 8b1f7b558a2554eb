package generate

import (
	"path"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/emit"
	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
)

// typedExamples returns the file of the package that gives tests a version's
// examples. There is none without examples, or outside a Go module.
func typedExamples(c *catalog.Catalog, v *catalog.Version, p *golang.Package) (map[string][]byte, error) {
	paths, err := v.Examples()
	if err != nil || len(paths) == 0 || c.ImportPath == "" {
		return nil, err
	}
	examples := make([]emit.Example, len(paths))
	for i, file := range paths {
		examples[i].Name = strings.TrimSuffix(path.Base(file), path.Ext(file))
		if examples[i].Text, err = jsonvalue.ReadText(file); err != nil {
			return nil, err
		}
	}
	source, err := emit.Examples(p, path.Join(c.ImportPath, catalog.EventsDir, v.ID.String()), examples)
	return map[string][]byte{path.Join(emit.ExamplesPackage(p), "examples.gen.go"): source}, err
}
