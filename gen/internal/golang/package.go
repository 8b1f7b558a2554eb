// Package golang decides how a model is spelled in Go: the names of types,
// fields and constants, and how a field shows that it is absent or null. It also
// compares the APIs of two revisions. Package emit prints the source.
package golang

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

const ruleNameClash = "GO_NAME_CLASH"

// Package is the Go package of one event version.
type Package struct {
	*model.Model
	PackageName string
	Root        *Type       // the type named Data
	Types       []*Type     // the named types, Root first
	Extensions  []Extension // the extension attributes that the profiles declare

	// Warnings report the names that differ from what the schema's author would expect.
	Warnings []schema.Warning
}

// Extension is an extension attribute with the Go constant that holds its name.
type Extension struct {
	model.Attribute
	Constant string
}

type builder struct {
	*Package
	types map[*model.Type]*Type
	err   error
}

// New names everything in a model. A name that a schema asks for and cannot
// have is a *schema.Error.
func New(m *model.Model, packageName string) (*Package, error) {
	b := &builder{Package: &Package{Model: m, PackageName: packageName}, types: map[*model.Type]*Type{}}
	b.nameExtensions()
	b.Root = b.typeOf(m.Root)
	b.Root.Name = "Data"
	types := model.Reachable(b.Root)
	for _, t := range types[1:] {
		t.naming = b.namingOf(t.Origin)
	}
	breakValueCycles(types)
	b.nameTypes(types)
	if b.err != nil {
		return nil, b.err
	}
	return b.Package, nil
}

// typeOf returns the Go type for a model type, with its fields and variants named.
func (b *builder) typeOf(m *model.Type) *Type {
	if t, ok := b.types[m]; ok || m == nil {
		return t
	}
	t := &Type{Type: m}
	b.types[m] = t
	for _, c := range m.Enum {
		t.Enum = append(t.Enum, Constant{Constant: c})
	}
	b.addFields(t)
	for i, name := range b.fieldNames(variantLabels(m)) {
		t.Variants = append(t.Variants, &Variant{Variant: m.Variants[i], Name: name, Type: b.typeOf(m.Variants[i].Type)})
	}
	t.Elem = Use{b.typeOf(m.Elem.Type), m.Elem.Nullable}
	t.NonObject = b.typeOf(m.NonObject)
	return t
}

func (b *builder) addFields(t *Type) {
	var labels []label
	var named []*Field
	for _, m := range t.Type.Fields {
		f := &Field{Field: m}
		if t.Fields = append(t.Fields, f); !m.Forbidden {
			labels, named = append(labels, label{text: m.Member, explicit: m.ExplicitName, pos: m.Pos}), append(named, f)
		}
	}
	for i, name := range b.fieldNames(labels) {
		named[i].Name = name
	}
	for _, f := range t.Fields {
		f.Use = Use{b.typeOf(f.Field.Type), f.Field.Nullable}
	}
	for _, m := range t.Type.Key {
		t.Key = append(t.Key, t.FieldOf(m))
	}
}

func (b *builder) nameExtensions() {
	for _, a := range b.Envelope.Attributes {
		if !a.Extension {
			continue
		}
		constant := "Attr" + cmp.Or(a.ExplicitName, attributeWords(a.Name))
		if slices.ContainsFunc(b.Extensions, func(other Extension) bool { return other.Constant == constant }) {
			b.fail(a.Pos, "two attributes have the Go name %s; change an x-go-name", constant)
		}
		b.Extensions = append(b.Extensions, Extension{a, constant})
	}
}

// attributeWords splits off a final "id". Attribute names are all lower case,
// so that is the only word boundary that can be recognized.
func attributeWords(name string) string {
	if stem, ok := strings.CutSuffix(name, "id"); ok && len(stem) > 3 {
		return words(stem) + "ID"
	}
	return words(name)
}

func (b *builder) fail(pos schema.Pos, format string, args ...any) {
	if b.err == nil {
		b.err = schema.Errorf(pos, format, args...)
	}
}

func (b *builder) warn(pos schema.Pos, format string, args ...any) {
	b.Warnings = append(b.Warnings, schema.Warning{Pos: pos, Rule: ruleNameClash, Message: fmt.Sprintf(format, args...)})
}
