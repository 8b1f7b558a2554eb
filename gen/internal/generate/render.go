package generate

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/emit"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/refdoc"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

const ruleFormat = "FORMAT_NOT_ASSERTED"

// runtimeModule is the one catalog whose folder also gets the Envelope type.
const runtimeModule = "github.com/eventcontract/eventcontract"

// Part is one version's share of an Output. It holds on to none of the version's schemas.
type Part struct {
	paths    []string
	changes  []Change
	docs     refdoc.Part
	warnings []finding.Finding
	formats  []unassertedFormat
}

type unassertedFormat struct {
	name string
	pos  schema.Pos
}

// Output is how a catalog's generated files differ from those on disk.
type Output struct {
	Changes []Change
	Files   int // how many there should be
}

// Version renders the files of a version, and writes nothing. If that fails,
// the part is still good for [Warnings].
func Version(c *catalog.Catalog, v *catalog.Version) (part Part, err error) {
	p, err := v.Go()
	if err != nil {
		return part, err
	}
	part.inspect(p)
	dir := c.Path(catalog.EventsDir, v.ID.String())
	replayed, err := v.ReplayedReleases()
	if err != nil {
		return part, err
	}
	files, err := emit.Package(p, catalog.Rel(dir, v.Dir), replayed...)
	if err != nil {
		return part, err
	}
	pages, docs, err := refdoc.Version(c, v)
	if err != nil {
		return part, err
	}
	examples, err := typedExamples(c, v, p)
	if err != nil {
		return part, err
	}
	maps.Copy(files, pages)
	maps.Copy(files, examples)
	part.docs = docs
	err = part.add(dir, files)
	return part, err
}

func (part *Part) add(dir string, named map[string][]byte) error {
	files := map[string][]byte{}
	for name, text := range named {
		files[path.Join(dir, name)] = text
	}
	changes, err := compare(files)
	part.paths, part.changes = slices.AppendSeq(part.paths, maps.Keys(files)), append(part.changes, changes...)
	return err
}

// SchemaWarnings returns the warnings that generating code for one revision would give.
func SchemaWarnings(p *golang.Package) []finding.Finding {
	var part Part
	part.inspect(p)
	return Warnings([]Part{part})
}

func (part *Part) inspect(p *golang.Package) {
	for _, d := range append([]*schema.Document{p.Payload}, p.Profiles...) {
		for _, w := range d.Warnings {
			part.warnings = append(part.warnings, finding.Warn(w.Pos, w.Rule, "%s", w.Message))
		}
		schema.Walk(d.Root, func(n *schema.Node) {
			if pos, written := n.Keywords["format"]; written && n.FormatIsAnnotation() &&
				(n.FormatName != model.DecimalFormat || n.Kinds&wire.Number == 0) {
				part.formats = append(part.formats, unassertedFormat{string(schema.Quote(n.FormatName)), pos})
			}
		})
	}
	for _, w := range slices.Concat(p.Model.Warnings, p.Warnings) {
		part.warnings = append(part.warnings, finding.Warn(w.Pos, w.Rule, "%s", w.Message))
	}
}

// Catalog joins the parts of all versions with the files about them all. It writes nothing.
func Catalog(c *catalog.Catalog, parts []Part) (Output, error) {
	var all Part
	docs := make([]refdoc.Part, len(parts))
	for i, part := range parts {
		all.paths, all.changes, docs[i] = append(all.paths, part.paths...), append(all.changes, part.changes...), part.docs
	}
	events := c.Path(catalog.EventsDir)
	if err := all.add(events, refdoc.Catalog(c, docs)); err != nil {
		return Output{}, err
	}
	if common := c.Common(); common != nil {
		files, err := emit.Common(common)
		if err == nil {
			err = all.add(path.Join(events, golang.CommonPackage), files)
		}
		if err != nil {
			return Output{}, err
		}
	}
	if c.ImportPath == runtimeModule {
		if err := all.addEnvelope(c); err != nil {
			return Output{}, err
		}
	}
	slices.SortFunc(all.changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	wanted := map[string]bool{}
	for _, file := range all.paths {
		wanted[file] = true
	}
	stale, err := staleFiles(wanted, events)
	return Output{append(all.changes, stale...), len(wanted)}, err
}

func (part *Part) addEnvelope(c *catalog.Catalog) error {
	envelope, err := schema.Load(c.Path(catalog.SchemasDir, "cloudevents.schema.json"))
	if err != nil {
		return err
	}
	source, err := emit.Envelope(envelope)
	if err != nil {
		return err
	}
	return part.add(c.Dir, map[string][]byte{"envelope.gen.go": source})
}

// Warnings returns what is probably not as the catalog's authors meant it.
func Warnings(parts []Part) []finding.Finding {
	var warnings []finding.Finding
	var formats []unassertedFormat
	for _, part := range parts {
		warnings, formats = append(warnings, part.warnings...), append(formats, part.formats...)
	}
	if len(formats) == 0 {
		return warnings
	}
	names := map[string]bool{}
	for _, format := range formats {
		names[format.name] = true
	}
	return append(warnings, finding.Warn(formats[0].pos, ruleFormat, `these formats are annotations, and values are not checked against them: %s; add a "pattern" where it matters`,
		strings.Join(slices.Sorted(maps.Keys(names)), ", ")))
}
