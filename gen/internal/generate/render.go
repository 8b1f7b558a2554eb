package generate

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/emit"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/parallel"
	"github.com/eventcontract/eventcontract/gen/internal/refdoc"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// The rule ids of warnings.
const (
	ruleFormat = "FORMAT_NOT_ASSERTED"
	ruleGoName = "GO_NAME_CLASH"
)

// runtimeModule is the one catalog whose folder also gets the Envelope type.
const runtimeModule = "github.com/eventcontract/eventcontract"

// Render returns every generated file of a catalog by its path. It writes nothing.
func Render(c *catalog.Catalog) (map[string][]byte, error) {
	files := map[string][]byte{}
	add := func(dir string, named map[string][]byte) {
		for name, text := range named {
			files[path.Join(dir, name)] = text
		}
	}
	packageDir := func(v *catalog.Version) string { return c.Path(catalog.EventsDir, v.ID.String()) }
	packages, err := parallel.Map(c.Versions, func(v *catalog.Version) (map[string][]byte, error) {
		p, err := v.Plan()
		if err != nil {
			return nil, err
		}
		if _, err := v.Releases(); err != nil { // the reference needs them, and here they load in parallel
			return nil, err
		}
		return emit.Package(p, catalog.Rel(packageDir(v), v.Dir))
	})
	if err != nil {
		return nil, err
	}
	for i, v := range c.Versions {
		add(packageDir(v), packages[i])
	}
	reference, err := refdoc.Files(c)
	if err != nil {
		return nil, err
	}
	add(c.Path(catalog.EventsDir), reference)
	if catalog.ImportPath(c.Dir) == runtimeModule {
		envelope, err := schema.Load(c.Path(catalog.SchemasDir, "cloudevents.schema.json"))
		if err != nil {
			return nil, err
		}
		if files[c.Path("envelope.gen.go")], err = emit.Envelope(envelope); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Warnings returns what is probably not as the catalog's authors meant it.
func Warnings(c *catalog.Catalog) []finding.Finding {
	var warnings []finding.Finding
	var firstFormat schema.Pos
	formats := map[string]bool{}
	for _, v := range c.Versions {
		for _, d := range v.Documents() {
			for _, w := range d.Warnings {
				warnings = append(warnings, finding.Warn(w.Pos, w.Rule, "%s", w.Message))
			}
			schema.Walk(d.Root, func(n *schema.Node) {
				if pos, written := n.Keywords["format"]; written && n.FormatName != "" && n.Format == wire.NoFormat {
					if len(formats) == 0 {
						firstFormat = pos
					}
					formats[string(schema.Quote(n.FormatName))] = true
				}
			})
		}
		if p, err := v.Plan(); err == nil {
			for _, w := range p.Warnings {
				warnings = append(warnings, finding.Warn(w.Pos, ruleGoName, "%s", w.Message))
			}
		}
	}
	if len(formats) > 0 {
		warnings = append(warnings, finding.Warn(firstFormat, ruleFormat, `these formats are annotations, and values are not checked against them: %s; add a "pattern" where it matters`,
			strings.Join(slices.Sorted(maps.Keys(formats)), ", ")))
	}
	return warnings
}
